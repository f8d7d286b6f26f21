"""One camera's video as alignment sees it: what moves in it over time, and its pictures at given times."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media import Tone
from thermdata.media.changes import grey
from thermdata.media.readers import reader_for
from thermdata.media.seeking import frames_at
from thermdata.pose import Floats
from thermdata.propose.colour.alignment import scaling, warped
from thermdata.propose.views import Pixels, size_of
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress

TICK = 0.1
"""The seconds between two measurements of motion."""

_SIDE, _CELL = 160, 4
_NOISE = 3
"""Grey levels by which a pixel changes though nothing moves."""
_LONGEST_GAP = 600
"""Ticks without a frame, after which a video is taken to have ended."""


@dataclass(frozen=True, eq=False)
class Video:
    path: Path
    tone: Tone | None
    """How raw values become the picture; None for a colour camera."""
    size: Floats
    motion: NDArray[np.uint8]
    """(ticks, h, w): how much each cell of the picture has changed since the tick before."""

    @classmethod
    def read(cls, path: Path, tone: Tone | None, activity: str, progress: Progress) -> Self:
        motion: list[NDArray[np.uint8]] = []
        seconds = ceil(reader_for(path).seconds())
        before, shown, size, end = None, 0.0, np.zeros(2), 0
        for tick, picture in enumerate(_pictures(path, tone, (TICK * tick for tick in count()))):
            if picture is None and tick > end + _LONGEST_GAP:
                break
            if picture is None:
                before = None
                continue
            if before is not None and picture[0] == shown:  # A slow camera's frame lasts for several ticks.
                motion.append(motion[-1])
                end += 1
                continue
            progress(activity, int(tick * TICK), seconds)
            size = size if end else size_of(picture[1])
            cells = np.maximum(np.rint(size / size.max() * _SIDE / _CELL), 1)
            small = warped(grey(picture[1]), scaling(cells * _CELL / size_of(picture[1])), cells * _CELL)
            change = _change(small if before is None else before, small)
            motion += [*[np.zeros_like(change)] * (tick - end), change]
            before, shown, end = small, picture[0], tick + 1
        if not motion:
            raise ThermdataError(f"{path.name} has no frames with times. Convert it to MP4, and try again.")
        # The first tick has none before it. Left blank, it would match the start of any other video.
        return cls(path, tone, size, np.array([motion[min(1, len(motion) - 1)], *motion[1:]]))

    @property
    def seconds(self) -> float:
        return (len(self.motion) - 1) * TICK

    @property
    def liveliness(self) -> Floats:
        """(ticks,): how much moves in all."""
        return np.asarray(self.motion.mean(axis=(1, 2)))

    def at(self, times: Iterable[float]) -> Iterator[tuple[float, Pixels] | None]:
        """The nearest picture to each of these ascending times, with its own time; None where there is none."""
        return _pictures(self.path, self.tone, times)


def displayable(pixels: NDArray[Any]) -> Pixels:
    """A colour camera's frame in 8 bits. One that has switched to night vision may give deeper greys."""
    return np.asarray(pixels if pixels.dtype == np.uint8 else 255.0 * pixels / max(pixels.max(), 1), np.uint8)


def _pictures(path: Path, tone: Tone | None, times: Iterable[float]) -> Iterator[tuple[float, Pixels] | None]:
    for frame in frames_at(path, times, tone.version) if tone else frames_at(path, times):
        if frame is None:
            yield None
        else:
            yield frame.timestamp or 0, grey(tone.apply(frame.pixels)) if tone else displayable(frame.pixels)


def _change(before: Pixels, after: Pixels) -> NDArray[np.uint8]:
    difference = after.astype(np.float32) - before
    difference = abs(difference - np.median(difference[::4, ::4]))  # A change of gain is no motion.
    beyond_noise = np.maximum(difference - _NOISE - 2 * np.median(difference[::4, ::4]), 0)
    cells = cv2.resize(beyond_noise, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(np.sqrt(cells) * 15, np.uint8)
