"""Single runs: starting one, comparing them, and putting one to use."""

import io
import zipfile
from datetime import datetime
from functools import partial
from pathlib import Path
from uuid import uuid4

import streamlit as st

from thermdata.store import JobState, Project, Run
from thermdata.support.words import figure
from thermdata.train import AUGMENTATIONS, LOSSES, Settings
from thermdata.train.export import FORMATS
from thermdata.web import job_panel
from thermdata.web.charts import learning_curves
from thermdata.web.widgets import choose_weights, go, notice
from thermdata.workflows.background import jobs
from thermdata.workflows.proposing.models import PROPOSER, default_start
from thermdata.workflows.scoring.compare import adopt, present_proposer, pretrained_model

_DEFAULTS = Settings()
_KINDS = "train", "resume", "round"
_TITLES = {"onnx": "ONNX", "openvino": "OpenVINO"}
AUGMENTATION_HELP = (
    "`light` mirrors, zooms and shifts. `thermal` adds turns, occluders, polarity, gain, noise and blur. "
    "`stock` is Ultralytics' own, with mosaic."
)


def show(project: Project, data: str) -> None:
    busy = job_panel.is_running(project, *_KINDS)
    _form(project, data, busy)
    job_panel.show_last(project, *_KINDS)
    runs = [run for run in project.runs.all() if "snapshot" in run.record]
    if busy:
        follow_curves(project, None)
    if runs:
        st.subheader("Runs")
        st.dataframe([_row(run) for run in runs])
        _details(project, runs, busy)
    present, pretrained = present_proposer(project), pretrained_model(project)
    if runs or present != pretrained:
        _proposer(project, present, pretrained)
    if finished := [run.name for run in runs if run.finished]:
        _compare(project, list(dict.fromkeys([present, pretrained, *finished])), finished)


@st.fragment(run_every=5)
def follow_curves(project: Project, study: str | None) -> None:
    """Of the study's runs so far or, without one, of the newest run that is under way."""
    runs = [run for run in project.runs.all() if run.record.get("study") == study and (study or not run.finished)]
    learning_curves({run.name: run.folder for run in (runs if study else runs[:1])})


def _form(project: Project, data: str, busy: bool) -> None:
    with st.container(border=True):
        left, middle, right = st.columns(3)
        loss = left.selectbox(
            "Loss",
            LOSSES,
            LOSSES.index(_DEFAULTS.loss),
            accept_new_options=True,
            help="`oks+l1` is 0.2 OKS + 0.8 L1. Or type any weighted sum, such as `0.5*oks+0.5*l1`.",
        )
        with middle:
            model = choose_weights(project, "Start from", default_start(project), "yolov8n-pose.yaml")
        usual = AUGMENTATIONS.index(_DEFAULTS.augmentation)
        augmentation = right.selectbox("Augmentation", AUGMENTATIONS, usual, help=AUGMENTATION_HELP)
        columns = st.columns(4)
        numbers = {
            "epochs": columns[0].number_input("Epochs", 1, value=_DEFAULTS.epochs),
            "imgsz": columns[1].number_input("Image size", 64, value=None, step=32, placeholder="640, or as the run's"),
            "batch": columns[2].number_input("Batch", 1, value=_DEFAULTS.batch),
            "seed": columns[3].number_input("Seed", 0, value=_DEFAULTS.seed),
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            training = st.button("Train", type="primary", disabled=busy)
            whole_round = st.button(
                "Run a whole round",
                disabled=busy,
                help="Train and score, make the run the proposer if it is better, propose again, and queue the 100 "
                "frames that are most worth labelling next.",
            )
            st.caption(data)
    if training or whole_round:
        # "Go on from there" sends the key again, and so finds the very run that this press began.
        settings = {"loss": loss, "model": model, "augmentation": augmentation, **numbers}
        job_panel.start(project, "train" if training else "round", **settings, key=uuid4().hex)


def _row(run: Run) -> dict[str, object]:
    settings, metrics = run.record["settings"], run.record.get("metrics", {})
    unscored = "not scored yet" if run.finished else run.state
    return {
        "Run": run.name,
        "Began": f"{datetime.fromtimestamp(run.created):%Y-%m-%d %H:%M}",
        "From": run.record["start"],
        "Loss": settings["loss"],
        "Augmentation": settings["augmentation"],
        "Epochs": settings["epochs"],
        "Scored on": f"{metrics['frames']:,} ({metrics['split']})" if metrics else unscored,
        "OKS before": figure(run.record.get("start_oks")),
        "OKS": figure(metrics.get("oks")),
        "Body OKS": figure(metrics.get("body_oks")),
        "mAP50-95": figure(metrics.get("map50_95")),
    }


def _details(project: Project, runs: list[Run], busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Run", [run.name for run in runs], width=260)
        run = next(run for run in runs if run.name == name)
        if run.finished:
            _uses(project, run)
        if "metrics" not in run.record and "study" not in run.record and st.button("Resume", disabled=busy):
            job_panel.start(project, "resume", name=run.name)
    job_panel.show_unless_done(project, "export model")
    if (job := job_panel.last_job(project, "adopt")) and job.arguments.get("weights") == run.name:
        if job.state is not JobState.DONE or project.setting(PROPOSER) == run.name:
            job_panel.show_last(project, "adopt")
        if job.state is JobState.FAILED and st.button("Make it the proposer anyway"):
            job_panel.start(project, "adopt", weights=run.name, force=True)
    before, after = run.record.get("start_oks"), run.record.get("metrics", {}).get("oks")
    if before and after is not None and after < before:
        notice(f"{run.name} scores below {run.record['start']}, which it started from.", "caution")
    if notes := run.record.get("metrics", {}).get("notes"):
        notice("\n".join(notes), "caution")
    if run.state == "diverged":
        notice(run.record["diverged"], "bad")
    if run.finished or not busy:
        learning_curves({run.name: run.folder})


def _uses(project: Project, run: Run) -> None:
    present = project.setting(PROPOSER) == run.name
    adopting = present or job_panel.is_running(project, "adopt")
    if st.button("It is the proposer" if present else "Make it the proposer", disabled=adopting):
        job_panel.start(project, "adopt", weights=run.name)
    if st.button("Propose with this run", disabled=job_panel.is_running(project, "propose")):
        jobs.start(project, "propose", weights=run.name)
        go("propose")
    st.download_button("Download the weights", run.weights.read_bytes, f"{run.name}.pt")
    for format, pattern in FORMATS.items():
        path = run.folder / "exports" / pattern.format(run.name)
        if path.exists():
            file, read = (f"{path.name}.zip", partial(_zipped, path)) if path.is_dir() else (path.name, path.read_bytes)
            st.download_button(f"Download {_TITLES[format]}", read, file)
        elif st.button(f"Convert to {_TITLES[format]}", disabled=job_panel.is_running(project, "export model")):
            job_panel.start(project, "export model", weights=run.name, folder=str(path.parent), format=format)


def _zipped(folder: Path) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"{folder.name}/{file.name}")
    return data.getvalue()


def _proposer(project: Project, present: str, pretrained: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"The project's proposer is {Path(present).name}.")
        if present != pretrained and st.button(
            "Go back to the pretrained model", disabled=job_panel.is_running(project, "adopt")
        ):
            adopt(project, pretrained=True)
            st.rerun()


def _compare(project: Project, options: list[str], finished: list[str]) -> None:
    st.subheader("Compare")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "The table above scores each run on the labels of its day. This scores them on the same frames."
        newest = next((name for name in finished if name != options[0]), None)
        pair = [options[0], newest] if newest else options[1::-1]
        chosen = st.multiselect("Models, each against the first", options, pair, help=about)
        comparing = st.button("Compare", disabled=len(chosen) < 2 or job_panel.is_running(project, "compare"))
    if comparing:
        job_panel.start(project, "compare", models=chosen)
    job_panel.show_last(project, "compare")
    if len(ours := [name for name in chosen if name in finished]) > 1:
        learning_curves({name: project.runs.folder / name for name in ours})
