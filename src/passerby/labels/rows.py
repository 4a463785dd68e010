"""Rows of numbers without headings, as in MOT and YOLO files, with any separator and decimal mark."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.text import limits
from passerby.text.numbers import Notation, number
from passerby.text.reading import read_lines

_COMMA_FIRST = re.compile(r"[^ ]* *,")


class Row(NamedTuple):
    line: int
    cells: list[str]
    numbers: list[float]
    """One for each cell, with NaN for what is not a number."""
    may_be_split: bool
    """Commas separate it and it has no decimal point, so a decimal comma would pass for a separator."""


def read_rows(
    path: Path, most_bytes: int = limits.DATA_BYTES, most_lines: int = limits.ROWS
) -> Iterator[Row]:
    """The rows that are not empty, without their empty cells at the end."""
    lines = read_lines(path, most_bytes, most_lines)
    notation = Notation(lambda: (cell for _, line in lines for cell in _split(line)[0]))
    for line_number, line in lines:
        try:
            cells, separator = _split(line)
            numbers = [number(cell, notation) for cell in cells]
        except csv.Error as error:
            raise InputError(f"{path}: line {line_number} is not a row of numbers ({error}).") from error
        if cells:
            yield Row(line_number, cells, numbers, separator == "," and "." not in line)


def _split(line: str) -> tuple[list[str], str]:
    """A row starts with a whole number, so a comma right after it is a separator and no decimal mark.

    `csv.Sniffer` and CleverCSV both split "0 0,5 0,5 0,2 0,8" at its commas.
    """
    separator = next(filter(line.__contains__, ";|\t"), "," if _COMMA_FIRST.match(line) else " ")
    cells = next(csv.reader([line.rstrip(f"{separator} ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip(", \t") for cell in cells], separator
