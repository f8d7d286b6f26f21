"""The rule for a valid label. The editor keeps to it in pose/person.js."""

from dataclasses import replace

import numpy as np

from thermdata.pose.people import Floats, Mask, People
from thermdata.pose.skeleton import ABSENT

SMALLEST_SIDE = 1
"""In pixels, of the part of a box that is inside the frame."""
FARTHEST = 2
"""How far outside the frame a corner or a joint may lie, in lengths of the frame's longer side."""


def fault(people: People, width: int, height: int) -> str | None:
    """Why these people can't be the label of a frame of this size, if they can't."""
    size = width, height
    reach = np.abs(np.concatenate([people.boxes, people.joints], axis=None)).max(initial=0)
    if reach <= FARTHEST * max(size) and _shows(people.boxes, size).all():
        return None  # The usual case, which an import meets for every frame.
    faults = {
        "has a box that reaches far outside the frame": ~_near(people.boxes.reshape(-1, 2, 2), size).all(axis=1),
        f"has a box with less than {SMALLEST_SIDE} px inside the frame": ~_shows(people.boxes, size),
        "has a joint far outside the frame": ~_near(people.joints, size).all(axis=1),
    }
    return next((f"person {rows.argmax() + 1} {why}" for why, rows in faults.items() if rows.any()), None)


def mended(people: People, width: int, height: int) -> tuple[People, Mask]:
    """A valid label, and which of the people it has.

    A joint far outside the frame becomes absent, and a box that reaches there is cut to the frame. A box that shows
    nothing is redrawn round the joints in the frame; with no such joints, the person is left out.
    """
    size = width, height
    near = _near(people.joints, size)
    joints, visibility = np.where(near[..., None], people.joints, 0), np.where(near, people.visibility, ABSENT)
    reaching = ~_near(people.boxes.reshape(-1, 2, 2), size).all(axis=1, keepdims=True)
    boxes = np.where(reaching, people.boxes.clip(0, size * 2), people.boxes)
    inside = people.labelled & near & ((joints >= 0) & (joints <= size)).all(axis=2)
    for row in np.flatnonzero(~_shows(boxes, size) & inside.any(axis=1)):
        held = joints[row, inside[row]]
        boxes[row] = np.r_[held.min(axis=0) - SMALLEST_SIDE, held.max(axis=0) + SMALLEST_SIDE].clip(0, size * 2)
    kept = _shows(boxes, size)
    return replace(people, boxes=boxes, joints=joints, visibility=visibility.astype(np.uint8))[kept], kept


def _near(points: Floats, size: tuple[int, int]) -> Mask:
    """False for NaN too."""
    margin = FARTHEST * max(size)
    return np.asarray(((points >= -margin) & (points <= np.add(size, margin))).all(axis=-1))


def _shows(boxes: Floats, size: tuple[int, int]) -> Mask:
    inside = boxes.clip(0, size * 2)
    return np.asarray((inside[:, 2:] - inside[:, :2] >= SMALLEST_SIDE).all(axis=1))
