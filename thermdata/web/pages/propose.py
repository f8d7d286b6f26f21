"""Running a model over the frames."""

from typing import Any

import streamlit as st

from thermdata.pose import CONFIDENT
from thermdata.store import JobState, Project, State
from thermdata.store.learning import LABELLING_MODEL
from thermdata.support.words import count
from thermdata.web import job_panel, served
from thermdata.web.gallery import Tile, gallery
from thermdata.web.weights import choose_weights
from thermdata.web.widgets import first_do, go_button, heading
from thermdata.workflows.proposing.models import default_weights
from thermdata.workflows.proposing.propose import IMAGE_SIZES, LEAST_SCORE

_SHOWN = 8
_SEARCHED = 2000


def show() -> None:
    project = served.project()
    heading("Propose", "A model places a box and 17 joints on each person. It never changes a label or a draft.")
    if not len(project.frames):
        first_do("There are no frames to propose people in yet.", "Add footage", "ingest")
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            start = default_weights(project)
            weights = choose_weights(project, "Model", LABELLING_MODEL if project.learning.current() else start, start)
            effort = st.segmented_control(
                "Effort",
                ["fast", "thorough"],
                default="fast",
                required=True,
                key="effort",
                bind="query-params",
                help="`thorough` also finds small and lying people, and needs fewer corrections, but takes about ten "
                "times as long. The editor does it by itself for the frames that come next.",
            )
            proposing = st.button("Propose", type="primary", disabled=job_panel.is_running(project, "propose"))
        options = _options(project)
    if proposing:
        job_panel.start(project, "propose", weights=weights, effort=effort, **options)
    if job := job_panel.show_last(project, "propose", "sample"):
        label = {JobState.DONE: "Correct the frames", JobState.FAILED: "Label by hand instead"}
        go_button(label.get(job.state, "Correct frames meanwhile"), "annotate")
    _latest_proposals(project)


def _options(project: Project) -> dict[str, Any]:
    with st.expander("More options", key="more", bind="query-params"), st.container(horizontal=True):
        names = [recording.name for recording in project.recordings.all()]
        return {
            "recording": st.selectbox(
                "Recording", names, index=None, placeholder="All", key="recording", bind="query-params"
            ),
            "imgsz": st.number_input(
                "Image size",
                IMAGE_SIZES[0],
                IMAGE_SIZES[-1],
                None,
                step=32,
                key="imgsz",
                bind="query-params",
                placeholder="To suit the people",
                help="The long side that frames are scaled to. Larger finds smaller people, and takes longer.",
            ),
            "min_score": st.number_input(
                "Minimum score",
                LEAST_SCORE,
                0.99,
                CONFIDENT,
                step=0.05,
                key="min_score",
                bind="query-params",
                help="Lower finds fainter people, and more false ones.",
            ),
        }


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
