"""Pieces that several pages use.

Streamlit reads labels and alerts as Markdown, so whatever may hold a user's text goes through escaped HTML instead.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, Literal

import streamlit as st

from thermdata.store import Frame
from thermdata.support.errors import ThermdataError
from thermdata.support.words import frame_name
from thermdata.web import served
from thermdata.web.address import go as go


def heading(title: str, lead: str) -> None:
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


def frame_link(frame: Frame) -> str:
    """The frame's name, as HTML that leads to it in the editor."""
    return f"<a href='/annotate?frame={frame.id}'>{escape(frame_name(frame))}</a>"


def frame_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """A table whose column Frame holds ids, shown as the frames' names and links. Long texts wrap."""
    frames = {frame.id: frame for frame in served.project().frames.each([row["Frame"] for row in rows])}
    titles = [f"<th>{escape(name)}</th>" for name in rows[0]] if rows else []
    body = (
        "".join(f"<td>{frame_link(frames[v]) if name == 'Frame' else escape(str(v))}</td>" for name, v in row.items())
        for row in rows
        if row["Frame"] in frames
    )
    table = "".join(f"<tr>{cells}</tr>" for cells in ("".join(titles), *body))
    st.html(f"<div class='frames'><table>{table}</table></div>")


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


def no_frames(reason: str) -> None:
    """`first_do` for an empty project, on a page that annotators see too."""
    if st.session_state["visitor"].owner:
        first_do(reason, "Add footage", "ingest")
    else:
        notice(f"{reason} They appear once the project's owner has added footage.")


def leave_sample_button() -> None:
    if st.button("Go to your own project"):
        served.leave_sample()
        st.rerun()


def typed_path(text: str) -> str:
    """File managers copy a path with quotes around it."""
    return text.strip().strip("\"'")
