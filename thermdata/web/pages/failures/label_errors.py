"""The audit's findings."""

import json
from hashlib import sha256
from typing import Any

import streamlit as st

from thermdata.store import LABELLED, Project
from thermdata.web.gallery import Tile, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import choose_frames, first_do, go, go_button, notice, showing_errors
from thermdata.workflows.scoring.audit import audit, dismiss, queue_audit

_PICTURED = 8
_ACROSS = 4
_LISTED = 500
_MEANING = "The label is right. The finding is hidden from everybody until the label changes."


def show(project: Project) -> None:
    if not any(project.frames.find(states=LABELLED, limit=1)):
        first_do("No frame is done yet, so there are no labels to check.", "Correct frames", "annotate")
        return
    if not (audited := summary(project, audit)):
        return
    notice(str(audited), "caution" if audited.findings else "good")
    if audited.findings:
        _findings(project, audited.findings)
    if audited.dismissed:
        with st.container(key="dismissed"):
            st.subheader(f"Dismissed: {len(audited.dismissed):,}")
            _table(project, audited.dismissed, dismissing=False)


def _findings(project: Project, findings: list[dict[str, Any]]) -> None:
    with st.container(horizontal=True):
        if st.button("Go through them in the editor", type="primary", help="One key fixes most of them."):
            go("annotate", queue=queue_audit(project, [one["frame"] for one in findings]).id)
        go_button("Browse them in FiftyOne", "browse", view="suspected-label-errors")
    for start in range(0, min(len(findings), _PICTURED), _ACROSS):
        for column, finding in zip(st.columns(_ACROSS), findings[start : start + _ACROSS], strict=False):
            with column:
                _picture(project, finding)
    _table(project, findings, dismissing=True)


def _picture(project: Project, finding: dict[str, Any]) -> None:
    label = project.labels[finding["revision"]].people
    gallery(project, [Tile(project.frames[finding["frame"]], finding["reason"].split(":")[0], label)])
    st.button("Dismiss", key=_key([finding]), help=_MEANING, on_click=_judge, args=(project, [finding], True))


def _table(project: Project, findings: list[dict[str, Any]], *, dismissing: bool) -> None:
    findings = findings[:_LISTED]
    rows = [
        {"Frame": one["frame"], "Suspicion": f"{one['suspicion']:.0%}", "Why": one["reason"]}
        | ({} if dismissing else {"Dismissed by": one["by"]})
        for one in findings
    ]
    chosen = [findings[row] for row in choose_frames(rows, key=f"{dismissing} {_key(findings)}")]
    label = "Dismiss the ticked ones" if dismissing else "Restore the ticked ones"
    st.button(label, disabled=not chosen, on_click=_judge, args=(project, chosen, dismissing))


def _judge(project: Project, findings: list[dict[str, Any]], dismissed: bool) -> None:
    with showing_errors():
        dismiss(project, findings, author=st.session_state["visitor"].name, dismissed=dismissed)


def _key(findings: list[dict[str, Any]]) -> str:
    """A click or a tick must not pass to another finding that takes this one's place."""
    return sha256(json.dumps(findings).encode()).hexdigest()
