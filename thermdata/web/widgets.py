"""Pieces that several pages use.

Streamlit reads labels and alerts as Markdown, so whatever may hold a user's text goes through escaped HTML instead.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.web import served
from thermdata.web.address import go as go

OFFICIAL_MODELS = [f"yolov8{size}-pose.pt" for size in "nsmlx"]

_FRAME_LINKS = {"Frame": st.column_config.LinkColumn(display_text=r"frame=(\d+)", width="small")}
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


def metrics(figures: Mapping[str, str], meanings: Mapping[str, str] | None = None) -> None:
    for column, (name, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(name, value, help=(meanings or {}).get(name), border=True)


def frame_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """A table whose column Frame holds ids, shown as links into the editor."""
    st.dataframe(_linked(rows), column_config=_FRAME_LINKS)


def choose_frames(rows: Sequence[Mapping[str, Any]], *, key: str) -> list[int]:
    """The same table, in which rows can be ticked. Returns their places."""
    return list(
        st.dataframe(_linked(rows), column_config=_FRAME_LINKS, key=key, on_select="rerun")["selection"]["rows"]
    )


def _linked(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{**row, "Frame": f"/annotate?frame={row['Frame']}"} for row in rows]


def go_button(label: str, page: str, *, primary: bool = False, **query: str) -> None:
    if st.button(label, type="primary" if primary else "secondary", key=f"go {label} {page} {query}"):
        go(page, **query)


def open_tab(names: Iterable[str]) -> str:
    """Show a row of tabs, kept in the address, and return the open one's name. Its content follows."""
    names = list(names)
    tabs = st.tabs(names, key="tab", bind="query-params")
    return next(name for name, tab in zip(names, tabs, strict=True) if tab.open)


def first_do(reason: str, label: str, page: str) -> None:
    """What a page shows in place of itself while an earlier step is missing."""
    with st.container(border=True, horizontal_alignment="center", vertical_alignment="center", height=220):
        st.text(reason, text_alignment="center")
        go_button(label, page, primary=True)


def leave_sample_button() -> None:
    if st.button("Go to your own project"):
        served.leave_sample()
        st.rerun()


def typed_path(text: str) -> str:
    """File managers copy a path with quotes around it."""
    return text.strip().strip("\"'")


def known_weights(project: Project, default: str, *more: str) -> list[str]:
    used = [model.weights for model in reversed(project.models.all()) if model.weights]
    return list(dict.fromkeys([default, *used, *OFFICIAL_MODELS, *more]))


def choose_weights(project: Project, label: str, default: str, *more: str) -> str:
    choice = st.selectbox(
        label,
        known_weights(project, default, *more),
        key=f"{label} {default}",  # Without one, the choice would be lost whenever a run joins the list.
        accept_new_options=True,
        help="A finished run, an Ultralytics model, or type the path of any 17-point pose checkpoint.",
    )
    return typed_path(choice or default)
