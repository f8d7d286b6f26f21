"""How far an annotator moved a proposal."""

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import People
from thermdata.pose.oks import match

DRAG_BELOW = 0.85
"""A proposed joint with a lower KS than this had to be dragged."""

_STILL = 0.01


def count_drags(label: People, proposed: People) -> int:
    """The labelled joints that the proposal had out of place. Every joint of a missed person counts."""
    _, similarity = match(label, proposed.joints)
    return int((similarity < DRAG_BELOW).sum())


def touched_joints(label: People, proposed: People) -> NDArray[np.bool_]:
    """(n, 17): the joints that no proposed person has in that place with that visibility."""
    in_place = (np.abs(label.joints[:, None] - proposed.joints[None]) < _STILL).all(axis=3)
    return np.asarray(~(in_place & (label.visibility[:, None] == proposed.visibility[None])).any(axis=1))


def is_untouched(label: People, proposed: People) -> bool:
    return (
        len(label) == len(proposed)
        and np.allclose(label.boxes, proposed.boxes, rtol=0, atol=_STILL)
        and not touched_joints(label, proposed).any()
    )
