"""Finding the model that a user means by `weights`, and recording it in the project."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thermdata.propose import DEFAULT_WEIGHTS, Yolo, find_weights
from thermdata.propose.model import CheckedModel, PoseModel, Predictor
from thermdata.store import Model, Project
from thermdata.store.learning import LABELLING_MODEL, PROPOSER
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.train.export import export
from thermdata.workflows.proposing.imported import ImportedModel

Weights = str | os.PathLike[str] | None
"""The name of a finished run, of imported predictions or of an Ultralytics model, or a file; None for the default."""

Source = Path | CheckedModel | ImportedModel
"""What gives a model's predictions."""


class Start(NamedTuple):
    """What a run begins from. An architecture has a name alone."""

    name: str
    model_id: int | None = None
    file: Path | None = None


@dataclass(frozen=True)
class ExportedModel:
    path: Path

    def __str__(self) -> str:
        return f"Wrote {self.path}"


def default_weights(project: Project | None) -> str:
    adopted, start = (project.setting(PROPOSER), default_start(project)) if project is not None else (None, None)
    return adopted or os.environ.get("THERMDATA_WEIGHTS") or start or DEFAULT_WEIGHTS


def default_start(project: Project) -> str:
    """What training starts from. The sample sets its starter model when pretrained weights can't be fetched."""
    return project.setting("weights") or DEFAULT_WEIGHTS


def find_start(project: Project, name: str) -> Start:
    if name.endswith(".yaml"):
        return Start(name)
    model, file = find_model(project, name)
    return Start(model.name, model.id, file)


def export_model(
    project: Project,
    weights: Weights,
    folder: str | os.PathLike[str],
    *,
    format: str = "onnx",
    progress: Progress = silent,
) -> ExportedModel:
    """Write a run, or any other model, into `folder` as `onnx` or `openvino`."""
    model, file = find_model(project, weights)
    progress("Converting the model", 0, 0)
    target = Path(folder).expanduser().absolute()
    return ExportedModel(export(file, model.name.removesuffix(".pt"), format.lower(), target))


def find_proposer(project: Project, weights: Weights | PoseModel) -> tuple[Model, Source]:
    """As `find_any_model`, but the default is the labelling model, once there is one."""
    if weights not in (None, "", LABELLING_MODEL):
        return find_any_model(project, weights)
    if not (current := project.learning.current()):
        return find_model(project, None)
    model = project.models[current.model_id]
    if not (file := weights_of(project, model)):
        again = remedy(command="`thermdata learn` trains it again.", app="Choose another model until it learns again.")
        raise ThermdataError(f"The labelling model's file is missing. {again}")
    return model, file


def find_any_model(project: Project, weights: Weights | PoseModel) -> tuple[Model, Source]:
    """As `find_model`, for imported predictions and a `PoseModel` too.

    An object can't be hashed, so it is known by its name, and never cached.
    """
    if isinstance(weights, str) and (model_id := project.models.imported.named(weights)):
        return project.models[model_id], ImportedModel(project, model_id)
    if isinstance(weights, str | os.PathLike | None):
        return find_model(project, weights)
    model = CheckedModel(weights)
    return project.models.register(model.name, f"object {model.name}", None), model


def load(source: Path | Predictor) -> Predictor:
    return Yolo(source) if isinstance(source, Path) else source


def find_model(project: Project, weights: Weights) -> tuple[Model, Path]:
    """A checkpoint's record in the project, added if it is new, and its file."""
    name, path = find_checkpoint(project, weights)
    given = os.fspath(weights or default_weights(project))
    if (run := project.runs.get(given)) and run.model_id:
        return project.models[run.model_id], path
    handle = None if project.made(path) else str(path) if Path(given).is_file() else given
    return project.models.register(name, sha256(path), handle), path


def find_checkpoint(project: Project | None, weights: Weights) -> tuple[str, Path]:
    """A checkpoint's name and file. It changes nothing, and needs a project only for a run's name and the default."""
    if not isinstance(weights, str | os.PathLike | None):
        raise ThermdataError("This needs a checkpoint or a run. A PoseModel object can propose, score and be compared.")
    name = os.fspath(weights or default_weights(project))
    if project is not None and isinstance(weights, str | None) and project.models.imported.named(name):
        raise ThermdataError(
            f"The project has {name}'s imported predictions, but not the model itself, which this needs. Imported "
            "predictions can be scored, compared, browsed and proposed. Here, choose a run or a YOLO checkpoint."
        )
    if project is not None and (run := project.runs.get(name)):
        if run.model_id is None:
            resume = remedy(command=f"`thermdata train --resume {name}`", app="resume it on the Train page")
            raise ThermdataError(f"The run {name} hasn't finished. Wait for it, or {resume}.")
        return name, run.weights
    if name.startswith(LABELLING_MODEL) and not Path(name).is_file():
        raise _only_proposes()
    path = find_weights(name)
    labelling = {model.sha256 for model in project.models.all() if model.labelling} if project is not None else ()
    if labelling and sha256(path) in labelling:
        raise _only_proposes()
    return path.name, path


def weights_of(project: Project, model: Model) -> Path | None:
    """A model's file. None for imported predictions, a `PoseModel`, and a file since moved or overwritten."""
    if model.labelling:
        return file if (file := project.learning.weights(model)).is_file() else None
    if model.weights is None or model.imported:
        return None
    try:
        now, path = find_model(project, model.weights)
    except ThermdataError:
        return None
    return path if now.id == model.id else None


def _only_proposes() -> ThermdataError:
    how = remedy(command=", which it does without --weights", app="")
    train = remedy(command="run `thermdata train`", app="start a run on the Train page")
    return ThermdataError(
        f"The labelling model has learnt from every split, so it only proposes{how}. "
        f"For a model to score, compare, adopt or start from, {train}."
    )
