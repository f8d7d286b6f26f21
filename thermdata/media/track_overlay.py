"""Drawing tracked skeletons for a video, each person in a colour of their own."""

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Predictions
from thermdata.pose.skeleton import LIMBS

_COLOURS = [
    tuple(bytes.fromhex(colour))
    for colour in ("ff9f1c", "3ddc84", "4da3ff", "ff5ca8", "ffe14d", "b388ff", "2ee6e6", "ff6b57", "b6e645")
]
_DRAWN_FROM = 0.5
"""The confidence of a joint, as in Ultralytics' own plots."""
_LONG_SIDES = 640, 1920
_BITS = 4
"""OpenCV takes fractions of a pixel as fixed-point numbers."""


def canvas_size(image: NDArray[np.uint8]) -> tuple[int, int]:
    """The image's size with even sides: enlarged if skeletons would hide it, and reduced if browsers would balk."""
    size = np.array(image.shape[1::-1])
    width, height = (np.ceil(size * np.clip(size.max(), *_LONG_SIDES) / size.max() / 2) * 2).astype(int).tolist()
    return width, height


def with_tracks(image: NDArray[np.uint8], people: Predictions, size: tuple[int, int]) -> NDArray[np.uint8]:
    """An RGB canvas of this size, with the image fitted into its top left corner."""
    scale = min(np.divide(size, image.shape[1::-1]))
    if image.shape[1::-1] != size:
        fitted = np.maximum(np.rint(scale * np.array(image.shape[1::-1])), 1).astype(int)
        right, below = (size - fitted).tolist()
        resized = cv2.resize(image, fitted.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        image = np.asarray(cv2.copyMakeBorder(resized, 0, below, 0, right, cv2.BORDER_CONSTANT), np.uint8)
    canvas = image.copy() if image.ndim == 3 else np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB), np.uint8)
    unit = max(size) / _LONG_SIDES[0]
    for box, joints, shown, track in zip(
        people.boxes * scale, people.joints * scale, people.confidence >= _DRAWN_FROM, people.tracks, strict=True
    ):
        colour, width = _COLOURS[(track - 1) % len(_COLOURS)], round(unit * (1 + (box[3] - box[1] > 90 * unit)))
        limbs = [_fixed(joints[limb]) for limb in np.array(LIMBS) if shown[limb].all()]
        cv2.polylines(canvas, limbs, False, colour, width, cv2.LINE_AA, _BITS)
        for joint in _fixed(joints[shown]).tolist():
            cv2.circle(canvas, joint, (width + 1) << _BITS, colour, -1, cv2.LINE_AA, _BITS)
        _tag(canvas, str(track), box, colour, unit)
    return canvas


def _tag(canvas: NDArray[np.uint8], text: str, box: Floats, colour: tuple[int, ...], unit: float) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.4 * unit
    (width, height), _ = cv2.getTextSize(text, *font, round(unit))
    left, base = round((box[0] + box[2] - width) / 2), max(round(box[1]) - 6, height + 3)
    cv2.rectangle(canvas, (left - 3, base - height - 3), (left + width + 2, base + 3), colour, -1)
    cv2.putText(canvas, text, (left, base), *font, (0, 0, 0), round(unit), cv2.LINE_AA)


def _fixed(points: Floats) -> NDArray[np.int32]:
    return np.asarray(np.rint((points - 0.5) * 2**_BITS), np.int32)
