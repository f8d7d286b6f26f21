"""Single runs: starting one, comparing them, and putting one to use."""

from datetime import datetime
from functools import partial
from pathlib import Path
from uuid import uuid4

import streamlit as st

from thermdata.curate.intervals import FEW_GROUPS
from thermdata.curate.splits import WEAKER_SPLIT
from thermdata.store import JobState, Project, Run
from thermdata.support.words import figure
from thermdata.train import AUGMENTATIONS, LOSSES, Settings
from thermdata.train.export import FORMATS
from thermdata.web import job_panel
from thermdata.web.pages.train.controls import (
    AUGMENTATION_HELP,
    UNLABELLED_HELP,
    kept,
    kept_until_it_changes,
    starts,
    zipped,
)
from thermdata.web.pages.train.curves import follow_curves, learning_curves
from thermdata.web.weights import HELP, short_names
from thermdata.web.widgets import go, notice, showing_errors, typed_path
from thermdata.workflows.background import jobs
from thermdata.workflows.proposing.models import PROPOSER
from thermdata.workflows.scoring.compare import adopt, present_proposer, pretrained_model
from thermdata.workflows.training.train import pseudo_label_note

_DEFAULTS = Settings()
_KINDS = "train", "resume", "round"
_TITLES = {"onnx": "ONNX", "openvino": "OpenVINO"}


def show(project: Project, data: str) -> None:
    busy = job_panel.is_running(project, *_KINDS)
    _form(project, data, busy)
    runs = [run for run in project.runs.all() if "snapshot" in run.record]
    caveats = _Caveats(runs)
    caveats.show_last(project, *_KINDS)
    if busy:
        follow_curves(project, None)
    if runs:
        st.subheader("Runs")
        st.dataframe([_row(run) for run in runs])
        _details(project, runs, busy, caveats)
    present, pretrained = present_proposer(project), pretrained_model(project)
    if runs or present != pretrained:
        _proposer(project, present, pretrained)
    if finished := [run.name for run in runs if run.finished]:
        imported = [model.name for model in project.models.all() if model.imported]
        _compare(project, list(dict.fromkeys([present, pretrained, *finished, *imported])), finished, caveats)


class _Caveats:
    """Shows each caveat once, though a run's result, its adoption and a comparison may all have it."""

    def __init__(self, runs: list[Run]) -> None:
        self._known = {WEAKER_SPLIT, FEW_GROUPS}.union(
            *(run.record.get("metrics", {}).get("notes", []) for run in runs)
        )
        self._known |= {note for run in runs if (note := pseudo_label_note(run.record))}
        self._said: set[str] = set()

    def unsaid(self, text: str) -> str:
        lines = [line for line in text.splitlines() if line not in self._said]
        self._said |= self._known.intersection(lines)
        return "\n".join(lines)

    def show_last(self, project: Project, *kinds: str) -> None:
        if (job := job_panel.last_job(project, *kinds)) and job.state is JobState.DONE:
            notice(self.unsaid(job.message), "good")
        else:
            job_panel.show_last(project, *kinds)


def _form(project: Project, data: str, busy: bool) -> None:
    with st.container(border=True):
        left, middle, right = st.columns(3)
        loss = left.selectbox(
            "Loss",
            LOSSES,
            LOSSES.index(_DEFAULTS.loss),
            accept_new_options=True,
            help="`oks+l1` is 0.2 OKS + 0.8 L1. Or type any weighted sum, such as `0.5*oks+0.5*l1`.",
            **kept("loss"),
        )
        known = starts(project)
        model = middle.selectbox(
            "Start from",
            known,
            format_func=short_names(known),
            accept_new_options=True,
            help=HELP,
            **kept_until_it_changes("start", known[0]),
        )
        usual = AUGMENTATIONS.index(_DEFAULTS.augmentation)
        augmentation = right.selectbox(
            "Augmentation", AUGMENTATIONS, usual, help=AUGMENTATION_HELP, **kept("augmentation")
        )
        columns = st.columns(4)
        numbers = {
            "epochs": columns[0].number_input("Epochs", 1, value=_DEFAULTS.epochs, **kept("epochs")),
            "imgsz": columns[1].number_input(
                "Image size", 64, value=None, step=32, placeholder="640, or as the run's", **kept("imgsz")
            ),
            "batch": columns[2].number_input("Batch", 1, value=_DEFAULTS.batch, **kept("batch")),
            "seed": columns[3].number_input("Seed", 0, value=_DEFAULTS.seed, **kept("seed")),
        }
        unlabelled = st.checkbox(
            "Learn from unlabelled frames too", _DEFAULTS.unlabelled, help=UNLABELLED_HELP, **kept("unlabelled")
        )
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
        settings = {"loss": loss, "model": typed_path(model or known[0]), "augmentation": augmentation, **numbers}
        job_panel.start(project, "train" if training else "round", **settings, unlabelled=unlabelled, key=uuid4().hex)


def _row(run: Run) -> dict[str, object]:
    settings, metrics = run.record["settings"], run.record.get("metrics", {})
    unscored = "not scored yet" if run.finished else run.state
    return {
        "Run": run.name,
        "Began": f"{datetime.fromtimestamp(run.created):%Y-%m-%d %H:%M}",
        "From": run.record["start"],
        "Loss": settings["loss"],
        "Augmentation": settings["augmentation"],
        "Pseudo-labels": "yes" if settings.get("unlabelled") else "no",
        "Epochs": settings["epochs"],
        "Scored on": f"{metrics['frames']:,} ({metrics['split']})" if metrics else unscored,
        "OKS before": figure(run.record.get("start_oks")),
        "OKS": figure(metrics.get("oks")),
        "Body OKS": figure(metrics.get("body_oks")),
        "mAP50-95": figure(metrics.get("map50_95")),
    }


def _details(project: Project, runs: list[Run], busy: bool, caveats: _Caveats) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Run", [run.name for run in runs], width=260, **kept_until_it_changes("run", runs[0].name))
        run = next(run for run in runs if run.name == name)
        if run.finished:
            _uses(project, run)
        if "metrics" not in run.record and "study" not in run.record and st.button("Resume", disabled=busy):
            job_panel.start(project, "resume", name=run.name)
    job_panel.show_unless_done(project, "export model")
    if (job := job_panel.last_job(project, "adopt")) and job.arguments.get("weights") == run.name:
        if job.state is not JobState.DONE or project.setting(PROPOSER) == run.name:
            caveats.show_last(project, "adopt")
        if job.state is JobState.FAILED and st.button("Make it the proposer anyway"):
            job_panel.start(project, "adopt", weights=run.name, force=True)
    before, after = run.record.get("start_oks"), run.record.get("metrics", {}).get("oks")
    if before and after is not None and after < before:
        notice(f"{run.name} scores below {run.record['start']}, which it started from.", "caution")
    if notes := caveats.unsaid("\n".join(run.record.get("metrics", {}).get("notes", []))):
        notice(notes, "caution")
    if taught := caveats.unsaid(pseudo_label_note(run.record) or ""):
        notice(taught)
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
        with showing_errors():
            jobs.start(project, "propose", weights=run.name)
            go("propose")
    st.download_button("Download the weights", run.weights.read_bytes, f"{run.name}.pt")
    for format, pattern in FORMATS.items():
        path = run.folder / "exports" / pattern.format(run.name)
        if path.exists():
            file, read = (f"{path.name}.zip", partial(zipped, path)) if path.is_dir() else (path.name, path.read_bytes)
            st.download_button(f"Download {_TITLES[format]}", read, file)
        elif st.button(f"Convert to {_TITLES[format]}", disabled=job_panel.is_running(project, "export model")):
            job_panel.start(project, "export model", weights=run.name, folder=str(path.parent), format=format)


def _proposer(project: Project, present: str, pretrained: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"The project's proposer is {Path(present).name}.")
        if present != pretrained and st.button(
            "Go back to the pretrained model", disabled=job_panel.is_running(project, "adopt")
        ):
            adopt(project, pretrained=True)
            st.rerun()


def _compare(project: Project, options: list[str], finished: list[str], caveats: _Caveats) -> None:
    st.subheader("Compare")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "The table above scores each run on the labels of its day. This scores them on the same frames."
        newest = next((name for name in finished if name != options[0]), None)
        pair = [options[0], newest] if newest else options[1::-1]
        chosen = st.multiselect(
            "Models, each against the first",
            options,
            pair,
            short_names(options),
            help=about,
            **kept_until_it_changes("compare", pair),
        )
        comparing = st.button("Compare", disabled=len(chosen) < 2 or job_panel.is_running(project, "compare"))
    if comparing:
        job_panel.start(project, "compare", models=chosen)
    caveats.show_last(project, "compare")
    if len(ours := [name for name in chosen if name in finished]) > 1:
        learning_curves({name: project.runs.folder / name for name in ours})
