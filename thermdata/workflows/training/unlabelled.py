"""Which unlabelled frames a run may learn from, and whether its start may teach."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from thermdata.curate.leaks import Leaks
from thermdata.curate.memory import HELD_OUT, Memory
from thermdata.curate.splits import GAP
from thermdata.formats import LabelledImage
from thermdata.store import LABELLED, Frame, Project, State
from thermdata.support.errors import ThermdataError
from thermdata.support.words import count
from thermdata.train import Settings
from thermdata.train.settings import PSEUDO_SHARE
from thermdata.train.snapshot import Unlabelled
from thermdata.workflows.learning.plan import spread
from thermdata.workflows.proposing.models import Start

MOST_FRAMES = 2000
_FEWEST_FRAMES = 20
_DRAWS_A_FRAME = 3
"""The teacher takes longer over a frame than a step does, so a run takes no more than it will draw this often."""


def choose_unlabelled(project: Project, labelled: Sequence[Frame], settings: Settings) -> list[Frame]:
    """Frames from all through the train split, in the order of time. Each recording gets an equal share."""
    recordings = sorted(filter(None, _usable(project)), key=len)
    if not recordings:
        raise ThermdataError(
            "The train split has no unlabelled frame that is apart from val and test, so there is nothing to "
            "pseudo-label. Add footage, or train without unlabelled frames."
        )
    epochs = settings.epochs - settings.teacher_epochs
    draws = PSEUDO_SHARE * epochs * sum(frame.split == "train" for frame in labelled)
    wanted = min(max(round(draws / _DRAWS_A_FRAME), _FEWEST_FRAMES), MOST_FRAMES)
    chosen: list[Frame] = []
    for place, frames in enumerate(recordings):
        chosen += spread(frames, (wanted - len(chosen)) // (len(recordings) - place))
    return sorted(chosen, key=lambda frame: (frame.recording_id, frame.position))


def unlabelled_images(project: Project, frames: Sequence[Frame]) -> list[Unlabelled]:
    return [
        (
            LabelledImage(project.frames.path(f.image), f.width, f.height, None, source=f.source, frame_index=f.index),
            f.recording_id,
        )
        for f in frames
    ]


def check_teacher(project: Project, start: Start) -> None:
    """Refuse a start that has learnt val or test frames, done or not. Its pseudo-labels would pass that on."""
    if not start.model_id or not project.runs.trained_groups(start.model_id):
        return
    memory = Memory(project, start.model_id, Leaks())
    if seen := sum(bool(memory.basis(frame.id)) for split in HELD_OUT for frame in project.frames.find(split=split)):
        raise ThermdataError(
            f"{start.name} trained on or near {count(seen, 'frame')} of val or test, so it can't make pseudo-labels. "
            "Start from pretrained weights."
        )


def _usable(project: Project) -> Iterator[list[Frame]]:
    """Each recording's frames of the train split that have no label, and show nothing of val or test."""
    held_out = [frame for split in HELD_OUT for frame in project.frames.find(split=split)]
    groups, images = {frame.group for frame in held_out}, {frame.image for frame in held_out}
    twins = {earlier for earlier, _ in project.overlaps.twins_across_splits()}
    for recording in project.recordings.all():
        frames = list(project.frames.find(recording_id=recording.id))
        yield [
            frame
            for frame in (_behind_gaps(frames) if recording.group in groups else frames)
            if frame.split == "train"
            and frame.state not in (*LABELLED, State.EXCLUDED)
            and not (frame.repeat or frame.id in twins or frame.image in images)
        ]


def _behind_gaps(frames: Sequence[Frame]) -> Iterator[Frame]:
    """Of a recording whose group is in val or test too: the time blocks that a gap parts from everything else.

    An import can give single frames a split, and then their unlabelled neighbours are all but the same pictures.
    """
    blocks = [list(block) for _, block in groupby(frames, lambda frame: frame.split)]
    for place, block in enumerate(blocks):
        beside = {other[0].split for other in blocks[max(place - 1, 0) : place + 2] if other is not block}
        if beside == {GAP}:
            yield from block
