"""The audit's findings, as close-ups with their reasons."""

import json
from hashlib import sha256
from math import ceil
from typing import Any

import numpy as np
import streamlit as st

from thermdata.store import LABELLED, Project
from thermdata.web.gallery import Tile, cards, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import first_do, go, go_button, notice, showing_errors
from thermdata.workflows.scoring.audit import audit, dismiss, queue_audit

_PER_PAGE = 12
_MEANING = "The label is right. The finding is hidden from everybody until the label changes."

Finding = dict[str, Any]


def show(project: Project) -> None:
    if not any(project.frames.find(states=LABELLED, limit=1)):
        first_do("No frame is done yet, so there are no labels to check.", "Correct frames", "annotate")
        return
    if not (audited := summary(project, audit)):
        return
    notice(str(audited), "caution" if audited.findings else "good")
    with st.container(horizontal=True, vertical_alignment="center"):
        if audited.findings:
            if st.button("Go through them in the editor", type="primary", help="One key fixes most of them."):
                go("annotate", queue=queue_audit(project, [one["frame"] for one in audited.findings]).id)
            go_button("Browse them in FiftyOne", "browse", view="suspected-label-errors")
        dismissed = bool(audited.dismissed) and st.toggle("Show the dismissed", key="dismissed", bind="query-params")
        ranked = list(enumerate(audited.dismissed if dismissed else audited.findings, 1))
        st.space("stretch")
        pages = ceil(len(ranked) / _PER_PAGE)
        page = st.pagination(pages, key="page", bind="query-params") if pages > 1 else 1
    for (rank, finding), card in cards(ranked[(page - 1) * _PER_PAGE :][:_PER_PAGE]):
        with card:
            _finding(project, rank, finding)


def _finding(project: Project, rank: int, finding: Finding) -> None:
    """Suspicion is no probability, so only the rank is shown."""
    label, by = project.labels[finding["revision"]].people, finding.get("by")
    title = f"Dismissed by {by}" if by else f"{rank}. {finding['kind'].replace('_', ' ').capitalize()}"
    frame, box = project.frames[finding["frame"]], np.array(finding["box"])
    gallery(project, [Tile(frame, title, label, around=box, text=finding["reason"], outlined=True)])
    key = sha256(json.dumps(finding).encode()).hexdigest()  # A click must not pass to one that takes this one's place.
    st.button("Restore" if by else "Dismiss", key, None if by else _MEANING, _judge, (project, finding, not by))


def _judge(project: Project, finding: Finding, dismissed: bool) -> None:
    with showing_errors():
        dismiss(project, [finding], author=st.session_state["visitor"].name, dismissed=dismissed)
