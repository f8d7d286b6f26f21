"""The most uncertain unlabelled frames, and selecting a batch to label."""

import streamlit as st

from thermdata.store import Project
from thermdata.web import job_panel
from thermdata.web.gallery import Tile, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import first_do, go_button
from thermdata.workflows.scoring.failures import most_uncertain
from thermdata.workflows.scoring.select import open_selection

_PICTURED = 12


def show(project: Project) -> None:
    if (uncertain := summary(project, most_uncertain, count=_PICTURED)) is None:
        return
    if not uncertain:
        first_do("No unlabelled frame of the train split has a proposal to choose by.", "Propose people", "propose")
        return
    st.text(
        "Picks train frames that the model is unsure of, that show weak or rare poses, and that differ from each "
        "other, with a random share. The test split is never mined."
    )
    busy = job_panel.is_running(project, "select", "uncertainty")
    begun = open_selection(project)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Frames", 1, value=50, width=160, key="frames", bind="query-params")
        label = "Select more" if begun else "Select and queue"
        selecting = st.button(label, type="secondary" if begun else "primary", disabled=busy)
        flipped = "Runs the model on each frame's mirror image. Where the two disagree, it is unsure."
        measuring = st.button("Measure flip disagreement", help=flipped, disabled=busy)
        go_button("Browse in FiftyOne", "browse", view="most-uncertain")
    if selecting:
        job_panel.start(project, "select", count=count, extend=True)
    if measuring:
        job_panel.start(project, "uncertainty")
    job_panel.show_last(project, "select", "uncertainty")
    if begun:
        with st.container(horizontal=True, vertical_alignment="center"):
            go_button("Label them", "annotate", primary=True, queue=begun.id)
            st.text(f"{project.queues.left(begun, st.session_state['visitor'].name):,} left in “{begun.name}”")
    st.subheader("The most uncertain frames")
    st.caption("Uncertainty runs from 0 to 1 and needs no label. It is not an OKS.")
    tiles = []
    for frame_id, doubt in uncertain:
        frame = project.frames[frame_id]
        predictions = project.proposals[frame.proposal_id or 0].predictions
        tiles.append(Tile(frame, f"{doubt.value:.2f} · {doubt.reason}", predictions=predictions))
    gallery(project, tiles)
