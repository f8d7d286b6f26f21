"""Carry-over: using a frame's label to improve the proposals on the frames around it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from thermdata.pose import Mask, People, Predictions
from thermdata.propose.carry import Carried, among, between, carry, deleted_from
from thermdata.store import LABELLED, Frame, Mode, Origin, Project, Revision, State
from thermdata.workflows.footage.sources import Segment, segments
from thermdata.workflows.proposing.touched import UNMOVED, moved_joints, shown_for, touched_joints

CARRIED_FRAMES = 3
"""The frames that a label reaches by itself. Each that is accepted takes it further."""
LONGEST_FILL = 25
"""The most frames between two done ones that are filled in from both."""

_REMEMBERED = 10
"""For this many frames, a joint that was corrected counts as such, and somebody who was deleted stays so."""
_NO_MODEL = "earlier labels"


def carry_over(project: Project, frame_id: int) -> Iterator[None]:
    """Offer better proposals on the unlabelled frames that follow this one, and on all between it and a done one.

    A blind frame gets none, and its label gives none until it is done. It pauses after each step.
    """
    frame = project.frames[frame_id]
    later, end = _gap(project, frame, 1)
    if _label(project, frame) is None:  # What was carried from it no longer holds.
        project.proposals.drop_carried(one.id for one in later[: None if end else CARRIED_FRAMES])
        return
    earlier, start = _gap(project, frame, -1)
    # The next frame first: the annotator is about to see it.
    path = list(segments(project, frame, later[:CARRIED_FRAMES][-1])) if later else []
    for target, carried in _chain(project, path):
        _offer(project, target, carried)
        yield
    if frame.state in LABELLED:
        for first, gap, last in ((frame, later, end), (start, earlier, frame)):
            if first and gap and last:
                _fill(project, first, last)
                yield


def _label(project: Project, frame: Frame) -> Revision | None:
    if frame.head_id is None or frame.state is State.EXCLUDED:
        return None
    head = project.labels[frame.head_id]
    return None if head.mode is Mode.BLIND and frame.state not in LABELLED else head


def _gap(project: Project, frame: Frame, direction: int) -> tuple[list[Frame], Frame | None]:
    """The frames on one side that have no label, and the done frame beyond them, if it is near."""
    beside = project.frames.beside(frame, direction * (LONGEST_FILL + 1))
    gap = list(takewhile(lambda one: one.state in (State.UNLABELLED, State.EXCLUDED), beside))
    return gap, next((one for one in beside[len(gap) :][:1] if one.state in LABELLED), None)


def _fill(project: Project, first: Frame, last: Frame) -> None:
    path = list(segments(project, first, last))
    back = [Segment(last, [], False)] + [
        Segment(before.frame, after.images[::-1], after.unbroken)
        for before, after in zip(path[-2::-1], path[::-1], strict=False)
    ]
    onward, backward = (dict(_chain(project, one[:-1])) for one in (path, back))
    for place, segment in enumerate(path[1:-1], 1):
        ours, theirs = onward.get(segment.frame.id), backward.get(segment.frame.id)
        if carried := between(ours, theirs, place / (len(path) - 1)) if ours and theirs else ours or theirs:
            _offer(project, segment.frame.id, carried)


def _chain(project: Project, path: Sequence[Segment]) -> Iterator[tuple[int, Carried]]:
    """Carry the label of the first segment's frame along the others, up to a cut or a freeze."""
    if not path or (head := _label(project, first := path[0].frame)) is None:
        return
    label, before, touched = head.people, _judged(project, first, head), _touched(project, first, head)
    rejected = [deleted_from(before, label)]
    for frame in project.frames.beside(first, -_REMEMBERED):
        if frame.state in LABELLED and not project.blindness.hides(frame.id):
            old = project.labels[frame.accepted_id or 0]
            # People without a track were all added by hand, so they may stand for each other.
            touched |= (label.tracks[:, None] == old.people.tracks) @ _touched(project, frame, old)
            if old.proposal_id:
                rejected.append(deleted_from(project.proposals[old.proposal_id].predictions, old.people))
    for segment in takewhile(lambda one: one.unbroken, path[1:]):
        after = _proposed(project, segment.frame)
        carried = carry(label, touched, before, after, segment.images, *rejected)
        yield segment.frame.id, carried
        label, touched, before = carried.people, carried.touched, after


def _touched(project: Project, frame: Frame, label: Revision) -> Mask:
    """(n, 17): the joints that somebody has corrected, or added with their person."""
    return touched_joints(label, moved_joints(label.people, shown_for(project, frame, label)), [Origin.PROPAGATED])


def _proposed(project: Project, frame: Frame) -> Predictions:
    return project.proposals[frame.proposal_id].predictions if frame.proposal_id else Predictions.of()


def _judged(project: Project, frame: Frame, label: Revision) -> Predictions:
    """The frame's proposal, without those whom the model found only after the label's author was shown it."""
    proposed = _proposed(project, frame)
    if not label.proposal_id or label.proposal_id >= (frame.proposal_id or 0):
        return proposed
    return among(proposed, People.joined([label.people, project.proposals[label.proposal_id].draft(frame)]))


def _offer(project: Project, frame_id: int, carried: Carried) -> None:
    with project.transaction():
        frame = project.frames[frame_id]
        if frame.blind or frame.state is not State.UNLABELLED:
            return
        if frame.carried_id and _same(project.proposals[frame.carried_id].draft(frame), carried.people):
            return
        if frame.proposal_id:
            model_id = project.proposals[frame.proposal_id].model_id
        else:
            model_id = project.models.register(_NO_MODEL, _NO_MODEL, None).id
        project.proposals.carry(frame.id, model_id, carried.predictions, carried.people)


def _same(first: People, second: People) -> bool:
    return np.array_equal(first.visibility, second.visibility) and all(
        np.allclose(getattr(first, part), getattr(second, part), atol=UNMOVED) for part in ("boxes", "joints", "crowd")
    )
