"""The audit's findings."""

import streamlit as st

from thermdata.store import LABELLED, Project
from thermdata.web.gallery import Tile, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import first_do, frame_table, go, go_button, notice
from thermdata.workflows.scoring.audit import audit, queue_audit

_PICTURED = 8
_LISTED = 500


def show(project: Project) -> None:
    if not any(project.frames.find(states=LABELLED, limit=1)):
        first_do("No frame is done yet, so there are no labels to check.", "Correct frames", "annotate")
        return
    if not (audited := summary(project, audit)):
        return
    notice(str(audited), "caution" if audited.findings else "good")
    if not audited.findings:
        return
    with st.container(horizontal=True):
        if st.button("Go through them in the editor", type="primary", help="One key fixes most of them."):
            go("annotate", queue=queue_audit(project, [one["frame"] for one in audited.findings]).id)
        go_button("Browse them in FiftyOne", "browse", view="suspected-label-errors")
    tiles = []
    for finding in audited.findings[:_PICTURED]:
        frame = project.frames[finding["frame"]]
        tiles.append(Tile(frame, finding["reason"].split(":")[0], project.labels[frame.accepted_id or 0].people))
    gallery(project, tiles)
    frame_table(
        [
            {"Frame": one["frame"], "Suspicion": f"{one['suspicion']:.0%}", "Why": one["reason"]}
            for one in audited.findings[:_LISTED]
        ]
    )
