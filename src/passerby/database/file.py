"""Opening the file, and knowing it for ours."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from passerby.errors import InputError

FORMAT = 1
APPLICATION = int.from_bytes(b"pasb")
QUARTER = 900
"""Seconds. Every time zone's hours start on a multiple of it."""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot, which holds up no writer."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    with _naming(path), closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("BEGIN")
        _check(path, database)
        yield database


def opened(path: Path, timeout: float) -> sqlite3.Connection:
    """For writing. A new or empty file is given the tables."""
    with _naming(path):
        database = sqlite3.connect(path, timeout, isolation_level=None)
        if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            tables = files(__package__).joinpath("schema.sql").read_text("utf-8")
            database.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; {tables}"
                f"INSERT INTO meta VALUES ('site', '{secrets.token_hex(4)}');"
                f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}; COMMIT"
            )
        _check(path, database)
        database.executescript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8000000")
    return database


def meta(database: sqlite3.Connection) -> dict[str, Any]:
    return dict(database.execute("SELECT key, value FROM meta"))


def _check(path: Path, database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
        raise InputError(f"{path}: is not a database of `passerby watch`. Name another file.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise InputError(f"{path}: database format {version} is newer than {FORMAT}. Upgrade passerby.")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot be used as a database ({error}).") from None
