"""A study's runs against its test split."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from thermdata.curate.intervals import FEW_GROUPS, FEWEST_GROUPS, Estimate, estimate, resampled_mean, units_of
from thermdata.curate.precision import Precision, clipped
from thermdata.curate.scores import FrameScore, score_frame
from thermdata.curate.slices import slice_people
from thermdata.pose import Floats, Predictions
from thermdata.pose.oks import known_mean
from thermdata.pose.skeleton import BODY, JOINTS
from thermdata.train.snapshot import read_snapshot
from thermdata.train.study.plan import Arm, Plan
from thermdata.train.study.trial import TESTED, End, Trial

METRICS = {"oks": "OKS", "body_oks": "Body OKS", "map50_95": "mAP50-95"}
HARD, EASY = "occluded or rotated", "neither occluded nor rotated"


@dataclass(frozen=True)
class Tested:
    """One finished run. Each figure is resampled: on everything, then without each unit in turn."""

    scores: list[FrameScore]
    similarity: Floats
    """(people, 17)"""
    figures: dict[str, Floats]


@dataclass(frozen=True)
class Figure:
    estimate: Estimate
    change: Estimate | None
    """An arm's change against its baseline, seed by seed on the same frames."""


class Results:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.examples = read_snapshot(plan.folder, "test")
        # Predictions are stored in the snapshot's order, and stretches are cut in the order of time.
        order = np.argsort([example.about.get("order", example.about["frame"]) for example in self.examples])
        self._frame_units = np.empty(len(order), np.intp)
        self._frame_units[order] = units_of([self.examples[row].about["group"] for row in order])
        self._units = np.repeat(self._frame_units, [len(example.people) for example in self.examples])
        self.tested = {trial: self._test(trial) for trial in plan.trials if trial.end is End.FINISHED}

    @property
    def groups(self) -> int:
        return len({example.about["group"] for example in self.examples})

    @property
    def beginnings(self) -> Counter[str]:
        """How many test labels began from each model's proposal, blind, or elsewhere."""
        return Counter(example.about["began"] for example in self.examples)

    @property
    def notes(self) -> list[str]:
        notes = list(self.plan.notes)
        if len(self.plan.arms[0].trials) < 2:
            notes.append("With one seed there are no intervals, so no difference can be called clear.")
        elif self.groups < FEWEST_GROUPS:
            notes.append(FEW_GROUPS)
        return notes

    @cached_property
    def slices(self) -> dict[str, np.ndarray]:
        """Which of the people with joints are in each slice."""
        sliced = slice_people([one.people for one in self.examples], [(one.width, one.height) for one in self.examples])
        names = [
            [HARD if person.occluded or person.rotated else EASY, *person.names(), f"label: {example.about['began']}"]
            + ([f"activity: {example.about['activity']}"] if example.about["activity"] else [])
            if posed
            else []
            for example, people in zip(self.examples, sliced, strict=True)
            for person, posed in zip(people, example.people.posed, strict=True)
        ]
        order = sorted({name for own in names for name in own}, key=lambda n: (n != HARD, n != EASY, ":" in n, n))
        return {name: np.array([name in own for own in names]) for name in order}

    def metric(self, arm: Arm, name: str) -> Figure | None:
        return self._figure(arm, lambda run: run.figures[name])

    def joint(self, arm: Arm, name: str) -> Figure | None:
        return self._figure(arm, lambda run: resampled_mean(run.similarity[:, JOINTS.index(name)], self._units))

    def slice(self, arm: Arm, name: str) -> Figure | None:
        members = self.slices[name]
        return self._figure(arm, lambda run: resampled_mean(known_mean(run.similarity[members]), self._units[members]))

    def verdict(self, arm: Arm) -> str:
        """Judge an arm by OKS. One that diverged isn't judged, as its other seeds would flatter it."""
        for end in (End.DIVERGED, End.FAILED):
            if count := sum(trial.end is end for trial in arm.trials):
                return f"{end} in {count} of {len(arm.trials)} seeds"
        figure, baseline = self.metric(arm, "oks"), self.plan.baseline(arm)
        if arm is baseline:
            return "baseline"
        whole = all(trial in self.tested for trial in baseline.trials)
        return figure.change.verdict if whole and figure and figure.change else "its baseline didn't finish"

    def _figure(self, arm: Arm, resampled: Callable[[Tested], Floats]) -> Figure | None:
        own, other = (
            {trial.settings.seed: resampled(self.tested[trial]) for trial in one.trials if trial in self.tested}
            for one in (arm, self.plan.baseline(arm))
        )
        if not own or np.isnan(next(iter(own.values()))[0]):
            return None
        changes = [own[seed] - other[seed] for seed in own if seed in other and arm is not self.plan.baseline(arm)]
        change = estimate(np.array(changes), comparisons=len(self.plan.arms) - 1) if changes else None
        return Figure(estimate(np.array(list(own.values()))), change)

    def _test(self, trial: Trial) -> Tested:
        with np.load(trial.folder / TESTED) as stored:
            arrays = dict(stored)
        spans = pairwise(accumulate(arrays.pop("counts"), initial=0))
        everyone = Predictions.of(**arrays)
        pairs = [
            (one.people, clipped(everyone[start:stop], one.width, one.height))
            for one, (start, stop) in zip(self.examples, spans, strict=True)
        ]
        scores, precision = [score_frame(*pair) for pair in pairs], Precision(pairs)
        similarity = np.concatenate([score.similarity for score in scores])
        figures = {
            "oks": resampled_mean(known_mean(similarity), self._units),
            "body_oks": resampled_mean(known_mean(similarity[:, BODY]), self._units),
            "map50_95": np.array(
                [
                    precision.by_threshold(self._frame_units != unit).mean()
                    for unit in (-1, *np.unique(self._frame_units))
                ]
            ),
        }
        return Tested(scores, similarity, figures)
