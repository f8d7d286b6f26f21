"""How well a model fits the labels."""

from typing import Any

import streamlit as st

from thermdata.curate.splits import SPLITS
from thermdata.pose import Predictions
from thermdata.store import LABELLED, JobState, Project
from thermdata.web import job_panel, served
from thermdata.web.gallery import Tile, gallery
from thermdata.web.widgets import choose_weights, first_do, go_button, heading, joint_chart, notice
from thermdata.words import count, figure
from thermdata.workflows.score import default_scored

_BASES = {
    "independent": "The model had no part in the label",
    "assisted": "The label began as this model's proposal",
    "trained on": "The model trained on the frame",
}


def show() -> None:
    project = served.project()
    heading("Score", "Compare a model with the accepted labels: OKS for each frame, person and joint, and COCO's mAP.")
    if not any(project.frames.find(states=LABELLED, limit=1)):
        first_do("No frame is done yet, so there is nothing to score against.", "Correct frames", "annotate")
        return
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        weights = choose_weights(project, "Model", default_scored(project))
        split = st.selectbox("Frames", [None, *SPLITS, "all"], format_func=lambda s: s or "held out", width=170)
        scoring = st.button("Score", type="primary", disabled=job_panel.is_running(project, "score"))
    if scoring:
        job_panel.start(project, "score", weights=weights, split=split)
    if (job := job_panel.last_job(project, "score")) and job.state is not JobState.DONE:
        job_panel.show_last(project, "score")
    if reports := project.scores.reports():
        names = {model_id: report["model"] for model_id, report in reports.items()}
        shown = st.selectbox("Scores of", names, format_func=names.__getitem__) if len(names) > 1 else next(iter(names))
        _report(project, shown, reports[shown])


def _report(project: Project, model_id: int, report: dict[str, Any]) -> None:
    split = "" if report["split"] == "all" else f" of the {report['split']} split"
    st.text(f"{report['model']} on {count(report['frames'], 'frame')}{split}")
    figures = {
        "OKS": figure(report["oks"]),
        "Body OKS": figure(report["body_oks"]),
        "mAP50-95": figure(report["map50_95"]),
        "People missed": f"{report['missed']:,} of {report['people']:,}",
        "False detections": f"{report['false_detections']:,}",
    }
    for column, (name, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(name, value, border=True)
    if report["notes"]:
        notice("\n".join(report["notes"]), "caution")
    if len(report["by_basis"]) > 1:
        st.dataframe(
            [
                {"Labels": _BASES[b], "Frames": r["frames"], "OKS": figure(r["oks"]), "Body OKS": figure(r["body_oks"])}
                for b, r in report["by_basis"].items()
            ]
        )
    if report["people"]:
        st.subheader("By joint")
        joint_chart(report["joints"])
        st.subheader("The worst frames")
        st.caption("The label is green and the prediction blue. Click a frame to open it in the editor.")
        gallery(project, [_tile(project, model_id, row) for row in report["by_frame"] if row["oks"] is not None])
        go_button("Browse them all in FiftyOne", "browse")
    st.caption(report["convention"])


def _tile(project: Project, model_id: int, row: dict[str, Any]) -> Tile:
    frame = project.frames[row["frame"]]
    missed = any(person["missed"] for person in row["people"])
    title = f"OKS {figure(row['oks'])} · {'a person missed' if missed else row['worst_joint'].replace('_', ' ')}"
    predictions = project.scores.predictions(model_id, frame.id) or Predictions.of()
    return Tile(frame, title, project.labels[frame.accepted_id or 0].people, predictions.confident())
