"""What the Runs and Studies tabs share."""

import io
import zipfile
from pathlib import Path
from typing import Any

import streamlit as st

from thermdata.store import Project
from thermdata.web.weights import known_weights
from thermdata.workflows.proposing.models import default_start, default_weights

AUGMENTATION_HELP = (
    "`light` mirrors, zooms and shifts. `thermal` adds turns, occluders, polarity, gain, noise and blur. "
    "`stock` is Ultralytics' own, with mosaic."
)
UNLABELLED_HELP = (
    "After a third of the epochs, the model labels frames of the train split that have no label, and then learns from "
    "these pseudo-labels too. They stay in the run's folder, and never become labels."
)


def kept(key: str) -> dict[str, Any]:
    """The arguments that keep a widget's value in the address."""
    return {"key": key, "bind": "query-params"}


def kept_until_it_changes(key: str, default: object) -> dict[str, Any]:
    """As `kept`, but a new default, such as a run that has just begun, takes the place of the choice."""
    if st.session_state.setdefault(f"{key} default", default) != default:
        st.session_state[f"{key} default"] = default
        st.session_state[key] = default
    return kept(key)


def starts(project: Project) -> list[str]:
    """What a run can start from, the default first."""
    return known_weights(project, default_start(project), default_weights(project), "yolov8n-pose.yaml", imported=False)


def zipped(folder: Path) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for file in sorted(folder.glob("[!.]*")):
            archive.write(file, f"{folder.name}/{file.name}")
    return data.getvalue()
