"""Pseudo-labelling a snapshot's unlabelled frames, with the run's own model as it stands after its first epochs.

Up to then that model has learnt from the train labels alone, and no score on val has chosen it.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from thermdata.media import load_image
from thermdata.pose import People, Predictions
from thermdata.pose.boxes import extents
from thermdata.pose.skeleton import VISIBLE
from thermdata.propose import TTAPredictor, Yolo
from thermdata.propose.yolo.cache import forget
from thermdata.support.progress import Progress
from thermdata.train import models
from thermdata.train.checkpoint import Checkpoint
from thermdata.train.labelling import examples
from thermdata.train.settings import Settings
from thermdata.train.snapshot import UNLABELLED, Example, read_snapshot, write_pseudo_labels

SURE_JOINT = 0.7
"""A joint with less confidence teaches nothing. The confidence falls as the teacher's views disagree."""

_NEARBY = 2
"""Of the frames in the snapshot, on each side."""


def pseudo_label(folder: Path, data: Path, settings: Settings, progress: Progress) -> None:
    """Write the pseudo-labels of the run in `folder`, whose last saved epoch is the teacher."""
    frames = sorted(read_snapshot(data, UNLABELLED), key=lambda frame: frame.about["order"])
    state = Checkpoint(folder, {}).state
    progress("Preparing the teacher", 0, 0)
    with TemporaryDirectory() as scratch:
        models.save(weights := Path(scratch, "teacher.pt"), state["architecture"], state["parts"]["ema"], settings)
        try:
            found = list(_predict(Yolo(weights), frames, progress))
        finally:
            forget(weights)
    teacher = f"This run's model after epoch {settings.teacher_epochs}, with test-time augmentation"
    write_pseudo_labels(folder, teacher, pseudo_labels(frames, found))


def pseudo_labels(frames: Sequence[Example], found: Sequence[Predictions]) -> Iterator[tuple[Example, People]]:
    """The frames, in the order of time, in which the teacher is sure of somebody, each with what it teaches.

    Faint people are regions to ignore. So are places where nearby frames have people, or the teacher's misses would
    be learnt as background.
    """
    for _, pairs in groupby(zip(frames, found, strict=True), lambda pair: pair[0].about["recording"]):
        own = list(pairs)
        alone = [
            examples.Example.pseudo_labelled(one.path, (one.width, one.height), people, np.zeros((0, 4)))
            for one, people in own
        ]
        for place, (frame, _) in enumerate(own):
            taught = alone[place].beside(alone[max(place - _NEARBY, 0) : place + _NEARBY + 1])
            sure = taught.joints[..., examples.CONFIDENCE] >= SURE_JOINT
            ignored = People.of(taught.ignored, crowd=True)
            people = People.joined([People.of(taught.boxes, taught.joints[..., :2], sure * VISIBLE), ignored])
            people = people[extents(people.boxes.clip(0, (frame.width, frame.height) * 2)).min(axis=1) >= 1]
            if not people.crowd.all():
                yield frame, people


def _predict(model: Yolo, frames: Sequence[Example], progress: Progress) -> Iterator[Predictions]:
    teacher = TTAPredictor(model, adapted=True)
    pool = teacher.pool()
    try:
        for done, found in enumerate(pool.map(lambda one: teacher.people(load_image(one.path), min_score=0), frames)):
            progress("Pseudo-labelling frames", done, len(frames))
            yield found
    finally:
        pool.shutdown(cancel_futures=True)
