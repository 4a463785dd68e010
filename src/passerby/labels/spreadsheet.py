"""Tables with headings, as people type them and spreadsheets save them in any locale."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from passerby.errors import InputError
from passerby.text import limits
from passerby.text.numbers import Notation
from passerby.text.reading import split_lines

SEPARATORS = ",;\t|"
TITLE_LINES = 100
"""How far down the headings may be."""
SUMMARY = re.compile(r"((grand|sub|daily)[ -]?)?(totals?|sum|average|mean)\b:?", re.IGNORECASE)
"""What starts a row that sums up the others."""
_LONGEST_HEADER = 20_000
"""Characters. A sheet has at most 16,384 columns, and may be saved with all the empty ones."""
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_UNIT = re.compile(r"[(\[](?!utc|gmt)[^()\[\]]{0,30}[)\]]")
"""As in "time (s)". A time zone is no mere remark, so such a heading stays unknown."""


def refuse_workbook(path: Path) -> None:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path}: is a workbook. Save its sheet as CSV, and give that file.")


class Table:
    """The rows under the first line that has the `required` headings, one from each group.

    `headings` gives each column's spellings, best first, in lower case without spaces or punctuation.
    """

    def __init__(
        self,
        path: Path,
        headings: Mapping[str, Sequence[str]],
        required: Sequence[Collection[str]],
        most_bytes: int = limits.DATA_BYTES,
        most_lines: int = limits.ROWS,
    ) -> None:
        refuse_workbook(path)
        self._path = path
        self._lines = split_lines(path, most_bytes, most_lines)
        lacking = list(required)
        for number, line in enumerate(self._lines[:TITLE_LINES], start=1):
            for separator in SEPARATORS:
                self._above, self._separator = number, separator
                self._header = [
                    plain_heading(cell)
                    for _, cells in self._split([line[:_LONGEST_HEADER]])
                    for cell in cells
                ]
                self.columns = self._find(headings)
                absent = [group for group in required if self.columns.keys().isdisjoint(group)]
                if not absent:
                    return
                lacking = min(lacking, absent, key=len)
        raise InputError(
            f"{path}: found no heading {'; '.join(' or '.join(group) for group in lacking)}. "
            "Give each column its heading, all in one row, with commas, semicolons or tabs between."
        )

    def _find(self, headings: Mapping[str, Sequence[str]]) -> dict[str, int]:
        columns = {}
        for name, spellings in headings.items():
            if spelling := next(filter(self._header.__contains__, spellings), None):
                columns[name] = self._header.index(spelling)
        return columns

    def _split(self, lines: Sequence[str], above: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Each record's first line and its cells. A quoted cell may span lines."""
        reader = csv.reader(
            (line + "\n" for line in islice(lines, above, None)),
            delimiter=self._separator,
            skipinitialspace=True,
        )
        start = above + 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith("\n") and above and above + reader.line_num == len(lines):
                    raise csv.Error("a quotation mark is never closed")
                yield start, cells
                start = above + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self._path}: line {start} is not valid CSV ({error}).") from error

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line number and its cells by column. Empty rows and repeated headings are left out."""
        for index in self.columns.values():
            if self._header.count(heading := self._header[index]) > 1:
                raise InputError(
                    f"{self._path}: line {self._above} has two columns headed {heading}. Keep one."
                )
        width, last = len(self._header), list(self.columns)[-1]
        for line, cells in self._split(self._lines, self._above):
            cells = [cell.strip() for cell in cells]
            if not any(cells) or _is_comment(cells):
                continue
            if any(cells[width:]):
                raise InputError(
                    f"{self._path}: line {line} has {len(cells)} cells under {width} headings. Put "
                    f"quotation marks around any cell that holds {self._separator!r}, or add the heading."
                )
            row = {name: cells[index] if index < len(cells) else "" for name, index in self.columns.items()}
            if row[last][:1].isdigit() or plain_heading(row[last]) != self._header[self.columns[last]]:
                yield line, row

    def unknown(self) -> dict[str, list[str]]:
        """The filled cells near the top of each column that is not read, by its heading."""
        rows = [cells for _, cells in islice(self._split(self._lines, self._above), TITLE_LINES)]
        return {
            heading: [cell for cells in rows if index < len(cells) and (cell := cells[index].strip())]
            for index, heading in enumerate(self._header)
            if index not in self.columns.values()
        }

    @cached_property
    def notation(self) -> Notation:
        return Notation(lambda: (cell for _, row in self for cell in row.values()))


def _is_comment(cells: Sequence[str]) -> bool:
    """A file's name may start with # too, but then numbers follow."""
    return cells[0].startswith("#") and not any(cell[:1].isdigit() for cell in cells)


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]+", "", _UNIT.sub("", heading.casefold()))
