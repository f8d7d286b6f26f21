"""Running a model over the frames."""

import streamlit as st

from thermdata.store import JobState, Project, State
from thermdata.support.words import count
from thermdata.web import job_panel, served
from thermdata.web.gallery import Tile, gallery
from thermdata.web.widgets import choose_weights, first_do, go_button, heading
from thermdata.workflows.proposing.models import default_weights

_SHOWN = 8
_SEARCHED = 2000


def show() -> None:
    project = served.project()
    heading("Propose", "A model places a box and 17 joints on each person. It never changes a label or a draft.")
    if not len(project.frames):
        first_do("There are no frames to propose people in yet.", "Add footage", "ingest")
        return
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        weights = choose_weights(project, "Model", default_weights(project))
        effort = st.segmented_control(
            "Effort",
            ["fast", "thorough"],
            default="fast",
            required=True,
            help="`thorough` also finds small and lying people, and needs fewer corrections, but takes about 25 times "
            "as long. The editor does it by itself for the frames that come next.",
        )
        proposing = st.button("Propose", type="primary", disabled=job_panel.is_running(project, "propose"))
    if proposing:
        job_panel.start(project, "propose", weights=weights, effort=effort)
    if job := job_panel.show_last(project, "propose", "sample"):
        label = {JobState.DONE: "Next: correct the frames", JobState.FAILED: "Label by hand instead"}
        go_button(label.get(job.state, "Correct frames meanwhile"), "annotate")
    _latest_proposals(project)


def _latest_proposals(project: Project) -> None:
    waiting = project.frames.find(states=[State.UNLABELLED], limit=_SEARCHED)
    frames = [frame for frame in waiting if frame.proposal_id and not frame.blind]
    if not frames:
        return
    tiles = []
    for frame in frames[:: max(1, len(frames) // _SHOWN)][:_SHOWN]:
        proposal = project.proposals[frame.proposal_id or 0]
        title = f"{count(len(proposal.predictions), 'person', 'people')} · {project.models[proposal.model_id].name}"
        tiles.append(Tile(frame, title, predictions=proposal.predictions))
    st.subheader("Some of the proposals")
    gallery(project, tiles)
