"""One round of learning: plan, ask the teacher, train, and take over unless the new model is worse."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from thermdata.media import load_image
from thermdata.pose import Predictions
from thermdata.propose import TTAPredictor, Yolo
from thermdata.propose.hidden import fit_hidden
from thermdata.propose.yolo.cache import forget
from thermdata.store import Frame, Method, Model, Project
from thermdata.store.learning import Round
from thermdata.store.proposals import Options
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.train.labelling.tiles import size_for
from thermdata.workflows.learning.plan import Plan, spread
from thermdata.workflows.learning.status import learning_status
from thermdata.workflows.learning.takeover import Trial
from thermdata.workflows.proposing.colour import ColourCamera
from thermdata.workflows.proposing.models import Weights, find_model, weights_of

_MOST_FOR_HIDDEN = 150


@dataclass(frozen=True)
class Learnt:
    took_over: bool
    model: str
    """What proposes from now on."""
    labels: int
    unlabelled: int
    """The frames that it has learnt from in all, with a label and without."""
    trial: Trial | None
    """None if no label was left that neither model had learnt from."""
    summary: str

    def __str__(self) -> str:
        return self.summary


class _Checkpoint(NamedTuple):
    model: Model
    file: Path


def learn(
    project: Project, *, weights: Weights = None, steps: int | None = None, progress: Progress = silent
) -> Learnt:
    """Train the labelling model on what is new in the project. `propose_people` then uses it by default.

    It goes on from the last labelling model, or begins from the proposer's weights; other `weights` begin it afresh.
    `steps` replaces the number of training steps, which otherwise follows from how much is new.
    """
    if not len(project.frames):
        raise ThermdataError("The project has no frames to learn from. Ingest some footage first.")
    if steps is not None and steps < 1:
        raise ThermdataError(f"steps can't be {steps}. Give a whole number, 1 or more.")
    with project.alone("learning", "The project is learning already. Wait for that to finish, or cancel it."):
        begun = project.learning.new_round()
        try:
            _tidy(project)
            return _round(project, begun, weights, steps, progress)
        except (ThermdataError, FileNotFoundError) as error:
            if project.learning.new_round().footage != begun.footage:
                raise ThermdataError("The footage changed while the model was learning. Learn again.") from error
            if weights is None:  # Or it would be due again at once, and fail again.
                project.learning.add_attempt(begun)
            raise
        finally:
            _tidy(project)


def _round(project: Project, begun: Round, weights: Weights, steps: int | None, progress: Progress) -> Learnt:
    progress("Choosing what to learn from", 0, 0)
    start, present, afresh = _models(project, begun, weights)
    plan = Plan.of(project, start.model.id, present.model.id, afresh=afresh)
    if not plan.steps:
        project.learning.add_attempt(begun)
        but = ", but for one label, which is held out to check the next model" * bool(plan.held_out)
        return _result(project, False, present.model, None, f"There is nothing new to learn from{but}.")

    from thermdata.train.labelling.fit import fit
    from thermdata.train.models import starting_model

    first, candidate = start.file if afresh else present.file, project.learning.folder / ".candidate.pt"
    starting_model(first)  # Refuses an architecture that can't be trained, before the teacher's minutes are spent.
    _teach(project, start, plan.to_teach, progress)
    pools, seed = plan.pools(project, start.model.id), len(project.models.all())
    size = size_for(pools, Yolo(first).image_size)
    fit(first, candidate, pools, image_size=size, steps=steps or plan.steps, seed=seed, progress=progress)
    progress("Checking the new model", 0, 0)
    new = Yolo(candidate)  # This converts it too, so that nobody has to wait for that later.
    trial = Trial.of(project, plan.held_out, Yolo(present.file), new) if plan.held_out else None
    if trial and trial.is_worse:
        project.learning.add_attempt(begun)
        return _result(project, False, present.model, trial, f"It is worse, so {present.model.name} stays.")
    begun = replace(begun, start_id=start.model.id, hidden=json.dumps(_fit_hidden(project, plan, new)))
    made = project.learning.take_over(begun, candidate, *plan.learnt, afresh=afresh)
    candidate.unlink()  # Or its conversion, which is now the model's, would be tidied away.
    return _result(project, True, project.models[made.model_id], trial, "Proposals now come from it.")


def _models(project: Project, begun: Round, weights: Weights) -> tuple[_Checkpoint, _Checkpoint, bool]:
    """The start, which is also the teacher; the model to beat; and whether training begins afresh from the start."""
    current = project.learning.current()
    last = None if begun.adopted else project.proposals.last_model_id()
    known = [project.models[one] for one in (current and current.start_id, last) if one and weights is None]
    starts = (_Checkpoint(model, file) for model in known if (file := weights_of(project, model)))
    if current is None or not _is_intact(project, model := project.models[current.model_id]):
        start = next(starts, None) or _Checkpoint(*find_model(project, weights))
        return start, start, True
    present = _Checkpoint(model, project.learning.weights(model))
    if weights is None:  # On another machine the start may be missing, and the model then teaches itself.
        return _Checkpoint(known[0], weights_of(project, known[0]) or present.file), present, False
    start = _Checkpoint(*find_model(project, weights))
    return start, present, start.model.id != current.start_id


def _is_intact(project: Project, model: Model) -> bool:
    """A damaged file is deleted."""
    if (file := project.learning.weights(model)).is_file() and sha256(file) != model.sha256:
        file.unlink()
    return file.is_file()


def _teach(project: Project, start: _Checkpoint, frames: list[Frame], progress: Progress) -> None:
    """Store the teacher's predictions for the frames that lack them, one by one, so that a cancel loses none."""
    known = project.learning.teacher_predictions(start.model.id, [frame.id for frame in frames])
    frames, model = [frame for frame in frames if frame.id not in known], Yolo(start.file)
    teacher = TTAPredictor(model, adapted=project.made(start.file))
    colour = ColourCamera(project, teacher)

    def people(frame: Frame) -> Predictions:
        size = min(max(frame.width, frame.height, model.image_size), 2 * model.image_size) if teacher.searches else None
        found = teacher.people(image := load_image(project.frames.path(frame.image)), min_score=0, size=size)
        return colour.improve([frame], [image], [found], Method.THOROUGH, Options(min_score=0))[0]

    pool = teacher.pool()
    try:
        for done, (frame, found) in enumerate(zip(frames, pool.map(people, frames), strict=True)):
            progress("Studying the footage", done, len(frames))
            project.learning.add_teacher_predictions(start.model.id, frame, found)
    finally:
        pool.shutdown(cancel_futures=True)


def _fit_hidden(project: Project, plan: Plan, model: Yolo) -> list[float]:
    labels = spread([one for one in plan.new_labels + plan.old_labels if one.flagged.any()], _MOST_FOR_HIDDEN)
    found = model.predict(load_image(project.frames.path(one.frame.image)) for one in labels)
    return fit_hidden(list(zip(found, (one.people[one.flagged] for one in labels), strict=True)))


def _result(project: Project, took_over: bool, model: Model, trial: Trial | None, verdict: str) -> Learnt:
    status, lines = learning_status(project), [verdict]
    if trial:
        needed = f"the new model needs {count(trial.new, 'correction')}, against {trial.present:,} before"
        lines.insert(0, f"On {count(trial.frames, 'labelled frame')} that neither learnt from, {needed}.")
    summary = " ".join([str(status), *lines] if took_over else lines)
    return Learnt(took_over, model.name, status.labels, status.unlabelled, trial, summary)


def _tidy(project: Project) -> None:
    """Delete superseded and unfinished weights, with their converted networks. A backup under way keeps them."""
    with suppress(ThermdataError), project.alone("footage", ""):
        for file in project.learning.superseded():
            forget(file)
            file.unlink()
