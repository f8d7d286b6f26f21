"""Chosen frames into a queue of their own."""

import random
from collections.abc import Sequence

from thermdata.store import Project, Purpose, Queue, State
from thermdata.support.errors import ThermdataError


def queue_frames(project: Project, name: str, frame_ids: Sequence[int], *, purpose: str = "label") -> Queue:
    """Make a queue that hands out these frames in this order, to `label`, `review`, label `blind` or `calibrate`."""
    if purpose not in list(Purpose):
        raise ThermdataError(f"A queue can't be for {purpose!r}. Choose one of: {', '.join(Purpose)}.")
    if not name.strip() or not frame_ids:
        raise ThermdataError("A queue needs a name and at least one frame.")
    return project.queues.add(name.strip(), [project.frames[i].id for i in frame_ids], Purpose(purpose))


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
    number = 1 + sum(queue.purpose is Purpose.CALIBRATE for queue in project.queues.all())
    return queue_frames(project, f"Calibration {number}", chosen, purpose=Purpose.CALIBRATE)
