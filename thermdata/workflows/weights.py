"""From what a user calls a model to its file."""

import os
from pathlib import Path

from thermdata.errors import ThermdataError
from thermdata.files import sha256
from thermdata.propose import DEFAULT_WEIGHTS, find_weights
from thermdata.store import Model, Project

Weights = str | os.PathLike[str] | None
"""A finished run's name, a checkpoint file, or an Ultralytics model's name; None for the default."""


def default_weights(project: Project) -> str:
    """The sample names its starter model here when pretrained weights can't be fetched."""
    return os.environ.get("THERMDATA_WEIGHTS") or project.setting("weights") or DEFAULT_WEIGHTS


def find_model(project: Project, weights: Weights) -> tuple[Model, Path]:
    name = os.fspath(weights or default_weights(project))
    if run := project.runs.get(name):
        if run.model_id is None:
            raise ThermdataError(f"The run {name} hasn't finished. Wait for it, or `thermdata train --resume {name}`.")
        return project.models[run.model_id], run.weights
    path = find_weights(name)
    handle = None if project.made(path) else str(path) if Path(name).is_file() else name
    return project.models.register(path.name, sha256(path), handle), path
