"""Pieces that several pages use.

Streamlit reads labels and alerts as Markdown, so whatever may hold a user's text goes through escaped HTML instead.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from thermdata.errors import ThermdataError
from thermdata.pose.skeleton import JOINTS
from thermdata.store import Project

OFFICIAL_MODELS = [f"yolov8{size}-pose.pt" for size in "nsmlx"]

_STYLE = (Path(__file__).parent / "style.css").read_text("utf-8")


def heading(title: str, lead: str) -> None:
    st.html(f"<style>{_STYLE}</style>")
    st.title(title)
    st.html(f"<p class='lead'>{escape(lead)}</p>")


def notice(text: str, tone: Literal["plain", "good", "caution", "bad"] = "plain") -> None:
    st.html(f"<div class='notice {tone}' role='status'>{escape(text)}</div>")


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except (ThermdataError, OSError) as error:
        notice(str(error), "bad")


def go_button(label: str, page: str, *, primary: bool = False, **query: str) -> None:
    if st.button(label, type="primary" if primary else "secondary", key=f"go {label} {page} {query}"):
        st.switch_page(st.session_state["pages"][page], query_params=query)


def first_do(reason: str, label: str, page: str) -> None:
    """What a page shows in place of itself while an earlier step is missing."""
    with st.container(border=True, horizontal_alignment="center", vertical_alignment="center", height=220):
        st.text(reason, text_alignment="center")
        go_button(label, page, primary=True)


def typed_path(text: str) -> str:
    """File managers copy a path with quotes around it."""
    return text.strip().strip("\"'")


def choose_weights(project: Project, label: str, default: str, *more: str) -> str:
    known = [model.weights for model in reversed(project.models.all()) if model.weights]
    choice = st.selectbox(
        label,
        list(dict.fromkeys([default, *known, *OFFICIAL_MODELS, *more])),
        accept_new_options=True,
        help="A finished run, an Ultralytics model, or type the path of any 17-point pose checkpoint.",
    )
    return typed_path(choice or default)


def joint_chart(similarity: Mapping[str, float | None]) -> None:
    """Each joint's mean KS, from head to foot."""
    rows: list[dict[str, Any]] = [{"Joint": joint.replace("_", " "), "KS": similarity[joint]} for joint in JOINTS]
    spec = {
        "data": {"values": rows},
        "height": 240,
        "mark": {"type": "bar", "color": "#e8681f", "cornerRadiusEnd": 3},
        "encoding": {
            "x": {"field": "Joint", "type": "nominal", "sort": None, "title": None, "axis": {"labelAngle": -35}},
            "y": {"field": "KS", "type": "quantitative", "scale": {"domain": [0, 1]}, "title": "Mean KS"},
            "tooltip": [{"field": "Joint"}, {"field": "KS", "format": ".3f"}],
        },
    }
    st.vega_lite_chart(spec, width="stretch")
