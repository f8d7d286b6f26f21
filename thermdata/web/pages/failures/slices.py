"""OKS by slice and by joint, with the worst frames."""

import streamlit as st

from thermdata.curate.failures import EVERYONE, SliceFigures
from thermdata.curate.scores import Basis
from thermdata.pose import Predictions
from thermdata.store import Model, Project
from thermdata.support.words import figure
from thermdata.web import job_panel
from thermdata.web.charts import joint_chart
from thermdata.web.gallery import Tile, gallery
from thermdata.web.summaries import summary
from thermdata.web.widgets import first_do, go, go_button, notice, showing_errors
from thermdata.workflows.browsing.index import VIEWS
from thermdata.workflows.scoring.failures import Failures, failures, queue_slice


def show(project: Project) -> None:
    models = {model.name: model for model in map(project.models.__getitem__, project.scores.reports())}
    if not models:
        first_do("Score a model against the labels, and its failures appear here.", "Score a model", "score")
        return
    top = st.container(horizontal=True, vertical_alignment="bottom")
    model = models[top.selectbox("Model", models, width=340)]
    with showing_errors():
        if not (found := summary(project, failures, model=model.name)):
            return
        if Basis.TRAINED_ON in found.slices[0].by_basis:
            fairly = "Trains this run 3 more times, each without some recordings, to judge those fairly."
            if top.button("Score out of fold", help=fairly, disabled=job_panel.is_running(project, "folds")):
                job_panel.start(project, "folds", name=model.name)
        job_panel.show_unless_done(project, "folds")
        _overview(project, model, found)


def _overview(project: Project, model: Model, found: Failures) -> None:
    notice(str(found), "caution" if found.weak_and_rare else "plain")
    st.dataframe(found.as_text(), height="content")
    st.caption(
        "Weak: more than 0.05 below everyone, on 5 people or more. Rare: under 15% of the train split's people. "
        "Frames to label: the train split's unlabelled ones, by their proposals."
    )
    by_name = {one.name: one for one in found.slices}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = next((one.name for one in found.weak_and_rare), EVERYONE)
        chosen = by_name[st.selectbox("Look at", by_name, list(by_name).index(first), width=340)]
        go_button(
            "Browse them in FiftyOne",
            "browse",
            view=next((v for v in VIEWS if chosen.name.endswith(v.name.lower())), VIEWS[0]).slug,
        )
        if chosen.name != EVERYONE and st.button("Label more like these", disabled=chosen.name not in found.unlabelled):
            go("annotate", queue=queue_slice(project, chosen.name).id)
    _slice(project, model, chosen)


def _slice(project: Project, model: Model, chosen: SliceFigures) -> None:
    if not chosen.people:
        notice("The model trained on all of these people, so they say nothing fair about it.")
        return
    st.subheader("The worst frames")
    st.caption("The label is green with orange joints, the prediction blue with red. Click to open it in the editor.")
    tiles = []
    for frame_id, oks in chosen.worst_frames:
        frame = project.frames[frame_id]
        predictions = (project.scores.predictions(model.id, frame_id) or Predictions.of()).confident()
        title = f"OKS {figure(oks)}" if oks else "OKS 0: a person is missed"
        tiles.append(Tile(frame, title, project.labels[frame.accepted_id or 0].people, predictions))
    gallery(project, tiles, model.id)
    st.subheader("By joint")
    joint_chart(chosen.joints, chosen.joint_counts)
