"""Showing the network part of an image, zoomed, turned or mirrored, and moving its answers back."""

from dataclasses import dataclass
from math import ceil, cos, radians, sin
from typing import Self

import cv2
import numpy as np

from thermdata.pose import Floats, Predictions
from thermdata.pose.skeleton import MIRROR
from thermdata.propose.letterbox import PADDING
from thermdata.propose.runtime import Pixels


@dataclass(frozen=True, eq=False)
class View:
    centre: Floats
    """(2,): the point of the image that lies in the middle of the canvas."""
    zoom: float
    canvas: tuple[int, int]
    """Width and height, in whole strides."""
    turn: float = 0
    """A body that leans clockwise by these degrees is upright on the canvas."""
    mirrored: bool = False

    @classmethod
    def whole(cls, size: Floats, zoom: float, stride: int, turn: float = 0, mirrored: bool = False) -> Self:
        """All of an image of this (2,) width and height."""
        width, height = (ceil(side / stride - 1e-6) * stride for side in abs(rotation(turn)) @ size * zoom)
        return cls(size / 2, zoom, (width, height), turn, mirrored)

    def draw(self, image: Pixels) -> Pixels:
        """The (h, w, 3) RGB canvas."""
        back = self._back()
        # OpenCV counts from the first pixel's centre.
        shift = self.centre - 0.5 + back @ (0.5 - np.divide(self.canvas, 2))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        canvas = cv2.warpAffine(image, np.column_stack([back, shift]), self.canvas, flags=flags, borderValue=PADDING)
        return np.asarray(canvas if canvas.ndim == 3 else cv2.cvtColor(canvas, cv2.COLOR_GRAY2RGB), np.uint8)

    def undo(self, found: Predictions) -> Predictions:
        """From the canvas's pixels to the image's."""
        back, middle = self._back(), np.divide(self.canvas, 2)
        corners = found.boxes.reshape(-1, 2, 2)
        centres = (corners.mean(axis=1) - middle) @ back.T + self.centre
        # A body fills its box about as an ellipse does; the turned corners would give too large a box.
        reach = np.sqrt(np.square((corners[:, 1] - corners[:, 0]) / 2) @ np.square(back.T))
        sides = list(MIRROR) if self.mirrored else slice(None)
        joints = (found.joints[:, sides] - middle) @ back.T + self.centre
        boxes = np.hstack([centres - reach, centres + reach])
        return Predictions(boxes, joints, found.tracks, found.confidence[:, sides], found.scores)

    def _back(self) -> Floats:
        """(2, 2): from steps on the canvas to steps in the image."""
        return np.asarray(rotation(self.turn) * (-1 if self.mirrored else 1, 1) / self.zoom)


def rotation(degrees: float) -> Floats:
    """(2, 2): turns a column vector clockwise, as seen in an image."""
    angle = radians(degrees)
    return np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])


def size_of(image: Pixels) -> Floats:
    """(2,): width and height."""
    return np.array(image.shape[1::-1], np.float64)
