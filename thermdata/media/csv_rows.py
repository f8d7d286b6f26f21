"""Turning the lines of a CSV file into rows of numbers, whatever its delimiter, decimal mark, labels and units."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermdata.media.matrices import LEAST_SIDE
from thermdata.media.reader import unreadable

_LONGEST_LINE = 2**18
_UNIT = re.compile(r"(?i)\s*(?:(?:[°º˚\ufffd]|Â°|deg(?:rees?)?)\s*[CFK]?|[℃℉]|(?<=[\d ])[CFK](?![a-z]))")
_MISSING = re.compile(r"(?i)#?n/?a(?:n|(?![a-z]))|null|none|[-+]?inf")
_FIGURES = str.maketrans("", "", '0123456789+-.,;|eE \t"')
_MARKS = str.maketrans({"−": "-", "\xa0": " ", **dict.fromkeys("<>~*'=")})
"""Programs mark values outside the calibrated range, and spreadsheets those that are text."""

_Row = tuple[int, str]
"""A line's number and its text."""


def lines_of(path: Path) -> Iterator[_Row]:
    try:
        with path.open("rb") as file:
            is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        # Only figures matter, and those are the same in all other encodings.
        with path.open(encoding="utf-16" if is_wide else "utf-8-sig", errors="replace") as text:
            yield from enumerate(
                (line.strip("\n\x1a\ufeff") for line in iter(lambda: text.readline(_LONGEST_LINE), "")), 1
            )
    except OSError as error:
        raise unreadable(path, str(error.strerror)) from error


def kind_of(line: str, delimiter: str) -> str:
    """Whether a line is a `row` of values, `empty` or `text`. Its first cell may be a label."""
    if not (filled := line.rstrip(' "' + delimiter)):
        return "empty"
    values = filled.lstrip(" ").partition(delimiter)[2]
    if len(values.split(None if delimiter == " " else delimiter, LEAST_SIDE)) < LEAST_SIDE - 1:
        return "text"
    if values.translate(_FIGURES):  # A row with a fault in it is still a row, so that it is refused and not skipped.
        cells = [cell for cell in cells_in(_plain(values), delimiter) if cell.strip()]
        if sum(not re.search(r"[^\W\deE]|^\W*[eE]", cell) for cell in cells) <= 0.7 * len(cells):
            return "text"
    return "text" if _numbers_columns(values, delimiter) else "row"


def names_columns(line: str, delimiter: str) -> bool:
    """Whether a line is a table's header: its cells say different things, unlike "Column 1", "Column 2" and so on."""
    cells = cells_in(line, delimiter)[1:]
    names = [re.sub(r"[\W\d_]", "", cell) for cell in cells if cell.strip()]
    if delimiter == " " or names[1:3] in (["B", "C"], ["C", "D"]):  # A sentence, or a spreadsheet's letters.
        return False
    return len(names) >= max(LEAST_SIDE, len(cells)) - 1 and len(set(names)) > 1


def matrix_of(rows: Sequence[_Row], delimiter: str) -> tuple[NDArray[np.float32], str]:
    """The values of these rows without their labels or numbers, and a remark. ValueError names a faulty line."""
    cells = [cells_in(_plain(line) if line.translate(_FIGURES) else line, delimiter) for _, line in rows]
    if not all(_is_number(row[0]) for row in cells) and not any(
        _is_number(row[0]) for row in cells[len(cells) // 2 :][:4]
    ):
        cells = [row[1:] for row in cells]
    filled = [next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0) for row in cells]
    width = int(np.median(filled)) if len(set(map(len, cells))) > 1 else max(filled)
    for (number, _), row, length in zip(rows, cells, filled, strict=True):
        if len(row) < width or length > width:
            raise ValueError(f"line {number} has {length} values, where the others have {width}")
    remark = ""
    if delimiter == "," and _are_halves(cells[:LEAST_SIDE], width):
        cells = [[f"{whole}.{part}" for whole, part in zip(row[::2], row[1::2], strict=False)] for row in cells]
        width, remark = width // 2, "Every other comma was taken for a decimal mark."
    values = np.stack([_values(row, own[:width]) for row, own in zip(rows, cells, strict=True)])
    is_numbered = values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all() and (np.diff(values[:, 1]) != 1).any()
    return values[:, 1:] if is_numbered else values, remark


def cells_in(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    return line.split(None if delimiter == " " else delimiter)


def _numbers_columns(line: str, delimiter: str) -> bool:
    """Whether a line only counts, as one above a matrix does."""
    with suppress(ValueError):
        first = [float(cell.replace(",", ".")) for cell in cells_in(line[:200], delimiter)[: LEAST_SIDE - 2]]
        if first and first[0] in (0, 1, 2) and first == [first[0] + step for step in range(len(first))]:
            return bool((np.diff(_values((0, line), cells_in(line, delimiter))[:-1]) == 1).all())
    return False


def _are_halves(cells: Sequence[Sequence[str]], width: int) -> bool:
    """Whether every other cell holds decimals: they have one digit where the others have more, or a 0 in front."""
    parts = [part for row in cells for part in row[1:width:2]]
    if width % 2 or not all(map(str.isdigit, parts)):
        return False
    are_tenths = max(map(len, parts)) == 1 and np.median([len(whole) for row in cells for whole in row[:width:2]]) > 1
    return bool(are_tenths) or any(len(part) > 1 and part[0] == "0" for part in parts)


def _plain(line: str) -> str:
    """A line without units and marks, and with a dash for each value that is missing."""
    return _MISSING.sub("-", _UNIT.sub("", line.translate(_MARKS)))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*([-+]?[\d.,]+([eE][-+]?\d+)?|-)\s*", cell))


def _values(row: _Row, cells: Sequence[str]) -> NDArray[np.float32]:
    with suppress(ValueError), np.errstate(over="ignore"):
        return np.array("\n".join(cells).replace(",", ".").split("\n"), np.float64).astype(np.float32)
    values = np.full(len(cells), np.nan, np.float32)
    for place, cell in enumerate(cells):
        try:
            values[place] = float(cell.replace(",", ".")) if cell.strip(" -") else np.nan
        except ValueError:
            raise ValueError(f"line {row[0]} has {cell.strip()[:20]!r}, which isn't a plain number") from None
    return values
