"""Studies: starting one, following it, and its report."""

import streamlit as st

from thermdata.store import Project
from thermdata.train import AUGMENTATIONS, LOSSES
from thermdata.train.study.plan import REPORT, Plan
from thermdata.train.study.recipe import Recipe
from thermdata.web import job_panel
from thermdata.web.pages.train.runs import AUGMENTATION_HELP, follow_curves
from thermdata.web.widgets import known_weights, typed_path
from thermdata.workflows.proposing.models import default_start
from thermdata.workflows.training.planning import is_finished, studies

_DEFAULTS = Recipe()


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
        losses = st.multiselect("Losses", LOSSES, LOSSES[:5], accept_new_options=True)
        left, right = st.columns(2)
        known = known_weights(project, default_start(project), "yolov8n-pose.yaml")
        models = left.multiselect("Models to start from", known, known[0], accept_new_options=True, key="starts")
        augmentations = right.multiselect(
            "Augmentations", AUGMENTATIONS, _DEFAULTS.augmentations, help=AUGMENTATION_HELP
        )
        columns = st.columns(5)
        recipe = {
            "name": columns[0].text_input("Name", _DEFAULTS.name),
            "seeds": columns[1].number_input("Seeds", 1, value=len(_DEFAULTS.seed_list)),
            "epochs": columns[2].number_input("Epochs", 1, value=_DEFAULTS.epochs, key="study epochs"),
            "imgsz": columns[3].number_input("Image size", 64, value=_DEFAULTS.imgsz, step=32),
            "batch": columns[4].number_input("Batch", 1, value=_DEFAULTS.arms()[0][1].batch, key="study batch"),
            "losses": losses,
            "models": list(map(typed_path, models)),
            "augmentations": augmentations,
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
        plan = plans[st.selectbox("Study", list(plans), width=260)]
        report = plan.folder / REPORT
        if not is_finished(plan) and st.button("Go on with it", disabled=busy):
            job_panel.start(project, "study", recipe=plan.recipe)
        if report.exists():
            st.download_button("Download the report", report.read_bytes, f"{plan.name}.html")
            with st.popover("Tables"):
                for table in sorted([*report.parent.glob("*.csv"), *report.parent.glob("*.tex")]):
                    st.download_button(table.name, table.read_bytes, f"{plan.name}-{table.name}", type="tertiary")
    if report.exists():
        st.iframe(report.read_text("utf-8"), height=900)
    else:
        follow_curves(project, plan.name)
