-- Format 1. Every time is in seconds since 1970, UTC. docs/reference/watch.md describes the tables.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    scene TEXT NOT NULL,
    model TEXT NOT NULL,
    model_sha256 TEXT NOT NULL,
    settings TEXT NOT NULL,
    version TEXT NOT NULL,
    UNIQUE (camera, scene, model, model_sha256, settings, version)
);

CREATE TABLE shapes (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (camera, kind, name)
);

CREATE TABLE observed (
    id INTEGER PRIMARY KEY,
    setup INTEGER NOT NULL REFERENCES setups,
    start REAL NOT NULL,
    end REAL NOT NULL,
    lines INTEGER NOT NULL,
    ended_by TEXT
);
CREATE INDEX observed_by_end ON observed (end);

CREATE TABLE events (
    time REAL NOT NULL,
    shape INTEGER NOT NULL REFERENCES shapes,
    event TEXT NOT NULL,
    dwell REAL
);
CREATE INDEX events_by_time ON events (time);

CREATE TABLE presence (time REAL NOT NULL, shape INTEGER NOT NULL REFERENCES shapes, people INTEGER NOT NULL);
CREATE INDEX presence_by_time ON presence (time);

CREATE TABLE quarters (
    start INTEGER NOT NULL,
    shape INTEGER NOT NULL REFERENCES shapes,
    milliseconds INTEGER NOT NULL,
    came INTEGER NOT NULL,
    went INTEGER NOT NULL,
    peak INTEGER NOT NULL,
    dwell_milliseconds INTEGER NOT NULL,
    timed INTEGER NOT NULL,
    PRIMARY KEY (start, shape)
) WITHOUT ROWID;

CREATE TABLE areas (
    name TEXT PRIMARY KEY,
    since REAL NOT NULL,
    people INTEGER NOT NULL,
    balance INTEGER NOT NULL,
    uncertain INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE occupancy (time REAL NOT NULL, area TEXT NOT NULL, people INTEGER NOT NULL, uncertain INTEGER NOT NULL);
CREATE INDEX occupancy_by_time ON occupancy (time);

CREATE TABLE resets (
    time REAL NOT NULL,
    area TEXT NOT NULL,
    people INTEGER NOT NULL,
    drift INTEGER NOT NULL,
    uncertain INTEGER NOT NULL
);

CREATE VIEW named_events AS
SELECT time, camera, kind, name, event, dwell FROM events JOIN shapes ON shapes.id = shape;

CREATE VIEW counts AS
SELECT
    start AS time, camera, kind, name, milliseconds / 1000.0 AS seconds_observed, came AS "in", went AS "out",
    iif(kind = 'zone', peak, NULL) AS peak_occupancy, dwell_milliseconds / 1000.0 / nullif(timed, 0) AS mean_dwell
FROM quarters JOIN shapes ON shapes.id = shape;
