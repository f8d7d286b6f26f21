"""Studies: starting one, following it, and its report."""

from functools import partial

import streamlit as st

from thermdata.store import Project
from thermdata.train import AUGMENTATIONS, LOSSES
from thermdata.train.study.plan import REPORT, Plan
from thermdata.train.study.recipe import Recipe
from thermdata.web import job_panel
from thermdata.web.pages.train.controls import (
    AUGMENTATION_HELP,
    UNLABELLED_HELP,
    kept,
    kept_until_it_changes,
    starts,
    zipped,
)
from thermdata.web.pages.train.curves import follow_curves
from thermdata.web.weights import short_names
from thermdata.web.widgets import typed_path
from thermdata.workflows.training.planning import is_finished, studies

_DEFAULTS = Recipe()
_UNLABELLED = {"Leave them out": False, "Learn from them too": True, "Try both": [False, True]}


def show(project: Project, data: str) -> None:
    busy = job_panel.is_running(project, "study", "estimate")
    _form(project, data, busy)
    job_panel.show_last(project, "study", "estimate")
    if plans := {plan.name: plan for plan in studies(project) if any(one.folder.exists() for one in plan.trials)}:
        st.subheader("Reports")
        _details(project, plans, busy)


def _form(project: Project, data: str, busy: bool) -> None:
    with st.container(border=True):
        st.caption("Every combination is trained on one snapshot, once with each seed.")
        losses = st.multiselect("Losses", LOSSES, LOSSES[:5], accept_new_options=True, **kept("losses"))
        left, right = st.columns(2)
        known = starts(project)
        models = left.multiselect(
            "Models to start from", known, known[0], short_names(known), accept_new_options=True, **kept("starts")
        )
        augmentations = right.multiselect(
            "Augmentations", AUGMENTATIONS, _DEFAULTS.augmentations, help=AUGMENTATION_HELP, **kept("augmentations")
        )
        used = [model.weights for model in reversed(project.models.all()) if model.weights]
        others = left.multiselect(
            "Other models to show beside them",
            used,
            format_func=short_names(used),
            accept_new_options=True,
            placeholder="None",
            help="Imported predictions, runs or other weights. They are scored on the same test frames.",
            **kept("others"),
        )
        unlabelled = right.selectbox("Unlabelled frames", list(_UNLABELLED), help=UNLABELLED_HELP, **kept("pseudo"))
        columns, first = st.columns(5), _DEFAULTS.arms()[0][1]
        recipe = {
            "name": columns[0].text_input("Name", _DEFAULTS.name, **kept("name")),
            "seeds": columns[1].number_input("Seeds", 1, value=len(_DEFAULTS.seed_list), **kept("seeds")),
            "epochs": columns[2].number_input("Epochs", 1, value=first.epochs, **kept("study_epochs")),
            "imgsz": columns[3].number_input("Image size", 64, value=first.imgsz, step=32, **kept("study_imgsz")),
            "batch": columns[4].number_input("Batch", 1, value=first.batch, **kept("study_batch")),
            "losses": losses,
            "models": list(map(typed_path, models)),
            "augmentations": augmentations,
            "unlabelled": _UNLABELLED[unlabelled],
            "others": list(map(typed_path, others)),
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            idle = not busy and bool(losses and models and augmentations)
            running = st.button("Run the study", type="primary", disabled=not idle)
            estimating = st.button("Estimate the time", disabled=not idle)
            st.caption(data)
    if running or estimating:
        job_panel.start(project, "study" if running else "estimate", recipe=recipe)


def _details(project: Project, plans: dict[str, Plan], busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        plan = plans[st.selectbox("Study", list(plans), width=260, **kept_until_it_changes("study", next(iter(plans))))]
        report = plan.folder / REPORT
        if not is_finished(plan) and st.button("Go on with it", disabled=busy):
            job_panel.start(project, "study", recipe=plan.recipe)
        if report.exists():
            st.download_button("Download the report", report.read_bytes, f"{plan.name}.html")
            about = "The tables as CSV and LaTeX, and the figures as PDF, PNG and SVG."
            st.download_button(
                "Download tables and figures", partial(zipped, report.parent), f"{plan.name}.zip", help=about
            )
    if report.exists():
        st.iframe(report.read_text("utf-8"), height=900)
    else:
        follow_curves(project, plan.name)
