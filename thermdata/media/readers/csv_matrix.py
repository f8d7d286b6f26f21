"""CSV files that hold a matrix of temperatures, or several, as cameras' programs and spreadsheets write them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thermdata.media import matrices
from thermdata.media.csv_rows import cells_in, kind_of, lines_of, matrix_of, names_columns
from thermdata.media.matrices import LEAST_SIDE
from thermdata.media.reader import MANY_FILES, Decoded, Reader, camera_name, once_per_file, unreadable

_DELIMITERS = ("\t", ";", "|", ",", " ")
"""In the order in which they are tried, since a comma may be a decimal mark and a space may be padding."""
_HEAD_LINES = 200
_TESTED_ROWS = 16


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
        rows = (row for row in lines_of(self.path) if kind_of(row[1], layout.delimiter) == "row")
        for number in range(layout.frames):
            lines = list(islice(rows, layout.height))
            if number >= index and number % every == 0:
                try:
                    values, remark = matrix_of(lines, layout.delimiter)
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


@once_per_file(MANY_FILES)
def _layout(path: Path) -> _Layout | None:
    """How a file is laid out; None if it isn't a matrix."""
    head = list(islice(lines_of(path), _HEAD_LINES))
    for delimiter in _DELIMITERS:
        rows = list(islice((row for row in head if kind_of(row[1], delimiter) == "row"), _TESTED_ROWS))
        if len(rows) >= LEAST_SIDE:
            break
    else:
        return None
    if rows[0][0] > 1 and names_columns(head[rows[0][0] - 2][1], delimiter):
        return None
    try:
        values = matrix_of(rows, delimiter)[0]
    except ValueError:  # Reading it will name the line, if it has the size of a picture.
        values = np.zeros((LEAST_SIDE, len(cells_in(rows[0][1], delimiter))), np.float32)
    return None if _is_table(values) else _find_frames(path, delimiter, values.shape[1])


def _find_frames(path: Path, delimiter: str, width: int) -> _Layout | None:
    """Runs of rows that are equally long are frames. Empty lines between others mean nothing."""
    heights, after, interruption = list[int](), list[int](), 0
    for kind, together in groupby(lines_of(path), lambda row: kind_of(row[1], delimiter)):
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


def _is_table(values: NDArray[np.float32]) -> bool:
    """Whether each column has a life of its own. A picture is about as smooth across as it is downwards."""
    known = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    down, across = (abs(np.diff(known, 2, axis=axis)).mean() for axis in (0, 1))
    return bool(across > 8 * down + known.std() / 20)
