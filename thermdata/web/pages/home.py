"""Where the project stands, and what to do next."""

from html import escape
from typing import NamedTuple

import streamlit as st

from thermdata.store import JobState, Project
from thermdata.support.home import SAMPLE_PROJECT
from thermdata.support.words import count, figure
from thermdata.web import job_panel, served
from thermdata.web.widgets import (
    go,
    go_button,
    heading,
    leave_sample_button,
    metrics,
    notice,
    showing_errors,
    typed_path,
)
from thermdata.workflows import sample
from thermdata.workflows.background import jobs
from thermdata.workflows.scoring.reports import latest_report
from thermdata.workflows.upkeep.status import Status, status

_ENOUGH_TO_TRAIN = 50


class Step(NamedTuple):
    page: str
    title: str
    standing: str
    done: bool


def show() -> None:
    project = served.project()
    standing = status(project)
    if standing.frames:
        heading("Sample project" if project.is_sample else "Your project", str(project.folder))
    else:
        heading("thermdata", "Turn thermal video into a 17-keypoint pose data set and a better model.")
    if project.is_sample:
        _about_the_sample(project)
    page, action, reason = _next(project, standing)
    _steps(project, standing, page)
    with st.container(border=True):
        st.subheader(f"Next: {action.lower()}")
        st.text(reason)
        with st.container(horizontal=True):
            go_button(action, page, primary=True)
            trying = not standing.frames and st.button("Try the sample", help="Simulated clips, in a project apart.")
        if trying:
            _try_the_sample()
    with st.container():
        for job in jobs.latest(project):
            if job.state is JobState.RUNNING and not job.url and job.kind not in ("backup", "check", "learn"):
                job_panel.follow(project, job)
        if job_panel.last_job(project, "learn"):
            st.caption("The labelling model learns from your footage and corrections, to make better proposals.")
            job_panel.show_last(project, "learn")
    if standing.frames:
        _figures(standing)
        _upkeep(project)


def _about_the_sample(project: Project) -> None:
    notice(
        "These clips are simulated. The second half of each carries the simulator's exact labels; the rest is yours."
    )
    if (job := job_panel.last_job(project, "sample")) and job.state not in (JobState.RUNNING, JobState.DONE):
        job_panel.show_last(project, "sample")
    leave_sample_button()


def _try_the_sample() -> None:
    with showing_errors():
        with st.spinner("Simulating thermal clips…", show_time=True):
            served.show(sample.open_sample(served.own_project().folder.with_name(SAMPLE_PROJECT.name)))
        go("annotate")


def _next(project: Project, standing: Status) -> tuple[str, str, str]:
    """The page, the action and why."""
    runs = [run for run in project.runs.all() if run.finished and "snapshot" in run.record]
    trainable = standing.splits.get("train", {}).get("labelled", 0)
    if not standing.frames:
        return "ingest", "Add footage", "Add thermal videos or stills. With none at hand, try every step on the sample."
    if standing.to_do and not standing.proposed and not job_panel.is_running(project, "propose", "sample"):
        return "propose", "Propose people", "Let a model place the boxes and joints, so that you only correct them."
    if runs and standing.to_do and project.proposals.last_model_id() != runs[0].model_id and _improved(runs[0].record):
        return "propose", "Propose again", f"{runs[0].name} scores better than the model it started from."
    enough = trainable >= _ENOUGH_TO_TRAIN and not project.is_sample
    if trainable and not runs and (enough or not standing.to_do) and not job_panel.is_running(project, "train"):
        return "train", "Train a model", f"{count(trainable, 'frame')} of the train split are done."
    if standing.to_do:
        return "annotate", "Correct frames", f"{count(standing.to_do, 'frame')} still to be accepted."
    return "exchange", "Export the data set", "Every frame is done."


def _improved(record: dict[str, object]) -> bool:
    match record:
        case {"metrics": {"oks": float(after)}, "start_oks": float(before)}:
            return after > before
    return False


def _steps(project: Project, standing: Status, upcoming: str) -> None:
    report, scored = latest_report(project), "OKS and mAP"
    if report:
        scored = "Out of date" if report.outdated else f"OKS {figure(report.figures['oks'])}"
    runs = sum(state == "finished" for state in standing.runs.values())
    frames = standing.frames
    steps = [
        Step("ingest", "Ingest", count(frames, "frame") if frames else "Videos and stills", frames > 0),
        Step("propose", "Propose", _of(standing.proposed, frames, "Boxes and joints"), standing.proposed >= frames > 0),
        Step("annotate", "Correct", _of(standing.labelled, frames, "In the editor"), frames > 0 and not standing.to_do),
        Step("score", "Score", scored, report is not None),
        Step("browse", "Browse", "Failures in FiftyOne", job_panel.last_job(project, "browse") is not None),
        Step("train", "Retrain", count(runs, "run") if runs else "With your loss", runs > 0),
    ]
    links = (
        f"<a href='/{step.page}' class='{'done' * step.done} {'next' * (step.page == upcoming)}'>"
        f"<i>{'✓' if step.done else number}</i><b>{step.title}</b><span>{escape(step.standing)}</span></a>"
        for number, step in enumerate(steps, 1)
    )
    st.html(f"<nav class='steps'>{''.join(links)}</nav>")


def _of(part: int, whole: int, otherwise: str) -> str:
    return f"{part:,} of {whole:,}" if whole else otherwise


def _figures(standing: Status) -> None:
    figures = {
        "Frames done": standing.labelled,
        "People labelled": standing.people,
        "Drafts": standing.states["draft"],
        "Sent back": standing.states["sent_back"],
        "Approved": standing.states["approved"],
        "Excluded": standing.states["excluded"],
    }
    metrics({name: f"{value:,}" for name, value in figures.items()})
    st.dataframe(
        [
            {"Recording": r.name, "Split": r.split, "Frames": r.frames, "Done": 100 * r.labelled // r.frames}
            for r in standing.recordings
        ],
        column_config={"Done": st.column_config.ProgressColumn(format="%d%%", min_value=0, max_value=100)},
    )


def _upkeep(project: Project) -> None:
    busy = job_panel.is_running(project, "backup", "check")
    last = job_panel.last_job(project, "backup")
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        usual = last.arguments["folder"] if last else f"{project.folder}-backup"
        folder = typed_path(
            st.text_input("Backup folder", usual, help="Best on another disk. People can go on working.")
        )
        backing_up, checking = st.button("Back up", disabled=busy), st.button("Check the project", disabled=busy)
    if backing_up:
        job_panel.start(project, "backup", folder=folder)
    if checking:
        job_panel.start(project, "check")
    job_panel.show_last(project, "backup", "check")
