"""Carry-over: using a frame's label to improve the proposals on the frames around it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from thermdata.pose import People, Predictions
from thermdata.propose.carry import Carried, between, carry, deleted_from
from thermdata.store import LABELLED, Frame, Mode, Project, State
from thermdata.workflows.footage.sources import Segment, segments

CARRIED_FRAMES = 3
"""The frames that a label reaches by itself. Each that is accepted takes it further."""
LONGEST_FILL = 25
"""The most frames between two done ones that are filled in from both."""

_REMEMBERED = 5
"""For this many frames, somebody who was deleted stays so, even if the model loses sight of them meanwhile."""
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


def _label(project: Project, frame: Frame) -> People | None:
    if frame.head_id is None or frame.state is State.EXCLUDED:
        return None
    head = project.labels[frame.head_id]
    return None if head.mode is Mode.BLIND and frame.state not in LABELLED else head.people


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
    if not path or (label := _label(project, path[0].frame)) is None:
        return
    before = _proposed(project, path[0].frame)
    rejected = [deleted_from(before, label), *_rejected_before(project, path[0].frame)]
    for segment in takewhile(lambda one: one.unbroken, path[1:]):
        after = _proposed(project, segment.frame)
        carried = carry(label, before, after, segment.images, *rejected)
        yield segment.frame.id, carried
        label, before = carried.people, after


def _rejected_before(project: Project, frame: Frame) -> Iterator[Predictions]:
    for one in project.frames.beside(frame, -_REMEMBERED):
        if one.state in LABELLED and (label := project.labels[one.accepted_id or 0]).proposal_id:
            yield deleted_from(project.proposals[label.proposal_id].predictions, label.people)


def _proposed(project: Project, frame: Frame) -> Predictions:
    return project.proposals[frame.proposal_id].predictions if frame.proposal_id else Predictions.of()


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
        np.allclose(getattr(first, part), getattr(second, part), atol=0.05) for part in ("boxes", "joints", "crowd")
    )
