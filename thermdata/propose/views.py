"""Views of an image (zoomed, turned, mirrored or letterboxed), and mapping predictions on them back to the image."""

from dataclasses import dataclass, replace
from math import ceil, cos, radians, sin
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import centres, extents
from thermdata.pose.skeleton import MIRROR

Pixels = NDArray[np.uint8]

SIDE_STEP = 32
"""A canvas's sides are multiples of this, which most networks take without padding."""
_PADDING = (114, 114, 114)
_FILL = 0.85, 0.8

WHITE_HOT, BLACK_HOT = np.rint(255 * np.linspace((0, 1), (1, 0), 256, axis=1) ** 0.6).astype(np.uint8, order="C")
"""Lookup tables that bring out dark detail. A model that learnt from photographs errs differently on each."""


@dataclass(frozen=True, eq=False)
class View:
    centre: Floats
    """(2,): the point of the image that lies in the middle of the canvas."""
    zoom: float | Floats
    """One for both axes, or (2,)."""
    canvas: tuple[int, int]
    """Width and height."""
    turn: float = 0
    """A body that leans clockwise by these degrees is upright on the canvas."""
    mirrored: bool = False
    tones: Pixels | None = None
    """A lookup table for the grey levels."""

    @classmethod
    def whole(cls, size: Floats, zoom: float = 1, step: int = 1, turn: float = 0, mirrored: bool = False) -> Self:
        """All of an image of this (2,) width and height, on a canvas whose sides are multiples of `step`."""
        width, height = (ceil(side / step - 1e-6) * step for side in abs(rotation(turn)) @ size * zoom)
        return cls(size / 2, zoom, (width, height), turn, mirrored)

    @classmethod
    def around(cls, box: Floats, canvas: tuple[int, int], turn: float = 0, mirrored: bool = False) -> Self:
        """A crop that this box nearly fills."""
        view = cls(centres(box), 1, canvas, turn, mirrored)
        return replace(view, zoom=np.min(np.multiply(canvas, _FILL) / extents(view.place(box)).clip(min=1)))

    def draw(self, image: Pixels) -> Pixels:
        """The (h, w, 3) RGB canvas."""
        back = self._back()
        # OpenCV counts from the first pixel's centre.
        shift = self.centre - 0.5 + back @ (0.5 - np.divide(self.canvas, 2))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        image = image if self.tones is None else np.asarray(cv2.LUT(image, self.tones), np.uint8)
        return rgb(
            cv2.warpAffine(image, np.column_stack([back, shift]), self.canvas, flags=flags, borderValue=_PADDING)
        )

    def place(self, box: Floats) -> Floats:
        """(1, 4): where a box of the image lies on the canvas."""
        return _moved_boxes(box[None], self.centre, np.linalg.inv(self._back()), np.divide(self.canvas, 2))

    def undo(self, found: Predictions) -> Predictions:
        """From the canvas's pixels to the image's."""
        back, middle = self._back(), np.divide(self.canvas, 2)
        sides = list(MIRROR) if self.mirrored else slice(None)
        joints = (found.joints[:, sides] - middle) @ back.T + self.centre
        boxes = _moved_boxes(found.boxes, middle, back, self.centre)
        return replace(found, boxes=boxes, joints=joints, confidence=found.confidence[:, sides])

    def _back(self) -> Floats:
        """(2, 2): from steps on the canvas to steps in the image."""
        return np.asarray(rotation(self.turn) * (-1 if self.mirrored else 1, 1) / self.zoom)


def canvas_of(shares: tuple[float, float], image_size: int) -> tuple[int, int]:
    """The width and height that are about these shares of a model's image size."""
    width, height = (max(round(share * image_size / SIDE_STEP), 3) * SIDE_STEP for share in shares)
    return width, height


def letterbox(image: Pixels, long_side: int | None, step: int) -> tuple[Pixels, View]:
    """Scale an image to `long_side`, if given, and pad it to multiples of `step`, exactly as Ultralytics does."""
    size = size_of(image)
    scaled = np.maximum(np.rint(size * ((long_side or size.max()) / size.max())), 1).astype(int)
    padding, zoom = -scaled % step, scaled / size
    (left, top), (right, bottom) = (padding // 2).tolist(), (padding - padding // 2).tolist()
    canvas = image if (zoom == 1).all() else cv2.resize(image, scaled.tolist(), interpolation=cv2.INTER_LINEAR)
    canvas = cv2.copyMakeBorder(canvas, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_PADDING)
    return rgb(canvas), View((scaled + padding % 2) / 2 / zoom, zoom, (canvas.shape[1], canvas.shape[0]))


def cut_to(found: Predictions, size: Floats) -> Predictions:
    """Clip boxes to an image of this (2,) width and height, and drop those left with no area."""
    inside = replace(found, boxes=found.boxes.clip(0, np.tile(size, 2)))
    return inside[inside.areas > 0]


def rotation(degrees: float) -> Floats:
    """(2, 2): turns a column vector clockwise, as seen in an image."""
    angle = radians(degrees)
    return np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])


def size_of(image: Pixels) -> Floats:
    """(2,): width and height."""
    return np.array(image.shape[1::-1], np.float64)


def rgb(image: np.ndarray) -> Pixels:
    return np.asarray(image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB), np.uint8)


def _moved_boxes(boxes: Floats, origin: Floats, matrix: np.ndarray, destination: Floats) -> Floats:
    middles = (centres(boxes) - origin) @ matrix.T + destination
    # A body fills its box about as an ellipse does; the turned corners would give too large a box.
    reach = np.sqrt(np.square(extents(boxes) / 2) @ np.square(matrix.T))
    return np.hstack([middles - reach, middles + reach])
