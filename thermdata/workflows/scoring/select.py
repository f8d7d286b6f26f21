"""What to label next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thermdata.curate.selection.selector import Selector
from thermdata.store import LABELLED, Frame, Project, Purpose, Queue, State
from thermdata.support import words
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.progress import Progress, silent
from thermdata.workflows.labelling.queues import unused_name


@dataclass(frozen=True)
class SelectedFrame:
    frame: int
    source: str
    frame_index: int
    reason: str
    frame_name: str


@dataclass(frozen=True)
class Selected:
    queue: str
    """The queue's id."""
    name: str
    frames: list[SelectedFrame]
    """In the queue's order."""
    notes: list[str]

    def __str__(self) -> str:
        queued = f'Queued {words.count(len(self.frames), "frame")} as "{self.name}", which the editor now offers.'
        return "\n".join([queued, *self.notes])


def select(
    project: Project, count: int, *, seed: int | None = None, extend: bool = False, progress: Progress = silent
) -> Selected:
    """Queue the `count` frames of the train split that are most worth labelling next. It runs no model.

    The same project and `seed` give the same frames. A frame that is in a queue already isn't picked again. With
    `extend`, they join the latest selection if that still has frames waiting.
    """
    if count < 1:
        raise ThermdataError(f"Can't select {count} frames. Ask for 1 or more.")
    if seed is not None and seed < 0:
        raise ThermdataError(f"The seed can't be {seed}. Give 0 or more.")
    progress("Weighing the frames", 0, 0)
    with project.lock("select"):
        frames = list(project.frames.find())
        waiting = _waiting(project, frames)
        offered = [frame for frame in waiting if frame.proposal_id]
        if not offered:
            raise ThermdataError(f"Frames are selected by their proposals, and lack them. {_propose()} first.")
        selector, picked = Selector(project, frames, offered, min(count, len(offered)), seed), []
        for frame, reason in selector.picks():
            picked.append(SelectedFrame(frame.id, frame.source, frame.index, reason, words.frame_name(frame)))
            progress("Picking frames", len(picked), min(count, len(offered)))
        passed_over = (
            f"Of the {words.count(len(offered), 'unlabelled, unqueued frame')} with proposals in the train split, "
            f"{len(selector.empty):,} seem empty and {len(offered) - len(selector.empty) - len(picked):,} repeat what "
            "is labelled or queued. Ingest more footage, or propose with another model."
        )
        if not picked:
            raise ThermdataError(f"No frame is worth selecting. {passed_over}")
        begun = open_selection(project) if extend else None
        name = begun.name if begun else unused_name(project, "Selection")
        queue = project.queues.extend(name, [one.frame for one in picked], Purpose.LABEL)
    notes = [f"Found only {len(picked):,} of the {count:,} asked for. {passed_over}"] if len(picked) < count else []
    return Selected(queue.id, name, picked, notes + _advice(frames, selector, len(waiting) - len(offered)))


def open_selection(project: Project) -> Queue | None:
    """The latest selection that still has frames waiting."""
    selections = (q for q in reversed(project.queues.all()) if q.stored_id and q.name.startswith("Selection "))
    return next((q for q in selections if q.purpose is Purpose.LABEL and project.queues.left(q, "")), None)


def _propose() -> str:
    return remedy(command="Run `thermdata propose`", app="Press “Propose” on the Propose page")


def _waiting(project: Project, frames: Sequence[Frame]) -> list[Frame]:
    """Val is left alone like test: mined, it would choose checkpoints for the hard frames only, and teach nothing."""
    queued = project.queues.frame_ids()
    unlabelled = [
        frame for frame in frames if frame.split == "train" and frame.state is State.UNLABELLED and not frame.repeat
    ]
    if not unlabelled:
        raise ThermdataError("The train split has no unlabelled frame to select. Ingest more footage.")
    if waiting := [frame for frame in unlabelled if frame.id not in queued]:
        return waiting
    raise ThermdataError("Every unlabelled frame of the train split is in a queue. Label those, or remove a queue.")


def _advice(frames: Sequence[Frame], selector: Selector, unproposed: int) -> list[str]:
    notes = []
    if unproposed:
        notes.append(f"Left out {words.count(unproposed, 'frame')} with no proposal. {_propose()} to add them.")
    if selector.unflipped:
        how = remedy(command="run `thermdata score --unlabelled`", app="press “Measure flip disagreement”")
        notes.append(
            f"Flip disagreement is unknown for {words.count(selector.unflipped, 'frame')}. For better picks, {how} "
            "before the next selection."
        )
    sizes, empty = Counter(frame.recording for frame in frames if frame.split == "train"), selector.empty
    if deserted := [name for name, n in Counter(frame.recording for frame in empty).items() if n == sizes[name]]:
        notes.append(
            f"Nobody was found in {words.some(deserted, 5)}. If somebody is there, label a few of "
            "those frames from the recording's own queue."
        )
    bare = {frame.split for frame in frames} - {frame.split for frame in frames if frame.state in LABELLED}
    if held_out := [split for split in ("val", "test") if split in bare]:
        notes.append(f"Only train frames are selected. Label some in {' and '.join(held_out)} too, to judge a run by.")
    return notes
