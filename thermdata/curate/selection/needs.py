"""Which kinds of person the labels lack: those that the model does badly on, and those that are rare."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from thermdata.curate.failures import EVERYONE, RARE_BELOW, slice_names
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis
from thermdata.curate.slices import slice_people
from thermdata.pose import Floats
from thermdata.store import LABELLED, Frame, Project

_MOST_LABELS = 2000
"""Spread evenly, this many tell the shares and means well enough."""
_WEAKEST_BY = 0.25
_PRIOR_PEOPLE = 10
"""A share or a mean that is taken over this many people is trusted by half."""
_RARITY = 0.5


class Needs:
    """From 0 to 1 for each slice. The test split has no say, so it stays a test."""

    def __init__(self, project: Project, frames: Sequence[Frame], unlabelled: Sequence[list[str]]) -> None:
        """`unlabelled` has the slices of people in the footage. While labels are few, they tell what will be rare."""
        labelled = [frame for frame in frames if frame.state in LABELLED and frame.split in ("train", "val")]
        stride = 1 + len(labelled) // _MOST_LABELS
        labelled = labelled[::stride]
        labels = [project.labels[frame.accepted_id or 0] for frame in labelled]
        sliced = slice_people([label.people for label in labels], [(frame.width, frame.height) for frame in labelled])
        latest = next(iter(project.scores.reports()), None)
        scorer = None if latest is None else Scorer(project, project.models[latest])
        self._people: dict[str, float] = defaultdict(float)
        self.add(unlabelled, _PRIOR_PEOPLE / max(len(unlabelled), 1))
        fair: dict[str, list[float]] = defaultdict(list)
        for frame, label, people in zip(labelled, labels, sliced, strict=True):
            flattered = scorer is None or scorer.basis(label) in {*LEARNT, Basis.ASSISTED}
            score = scorer.score(label) if scorer and not flattered else None
            oks = score.person_oks if score else None
            for row in np.flatnonzero(label.people.posed):
                for name in slice_names(people[row], frame.activity):
                    self._people[name] += stride * (frame.split == "train")
                    if oks is not None:
                        fair[name].append(oks[row])
        self._weakness = {
            name: min((fmean(fair[EVERYONE]) - fmean(own)) / _WEAKEST_BY, 1) * len(own) / (len(own) + _PRIOR_PEOPLE)
            for name, own in fair.items()
        }

    def add(self, people: Iterable[list[str]], weight: float = 1) -> None:
        """Count people, each given by their slices, as labelled."""
        for names in people:
            for name in names:
                self._people[name] += weight

    def of(self, names: Sequence[str]) -> Floats:
        return np.array([max(self._weakness.get(name, 0), self._rarity(name)) for name in names])

    def reason(self, name: str) -> str:
        weak = self._weakness.get(name, 0) >= self._rarity(name)
        return f"{'weak' if weak else 'rare'} slice ({name})"

    def _rarity(self, name: str) -> float:
        share = self._people[name] / max(self._people[EVERYONE], 1)
        return 0 if name == EVERYONE else _RARITY * max(1 - share / RARE_BELOW, 0)
