"""Finding the model that a user means by `weights`, and recording it in the project."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thermdata.propose import DEFAULT_WEIGHTS, Yolo, find_weights
from thermdata.propose.model import CheckedModel, PoseModel, Predictor
from thermdata.store import Model, Project
from thermdata.store.learning import LABELLING_MODEL, PROPOSER
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.train.export import export

Weights = str | os.PathLike[str] | None
"""A finished run's name, a checkpoint file, or an Ultralytics model's name; None for the default."""

_ONLY_PROPOSES = (
    "The labelling model has learnt from every split, so it only proposes, which it does without --weights. "
    "For a model to score, compare, adopt or start from, run `thermdata train`."
)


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


def default_weights(project: Project) -> str:
    return project.setting(PROPOSER) or os.environ.get("THERMDATA_WEIGHTS") or default_start(project)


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


def find_proposer(project: Project, weights: Weights | PoseModel) -> tuple[Model, Path | CheckedModel]:
    """As `find_any_model`, but the default is the labelling model, once there is one."""
    if weights not in (None, "", LABELLING_MODEL):
        return find_any_model(project, weights)
    if not (current := project.learning.current()):
        return find_model(project, None)
    model = project.models[current.model_id]
    if not (file := weights_of(project, model)):
        raise ThermdataError("The labelling model's file is missing. `thermdata learn` trains it again.")
    return model, file


def find_any_model(project: Project, weights: Weights | PoseModel) -> tuple[Model, Path | CheckedModel]:
    """As `find_model`, for a `PoseModel` too. That can't be hashed, so it is known by its name, and never cached."""
    if isinstance(weights, str | os.PathLike | None):
        return find_model(project, weights)
    model = CheckedModel(weights)
    return project.models.register(model.name, f"object {model.name}", None), model


def load(source: Path | Predictor) -> Predictor:
    return Yolo(source) if isinstance(source, Path) else source


def find_model(project: Project, weights: Weights) -> tuple[Model, Path]:
    """A checkpoint's record in the project, added if it is new, and its file."""
    if not isinstance(weights, str | os.PathLike | None):
        raise ThermdataError("This needs a checkpoint or a run. A PoseModel object can propose, score and be compared.")
    name = os.fspath(weights or default_weights(project))
    if run := project.runs.get(name):
        if run.model_id is None:
            raise ThermdataError(f"The run {name} hasn't finished. Wait for it, or `thermdata train --resume {name}`.")
        return project.models[run.model_id], run.weights
    if name.startswith(LABELLING_MODEL) and not Path(name).is_file():
        raise ThermdataError(_ONLY_PROPOSES)
    path = find_weights(name)
    handle = None if project.made(path) else str(path) if Path(name).is_file() else name
    if (model := project.models.register(path.name, sha256(path), handle)).labelling:
        raise ThermdataError(_ONLY_PROPOSES)
    return model, path


def weights_of(project: Project, model: Model) -> Path | None:
    """A model's file. None for imported predictions, a `PoseModel`, and a file since moved or overwritten."""
    if model.labelling:
        return file if (file := project.learning.weights(model)).is_file() else None
    if model.weights is None:
        return None
    try:
        now, path = find_model(project, model.weights)
    except ThermdataError:
        return None
    return path if now.id == model.id else None
