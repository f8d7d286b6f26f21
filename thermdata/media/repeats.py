"""Detecting calibration freezes and near-duplicate frames."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import cv2
import numpy as np

from thermdata.media.changes import Pixels, grey, thumbnail

FREEZE, DUPLICATE = "freeze", "duplicate"

_STILL = 4
"""Grey levels by which no cell of a thumbnail changes, beyond the whole frame's drift, when nothing has moved."""
_LONGEST_RUN = 25
"""One in this many of the frames of a still scene is left unmarked, in case the movement was too small to see."""
_LONGEST_FREEZE = 30
_NOISE_GONE = 0.3
_NOISY = 0.4
_MOVING = 20


@dataclass
class Repeats:
    """Marks a recording's repeated frames. Pass each frame to `see` in order, then read `marks`."""

    _duplicate: list[bool] = field(default_factory=list)
    _moved: list[int] = field(default_factory=list)
    """The cells that differ from the frame before."""
    _noise: list[float] = field(default_factory=list)
    _last: tuple[Pixels, np.ndarray] | None = None
    _anchor: np.ndarray | None = None
    _run: int = 0
    _seen: set[int] = field(default_factory=set)

    def see(self, image: Pixels) -> None:
        sample, small = np.ascontiguousarray(grey(image)[::4, ::4]), thumbnail(image)
        if self._last is None or self._anchor is None or self._last[0].shape != sample.shape:
            moved, noise, is_duplicate = small.size, np.inf, False
        else:
            moved = _moved(self._last[1], small)
            noise = cv2.mean(cv2.min(cv2.absdiff(self._last[0], sample), 2))[0]  # type: ignore[call-overload]
            is_duplicate = not _moved(self._anchor, small) and self._run < _LONGEST_RUN
        self._anchor, self._run = (self._anchor, self._run + 1) if is_duplicate else (small, 0)
        self._last = sample, small
        fingerprint = hash(small.tobytes() + sample.tobytes())
        self._duplicate.append(is_duplicate or fingerprint in self._seen)
        self._seen.add(fingerprint)
        self._moved.append(moved)
        self._noise.append(noise)

    def marks(self) -> Iterator[str | None]:
        for is_still, together in groupby(range(len(self._moved)), lambda place: not self._moved[place]):
            run = list(together)
            frozen = is_still and self._is_freeze(run[0], run[-1] + 1)
            yield from (FREEZE if frozen else DUPLICATE if self._duplicate[place] else None for place in run)

    def _is_freeze(self, first: int, end: int) -> bool:
        """Whether a still run is a freeze: the noise stops, or, if compression hides noise, it ends in a jump."""
        if end - first > _LONGEST_FREEZE or end == len(self._moved):
            return False
        quiet = np.median(self._noise[first:end]) < _NOISE_GONE * min(self._noise[first - 1], self._noise[end])
        before = max(self._moved[max(first - 2, 1) : first], default=0)
        return bool(
            quiet and (min(self._noise[first - 1], self._noise[end]) > _NOISY or self._moved[end] > before >= _MOVING)
        )


def _moved(before: np.ndarray, after: np.ndarray) -> int:
    difference = after - before
    return int(np.count_nonzero(abs(difference - cv2.mean(difference)[0]) > _STILL))
