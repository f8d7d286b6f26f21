"""A picture on which boxes are drawn or points are clicked. Coordinates are in pixels of the given size."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

_SCRIPT, _STYLE = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".js", ".css"))

Marks = Sequence[Sequence[float]]


def draw_boxes(src: str, size: tuple[int, int], boxes: Marks, *, key: str) -> list[list[float]]:
    """Left, top, right and bottom of each box. A drag draws one, and a click on its cross removes it.

    `src` is a URL or a data URI. `boxes` are shown until the user changes them; another `key` starts again.
    """
    return _marked("boxes", src, size, boxes, key)


def click_points(src: str, size: tuple[int, int], points: Marks, *, key: str) -> list[list[float]]:
    """The same for numbered points. A click adds one, a drag moves it, and a click on it removes it."""
    return _marked("points", src, size, points, key)


def _marked(kind: str, src: str, size: tuple[int, int], marks: Marks, key: str) -> list[list[float]]:
    changed = st.session_state.get(key, {}).get("marks")
    shown = [list(map(float, mark)) for mark in (marks if changed is None else changed)]
    component = st.components.v2.component("thermdata.picture", js=_SCRIPT, css=_STYLE)
    component(key=key, data={"kind": kind, "src": src, "size": size, "marks": shown}, on_marks_change=lambda: None)
    return shown
