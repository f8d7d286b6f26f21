"""Chosen frames into a queue of their own."""

import random
from collections.abc import Iterator, Sequence
from itertools import count

from thermdata.store import Project, Purpose, Queue, State
from thermdata.support.errors import ThermdataError


def queue_frames(project: Project, name: str, frame_ids: Sequence[int], *, purpose: str = "label") -> Queue:
    """Make a queue that hands out these frames in this order, to `label`, `review`, label `blind` or `calibrate`.

    Asking again for the same name, frames and purpose gives the same queue, started over if it was finished. A name
    that is taken by other frames gets a number.
    """
    if purpose not in list(Purpose):
        raise ThermdataError(f"A queue can't be for {purpose!r}. Choose one of: {', '.join(Purpose)}.")
    if not name.strip() or not frame_ids:
        raise ThermdataError("A queue needs a name and at least one frame.")
    wanted, names = [project.frames[i].id for i in frame_ids], _numbered(name.strip())
    with project.transaction():
        while queue := project.queues.named(name := next(names), Purpose(purpose)):
            if project.queues.frame_ids(queue) == set(wanted):
                return queue if project.queues.left(queue, "") else project.queues.extend(name, wanted, queue.purpose)
        return project.queues.add(name, wanted, Purpose(purpose))


def calibration_batch(project: Project, size: int) -> Queue:
    """Random frames that every annotator labels blind, to measure how well they agree."""
    frames = [frame for frame in project.frames.find() if frame.state is not State.EXCLUDED]
    random.shuffle(frames)
    # Whoever has seen a frame's people isn't asked for it, and a frame that shows nobody says little about agreement.
    seen = project.blindness.seen()
    frames.sort(key=lambda frame: (frame.id in seen, frame.state is not State.UNLABELLED))
    peopled = (f for f in frames if f.proposal_id is None or len(project.proposals[f.proposal_id].predictions))
    chosen = [frame.id for frame, _ in zip(peopled, range(size), strict=False)]
    chosen = chosen or [frame.id for frame in frames[:size]]
    return queue_frames(project, unused_name(project, "Calibration"), chosen, purpose=Purpose.CALIBRATE)


def unused_name(project: Project, stem: str) -> str:
    """The first of "Stem 1", "Stem 2", … that no queue has."""
    taken = {queue.name for queue in project.queues.all()}
    return next(name for number in count(1) if (name := f"{stem} {number}") not in taken)


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))
