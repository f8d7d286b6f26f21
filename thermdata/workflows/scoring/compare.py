"""Models side by side on identical frames, and making one the project's proposer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermdata.curate.intervals import LEVEL, estimate, resampled_mean, units_of
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis, mean, penalised_oks
from thermdata.pose.oks import known_mean
from thermdata.propose import WeightsUnavailableError
from thermdata.propose.model import PoseModel
from thermdata.store import LABELLED, Project, Revision
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, figure
from thermdata.workflows.proposing.models import PROPOSER, Weights, find_any_model, find_model
from thermdata.workflows.scoring.score import default_scored, predict_for_scoring


class NothingToCompareError(ThermdataError):
    """No labelled frame is new to all the models."""


@dataclass(frozen=True)
class Standing:
    model: str
    oks: float | None
    false_detections: int
    penalised_oks: float
    """The OKS with each false detection counted as one more person at 0."""
    oks_change: float
    """Against the first model, with its interval."""
    low: float | None
    high: float | None
    verdict: str


@dataclass(frozen=True)
class Comparison:
    split: str
    frames: int
    models: list[Standing]
    notes: list[str]

    def __str__(self) -> str:
        lines = [f"On {count(self.frames, f'{self.split} frame')} that none of them trained on:"]
        for number, one in enumerate(self.models):
            interval = "" if one.low is None else f", {LEVEL:.0%} interval {one.low:+.3f} to {one.high:+.3f}"
            change = f"; {one.verdict} ({one.oks_change:+.3f}{interval})" if number else ""
            false = count(one.false_detections, "false detection")
            lines.append(f"{one.model}: OKS {figure(one.oks)}, {false}{change}")
        return "\n".join(lines + self.notes)


@dataclass(frozen=True)
class Adoption:
    model: str
    adopted: bool
    comparison: Comparison | None
    problems: list[str]
    """Why it wasn't adopted."""

    def __str__(self) -> str:
        done = [f"{self.model} is now the project's proposer."] * self.adopted
        return "\n".join([*self.problems, *done, *([str(self.comparison)] if self.comparison else [])])


def compare(
    project: Project,
    models: Sequence[Weights | PoseModel],
    *,
    splits: Sequence[str] = ("test", "val"),
    progress: Progress = silent,
) -> Comparison:
    """Score each model against the first, on the first of `splits` with done frames that none of them trained on."""
    if len(models) < 2:
        raise ThermdataError("Name two models or more to compare.")
    progress("Finding the weights", 0, 0)
    found = [find_any_model(project, weights) for weights in models]
    scorers = [Scorer(project, model) for model, _ in found]
    split, labels = _unseen(project, scorers, splits)
    frames = [project.frames[label.frame_id] for label in labels]
    units = np.repeat(units_of([frame.group for frame in frames]), [len(label.people) for label in labels])
    standings, first, notes = [], None, []
    for scorer, (model, source) in zip(scorers, found, strict=True):
        predict_for_scoring(project, model, source, frames, progress)
        scores = [score for label in labels if (score := scorer.score(label))]
        oks = known_mean(np.concatenate([score.similarity for score in scores]))
        first = oks if first is None else first
        change = estimate(resampled_mean(oks - first, units)[None], over_seeds=False)
        false = sum(int(score.false.sum()) for score in scores)
        figures = mean(oks), false, penalised_oks(scores)
        standings.append(Standing(model.name, *figures, change.value, change.low, change.high, change.verdict))
        if assisted := sum(scorer.basis(label) is Basis.ASSISTED for label in labels):
            notes.append(f"The labels of {count(assisted, 'frame')} began from {model.name}, which flatters it.")
    return Comparison(split, len(frames), standings, notes)


def adopt(project: Project, weights: Weights, *, force: bool = False, progress: Progress = silent) -> Adoption:
    """Make a model the one that proposes by default, unless it does worse than the present one.

    They are compared on val where that has labels, so that test stays out of the choice. `force` adopts it anyway.
    """
    model, _ = find_model(project, weights)
    comparison, problems = None, []
    try:
        comparison = compare(project, [present_proposer(project), weights], splits=("val", "test"), progress=progress)
        present, new = comparison.models
        if new.penalised_oks < present.penalised_oks:
            problems = [f"{new.model} does worse than {present.model}, the present proposer."]
    except WeightsUnavailableError:
        pass  # Any model is better than none.
    except NothingToCompareError as error:
        problems = [str(error)]
    if adopted := force or not problems:
        project.set(PROPOSER, model.weights or str(weights))
    return Adoption(model.name, adopted, comparison, [] if adopted else [*problems, "It was not adopted."])


def present_proposer(project: Project) -> str:
    return project.setting(PROPOSER) or default_scored(project)


def _unseen(project: Project, scorers: Sequence[Scorer], splits: Sequence[str]) -> tuple[str, list[Revision]]:
    for split in splits:
        labels = (project.labels[frame.accepted_id or 0] for frame in project.frames.find(states=LABELLED, split=split))
        unseen = [label for label in labels if not any(scorer.basis(label) in LEARNT for scorer in scorers)]
        if any(label.people.posed.any() for label in unseen):
            return split, unseen
    raise NothingToCompareError(
        f"No done frame in {' or '.join(splits)} is new to all of these models, so they can't be compared. Label some."
    )
