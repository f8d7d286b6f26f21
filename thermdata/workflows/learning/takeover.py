"""Whether a new labelling model may take over: the corrections that it needs on labels that it hasn't learnt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thermdata.curate.effort import DRAG_BELOW
from thermdata.media import load_image
from thermdata.pose import People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou, share_inside
from thermdata.pose.oks import match
from thermdata.propose.model import Predictor
from thermdata.store import Project
from thermdata.workflows.learning.corrections import Correction


@dataclass(frozen=True)
class Trial:
    """The drags, added people and deleted people that each model's proposals need."""

    frames: int
    present: int
    new: int

    @classmethod
    def of(cls, project: Project, labels: Sequence[Correction], present: Predictor, new: Predictor) -> Self:
        images = [load_image(project.frames.path(label.frame.image)) for label in labels]
        people = [label.people for label in labels]
        return cls(len(labels), *(_corrections(people, list(model.predict(images))) for model in (present, new)))

    @property
    def is_worse(self) -> bool:
        return self.new > self.present


def _corrections(labels: Sequence[People], found: Sequence[Predictions]) -> int:
    """The joints that are off, the people who are missed, and the false people."""
    total = 0
    for label, guesses in zip(labels, found, strict=True):
        people = label[~label.crowd]
        rows, columns = assign(iou(people.boxes[:, None], guesses.boxes), 0.4)
        total += len(people) - len(rows) + int((match(people, guesses.joints)[1] < DRAG_BELOW).sum())
        spare = np.delete(guesses.boxes, columns, axis=0)
        total += int((share_inside(spare[:, None], label.boxes[label.crowd]).sum(axis=1) < 0.5).sum())
    return total
