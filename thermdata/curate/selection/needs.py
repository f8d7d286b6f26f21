"""Which kinds of person the labels lack: those that the model does badly on, and those that are rare."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from thermdata.curate.failures import EVERYONE, RARE_BELOW, sliced_labels
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis
from thermdata.pose import Floats
from thermdata.store import LABELLED, Frame, Project

_MOST_LABELS = 2000
"""Spread evenly, this many tell the shares and means well enough."""
_WEAKEST_BY = 0.25
_PRIOR_PEOPLE = 10
"""A share or a mean that is taken over this many people is trusted by half."""
_RARITY = 0.5


class SliceNeeds:
    """How much each slice needs more labels, from 0 to 1. The test split has no say, so it stays a test."""

    def __init__(self, project: Project, frames: Sequence[Frame], unlabelled: Sequence[list[str]]) -> None:
        """`unlabelled` has the slices of people in the footage. While labels are few, they tell what will be rare."""
        labelled = [frame for frame in frames if frame.state in LABELLED and frame.split in ("train", "val")]
        stride = 1 + len(labelled) // _MOST_LABELS
        latest = next(iter(project.scores.reports()), None)
        scorer = None if latest is None else Scorer(project, project.models[latest])
        self._people: dict[str, float] = defaultdict(float)
        self.add(unlabelled, _PRIOR_PEOPLE / max(len(unlabelled), 1))
        fair: dict[str, list[float]] = defaultdict(list)
        for frame, label, people in sliced_labels(project, labelled[::stride]):
            self.add(people.values(), stride * (frame.split == "train"))
            if scorer and scorer.basis(label) not in {*LEARNT, Basis.ASSISTED} and (score := scorer.score(label)):
                oks = score.person_oks
                for name, row in ((name, row) for row, names in people.items() for name in names):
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
