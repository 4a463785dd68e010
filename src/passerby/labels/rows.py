"""Rows of numbers without headings, as in MOT and YOLO files, with any separator and decimal mark."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from passerby.text import limits
from passerby.text.numbers import Notation
from passerby.text.reading import read_lines

_SPACED = re.compile(r"[^\s,]\s+[^\s,]")
"""Spaces that no comma touches are what separates the cells."""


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

    def number(cell: str) -> float:
        try:
            return notation.number(cell)
        except ValueError:
            return math.nan

    for line_number, line in lines:
        cells, separator = _split(line)
        if cells:
            yield Row(line_number, cells, list(map(number, cells)), separator == "," and "." not in line)


def _split(line: str) -> tuple[list[str], str]:
    separator = next((each for each in ";\t|" if each in line), ",")
    if separator in ",\t" and "," not in line and "\t\t" not in line and line[0].isdigit():
        return line.split(), " "
    if separator == "\t" and ",\t" in line:
        separator = ","
    elif separator == "," and _SPACED.search(line) and not _mostly_commas(line):
        return line.split(), " "
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line], separator
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells, separator


def _mostly_commas(line: str) -> bool:
    """Whether a word has more commas than one number can, as when a remark follows the numbers."""
    return any(word.count(",") > 1 or word.endswith(",") for word in line.split())
