"""CSV files that hold a matrix of temperatures, or several, as cameras' programs and spreadsheets write them."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermdata.media import matrices
from thermdata.media.matrices import LEAST_SIDE
from thermdata.media.reader import Decoded, Reader, camera_name, once_per_file, unreadable

_DELIMITERS = ("\t", ";", "|", ",", " ")
"""In the order in which they are tried, since a comma may be a decimal mark and a space may be padding."""
_HEAD_LINES = 200
_LONGEST_LINE = 2**18
_TESTED_ROWS = 16

_UNIT = re.compile(r"(?i)\s*(?:(?:[°º˚\ufffd]|Â°|deg(?:rees?)?)\s*[CFK]?|[℃℉]|(?<=[\d ])[CFK](?![a-z]))")
_MISSING = re.compile(r"(?i)#?n/?a(?:n|(?![a-z]))|null|none|[-+]?inf")
_FIGURES = str.maketrans("", "", '0123456789+-.,;|eE \t"')
_MARKS = str.maketrans({"−": "-", "\xa0": " ", **dict.fromkeys("<>~*'=")})
"""Programs mark values outside the calibrated range, and spreadsheets those that are text."""

_Row = tuple[int, str]
"""A line's number and its text."""


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str
    width: int
    height: int
    frames: int
    remark: str = ""
    fault: str = ""
    """Why the lines after these frames can't be read."""


class CsvReader(Reader):
    suffixes = (".csv", ".tsv")
    since = 2

    def accepts(self) -> bool:
        """Whether it looks like a matrix, even a damaged one. Logs, labels and other tables are passed over."""
        return _layout(self.path) is not None

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.decode_from(0, None, every)

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        layout = self._known()
        rows = (row for row in _lines(self.path) if _kind(row[1], layout.delimiter) == "row")
        for number in range(layout.frames):
            lines = list(islice(rows, layout.height))
            if number >= index and number % every == 0:
                try:
                    values, remark = _matrix(lines, layout.delimiter)
                except ValueError as error:
                    raise unreadable(self.path, str(error), "Export it again, or put that line right.") from error
                frame = matrices.frame_of(values)
                yield replace(frame, index=number, remark=" ".join(filter(None, (layout.remark, remark, frame.remark))))
        if layout.fault:
            raise unreadable(self.path, layout.fault, "Export it again, or put that line right.")

    def count_frames(self) -> int:
        return max(self._known().frames, 1)

    def camera(self) -> str:
        layout = self._known()
        return "" if layout.fault else camera_name(None, (layout.width, layout.height), "matrices")

    def is_deep(self) -> bool:
        return True

    def _known(self) -> _Layout:
        if not (layout := _layout(self.path)):
            raise unreadable(self.path, "it has changed")
        return layout


@once_per_file(1024)
def _layout(path: Path) -> _Layout | None:
    """How a file is laid out; None if it isn't a matrix."""
    head = list(islice(_lines(path), _HEAD_LINES))
    for delimiter in _DELIMITERS:
        rows = list(islice((row for row in head if _kind(row[1], delimiter) == "row"), _TESTED_ROWS))
        if len(rows) >= LEAST_SIDE:
            break
    else:
        return None
    if rows[0][0] > 1 and _names_columns(head[rows[0][0] - 2][1], delimiter):
        return None
    try:
        values = _matrix(rows, delimiter)[0]
    except ValueError:  # Reading it will name the line, if it has the size of a picture.
        values = np.zeros((LEAST_SIDE, len(_cells(rows[0][1], delimiter))))
    return None if _is_table(values) else _find_frames(path, delimiter, values.shape[1])


def _find_frames(path: Path, delimiter: str, width: int) -> _Layout | None:
    """Runs of rows that are equally long are frames. Empty lines between others mean nothing."""
    heights, after, interruption = list[int](), list[int](), 0
    for kind, together in groupby(_lines(path), lambda row: _kind(row[1], delimiter)):
        for place, (number, line) in enumerate(together):
            if kind == "row" and (not place or line.lower().startswith(("frame", '"frame'))):
                heights.append(0)
                after.append(number)
            if kind == "row":
                heights[-1] += 1
            elif kind == "text" and heights:
                interruption = interruption or number
    height, total = heights[0], sum(heights)
    whole = next((count for count, one in enumerate(heights) if one != height), len(heights))
    if matrices.is_picture_sized(height, width) and (len(heights) == 1 or (whole > 1 and width <= 2 * height)):
        fault = f"the matrix at line {after[whole]} doesn't have {height} rows" if whole < len(heights) else ""
        return _Layout(delimiter, width, height, whole, fault=fault)
    usual = next((one for one in (matrices.SENSORS.get(width), width * 0.8) if one and total % one == 0), None)
    if matrices.is_sensor_sized(height, width) and len(heights) > 1 and total > width:
        return _Layout(delimiter, width, height, 1, fault=f"the matrix at line {after[1]} doesn't have {height} rows")
    if 0 < interruption < after[-1] and matrices.is_picture_sized(total, width):
        return _Layout(delimiter, width, total, 0, fault=f"line {interruption} isn't a row of numbers")
    if width in matrices.SENSORS and usual and total >= 2 * usual:
        remark = f"Its rows were taken to be frames of {width}×{usual:g}, one below the other."
        return _Layout(delimiter, width, int(usual), int(total // usual), remark)
    return _Layout(delimiter, width, total, 1) if matrices.is_picture_sized(total, width) else None


def _lines(path: Path) -> Iterator[_Row]:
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


def _kind(line: str, delimiter: str) -> str:
    """Whether a line is a `row` of values, `empty` or `text`. Its first cell may be a label."""
    if not (filled := line.rstrip(' "' + delimiter)):
        return "empty"
    values = filled.lstrip(" ").partition(delimiter)[2]
    if len(values.split(None if delimiter == " " else delimiter, LEAST_SIDE)) < LEAST_SIDE - 1:
        return "text"
    if values.translate(_FIGURES):  # A row with a fault in it is still a row, so that it is refused and not skipped.
        cells = [cell for cell in _cells(_plain(values), delimiter) if cell.strip()]
        if sum(not re.search(r"[^\W\deE]|^\W*[eE]", cell) for cell in cells) <= 0.7 * len(cells):
            return "text"
    return "text" if _numbers_columns(values, delimiter) else "row"


def _numbers_columns(line: str, delimiter: str) -> bool:
    """Whether a line only counts, as one above a matrix does."""
    with suppress(ValueError):
        first = [float(cell.replace(",", ".")) for cell in _cells(line[:200], delimiter)[: LEAST_SIDE - 2]]
        if first and first[0] in (0, 1, 2) and first == [first[0] + step for step in range(len(first))]:
            return bool((np.diff(_values((0, line), _cells(line, delimiter))[:-1]) == 1).all())
    return False


def _names_columns(line: str, delimiter: str) -> bool:
    """Whether a line is a table's header: its cells say different things, unlike "Column 1", "Column 2" and so on."""
    names = [re.sub(r"[\W\d_]", "", cell) for cell in _cells(line, delimiter)[1:] if cell.strip()]
    is_spreadsheet = names[1:3] in (["B", "C"], ["C", "D"])
    return (
        len(names) >= LEAST_SIDE - 1
        and len(set(names)) > 1
        and len(names) >= line.count(delimiter) - 1
        and not is_spreadsheet
        and delimiter != " "
    )


def _is_table(values: NDArray[np.float32]) -> bool:
    """Whether each column has a life of its own. A picture is about as smooth across as it is downwards."""
    known = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    down, across = (abs(np.diff(known, 2, axis=axis)).mean() for axis in (0, 1))
    return bool(across > 8 * down + known.std() / 20)


def _matrix(rows: Sequence[_Row], delimiter: str) -> tuple[NDArray[np.float32], str]:
    """The values of these rows without their labels or numbers, and a remark. ValueError names a faulty line."""
    cells = [_cells(_plain(line) if line.translate(_FIGURES) else line, delimiter) for _, line in rows]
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


def _are_halves(cells: Sequence[Sequence[str]], width: int) -> bool:
    """Whether every other cell holds decimals: they have one digit where the others have more, or a 0 in front."""
    parts = [part for row in cells for part in row[1:width:2]]
    if width % 2 or not all(map(str.isdigit, parts)):
        return False
    are_tenths = max(map(len, parts)) == 1 and np.median([len(whole) for row in cells for whole in row[:width:2]]) > 1
    return bool(are_tenths) or any(len(part) > 1 and part[0] == "0" for part in parts)


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    return line.split(None if delimiter == " " else delimiter)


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
