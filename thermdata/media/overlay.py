"""A frame with skeletons drawn on it, in the colours of the method's figure."""

import base64
import io
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from thermdata.pose import Floats, People, Predictions
from thermdata.pose.skeleton import LIMBS

Colour = tuple[int, int, int]

_SIZE = 560
_DIMMED = 0.6
"""Or the skeletons would be lost on white-hot people."""
_MARGIN = 1.2
_SMALLEST_CROP = 32
_LABEL_COLOURS = (61, 220, 132), (255, 159, 28)
_PREDICTION_COLOURS = (77, 163, 255), (255, 77, 77)


def drawn(
    path: Path, label: People | None = None, predictions: Predictions | None = None, *, around: Floats | None = None
) -> Image.Image:
    """Labels have green limbs and orange joints, predictions blue limbs and red joints.

    With `around`, a box, the picture is a square close-up of it.
    """
    with Image.open(path) as stored:
        size = stored.size
        corner, extent = (np.zeros(2), np.array(size)) if around is None else _square(around, size)
        scale = _SIZE / extent.max()
        shape = np.maximum(1, np.round(extent * scale)).astype(int)
        if around is None:
            image = stored.convert("RGB").resize(shape.tolist())
        else:
            region = [*corner, *(corner + extent)]
            image = stored.convert("RGB").transform(
                shape.tolist(), Image.Transform.EXTENT, region, Image.Resampling.BICUBIC
            )
    pixels = (np.array(image) * _DIMMED).astype(np.uint8)
    if predictions:
        _draw(pixels, predictions.as_draft(*size), corner, scale, *_PREDICTION_COLOURS)
    if label:
        _draw(pixels, label, corner, scale, *_LABEL_COLOURS)
    return Image.fromarray(pixels)


def data_uri(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=85, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def _square(box: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """The corner and extent of a square round a box, inside the frame where it fits."""
    side = max(_MARGIN * (box[2:] - box[:2]).max(), _SMALLEST_CROP)
    room = np.array(size) - side
    corner = np.where(room > 0, np.clip((box[:2] + box[2:] - side) / 2, 0, room), room / 2)
    return corner, np.full(2, side)


def _draw(pixels: NDArray[np.uint8], people: People, corner: Floats, scale: float, limb: Colour, joint: Colour) -> None:
    placed = np.nan_to_num((people.joints - corner) * scale).round().astype(int)
    for joints, labelled in zip(placed.tolist(), people.labelled, strict=True):
        for start, end in LIMBS:
            if labelled[start] and labelled[end]:
                cv2.line(pixels, joints[start], joints[end], limb, 3, cv2.LINE_AA)
        for point in compress(joints, labelled):
            cv2.circle(pixels, point, 4, joint, cv2.FILLED, cv2.LINE_AA)
