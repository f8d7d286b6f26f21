"""Augmentation: settings for Ultralytics' own, and rotation, occlusion and camera effects for thermal images."""

import random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from ultralytics.data.augment import RandomPerspective

from thermdata.pose.skeleton import OCCLUDED, VISIBLE

STRONG = "strong"
"""For pseudo-labelled frames. The model learns little from its own answers unless its task is made harder."""

_LIGHT = {"mosaic": 0.0, "scale": 0.25, "hsv_v": 0.3}
_SAME_COLOURS = {"hsv_h": 0.0, "hsv_s": 0.0, "hsv_v": 0.0}
ARGUMENTS: dict[str, dict[str, float]] = {
    "stock": {},
    "light": _LIGHT,
    "thermal": _LIGHT | _SAME_COLOURS,
    STRONG: {"mosaic": 1.0, "scale": 0.5} | _SAME_COLOURS,
}
"""Where each augmentation departs from Ultralytics' defaults."""

EPOCHS_WITHOUT_MOSAIC = 10
"""Mosaic is off for this many final epochs, as in Ultralytics."""

_CHANCES = {"turn": 0.25, "occluder": 0.3, "polarity": 0.05, "blur": 0.2, "noise": 0.3}
_SWAY, _TURN = 8, 100
_OVAL = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 32, endpoint=False)])


class RandomRotation(RandomPerspective):  # type: ignore[misc]
    """Ultralytics' zoom and shift, with a rotation that is sometimes large enough to lay people down."""

    def get_params(self, labels: dict[str, Any]) -> Any:
        self.degrees = _TURN if _happens("turn") else _SWAY
        instances = labels["instances"]
        height, width = labels["img"].shape[:2]
        self._joints = instances.keypoints * ((width, height, 1) if instances.normalized else 1)
        return super().get_params(labels)

    def apply_bboxes(self, bboxes: NDArray[np.float32], matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        """Fit each new box to the old one's ellipse and joints. Its rotated corners would make it far too large."""
        lower, upper = bboxes[:, None, :2], bboxes[:, None, 2:]
        centres = (lower + upper) / 2
        joints = np.where(self._joints[..., 2:] > 0, self._joints[..., :2].clip(lower, upper), centres)
        outline = np.hstack([centres + _OVAL * (upper - lower) / 2, joints]) @ matrix[:2, :2].T + matrix[:2, 2]
        return np.hstack([outline.min(axis=1), outline.max(axis=1)]).astype(np.float32)


def occlude(labels: dict[str, Any]) -> dict[str, Any]:
    """Put something of the background's warmth before part of some people, and flag the joints behind it."""
    image, instances = labels["img"], labels["instances"]
    for box in instances.bboxes:
        if not _happens("occluder"):
            continue
        size = (box[2:] - box[:2]) * np.random.permutation([random.uniform(0.15, 0.4), random.uniform(0.4, 1.2)])
        centre = np.random.uniform(box[:2], box[2:])
        left, top, right, bottom = np.hstack([centre - size / 2, centre + size / 2]).clip(min=0).round().astype(int)
        image[top:bottom, left:right] = min(np.median(image[::8, ::8]) * random.uniform(0.6, 1.2), 255)
        joints = instances.keypoints
        behind = ((joints[..., :2] >= (left, top)) & (joints[..., :2] < (right, bottom))).all(axis=2)
        joints[behind & (joints[..., 2] == VISIBLE), 2] = OCCLUDED
    return labels


def camera_effects(labels: dict[str, Any]) -> dict[str, Any]:
    """Vary gain, contrast and polarity, then add blur, sensor noise and column stripes."""
    levels = np.linspace(0, 1, 256) ** (1.5 ** random.uniform(-1, 1))
    levels = (levels - 0.5) * 1.3 ** random.uniform(-1, 1) + 0.5 + random.uniform(-0.1, 0.1)
    levels = 1 - levels if _happens("polarity") else levels
    image = cv2.LUT(labels["img"], (255 * levels.clip(0, 1)).round().astype(np.uint8))
    height, width = image.shape[:2]
    if _happens("blur"):
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 0.3 + width / 500))
    if _happens("noise"):
        rng = np.random.default_rng(random.getrandbits(32))
        noise = rng.standard_normal((height, width), np.float32) * random.uniform(0, 6)
        noise += rng.standard_normal(width, np.float32) * random.uniform(0, 4)
        image = cv2.add(image, cv2.cvtColor(noise, cv2.COLOR_GRAY2BGR), dtype=cv2.CV_8U)
    return labels | {"img": image}


def _happens(what: str) -> bool:
    return random.random() < _CHANCES[what]
