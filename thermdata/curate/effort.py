"""How far an annotator moved a proposal."""

import numpy as np

from thermdata.pose import People
from thermdata.pose.oks import match

DRAG_BELOW = 0.85
"""A proposed joint with a lower KS than this had to be dragged."""

_STILL = 0.01


def count_drags(label: People, proposed: People) -> int:
    """The labelled joints that the proposal had out of place. Every joint of a missed person counts."""
    _, similarity = match(label, proposed.joints)
    return int((similarity < DRAG_BELOW).sum())


def is_untouched(label: People, proposed: People) -> bool:
    return (
        len(label) == len(proposed)
        and np.allclose(label.boxes, proposed.boxes, rtol=0, atol=_STILL)
        and np.allclose(label.joints, proposed.joints, rtol=0, atol=_STILL)
        and np.array_equal(label.visibility, proposed.visibility)
    )
