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
from thermdata.pose.skeleton import JOINTS, LIMBS

Colour = tuple[int, int, int]

_SIZE = 560
_DIMMED = 0.6
"""Or the skeletons would be lost on white-hot people."""
_MARGIN = 1.2
_SMALLEST_CROP = 32
_LEFT_SHOULDER = JOINTS.index("left_shoulder")
_OUTLINE = (230, 178, 60)
_LABEL_COLOURS = (61, 220, 132), (255, 159, 28)
_PREDICTION_COLOURS = (77, 163, 255), (255, 77, 77)


def drawn(
    path: Path,
    label: People | None = None,
    predictions: Predictions | None = None,
    *,
    around: Floats | None = None,
    outlined: bool = False,
) -> Image.Image:
    """Labels have green limbs and orange joints, predictions blue limbs and red joints.

    With `around`, a box, the picture is a square close-up of it, with an L at each left shoulder. The box may be
    `outlined`.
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
    close = around is not None
    if around is not None and outlined:
        start, end = ((around.reshape(2, 2) - corner) * scale).round().astype(int).tolist()
        cv2.rectangle(pixels, start, end, _OUTLINE, 2)
    if predictions:
        _draw(pixels, predictions.as_draft(*size), corner, scale, *_PREDICTION_COLOURS, (10, -14) if close else None)
    if label:
        _draw(pixels, label, corner, scale, *_LABEL_COLOURS, (-26, -14) if close else None)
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


def _draw(
    pixels: NDArray[np.uint8],
    people: People,
    corner: Floats,
    scale: float,
    limb: Colour,
    joint: Colour,
    letter: tuple[int, int] | None,
) -> None:
    """`letter` is where the L stands, from the left shoulder."""
    placed = np.nan_to_num((people.joints - corner) * scale).round().astype(int)
    for joints, labelled in zip(placed.tolist(), people.labelled, strict=True):
        for start, end in LIMBS:
            if labelled[start] and labelled[end]:
                cv2.line(pixels, joints[start], joints[end], limb, 3, cv2.LINE_AA)
        for point in compress(joints, labelled):
            cv2.circle(pixels, point, 4, joint, cv2.FILLED, cv2.LINE_AA)
        if letter and labelled[_LEFT_SHOULDER]:
            place = np.add(joints[_LEFT_SHOULDER], letter).tolist()
            cv2.putText(pixels, "L", place, cv2.FONT_HERSHEY_SIMPLEX, 0.9, limb, 2, cv2.LINE_AA)
