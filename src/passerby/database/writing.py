"""The one writer. A batch is stored whole or not at all, and waits in memory until it can be."""

import logging
import os
import sqlite3
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from passerby.database.file import meta, opened
from passerby.database.records import MOST_WAITING, AreaState, Batch, Setup, Shape, Sums
from passerby.errors import UsageError

BUSY_SECONDS = 0.1
"""How long a locked file is waited for. The cameras' events are published between the tries."""
DELETED_AT_ONCE = 5000

_log = logging.getLogger("passerby")


class Writer(ExitStack):
    """Use it in a `with` block, on one thread."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.waiting = path, Batch()
        self.facts: dict[str, object] = {}
        """For the `meta` table."""
        self.fault: str | None = None
        """Why the last batch could not be stored."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(f"{os.path.realpath(path)}.lock").acquire(blocking=False))
            except Timeout:
                raise UsageError(
                    f"{path}: another `passerby watch` is writing there. Stop it, or name another database."
                ) from None
            self._database = stack.enter_context(closing(opened(path, BUSY_SECONDS)))
            self.site: str = meta(self._database)["site"]
            self.push(stack.pop_all())

    def areas(self) -> dict[str, AreaState]:
        rows = self._database.execute("SELECT * FROM areas")
        return {name: AreaState._make([*numbers, bool(uncertain)]) for name, *numbers, uncertain in rows}

    def totals(self, start: float, end: float) -> dict[Shape, Sums]:
        """Of the shapes that were observed between these times, with what is still waiting."""
        rows = self._database.execute(
            "SELECT camera, kind, name, sum(milliseconds), sum(came), sum(went), max(peak), "
            "sum(dwell_milliseconds), sum(timed) FROM quarters JOIN shapes ON shapes.id = shape "
            "WHERE start >= ? AND start < ? GROUP BY shape",
            (start, end),
        )
        totals = {Shape(*row[:3]): Sums(*row[3:]) for row in rows}
        for (quarter, shape), sums in self.waiting.quarters.items():
            if start <= quarter < end:
                totals[shape] = sums.plus(totals.get(shape))
        return totals

    def commit(self, forget_before: float | None = None) -> None:
        """Store what is waiting, and delete some of the events before that time. It raises nothing."""
        if not (self.waiting or self.facts):
            return
        try:
            self._database.execute("BEGIN IMMEDIATE")
            self._insert(self.waiting)
            if forget_before is not None:
                self._forget(forget_before)
            self._database.execute("COMMIT")
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):  # some errors have already ended the transaction
                self._database.execute("ROLLBACK")
            if self.fault != str(error):
                _log.warning(f"{self.path}: {error}. Counting goes on, and is stored as soon as it can be.")
            self.fault = str(error)
        else:
            if self.fault:
                _log.info(f"{self.path}: is being written again.")
            self.waiting, self.facts, self.fault = Batch(), {}, None

    def _insert(self, batch: Batch) -> None:
        run = self._database.executemany

        @cache
        def number(row: Setup | Shape) -> int:
            table, columns = "setups" if isinstance(row, Setup) else "shapes", ", ".join(row._fields)
            values = f"({', '.join('?' * len(row))})"
            found = self._database.execute(
                f"SELECT id FROM {table} WHERE ({columns}) = {values}", row
            ).fetchone()
            added = found or [
                self._database.execute(f"INSERT INTO {table} ({columns}) VALUES {values}", row).lastrowid
            ]
            return int(added[0] or 0)

        stretches = [(key, number(own.setup), *own[1:]) for key, own in batch.stretches.items()]
        run(
            "INSERT INTO observed VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET end = excluded.end, ended_by = excluded.ended_by",
            stretches,
        )
        run(
            "INSERT INTO quarters VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (start, shape) DO UPDATE SET "
            + ", ".join(f"{own} = {own} + excluded.{own}" for own in Sums._fields if own != "peak")
            + ", peak = max(peak, excluded.peak)",
            [(start, number(shape), *sums) for (start, shape), sums in batch.quarters.items()],
        )
        run(
            "INSERT INTO events VALUES (?, ?, ?, ?)",
            [(own.time, number(own.shape), *own[2:]) for own in batch.events],
        )
        run(
            "INSERT INTO presence VALUES (?, ?, ?)",
            [(time, number(own), n) for time, own, n in batch.presence],
        )
        run("INSERT INTO occupancy VALUES (?, ?, ?, ?)", batch.occupancy)
        run("INSERT INTO resets VALUES (?, ?, ?, ?, ?)", batch.resets)
        run("REPLACE INTO areas VALUES (?, ?, ?, ?, ?)", [(name, *own) for name, own in batch.areas.items()])
        run("REPLACE INTO meta VALUES (?, ?)", self.facts.items())
        for rows in (batch.events, batch.presence):
            if len(rows) == MOST_WAITING:
                self._note_rolled_up(rows[0][0])

    def _forget(self, before: float) -> None:
        """A few at a time, so that no transaction is long. Their quarter hours stay."""
        for table in ("events", "presence", "occupancy"):
            oldest = f"SELECT rowid FROM {table} WHERE time < ? LIMIT {DELETED_AT_ONCE}"
            if self._database.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest})", (before,)).rowcount:
                self._note_rolled_up(before)

    def _note_rolled_up(self, until: float) -> None:
        self._database.execute(
            "INSERT INTO meta VALUES ('rolled_up_until', ?) "
            "ON CONFLICT (key) DO UPDATE SET value = max(value, excluded.value)",
            (until,),
        )
