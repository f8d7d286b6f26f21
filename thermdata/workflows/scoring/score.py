"""Scoring a model against the accepted labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from thermdata.curate.memory import HELD_OUT, all_leaks
from thermdata.curate.precision import LOWEST_SCORE, clipped, mean_average_precision, ranked
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import CONVENTION, LEARNT, Basis, FrameScore, Summary, score_frame, summarise
from thermdata.curate.splits import SPLITS, WEAKER_SPLIT, divided_groups
from thermdata.media import load_image
from thermdata.pose import People, Predictions
from thermdata.propose import Yolo
from thermdata.propose.model import CheckedModel, PoseModel
from thermdata.store import LABELLED, Frame, Model, Project
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, figure
from thermdata.workflows.proposing.imported import RUN_IT, ImportedModel, by_split
from thermdata.workflows.proposing.models import Source, Weights, default_weights, find_any_model
from thermdata.workflows.scoring.reports import keep_report

_FLATTERY = {
    Basis.TRAINED_ON: "This model trained on {} of the frames, which flatters it.",
    Basis.TRAINED_NEARBY: "This model trained on the same footage as {} of the frames, which flatters it.",
    Basis.LEAKED: "The footage of {} of the frames is on both sides of a split, which flatters what is trained here.",
    Basis.ASSISTED: "The labels of {} of the frames began from this model or the labelling model, which flatters it.",
    Basis.OTHER_MODEL: "The labels of {} of the frames began as another model's proposals, which favours that model.",
}
ROUNDED = "These predictions were kept by an earlier release, whose coarser arithmetic could move the figures a little."
_STORED_TOGETHER = 32


@dataclass(frozen=True)
class Scores(Summary):
    model: str
    split: str
    frames: int
    people: int
    missed: int
    false_detections: int
    map50_95: float | None
    map50: float | None
    by_basis: dict[str, dict[str, Any]]
    """`frames`, `oks` and `body_oks` apart for each `Basis`: trained on, assisted, blind and so on."""
    notes: list[str]
    by_frame: list[dict[str, Any]]
    """Each frame's and person's figures, the worst frame first."""
    convention: str = CONVENTION
    rounded: bool = False
    """Whether all the predictions are those that an earlier release kept."""
    not_run: list[int] = field(default_factory=list)
    """The ids of the split's done frames that an imported model wasn't run on. The figures leave them out."""
    without_entry: list[int] = field(default_factory=list)
    """The ids of those that it was run on, but that its files don't mention. Their people count as missed."""

    def __str__(self) -> str:
        where = "frame" if self.split == "all" else f"{self.split} frame"
        headline = (
            f"{self.model} on {count(self.frames, where)} with {count(self.people, 'person', 'people')}: "
            f"OKS {figure(self.oks)}, body OKS {figure(self.body_oks)}, mAP50-95 {figure(self.map50_95)}."
        )
        again = remedy(command="`thermdata score --afresh` makes them again.", app="The Score page makes them again.")
        return "\n".join([headline, *self.notes, *[f"{ROUNDED} {again}"] * self.rounded])


class _Scored(NamedTuple):
    frame: Frame
    label: People
    predictions: Predictions
    basis: Basis
    score: FrameScore


def score(
    project: Project,
    *,
    weights: Weights | PoseModel = None,
    split: str | None = None,
    afresh: bool = False,
    progress: Progress = silent,
) -> Scores:
    """Score a model, by default the one that proposed last, on the done frames of a split or of `all`.

    With no split named, every done frame is scored for browsing, and the figures are those of the test split; while
    that has no labelled people, of val; failing that, of all frames. The figures of test and val leave out
    the frames that aren't held out: those that the model trained on or near, and those that leak. `afresh` makes
    the kept predictions again.
    """
    if split not in (None, "all", *SPLITS):
        raise ThermdataError(f"There is no split {split!r}. Choose {', '.join(SPLITS)} or all.")
    frames = list(project.frames.find(states=LABELLED, split=split if split in SPLITS else None))
    if not frames:
        where = f"the {split} split" if split in SPLITS else "the project"
        raise ThermdataError(f"No frame in {where} is done, so there is nothing to score. Accept or import labels.")
    progress("Finding the weights", 0, 0)
    model, source = find_any_model(project, default_scored(project) if weights in (None, "") else weights)
    # With nothing new to predict, an upgraded project's figures stay those that it had.
    if afresh or not isinstance(source, Path) or {f.id for f in frames} - project.scores.predicted_frames(model.id):
        predict_for_scoring(project, model, source, frames, progress, afresh=afresh)
    progress("Scoring", 0, 0)
    result = report(project, model, frames, split)
    if weights is None and (last := project.proposals.last_model_id()) and not project.models[last].weights:
        result.notes.append(f"{project.models[last].name} proposed last, but the project doesn't hold it to score it.")
    return result


def predict_for_scoring(
    project: Project,
    model: Model,
    source: Source,
    frames: Sequence[Frame],
    progress: Progress,
    *,
    afresh: bool = False,
) -> None:
    """Store a model's own predictions on those of the frames that lack them. A checkpoint's equal `YOLO.predict`'s.

    A model's predictions are all made one way, so those of an earlier release are made again. So are those of a
    `PoseModel`, which may have changed under its name; they are replaced in one transaction. An imported model
    gets none on the frames that it wasn't run on.
    """
    if isinstance(source, ImportedModel):
        with project.transaction():  # Or an import in between could leave stale ones here.
            lacking = {frame.id for frame in frames} - project.scores.predicted_frames(model.id)
            project.scores.add_predictions(model.id, source.each(sorted(lacking)))
        return
    known, is_object = project.scores.predicted_frames(model.id), isinstance(source, CheckedModel)
    frames = [frame for frame in frames if frame.id not in known]
    if again := afresh or is_object or project.scores.has_rounded(model.id):
        frames += project.frames.each(sorted(known))
    if not frames:
        return
    progress("Preparing the model", 0, 0)
    predictor, unstored = Yolo(source, exact=True) if isinstance(source, Path) else source, []
    if again and not is_object:
        project.scores.forget_predictions(model.id)
    found = predictor.predict((load_image(project.frames.path(f.image)) for f in frames), min_score=LOWEST_SCORE)
    for done, frame in enumerate(frames):
        progress(f"Finding people on {predictor.device}", done, len(frames))
        people = ranked(next(found))
        unstored.append((frame.id, people if is_object else clipped(people, frame.width, frame.height)))
        if frame is frames[-1] or (len(unstored) == _STORED_TOGETHER and not is_object):
            project.scores.add_predictions(model.id, unstored)
            unstored = []


def report(project: Project, model: Model, frames: list[Frame], split: str | None, notes: Sequence[str] = ()) -> Scores:
    """Work out and keep the figures, from the predictions stored for these done frames."""
    leaks = all_leaks(project)
    scorer, scored = Scorer(project, model, leaks), []
    for frame in frames:
        if (found := project.scores.predictions(model.id, frame.id)) is not None:
            label = project.labels[frame.accepted_id or 0]
            scored.append(_Scored(frame, label.people, found, scorer.basis(label), score_frame(label.people, found)))
    peopled = {one.frame.split for one in scored if one.label.posed.any()}
    fair = {one.frame.split for one in scored if one.label.posed.any() and one.basis not in LEARNT}
    shown, notes = split or next((held_out for held_out in HELD_OUT if held_out in fair), "all"), list(notes)
    ran_on = {one.frame.id for one in scored}
    not_run = [frame for frame in frames if frame.id not in ran_on] if model.imported else []
    if not split and shown != "test":
        if "test" not in peopled and any(frame.split == "test" for frame in not_run):
            notes.append(f"{model.name} wasn't run on the labelled people of the test split.")
        else:
            notes.append(f"The test split has no labelled people {'who are held out' if 'test' in peopled else 'yet'}.")
    scored = [one for one in scored if shown in ("all", one.frame.split)]
    not_run = [frame for frame in not_run if shown in ("all", frame.split)]
    if not_run and not scored:
        raise ThermdataError(f"{model.name} wasn't run on any of these done frames: {by_split(not_run)}. {RUN_IT}")
    if not_run:
        notes.append(
            f"Left out {count(len(not_run), 'done frame')} that {model.name} has no predictions for, as it wasn't run "
            f"on them: {by_split(not_run)}. So these figures can't stand beside those of a model that was scored on "
            "every frame; a comparison puts both on the same frames."
        )
    if shown in HELD_OUT and (learnt := sum(one.basis in LEARNT for one in scored)):
        scored = [one for one in scored if one.basis not in LEARNT]
        why = f"leak, or {model.name} trained on or near them"
        notes.append(f"Left out {count(learnt, f'{shown} frame')}, as not held out: they {why}.")
        if not scored:
            raise ThermdataError(f"No done frame of the {shown} split is held out: they {why}. {leaks}".strip())
    if shown in HELD_OUT and set(divided_groups(project)) & {one.frame.group for one in scored}:
        notes.append(WEAKER_SPLIT)
    result = _figures(model.name, shown, scored, notes + [str(leaks)] * bool(leaks))
    result = replace(result, rounded=project.scores.has_rounded(model.id))
    if model.imported:
        counted = {one.frame.id for one in scored}
        silent = sorted(counted & project.models.imported.without_entry(model.id))
        result = replace(result, not_run=[frame.id for frame in not_run], without_entry=silent)
        result.notes.extend(ImportedModel(project, model.id).cautions(counted))
    keep_report(project, model, vars(result), split, frames)
    return result


def oks_beside(project: Project, weights: Weights, scores: Scores, progress: Progress) -> float | None:
    """Another model's OKS on just the frames of these scores."""
    model, source = find_any_model(project, weights)
    frames = list(project.frames.each([row["frame"] for row in scores.by_frame]))
    frames = [frame for frame in frames if frame.state in LABELLED]
    predict_for_scoring(project, model, source, frames, progress)
    scorer = Scorer(project, model)
    found = [one.similarity for frame in frames if (one := scorer.score(project.labels[frame.accepted_id or 0]))]
    return summarise(np.concatenate(found)).oks if found else None


def default_scored(project: Project) -> str:
    """The model that proposed last, if its weights are known; else the default for proposing."""
    model_id = project.proposals.last_model_id()
    return (project.models[model_id].weights if model_id else None) or default_weights(project)


def _figures(model: str, split: str, scored: Sequence[_Scored], notes: list[str]) -> Scores:
    by_basis: dict[Basis, list[_Scored]] = defaultdict(list)
    for one in scored:
        by_basis[one.basis].append(one)
    summaries = {basis: _summary(some) for basis, some in by_basis.items()}
    as_exported = sorted(scored, key=lambda one: one.frame.id)  # pycocotools settles equal scores by this order.
    map50_95, map50 = mean_average_precision([(one.label, one.predictions) for one in as_exported])
    return Scores(
        **asdict(_summary(scored)),
        model=model,
        split=split,
        frames=len(scored),
        people=sum(int(one.label.posed.sum()) for one in scored),
        missed=sum(int(one.score.missed.sum()) for one in scored),
        false_detections=sum(int(one.score.false.sum()) for one in scored),
        map50_95=map50_95,
        map50=map50,
        by_basis={
            basis.value: {"frames": len(by_basis[basis]), "oks": summary.oks, "body_oks": summary.body_oks}
            for basis, summary in summaries.items()
        },
        notes=notes + [note.format(f"{len(by_basis[b]):,}") for b, note in _FLATTERY.items() if b in by_basis],
        by_frame=sorted(map(_frame_figures, scored), key=lambda row: (row["oks"] is None, row["oks"] or 0)),
    )


def _summary(scored: Sequence[_Scored]) -> Summary:
    return summarise(np.concatenate([one.score.similarity for one in scored]))


def _frame_figures(one: _Scored) -> dict[str, Any]:
    scores = one.score
    people = zip(scores.person_oks, scores.person_body_oks, scores.person_worst_joints, scores.missed, strict=True)
    return {
        "frame": one.frame.id,
        "source": one.frame.source,
        "frame_index": one.frame.index,
        "basis": one.basis.value,
        "oks": scores.oks,
        "body_oks": scores.body_oks,
        "worst_joint": scores.worst_joint,
        "people": [
            {"oks": _known(oks), "body_oks": _known(body_oks), "worst_joint": worst, "missed": bool(missed)}
            for oks, body_oks, worst, missed in people
        ],
    }


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
