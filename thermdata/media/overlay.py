"""A frame with skeletons drawn on it, in the colours of the method's figure."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import LIMBS

_SIZE = 560
_LABEL_COLOURS = "#3ddc84", "#ff9f1c"
_PREDICTION_COLOURS = "#4da3ff", "#ff4d4d"


def drawn(path: Path, label: People | None = None, predictions: Predictions | None = None) -> Image.Image:
    """Labels have green limbs and orange joints, predictions blue limbs and red joints."""
    with Image.open(path) as stored:
        (width, height), scale = stored.size, _SIZE / max(stored.size)
        image = stored.convert("RGB").resize((max(1, round(width * scale)), max(1, round(height * scale))))
    if predictions:
        _draw(image, predictions.as_draft(width, height), scale, *_PREDICTION_COLOURS)
    if label:
        _draw(image, label, scale, *_LABEL_COLOURS)
    return image


def data_uri(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def _draw(image: Image.Image, people: People, scale: float, limb_colour: str, joint_colour: str) -> None:
    pen = ImageDraw.Draw(image)
    for joints, labelled in zip(people.joints * scale, people.labelled, strict=True):
        for limb in np.array(LIMBS):
            if labelled[limb].all():
                pen.line(joints[limb].ravel().tolist(), limb_colour, 3)
        for joint in joints[labelled]:
            pen.circle(joint.tolist(), 3, joint_colour)
