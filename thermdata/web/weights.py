"""Choosing a model on a page: what is on offer, and the names that it goes by."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from thermdata.store import Project
from thermdata.web.widgets import typed_path

HELP = "A finished run, an Ultralytics model, or type the path of any 17-point pose checkpoint."

_OFFICIAL = [f"yolov8{size}-pose.pt" for size in "nsmlx"]


def known_weights(project: Project, default: str, *more: str, imported: bool = True) -> list[str]:
    """The default, then the project's models, newest first. Imported predictions don't serve where a model must run."""
    used = [one.weights for one in reversed(project.models.all()) if one.weights and (imported or not one.imported)]
    return list(dict.fromkeys([default, *used, *_OFFICIAL, *more]))


def short_names(weights: Sequence[str]) -> Callable[[str], str]:
    """A list's `format_func`: each file by its name alone, unless another has the same."""
    names = Counter(Path(one).name for one in weights)
    short = {one: Path(one).name for one in weights if names[Path(one).name] == 1}
    return lambda one: short.get(one, one)


def choose_weights(project: Project, label: str, default: str, *more: str, imported: bool = True) -> str:
    known = known_weights(project, default, *more, imported=imported)
    choice = st.selectbox(
        label,
        known,
        format_func=short_names(known),
        key=label.lower(),
        bind="query-params",
        accept_new_options=True,
        help=HELP,
    )
    return typed_path(choice or default)
