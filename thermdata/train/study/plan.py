"""A study's folder: its snapshot, starting weights and arms, all fixed when it begins."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple, Self

from thermdata.pose import Predictions
from thermdata.support.files import replacing
from thermdata.train.settings import Loss, Settings
from thermdata.train.study.recipe import Recipe
from thermdata.train.study.trial import Task, Trial

PLAN = "study.json"
REPORT = "report/report.html"

_SECONDS_TO_BEGIN = 2
_PASSES_TO_TEACH = 5
"""The teacher takes about as long over a frame as this many plain predictions."""


class Other(NamedTuple):
    """A model that the study doesn't train."""

    name: str
    found: list[Predictions | None]
    """For each test frame of the snapshot; None where it has no predictions."""
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Arm:
    number: int
    label: str
    """What sets it apart from the other arms."""
    model: str
    model_id: int | None
    """None for an architecture that is trained from scratch."""
    settings: Settings
    timing: Trial
    """The few steps that time its model."""
    trials: list[Trial]
    """One for each seed."""
    untrained: Trial | None
    """The test of its start. An architecture has none."""

    @property
    def speed(self) -> dict[str, Any]:
        return self.timing.outcome


@dataclass(frozen=True)
class Plan:
    folder: Path
    runs: Path
    """The folder in which each trial has its own."""
    recipe: dict[str, Any]
    created: float
    starts: dict[str, tuple[str, int | None]]
    """The name and id in the project of each of the recipe's models."""
    snapshot: str
    labels: list[tuple[int, int, str]]
    """The frame, revision and split of everything in the snapshot."""
    notes: list[str]
    unlabelled: list[int] = field(default_factory=list)
    """The frames that are in the snapshot to be pseudo-labelled."""

    @classmethod
    def load(cls, folder: Path, runs: Path) -> Self:
        return cls(folder, runs, **json.loads((folder / PLAN).read_bytes()))

    def save(self) -> None:
        with replacing(self.folder / PLAN) as partial:
            partial.write_text(json.dumps({k: v for k, v in asdict(self).items() if not isinstance(v, Path)}), "utf-8")

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def frames(self) -> Counter[str]:
        return Counter(split for _, _, split in self.labels)

    @cached_property
    def arms(self) -> list[Arm]:
        recipe, arms = Recipe(**self.recipe), []
        grid = recipe.arms()
        steady = replace(grid[0][1], loss="oks", learning_rate=1e-6, unlabelled=False)  # Timing never diverges.
        factors = [(self.starts[model][0], one.loss, f"{one.augmentation} aug.", _data(one)) for model, one in grid]
        varied = [column for column in range(4) if len({row[column] for row in factors}) > 1] or [1]
        labels = [" · ".join(row[column] for column in varied) for row in factors]
        for index, ((model, settings), label) in enumerate(zip(grid, labels, strict=True)):
            name, model_id = self.starts[model]
            scratch, copy = None if model_id else model, labels[: index + 1].count(label)
            timed = self.folder / "timing" / f"{recipe.models.index(model) + 1}-batch{settings.batch}"
            timing = Trial(timed, self.folder, scratch, replace(steady, batch=settings.batch), Task.TIME)
            untrained = Trial(self.folder / "untrained" / str(model_id), self.folder, None, steady, Task.TEST)
            trials = [
                Trial(
                    self.runs / f"{self.name}-arm{index + 1}-seed{s}", self.folder, scratch, replace(settings, seed=s)
                )
                for s in recipe.seed_list
            ]
            label += f" ({copy})" if copy > 1 else ""
            arms.append(Arm(index + 1, label, name, model_id, settings, timing, trials, None if scratch else untrained))
        return arms

    @property
    def trials(self) -> list[Trial]:
        """All trials, seed by seed, so that a study that is stopped early has something for each arm."""
        return [trial for seed in zip(*(arm.trials for arm in self.arms), strict=True) for trial in seed]

    def start_file(self, model_id: int) -> Path:
        return self.folder / "starts" / f"{model_id}.pt"

    def baseline(self, arm: Arm) -> Arm:
        """The arm to compare with: the same without pseudo-labels, or with the loss `oks`, or else the first such."""
        plain = replace(arm.settings, unlabelled=False)
        alone = (
            one for one in self.arms if (one.model_id, one.model, one.settings) == (arm.model_id, arm.model, plain)
        )
        if arm.settings.unlabelled and (same := next(alone, None)):
            return same
        stock = [one for one in self.arms if Loss.parse(one.settings.loss) == Loss(oks=1)]
        twins = (
            one for one in stock if one.model == arm.model and one.settings.augmentation == arm.settings.augmentation
        )
        twin = next(twins, arm)
        return (stock or self.arms)[0] if twin is arm else twin

    def seconds_left(self, workers: int) -> float:
        """Estimate the time to the end from the timed steps."""
        left = []
        for arm in self.arms:
            speed = arm.speed
            steps, frame = ceil(self.frames["train"] / arm.settings.batch), speed["ms_per_frame"] / 1000
            epoch = steps * speed["seconds_per_step"] + self.frames["val"] * frame * (steps > speed["steps"])
            rest = _SECONDS_TO_BEGIN + self.frames["test"] * frame
            teaching = arm.settings.unlabelled * len(self.unlabelled) * frame * _PASSES_TO_TEACH
            done = [one.epochs_done for one in arm.trials if not one.settled]
            left += [
                (arm.settings.epochs - n) * epoch + rest + teaching * (n <= arm.settings.teacher_epochs) for n in done
            ]
        return float(max([sum(left) / workers, *left]))


def _data(settings: Settings) -> str:
    return "with pseudo-labels" if settings.unlabelled else "labels alone"
