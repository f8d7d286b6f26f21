"""Checks on frames' pixels, for where proposals can't be trusted. Reading is slow, so few frames get them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from thermdata.pose import Floats, Mask
from thermdata.store import Frame, Project

Heat = NDArray[np.float32]

_GRID = 80, 64
_CHANGED_LEVELS = 16
_CHANGED_CELLS = 5
"""A burned-in clock changes fewer, and a small person who moves, more."""
_WARM = 0.4
"""Of the way from the scene's usual level to a person's warmest parts."""
_LEAST_CONTRAST = 20


class Thumbnails:
    """Small grey copies of the frames, which are named by their place in `frames`."""

    def __init__(self, project: Project, frames: Sequence[Frame]) -> None:
        self._project, self._frames = project, frames
        self._read: dict[str, Heat] = {}

    def __len__(self) -> int:
        """How many have been read."""
        return len(self._read)

    def prefetch(self, frames: Iterable[int]) -> None:
        with ThreadPoolExecutor() as threads:
            list(threads.map(self._heat, frames))

    def alike(self, first: int, second: int) -> bool:
        return bool((abs(self._heat(first) - self._heat(second)) > _CHANGED_LEVELS).sum() < _CHANGED_CELLS)

    def stands_out(self, frame: int, boxes: Floats) -> bool:
        """Whether what is in these (n, 4) boxes is clearly warmer or colder than the scene."""
        return abs(_extreme(self._heat(frame)[self._mask(frame, boxes)], 10)) >= _LEAST_CONTRAST

    def warmth_stays(self, frame: int, boxes: Floats, seen_in: int, seen_boxes: Floats, person: Floats) -> bool:
        """Whether, round the box of a `person` of another frame, a body's worth of warmth lies outside all `boxes`."""
        then, now, inside = self._heat(seen_in), self._heat(frame), self._mask(seen_in, person[None])
        if not self.stands_out(seen_in, person[None]):
            return False
        level = _extreme(then[inside], 10)
        gain = (np.percentile(abs(now), 75) + 1) / (np.percentile(abs(then), 75) + 1)  # It rises as a warm body leaves.
        near = self._mask(seen_in, person[None] + (person[2:] - person[:2]).max() * np.array([-1, -0.3, 1, 0.3]))
        warm_then, warm_now = then / level > _WARM, now / (level * max(float(gain), 1)) > _WARM
        warm_objects = np.count_nonzero(warm_then & near & ~self._mask(seen_in, seen_boxes))
        unexplained = np.count_nonzero(warm_now & near & ~self._mask(frame, boxes))
        return bool(unexplained > 1.25 * warm_objects + 0.35 * np.count_nonzero(warm_then & inside))

    def has_warm_shape(self, frame: int, length: float) -> bool:
        """Whether something stands out that could be a person, `length` of the frame's width long, at any angle."""
        heat = self._heat(frame)
        level = _extreme(heat, 0.5)
        if abs(level) < 3 * _LEAST_CONTRAST:
            return False
        outlines, _ = cv2.findContours((heat / level > _WARM).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        cell = np.array([1, self._frames[frame].height / self._frames[frame].width]) / _GRID
        # A sunlit wall or floor runs on beyond the picture.
        whole = (outline for outline in outlines if ((outline > 0) & (outline < np.subtract(_GRID, 1))).all())
        sides = (sorted(cv2.minAreaRect((outline * cell / length).astype(np.float32))[1]) for outline in whole)
        return any(0.6 < long < 1.6 and 0.15 < short / long < 0.6 for short, long in sides)

    def _heat(self, frame: int) -> Heat:
        """(64, 80): levels above the picture's median, which a drifting sensor shifts."""
        image = self._frames[frame].image
        if image not in self._read:
            with Image.open(self._project.frames.path(image)) as stored:
                stored.draft(None, _GRID)  # A JPEG is then decoded at a fraction of its size.
                small = cv2.resize(np.asarray(stored), _GRID, interpolation=cv2.INTER_AREA)
            grey = np.atleast_3d(small).mean(axis=2, dtype=np.float32)
            self._read[image] = grey - np.median(grey)
        return self._read[image]

    def _mask(self, frame: int, boxes: Floats) -> Mask:
        """(64, 80): the cells that (n, 4) boxes touch."""
        size = self._frames[frame].width, self._frames[frame].height
        mask = np.zeros(_GRID[::-1], np.bool_)
        cells = (boxes.reshape(-1, 2, 2) / size * _GRID).clip(0, np.subtract(_GRID, 1)).astype(int)
        for (left, top), (right, bottom) in cells:
            mask[top : bottom + 1, left : right + 1] = True
        return mask


def _extreme(heat: Heat, percent: float) -> float:
    """The level beyond which this share lies, on the side further from 0, so that black-hot works like white-hot."""
    return float(max(np.percentile(heat, [percent, 100 - percent]), key=abs))
