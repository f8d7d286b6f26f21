"""What annotators put into a label, as opposed to what they left as a model proposed it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import Floats, Mask, People
from thermdata.store import Action, Frame, Mode, Origin, Project
from thermdata.train.labelling.examples import apart_from
from thermdata.workflows.proposing.touched import UNMOVED, moved_joints, shown_for, touched_joints


@dataclass(frozen=True)
class Correction:
    frame: Frame
    people: People
    touched: Mask
    """(n, 17): the joints that a person vouches for."""
    flagged: Mask
    """(n,): the people whose flags somebody has attended to. The others' may only repeat an estimate."""
    deleted: Floats
    """(m, 4): the proposed boxes where the label has nobody."""


def correction_of(project: Project, frame: Frame) -> Correction | None:
    """None if nobody changed anything. A model that learns its own proposals gets worse."""
    label = project.labels[frame.accepted_id or 0]
    people, proposed = label.people, shown_for(project, frame, label)
    moved = moved_joints(people, proposed)
    touched = touched_joints(label, moved, [Origin.MODEL, Origin.PROPAGATED])
    deleted = apart_from(proposed.boxes, people.boxes)
    # Somebody found by a click, or whose box was changed.
    placed = people.boxes[np.array([one.origin is Origin.MODEL for one in label.provenance], bool)]
    boxed = (abs(placed[:, None] - proposed.boxes).max(axis=2) > UNMOVED).all(axis=1)
    # Deleting a whole track vouches for nobody else in its frames.
    if label.mode is Mode.IMPORT or touched.any() or boxed.any() or (len(deleted) and label.action is not Action.AMEND):
        flagged = np.asarray(touched.all(axis=1) | (touched & ~moved).any(axis=1))
        return Correction(frame, people, touched, flagged, deleted)
    return None


def rejected_in(project: Project, frame: Frame, boxes: ArrayLike) -> Floats:
    """Those of a frame's boxes marked as not a person that weren't just a second box around somebody."""
    left = project.proposals[frame.proposal_id].predictions if frame.proposal_id else People.of()
    return apart_from(np.array(boxes), (project.labels[frame.head_id].people if frame.head_id else left).boxes)
