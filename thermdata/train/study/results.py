"""A study's runs against its test split."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from thermdata.curate.intervals import FEW_GROUPS, FEWEST_GROUPS, Estimate, estimate, resampled_mean, units_of
from thermdata.curate.precision import Precision, clipped
from thermdata.curate.scores import FrameScore, score_frame
from thermdata.curate.slices import slice_people
from thermdata.pose import Floats, Predictions
from thermdata.pose.oks import known_mean
from thermdata.pose.skeleton import BODY, JOINTS
from thermdata.support.words import count
from thermdata.train.snapshot import read_snapshot
from thermdata.train.study.plan import Arm, Other, Plan
from thermdata.train.study.trial import TESTED, End, Trial

METRICS = {"oks": "OKS", "body_oks": "Body OKS", "map50_95": "mAP50-95"}
UNTRAINED, OTHER = "untrained", "other model"
HARD, EASY = "occluded or rotated", "neither occluded nor rotated"


@dataclass(frozen=True)
class Tested:
    """One finished run. Each figure is resampled: on everything, then without each unit in turn."""

    scores: list[FrameScore]
    similarity: Floats
    """(people, 17)"""
    figures: dict[str, Floats]

    @property
    def false_detections(self) -> int:
        return sum(int(score.false.sum()) for score in self.scores)


@dataclass(frozen=True)
class Figure:
    estimate: Estimate
    change: Estimate | None
    """An arm's change against its baseline, seed by seed on the same frames."""
    gain: Estimate | None
    """Likewise against its start, untrained."""


@dataclass(frozen=True, eq=False)
class Reference:
    """A row that wasn't trained: the start of some arms, or another model."""

    label: str
    model: str
    kind: str
    tested: Tested
    speed: dict[str, Any] = field(default_factory=dict)
    missing: int = 0
    """The test frames that it has no predictions for."""


Row = Arm | Reference


class Results:
    def __init__(self, plan: Plan, others: Sequence[Other] = ()) -> None:
        self.plan, self._others = plan, others
        self.examples = read_snapshot(plan.folder, "test")
        # Predictions are stored in the snapshot's order, and stretches are cut in the order of time.
        order = np.argsort([example.about.get("order", example.about["frame"]) for example in self.examples])
        self._frame_units = np.empty(len(order), np.intp)
        self._frame_units[order] = units_of([self.examples[row].about["group"] for row in order])
        self._units = np.repeat(self._frame_units, [len(example.people) for example in self.examples])
        self.tested = {trial: self._test(_found_by(trial)) for trial in plan.trials if trial.end is End.FINISHED}
        self.untrained = self._test_starts()
        self.others = [self._test_other(other) for other in others]
        self.rows: list[Row] = [*dict.fromkeys(self.untrained.values()), *plan.arms, *self.others]

    @property
    def groups(self) -> int:
        return len({example.about["group"] for example in self.examples})

    @property
    def beginnings(self) -> Counter[str]:
        """How many test labels began from each model's proposal, blind, or elsewhere."""
        return Counter(example.about["began"] for example in self.examples)

    @property
    def notes(self) -> list[str]:
        notes = [*self._below_start(), *self.plan.notes]
        frames = count(len(self.examples), "test frame")
        notes += [
            f"{other.label} has no predictions for {other.missing:,} of the {frames}. Everybody there counts as missed."
            for other in self.others
            if other.missing
        ]
        notes += [note for other in self._others for note in other.notes]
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

    def metric(self, row: Row, name: str) -> Figure | None:
        return self._figure(row, lambda run: run.figures[name])

    def joint(self, row: Row, name: str) -> Figure | None:
        return self._figure(row, lambda run: resampled_mean(run.similarity[:, JOINTS.index(name)], self._units))

    def slice(self, row: Row, name: str, *, body: bool = False) -> Figure | None:
        members, joints = self.slices[name], BODY | (not body)
        return self._figure(
            row, lambda run: resampled_mean(known_mean(run.similarity[members][:, joints]), self._units[members])
        )

    def baseline(self, row: Row) -> Arm | None:
        """What a row is held against. For another model, that is the study's own baseline."""
        if isinstance(row, Arm):
            return self.plan.baseline(row)
        return next(arm for arm in self.plan.arms if self.plan.baseline(arm) is arm) if row.kind == OTHER else None

    def verdict(self, row: Row) -> str:
        """Judge a row by OKS. An arm that diverged isn't judged, as its other seeds would flatter it."""
        figure, baseline = self.metric(row, "oks"), self.baseline(row)
        if baseline is None:
            return UNTRAINED
        if isinstance(row, Arm) and (fault := _fault(row)):
            return fault
        if row is baseline:
            return "baseline"
        whole = all(trial in self.tested for trial in baseline.trials)
        return figure.change.verdict if whole and figure and figure.change else "its baseline didn't finish"

    def verdict_on_training(self, row: Row) -> str | None:
        """Judge an arm by OKS against its start, untrained."""
        figure = self.metric(row, "oks")
        return figure.gain.verdict if figure and figure.gain and isinstance(row, Arm) and not _fault(row) else None

    def _below_start(self) -> list[str]:
        gains = {arm: found.gain for arm in self.plan.arms if (found := self.metric(arm, "oks")) and found.gain}
        below = {arm: gain for arm, gain in gains.items() if round(gain.value, 3) < 0}
        if not below:
            return []
        which = "Every arm scores" if len(below) == len(self.plan.arms) else "Some of the training scores"
        listed = ", ".join(f"{arm.label} ({gain.value:+.3f})" for arm, gain in below.items())
        return [f"{which} a lower OKS than the untrained model that it started from: {listed}."]

    def _figure(self, row: Row, resampled: Callable[[Tested], Floats]) -> Figure | None:
        def by_seed(one: Row | None) -> dict[int, Floats]:
            if isinstance(one, Reference):
                return dict.fromkeys(self._seeds, resampled(one.tested))
            trials = one.trials if one else []
            return {trial.settings.seed: resampled(self.tested[trial]) for trial in trials if trial in self.tested}

        def against(other: Row | None, comparisons: int) -> Estimate | None:
            changes = [own[seed] - values for seed, values in by_seed(other).items() if seed in own]
            if not changes or other is row:
                return None
            return estimate(np.array(changes), comparisons=comparisons).within(-1, 1)

        own, arms = by_seed(row), len(self.plan.arms)
        if not own or np.isnan(next(iter(own.values()))[0]):
            return None
        # Other models are a family of comparisons apart, so that adding one changes no arm's verdict.
        change = against(self.baseline(row), arms - 1 if isinstance(row, Arm) else len(self.others))
        whole = estimate(np.array(list(own.values())), over_seeds=isinstance(row, Arm)).within(0, 1)
        return Figure(whole, change, against(self.untrained.get(row), arms))

    @property
    def _seeds(self) -> list[int]:
        return [trial.settings.seed for trial in self.plan.arms[0].trials]

    def _test_starts(self) -> dict[Row, Reference]:
        """Each arm's start, if it has one."""
        starts = {arm.untrained: arm for arm in self.plan.arms if arm.untrained}
        several = len({arm.model for arm in self.plan.arms}) > 1
        rows = {
            trial: Reference(
                f"{arm.model} · " * several + UNTRAINED, arm.model, UNTRAINED, self._test(_found_by(trial)), arm.speed
            )
            for trial, arm in starts.items()
        }
        return {arm: rows[arm.untrained] for arm in self.plan.arms if arm.untrained}

    def _test_other(self, other: Other) -> Reference:
        found = [Predictions.of() if one is None else one for one in other.found]
        label = other.name + f" ({OTHER})" * (other.name in (UNTRAINED, *(arm.label for arm in self.plan.arms)))
        missing = sum(one is None for one in other.found)
        return Reference(label, other.name, OTHER, self._test(found, clip=False), missing=missing)

    def _test(self, found: Sequence[Predictions], *, clip: bool = True) -> Tested:
        pairs = [
            (one.people, clipped(people, one.width, one.height) if clip else people)
            for one, people in zip(self.examples, found, strict=True)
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


def _found_by(trial: Trial) -> list[Predictions]:
    with np.load(trial.folder / TESTED) as stored:
        arrays = dict(stored)
    spans = pairwise(accumulate(arrays.pop("counts"), initial=0))
    everyone = Predictions.of(**arrays)
    return [everyone[start:stop] for start, stop in spans]


def _fault(arm: Arm) -> str | None:
    for end in (End.DIVERGED, End.FAILED):
        if ended := sum(trial.end is end for trial in arm.trials):
            return f"{end} in {ended} of {len(arm.trials)} seeds"
    return None
