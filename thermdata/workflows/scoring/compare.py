"""Models side by side on identical frames, and making one the project's proposer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from thermdata.curate.intervals import FEW_GROUPS, FEWEST_GROUPS, LEVEL, estimate, resampled_mean, units_of
from thermdata.curate.leaks import Leaks
from thermdata.curate.memory import HELD_OUT, all_leaks
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis, mean, penalised_oks
from thermdata.curate.splits import WEAKER_SPLIT, divided_groups
from thermdata.pose.oks import known_mean
from thermdata.propose import WeightsUnavailableError
from thermdata.propose.model import PoseModel
from thermdata.store import LABELLED, Model, Project, Revision
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, figure
from thermdata.workflows.proposing.imported import RUN_IT, ImportedModel
from thermdata.workflows.proposing.models import (
    PROPOSER,
    Weights,
    default_start,
    default_weights,
    find_any_model,
    find_model,
    weights_of,
)
from thermdata.workflows.scoring.score import predict_for_scoring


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
            interval = "" if one.low is None else f", {LEVEL:.0%} interval {one.low:+z.3f} to {one.high:+z.3f}"
            change = f"; {one.verdict} ({one.oks_change:+z.3f}{interval})" if number else ""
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
    proposer: str
    """The weights that stand: these, or those that they were held against."""

    def __str__(self) -> str:
        done = [f"{self.model} is now the project's proposer."] * self.adopted
        return "\n".join([*self.problems, *done, *([str(self.comparison)] if self.comparison else [])])


def compare(
    project: Project,
    models: Sequence[Weights | PoseModel],
    *,
    splits: Sequence[str] = HELD_OUT,
    progress: Progress = silent,
) -> Comparison:
    """Score each model against the first, on the first of `splits` with done frames that none of them trained on.

    Frames that an imported model wasn't run on are left out for all of them, and the notes say so.
    """
    if len(models) < 2:
        raise ThermdataError("Name two models or more to compare.")
    progress("Finding the weights", 0, 0)
    found = [find_any_model(project, weights) for weights in models]
    leaks = all_leaks(project)
    scorers = [Scorer(project, model, leaks) for model, _ in found]
    imported = [source for _, source in found if isinstance(source, ImportedModel)]
    split, labels, notes = _unseen(project, scorers, imported, splits, leaks)
    frames = [project.frames[label.frame_id] for label in labels]
    units = np.repeat(units_of([frame.group for frame in frames]), [len(label.people) for label in labels])
    groups = {frame.group for frame in frames}
    notes += [WEAKER_SPLIT] * bool(groups & set(divided_groups(project))) + [FEW_GROUPS] * (len(groups) < FEWEST_GROUPS)
    standings, first = [], None
    for scorer, (model, source) in zip(scorers, found, strict=True):
        predict_for_scoring(project, model, source, frames, progress)
        scores = [score for label in labels if (score := scorer.score(label))]
        oks = known_mean(np.concatenate([score.similarity for score in scores]))
        first = oks if first is None else first
        change = estimate(resampled_mean(oks - first, units)[None], over_seeds=False, comparisons=len(models) - 1)
        change = change.within(-1, 1)
        false = sum(int(score.false.sum()) for score in scores)
        figures = mean(oks), false, penalised_oks(scores)
        standings.append(Standing(model.name, *figures, change.value, change.low, change.high, change.verdict))
        if assisted := sum(scorer.basis(label) is Basis.ASSISTED for label in labels):
            labelled = f"The labels of {count(assisted, 'frame')}"
            notes.append(f"{labelled} began from {model.name} or the labelling model, which flatters it.")
    notes += [note for one in imported for note in one.cautions({frame.id for frame in frames})]
    return Comparison(split, len(frames), standings, notes)


def adopt(
    project: Project,
    weights: Weights = None,
    *,
    force: bool = False,
    pretrained: bool = False,
    progress: Progress = silent,
) -> Adoption:
    """Make a model the one that proposes by default, unless it does worse than the present one.

    They are compared on val alone, so that test stays out of the choice. `force` adopts it anyway. With `pretrained`
    in place of `weights`, the project goes back to its pretrained model.
    """
    if pretrained == bool(weights):
        raise ThermdataError("Name a model to adopt, or ask for the pretrained one, but not both.")
    if pretrained:
        project.set(PROPOSER, "")
        if (name := pretrained_model(project)) != default_weights(project):
            project.set(PROPOSER, name)
        return Adoption(Path(name).name, True, None, [], name)
    model, _ = find_model(project, weights)
    comparison, problems, present = None, [], _rival(project, model)
    try:
        if present and find_model(project, present)[0].id != model.id:
            comparison = compare(project, [present, weights], splits=["val"], progress=progress)
            old, new = comparison.models
            if new.penalised_oks < old.penalised_oks:
                problems = [f"{new.model} does worse than {old.model}, the present proposer."]
    except ThermdataError as error:
        problems = [str(error)]
    if present and problems and not force:
        return Adoption(model.name, False, comparison, [*problems, "It was not adopted."], present)
    handle = str(weights) if project.runs.get(str(weights)) else model.weights or str(weights)
    project.set(PROPOSER, handle)
    return Adoption(model.name, True, comparison, [], handle)


def present_proposer(project: Project, besides: Model | None = None) -> str:
    """The adopted model, or else the pretrained one. Proposing with a model doesn't adopt it."""
    return project.setting(PROPOSER) or pretrained_model(project, besides)


def pretrained_model(project: Project, besides: Model | None = None) -> str:
    """Of the models not trained here, the last to propose; else THERMDATA_WEIGHTS, a run's start, or the default."""
    runs = project.runs.all()
    outside = {model.id for model in project.models.all() if _is_checkpoint(model) and model != besides}
    outside -= {run.model_id for run in runs}

    def first_at_hand(model_ids: Iterable[int | None]) -> str | None:
        models = (project.models[one] for one in dict.fromkeys(model_ids) if one and one in outside)
        return next((model.weights for model in models if weights_of(project, model)), None)

    return (
        first_at_hand([project.proposals.last_model_id(among=outside)])
        or os.environ.get("THERMDATA_WEIGHTS")
        or first_at_hand(run.record.get("start_model_id") for run in runs)
        or default_start(project)
    )


def _rival(project: Project, model: Model) -> str | None:
    """The present proposer. Where that can't be fetched, the last other model that proposed, if there is one."""
    present = present_proposer(project, besides=model)
    try:
        find_model(project, present)
    except WeightsUnavailableError:
        others = [one.id for one in project.models.all() if _is_checkpoint(one) and one != model]
        last = project.proposals.last_model_id(among=others)
        return project.models[last].weights if last else None
    except ThermdataError:
        pass  # Its file is gone, which comparing will say.
    return present


def _is_checkpoint(model: Model) -> bool:
    return bool(model.weights) and not model.imported


def _unseen(
    project: Project, scorers: Sequence[Scorer], imported: Sequence[ImportedModel], splits: Sequence[str], leaks: Leaks
) -> tuple[str, list[Revision], list[str]]:
    """The first split with people who are held out from all the models, its held-out labels, and notes on the rest."""
    run_on, not_run = {one.name: one.frames() for one in imported}, []
    for split in splits:
        labels = [project.labels[frame.accepted_id or 0] for frame in project.frames.find(states=LABELLED, split=split)]
        unseen = [label for label in labels if not any(scorer.basis(label) in LEARNT for scorer in scorers)]
        for name, frames in run_on.items():
            if lacking := sum(label.frame_id not in frames for label in unseen):
                not_run.append(
                    f"Left out for every model: {count(lacking, f'{split} frame')} that {name} has no predictions "
                    "for, as it wasn't run on them."
                )
        common = [label for label in unseen if all(label.frame_id in frames for frames in run_on.values())]
        if any(label.people.posed.any() for label in common):
            left_out = count(len(labels) - len(unseen), f"{split} frame")
            note = f"Left out {left_out}, as not held out: they leak, or one of the models trained on or near them."
            return split, common, not_run + [note] * (len(unseen) < len(labels)) + [str(leaks)] * bool(leaks)
    if not_run:
        raise ThermdataError(f"These models have no held-out frame in common. {' '.join(not_run)} {RUN_IT}")
    raise ThermdataError(
        f"No done frame in {' or '.join(splits)} is new to all of these models, so they can't be compared. "
        + (str(leaks) or "Label some.")
    )
