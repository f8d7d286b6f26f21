"""Whether a new labelling model may take over: the corrections that it needs on labels that it hasn't learnt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thermdata.curate.effort import DRAG_BELOW
from thermdata.media import load_image
from thermdata.pose import Mask, People, Predictions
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
    noise: float
    """The standard error of the difference, were the two models equally good."""

    @classmethod
    def of(cls, project: Project, labels: Sequence[Correction], present: Predictor, new: Predictor) -> Self:
        images = [load_image(project.frames.path(label.frame.image)) for label in labels]
        (wrong, false), (new_wrong, new_false) = (
            _faults([label.people for label in labels], list(model.predict(images))) for model in (present, new)
        )
        differing = int((wrong != new_wrong).sum()) + abs(false - new_false)
        return cls(len(labels), int(wrong.sum()) + false, int(new_wrong.sum()) + new_false, differing**0.5)

    @property
    def is_worse(self) -> bool:
        return self.new - self.present > self.noise


def _faults(labels: Sequence[People], found: Sequence[Predictions]) -> tuple[Mask, int]:
    """For each labelled person, whether they are missed and which joints are off, (n, 18); and the false people."""
    wrong, false = [], 0
    for label, guesses in zip(labels, found, strict=True):
        people = label[~label.crowd]
        rows, columns = assign(iou(people.boxes[:, None], guesses.boxes), 0.4)
        missed = ~np.isin(np.arange(len(people)), rows)
        wrong.append(np.column_stack([missed, match(people, guesses.joints)[1] < DRAG_BELOW]))
        spare = np.delete(guesses.boxes, columns, axis=0)
        false += int((share_inside(spare[:, None], label.boxes[label.crowd]).sum(axis=1) < 0.5).sum())
    return np.concatenate(wrong), false
