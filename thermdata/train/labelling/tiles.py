"""Canvases packed with augmented tiles, each cut around a person. They hold several times a whole frame's people."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from thermdata.media import load_image
from thermdata.pose import Floats
from thermdata.pose.boxes import area, centres, extents
from thermdata.pose.skeleton import MIRROR
from thermdata.propose.views import SIDE_STEP, Pixels, rgb, rotation
from thermdata.train.labelling.examples import CONFIDENCE, WEIGHT, Example

_CANVAS = 0.6
"""A canvas has the area of a square whose side is this share of the image size, up to the usual size."""
_USUAL_SIZE = 640
_TALL_ENOUGH = 50
"""Pixels, as the model sees them."""
_SWAY_DEGREES = 5
_LEAST_SHOWN = 0.6
"""Somebody of whom a tile shows less is ignored."""
_IMAGES_IN_MEMORY = 400


class Pool(NamedTuple):
    """Examples that get a share of the tiles."""

    share: float
    examples: list[Example]
    variation: float
    """Zoom, gamma and gain vary by up to e to this power, either way."""
    background: float = 0.12
    """The share of its tiles that aren't cut around a person. Half of those are cut around a mistake."""


class Canvas(NamedTuple):
    image: Pixels
    boxes: Floats
    joints: Floats
    ignored: Floats


def size_for(pools: Sequence[Pool], least: int) -> int:
    """The image size at which most people are tall enough, from `least` up to the frames' own size."""
    needed = [
        min(_TALL_ENOUGH / max(length, 1), 1) * max(one.size)
        for pool in pools
        for one in pool.examples
        for length in extents(one.boxes).max(axis=1)
    ]
    step = 5 * SIDE_STEP
    return max(least, min(round(np.quantile(needed or [0], 0.75) / step) * step, 3 * _USUAL_SIZE))


class Tiler:
    """Draws canvases, on which people have about the size that they have in a full pass at `image_size`."""

    def __init__(self, pools: Sequence[Pool], image_size: int, seed: int) -> None:
        self._pools = [pool for pool in pools if pool.examples and pool.share]
        self._shares = np.array([pool.share for pool in self._pools]) / sum(pool.share for pool in self._pools)
        self._people = [[(one, box) for one in pool.examples for box in one.boxes] for pool in self._pools]
        self._mistakes = [[(one, box) for one in pool.examples for box in one.mistakes] for pool in self._pools]
        self._image_size, self._random = image_size, np.random.default_rng(seed)
        self._span = min(image_size, _USUAL_SIZE)
        self._image = lru_cache(_IMAGES_IN_MEMORY)(self._load)
        heights = [extents(box)[1] * self._scale(one) for people in self._people for one, box in people]
        side = _CANVAS * self._span
        height = np.clip(1.1 * np.quantile(heights or [0], 0.95), side, 0.85 * self._span)
        self.size = np.maximum(np.rint(np.array([side**2 / height, height]) / SIDE_STEP), 2).astype(int) * SIDE_STEP

    def canvas(self) -> Canvas:
        image, parts, free = np.zeros((*self.size[::-1], 3), np.uint8), [], [(0, 0, *self.size.tolist())]
        while free:
            left, top, room_across, room_down = free.pop()
            tile = self._tile(np.array([room_across, room_down]))
            height, width = tile.image.shape[:2]
            image[top : top + height, left : left + width] = tile.image
            corner = np.array([left, top] * 2)
            parts.append((tile.boxes + corner, tile.joints + np.array([left, top, 0, 0, 0]), tile.ignored + corner))
            free += [(left + width, top, room_across - width, room_down)] * (width < room_across)
            free += [(left, top + height, width, room_down - height)] * (height < room_down)
        return Canvas(image, *map(np.concatenate, zip(*parts, strict=True)))

    def _tile(self, room: np.ndarray) -> Canvas:
        random, unit = self._random, self._span / _USUAL_SIZE
        index = random.choice(len(self._pools), p=self._shares)
        variation, mirrored = self._pools[index].variation, random.random() < 0.5
        stretch = np.exp(random.uniform(-variation, variation) + random.normal(0, 0.05, 2)) * (-1 if mirrored else 1, 1)
        matrix = rotation(random.normal(0, _SWAY_DEGREES)) * stretch
        example, centre, filled = self._subject(index, matrix, room)
        shrink = min(1, (room / (0.85 * filled)).min()) if (room == self.size).all() else 1
        matrix, filled = matrix * shrink, filled * shrink
        wanted = (1.15 * filled + random.uniform(20, 56, 2) * unit).astype(int) + 1
        size = np.where(room - wanted < 56 * unit, room, wanted)
        scale = self._scale(example)
        shift = size / 2 + random.uniform(-0.5, 0.5, 2) * np.maximum(size - filled, 8) - scale * matrix @ centre

        # OpenCV counts from the first pixel's centre.
        affine = np.column_stack([matrix, shift + matrix @ (0.5, 0.5) - 0.5])
        border = (float(random.integers(20, 115)),) * 3
        pixels = cv2.warpAffine(self._image(example.image, scale), affine, size.tolist(), borderValue=border)
        image = rgb(cv2.LUT(pixels, self._tone(variation)))

        boxes, shown = _moved(example.boxes, scale * matrix, shift, size)
        whole = shown > _LEAST_SHOWN
        joints = example.joints[whole][:, MIRROR if mirrored else slice(None)]
        joints[..., :2] = joints[..., :2] @ (scale * matrix).T + shift
        joints[((joints[..., :2] < 0) | (joints[..., :2] > size)).any(axis=2), WEIGHT : CONFIDENCE + 1] = 0
        ignored = np.vstack([boxes[~whole], _moved(example.ignored, scale * matrix, shift, size)[0]])
        return Canvas(image, boxes[whole], joints, ignored[area(ignored) > 0])

    def _subject(self, index: int, matrix: Floats, room: np.ndarray) -> tuple[Example, Floats, Floats]:
        """A person who fits the room, or else background: its example, its centre there, and its size on the tile."""
        random, people, mistakes = self._random, self._people[index], self._mistakes[index]
        for _ in range(6 if people and random.random() >= self._pools[index].background else 0):
            example, box = people[random.integers(len(people))]
            filled = abs(matrix) @ extents(box) * self._scale(example) + 1
            if (0.85 * filled < room).all() or (room == self.size).all():
                return example, centres(box), filled
        filled = np.minimum(random.uniform(0.15, 0.4, 2) * self._span, room)
        if mistakes and random.random() < 0.5:
            example, box = mistakes[random.integers(len(mistakes))]
            return example, centres(box), np.maximum(filled, np.minimum(extents(box) * self._scale(example), room))
        example = self._pools[index].examples[random.integers(len(self._pools[index].examples))]
        return example, random.uniform(0.1, 0.9, 2) * example.size, filled

    def _tone(self, variation: float) -> Pixels:
        gamma, gain, offset = self._random.uniform(-variation, (variation, variation / 2, variation))
        curve = np.linspace(0, 1, 256) ** np.exp(gamma) * np.exp(gain) + 0.15 * offset
        return np.asarray(curve.clip(0, 1) * 255, np.uint8)

    def _scale(self, example: Example) -> float:
        return self._image_size / max(example.size)

    @staticmethod
    def _load(path: Path, scale: float) -> Pixels:
        return np.asarray(cv2.resize(load_image(path), None, fx=scale, fy=scale), np.uint8)


def _moved(boxes: Floats, matrix: Floats, shift: Floats, size: np.ndarray) -> tuple[Floats, Floats]:
    """The boxes on a tile, cut to it, and the share of each that is left."""
    middles, reach = centres(boxes) @ matrix.T + shift, np.hypot(*(extents(boxes)[:, None] / 2 * matrix).T).T
    whole = np.hstack([middles - reach, middles + reach])
    cut = whole.clip(0, np.tile(size, 2))
    return cut, area(cut) / (area(whole) + np.spacing(1))
