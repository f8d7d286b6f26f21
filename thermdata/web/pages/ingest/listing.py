"""The recordings as cards, a page at a time, and their groups and splits."""

from collections.abc import Callable, Sequence
from html import escape
from math import ceil
from typing import Any

import streamlit as st

from thermdata.store import Project
from thermdata.support.words import count, size
from thermdata.web.pages.ingest import cards
from thermdata.web.widgets import notice, showing_errors
from thermdata.workflows.footage import split
from thermdata.workflows.footage.manage import Listed
from thermdata.workflows.upkeep.status import status

_ON_A_PAGE = 12


def show(project: Project, recordings: Sequence[Listed]) -> None:
    orders: dict[str, Callable[[Listed], Any]] = {
        "Newest": lambda one: -one.id,
        "Name": lambda one: one.name.casefold(),
        "Largest": lambda one: -cards.space(project, one),
        "Least labelled": lambda one: one.labelled / one.wanted if one.wanted else 1,
    }
    frames, space = sum(one.frames for one in recordings), sum(cards.space(project, one) for one in recordings)
    totals = f"{count(len(recordings), 'recording')} · {count(frames, 'frame')} · {size(space)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f"<div class='section'><h3>Recordings</h3><span>{escape(totals)}</span></div>")
        plain: dict[str, Any] = {"bind": "query-params", "label_visibility": "collapsed"}
        text = st.text_input("Find", placeholder="Find a name, group or split", key="find", width=240, **plain)
        order = st.selectbox("Order", list(orders), key="order", width=170, **plain)
    found = [one for one in recordings if text.strip().casefold() in f"{one.name}\n{one.group}\n{one.split}".casefold()]
    if not found:
        notice("No recording has that in its name, group or split.")
    grid, pages, page = st.container(), ceil(len(found) / _ON_A_PAGE), 1
    if pages > 1:
        with st.container(horizontal_alignment="center"):
            page = st.pagination(pages, key="page", bind="query-params")
    shown = sorted(found, key=orders[order])[(page - 1) * _ON_A_PAGE :][:_ON_A_PAGE]
    grid.html(f"<div class='recordings'>{''.join(cards.card(project, one) for one in shown)}</div>")
    for note in status(project).notes:
        notice(note, "caution")
    _splits(project, recordings)


def _splits(project: Project, recordings: Sequence[Listed]) -> None:
    for note in st.session_state.pop("regrouped", []):
        notice(note, "caution")
    with st.container(horizontal=True):
        editing = st.toggle("Edit the groups", key="groups", bind="query-params")
        with st.popover("Redraw the splits"):
            st.text("Frames may move between train, val and test, so earlier runs' scores won't compare with new ones.")
            redrawing = st.button("Redraw", type="primary")
    with showing_errors():
        if redrawing:
            split.redraw(project)
            st.rerun()
        if editing:
            _groups(project, recordings)


def _groups(project: Project, recordings: Sequence[Listed]) -> None:
    st.caption("A group stays within one split, so that the test measures more than memory. Edit a group to move it.")
    rows = [{"Recording": r.name, "Frames": r.frames, "Group": r.group, "Split": r.split} for r in recordings]
    edited = st.data_editor(rows, disabled=["Recording", "Frames", "Split"])
    if st.button("Save the groups", disabled=edited == rows):
        groups = {str(row["Recording"]): str(row["Group"] or "") for row in edited if row not in rows}
        st.session_state["regrouped"] = split.regroup(project, groups)
        st.rerun()
