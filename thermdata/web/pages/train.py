"""Starting runs, and what came of them."""

from datetime import datetime

import streamlit as st

from thermdata.store import Project, Run
from thermdata.train import LOSSES, Settings
from thermdata.web import job_panel, served
from thermdata.web.charts import curve
from thermdata.web.widgets import choose_weights, first_do, go, heading, notice
from thermdata.words import count, figure
from thermdata.workflows import jobs
from thermdata.workflows.status import status
from thermdata.workflows.train import default_start

_DEFAULTS = Settings()


def show() -> None:
    project = served.project()
    heading(
        "Train", "Retrain YOLOv8-Pose on the done frames with the loss you choose. You can go on labelling meanwhile."
    )
    done = {split: counts["labelled"] for split, counts in status(project).splits.items()}
    busy = job_panel.is_running(project, "train", "resume")
    if done.get("train"):
        _form(project, done, busy)
    else:
        first_do(
            "No frame of the train split is done yet, so there is nothing to train on.", "Correct frames", "annotate"
        )
    job_panel.show_last(project, "train", "resume")
    if runs := [run for run in project.runs.all() if "snapshot" in run.record]:
        st.subheader("Runs")
        st.dataframe([_row(run) for run in runs])
        _details(project, runs, busy)


def _form(project: Project, done: dict[str, int], busy: bool) -> None:
    with st.container(border=True):
        left, right = st.columns(2)
        loss = left.selectbox(
            "Loss",
            LOSSES,
            LOSSES.index(_DEFAULTS.loss),
            accept_new_options=True,
            help="`oks+l1` is 0.2 OKS + 0.8 L1. Or type any weighted sum, such as `0.5*oks+0.5*l1`.",
        )
        with right:
            model = choose_weights(project, "Start from", default_start(project), "yolov8n-pose.yaml")
        columns = st.columns(4)
        numbers = {
            "epochs": columns[0].number_input("Epochs", 1, value=_DEFAULTS.epochs),
            "imgsz": columns[1].number_input("Image size", 64, value=None, step=32, placeholder="640, or as the run's"),
            "batch": columns[2].number_input("Batch", 1, value=_DEFAULTS.batch),
            "seed": columns[3].number_input("Seed", 0, value=_DEFAULTS.seed),
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            training = st.button("Train", type="primary", disabled=busy)
            st.caption(
                f"{count(done['train'], 'frame')} to learn from, {done.get('val', 0):,} to choose the checkpoint on, "
                f"{done.get('test', 0):,} to test it on."
            )
    if training:
        job_panel.start(project, "train", loss=loss, model=model, **numbers)


def _row(run: Run) -> dict[str, object]:
    settings, metrics = run.record["settings"], run.record.get("metrics", {})
    return {
        "Run": run.name,
        "Began": f"{datetime.fromtimestamp(run.created):%Y-%m-%d %H:%M}",
        "From": run.record["start"],
        "Loss": settings["loss"],
        "Epochs": settings["epochs"],
        "Scored on": f"{metrics['frames']:,} ({metrics['split']})" if metrics else "unfinished",
        "OKS before": figure(run.record.get("start_oks")),
        "OKS": figure(metrics.get("oks")),
        "Body OKS": figure(metrics.get("body_oks")),
        "mAP50-95": figure(metrics.get("map50_95")),
    }


def _details(project: Project, runs: list[Run], busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Run", [run.name for run in runs], width=260)
        run = next(run for run in runs if run.name == name)
        if "metrics" not in run.record:
            if st.button("Resume", disabled=busy):
                job_panel.start(project, "resume", name=run.name)
            return
        if st.button("Propose with this run", disabled=job_panel.is_running(project, "propose")):
            jobs.start(project, "propose", weights=run.name)
            go("propose")
        st.download_button("Download the weights", run.weights.read_bytes, f"{run.name}.pt")
    before, after = run.record["start_oks"], run.record["metrics"]["oks"]
    if before and after is not None and after < before:
        notice(f"{run.name} scores below {run.record['start']}, which it started from.", "caution")
    for column, (name, key) in zip(
        st.columns(2), {"Joint loss": "pose_loss", "Val OKS": "val_oks"}.items(), strict=True
    ):
        if values := {row["epoch"]: row[key] for row in run.record["history"] if row[key] is not None}:
            with column:
                curve(name, values)
