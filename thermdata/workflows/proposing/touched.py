"""Which joints of a label somebody has put there, as opposed to leaving them as they were proposed."""

from collections.abc import Container

import numpy as np

from thermdata.pose import Mask, People
from thermdata.store import Frame, Origin, Project, Revision

UNMOVED = 0.05
"""Pixels."""


def shown_for(project: Project, frame: Frame, label: Revision) -> People:
    """The proposal that the label began from, as the editor showed it."""
    return project.proposals[label.proposal_id].draft(frame) if label.proposal_id else People.of()


def moved_joints(people: People, shown: People) -> Mask:
    """(n, 17): the joints that lie where nobody who was shown has them."""
    return np.asarray(abs(people.joints[:, None] - shown.joints).max(axis=3).min(axis=1, initial=1) > UNMOVED)


def touched_joints(label: Revision, moved: Mask, placed_by_machine: Container[Origin]) -> Mask:
    """(n, 17): the joints that the editor recorded as touched, and the moved ones of people of any other origin."""
    touched = moved.copy()
    for row, person in enumerate(label.provenance):
        touched[row] &= person.origin not in placed_by_machine
        touched[row, list(person.touched)] = True
    return touched
