"""FLIR's radiometric video, .seq and .csq: one FFF block after another, read as temperatures."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from thermdata.media import fff
from thermdata.media.reader import SAME_TIME, Decoded, Reader, once_per_file, unreadable

_USUAL_RATE = 30
_SEARCHED = 2**16


@dataclass(frozen=True, eq=False)
class _Index:
    starts: NDArray[np.int64]
    times: NDArray[np.float64]
    remark: str
    is_whole: bool


class FlirVideoReader(Reader):
    suffixes = (".seq", ".csq")
    is_video = True
    is_radiometric = True
    since = 2

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.decode_from(0, None, every)

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        known, lost = _index(self.path), []
        with _opened(self.path) as file:
            # A block that lacks the camera's constants has the first one's, so that all frames are in one unit.
            first = fff.Block.at(file, int(known.starts[0]))
            usual = first.celsius_table() if first else None
            for number in range(index + -index % every, len(known.starts), every):
                try:
                    if not (block := fff.Block.at(file, int(known.starts[number]))):
                        raise ValueError("the file has changed")
                    counts = block.counts()
                except ValueError:
                    lost.append(number)
                    continue
                own = None if usual is None else block.celsius_table()
                celsius = fff.in_celsius(counts, usual if own is None else own)
                remark = known.remark if celsius is not None else f"{fff.UNCALIBRATED} {known.remark}".strip()
                yield Decoded(counts if celsius is None else celsius, number, float(known.times[number]), remark=remark)
        if lost or not known.is_whole:
            raise unreadable(self.path, f"it is cut short or damaged at frame {lost[0] if lost else len(known.starts)}")

    def locate(self, seconds: float) -> int:
        return int(np.searchsorted(_index(self.path).times, seconds - SAME_TIME))

    def count_frames(self) -> int:
        return len(_index(self.path).starts)

    def seconds(self) -> float:
        times = _index(self.path).times
        return float(times[-1] + times[-1] / max(len(times) - 1, 1))

    def is_deep(self) -> bool:
        return True


@once_per_file(8)
def _index(path: Path) -> _Index:
    """Find each frame and its time. The file has no table of them."""
    starts, clocks, rate, at, is_whole = array("q"), array("d"), 0, 0, True
    with _opened(path) as file:
        if not (block := fff.Block.at(file, 0)):
            remedy = "Export it from the program that wrote it as 16-bit TIFF, or leave it out."
            raise unreadable(path, "it is damaged, or not a sequence in FLIR's FFF format", remedy)
        size = path.stat().st_size
        while block:
            if fff.RAW in block.records:
                clock, stated = block.clock()
                starts.append(at)
                clocks.append(clock)
                rate = rate or stated
            end, frame_bytes = block.end, block.end - at
            at, block = _next_block(file, end if end <= size else at + 1)
            is_whole &= at - end < frame_bytes / 2  # Less is padding, and more a frame that has lost its header.
    if not starts:
        raise unreadable(path, "it has no frames")
    return _Index(np.array(starts), *_times(np.array(clocks), rate), is_whole)


def _next_block(file: BinaryIO, at: int) -> tuple[int, fff.Block | None]:
    """The first block from here on, and its start; else the file's end. Raw values can spell the magic too."""
    while not (block := fff.Block.at(file, at)):
        file.seek(at + 1)
        found = (data := file.read(_SEARCHED)).find(fff.MAGIC)
        if found < 0 and len(data) < _SEARCHED:
            return at + 1 + len(data), None
        at += 1 + (found if found >= 0 else _SEARCHED - len(fff.MAGIC))
    return at, block


def _times(clocks: NDArray[np.float64], rate: int) -> tuple[NDArray[np.float64], str]:
    """Seconds from the first frame, by the camera's clock wherever that runs on, and a remark if it doesn't."""
    steps = np.diff(clocks).round(3)
    if (runs := (steps > 0) & (clocks[:-1] > 0)).all():
        return np.append(0, steps.cumsum().round(3)), ""
    if runs.mean() >= 0.5:
        steps = np.where(runs, steps, np.median(steps[runs]))
        return np.append(
            0, steps.cumsum().round(6)
        ), "The camera's clock stops or jumps back, so some times are estimates."
    remark = f"The frames have no times of their own, so {rate or _USUAL_RATE} a second were assumed"
    return np.arange(len(clocks)) / (rate or _USUAL_RATE), remark + (", as the file states." if rate else ".")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise unreadable(path, str(error.strerror)) from error
