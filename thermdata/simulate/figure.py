"""Rendering one posed person, by projecting their surface points into a depth buffer."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.simulate.camera import HEIGHT, WIDTH, Camera, Floats32, float32
from thermdata.simulate.outfit import Part

_NOTHING = 2**24 - 1
_DEPTH_STEPS = 4000
"""Steps in a metre. Depth (16 bits) and heat (8) share a float32's 24 exact bits, so one minimum finds both."""

_MARGIN = 3


class Figure(NamedTuple):
    """A person on their own, in a window of the frame."""

    window: tuple[slice, slice]
    heat: Floats32
    nearness: Floats32
    """1 / depth, and 0 beside the body."""


def draw(parts: Sequence[Part], bones: Floats, camera: Camera) -> Figure | None:
    """The person whose bones have these (13, 3, 4) transforms, or None if they are out of the frame."""
    offsets = bones[:, :, 3] - camera.position
    turns, shifts = float32(camera.matrix @ bones[:, :, :3]), float32(offsets @ camera.matrix.T)[:, :, None]
    towards = -np.einsum("bi,bij->bj", offsets, bones[:, :, :3])
    towards = float32(towards / np.linalg.norm(towards, axis=1, keepdims=True))
    facing = np.concatenate([towards[part.bone] @ part.normals for part in parts])
    front = np.flatnonzero(facing > -0.15)
    projected = np.concatenate([turns[part.bone] @ part.points + shifts[part.bone] for part in parts], axis=1)
    x, y, depth = projected.take(front, axis=1)
    # Surfaces radiate less at a grazing angle, which is what makes a limb look round.
    grazing = 1 - facing[front]
    heat = np.concatenate([part.heat for part in parts])[front] * (1 - 0.2 * grazing * grazing)

    columns, rows = np.floor(x / depth).astype(np.int32), np.floor(y / depth).astype(np.int32)
    left, top = int(columns.min()) - _MARGIN, int(rows.min()) - _MARGIN
    width, height = int(columns.max()) + 1 + _MARGIN - left, int(rows.max()) + 1 + _MARGIN - top
    packed = np.full(height * width, _NOTHING, np.float32)
    values = np.floor(depth * _DEPTH_STEPS) * 256 + np.floor(heat.clip(0, 255))
    np.minimum.at(packed, (rows - top) * width + columns - left, values)
    # Fill the gaps between points. Near is low, so what closes a gap is an opening.
    closed = cv2.morphologyEx(packed.reshape(height, width), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))

    inside = closed[max(-top, 0) : max(HEIGHT - top, 0), max(-left, 0) : max(WIDTH - left, 0)].astype(np.int32)
    body = inside < _NOTHING
    if not body.any():
        return None
    top, left = max(top, 0), max(left, 0)
    window = np.s_[top : top + inside.shape[0], left : left + inside.shape[1]]
    return Figure(window, float32(inside & 255) * body, float32(_DEPTH_STEPS / float32(inside >> 8) * body))
