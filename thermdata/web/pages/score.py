"""How well a model fits the labels."""

from typing import Any

import streamlit as st

from thermdata.curate.scores import Basis
from thermdata.curate.splits import SPLITS
from thermdata.store import LABELLED, Project
from thermdata.support.words import count, figure
from thermdata.web import job_panel, served
from thermdata.web.charts import joint_chart
from thermdata.web.pages import other_models
from thermdata.web.weights import choose_weights
from thermdata.web.widgets import first_do, frame_table, go_button, heading, metrics, notice, open_tab
from thermdata.workflows.scoring.reports import KeptReport, kept_reports
from thermdata.workflows.scoring.score import ROUNDED, default_scored

_HELD_OUT = "held out"
_FIGURES = {"OKS": "oks", "Body OKS": "body_oks", "mAP50-95": "map50_95"}
_BASES = {
    Basis.BLIND: "Blind: made with no proposal",
    Basis.UNKNOWN: "Not known how they were made",
    Basis.IMPORTED: "Imported",
    Basis.OTHER_MODEL: "Began as another model's proposal",
    Basis.ASSISTED: "Began from this model or the labelling model",
    Basis.LEAKED: "The footage is on both sides of a split",
    Basis.TRAINED_NEARBY: "The model trained on the same footage",
    Basis.TRAINED_ON: "The model trained on them",
}


def show() -> None:
    project = served.project()
    heading("Score", "Compare a model with the accepted labels: OKS for each frame, person and joint, and COCO's mAP.")
    if open_tab(["Scores", other_models.TITLE]) == other_models.TITLE and len(project.frames):
        other_models.show(project)
        return
    if not any(project.frames.find(states=LABELLED, limit=1)):
        first_do("No frame is done yet, so there is nothing to score against.", "Correct frames", "annotate")
        return
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        weights = choose_weights(project, "Model", default_scored(project))
        split = st.selectbox("Frames", [_HELD_OUT, *SPLITS, "all"], width=170, key="frames", bind="query-params")
        scoring = st.button("Score", type="primary", disabled=job_panel.is_running(project, "score"))
    if scoring:
        job_panel.start(project, "score", weights=weights, split=None if split == _HELD_OUT else split)
    job_panel.show_unless_done(project, "score")
    if reports := kept_reports(project):
        if len(reports) > 1:
            st.dataframe([_summary(report) for report in reports])
        shown = next((report for report in reports if report.model.weights == weights), reports[0])
        if shown.outdated or shown.figures.get("rounded"):
            _outdated(project, shown)
        _report(shown.figures)


def _summary(report: KeptReport) -> dict[str, str]:
    figures, left = report.figures, len(report.figures.get("not_run", ()))
    return {
        "Model": figures["model"] + " (by an earlier release)" * figures.get("rounded", False),
        "Frames": f"{figures['frames']:,} ({figures['split']})" + (f", not run on {left:,} more" if left else ""),
        **{name: figure(figures[key]) for name, key in _FIGURES.items()},
        "Labels": "changed since" if report.outdated else "as they are now",
    }


def _outdated(project: Project, report: KeptReport) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        changed = "The labels or frames have changed since, so the figures below are out of date."
        notice(changed if report.outdated else ROUNDED, "caution")
        if report.model.weights and st.button("Bring them up to date", disabled=job_panel.is_running(project, "score")):
            afresh = project.scores.has_rounded(report.model.id)
            job_panel.start(project, "score", weights=report.model.weights, split=report.split, afresh=afresh)


def _report(report: dict[str, Any]) -> None:
    split = "" if report["split"] == "all" else f" of the {report['split']} split"
    st.text(f"{report['model']} on {count(report['frames'], 'frame')}{split}")
    figures = {
        **{name: figure(report[key]) for name, key in _FIGURES.items()},
        "People missed": f"{report['missed']:,} of {report['people']:,}",
        "False detections": f"{report['false_detections']:,}",
    }
    metrics(figures)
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
        joint_chart(report["joints"], report["joint_counts"])
        st.subheader("The worst frames")
        frame_table([_row(row) for row in report["by_frame"] if row["oks"] is not None])
        go_button("See the failures", "failures", primary=True, model=report["model"])
    st.caption(report["convention"])


def _row(frame: dict[str, Any]) -> dict[str, Any]:
    scored = [person for person in frame["people"] if person["oks"] is not None]  # Not boxes alone, or crowds.
    return {
        "Frame": frame["frame"],
        "OKS": figure(frame["oks"]),
        "Body OKS": figure(frame["body_oks"]),
        "Worst joint": (frame["worst_joint"] or "–").replace("_", " "),
        "Each person": ", ".join("missed" if person["missed"] else figure(person["oks"]) for person in scored),
        "Label": frame["basis"],
    }
