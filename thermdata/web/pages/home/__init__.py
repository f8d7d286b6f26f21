"""Where the project stands, and what to do next."""

from html import escape

import streamlit as st

from thermdata.store import JobState, Project
from thermdata.support.home import SAMPLE_PROJECT
from thermdata.support.words import count, figure
from thermdata.web import job_panel, served
from thermdata.web.address import address
from thermdata.web.pages.home.guide import Step, next_step, own_runs, skip
from thermdata.web.pages.home.unfinished import Unfinished, unfinished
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


def show() -> None:
    project = served.project()
    standing, loose_ends = status(project), unfinished(project)
    if project.is_sample:
        heading("Sample project", "These clips are simulated. Half of each has exact labels, and the rest is yours.")
    elif standing.frames:
        heading("Your project", str(project.folder))
    else:
        heading("thermdata", "Turn thermal video into a 17-keypoint pose data set and a better model.")
    step = next_step(project, standing, st.session_state["visitor"].name)
    _loop(project, standing, step, {one.page for one in loose_ends})
    with st.container():
        for one in loose_ends:
            _loose_end(project, one)
        _next(project, standing, step)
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


@st.fragment(run_every=2)
def show_next_link(page: str) -> None:
    """A link to the next step in the corner of each of the sample's pages, unless the step is on this one."""
    project = served.project()
    step = next_step(project, status(project), st.session_state["visitor"].name)
    text = escape(f"Next: {_lower(step.action)}")
    link = f"<a class='page' href='{escape(address(step.page, **step.query))}'>{text} →</a>"
    is_here = step.page == page and step.query.get("tab") in (None, st.query_params.get("tab"))
    with st.container(key="next"):
        st.html(f"<span>{text}</span>" if is_here else link)


def _next(project: Project, standing: Status, step: Step) -> None:
    with st.container(border=True):
        st.subheader(f"Next: {_lower(step.action)}")
        st.text(step.reason)
        with st.container(horizontal=True, vertical_alignment="center"):
            go_button(step.action, step.page, primary=True, **step.query)
            if step.key:
                st.button("Skip this step", f"skip {step.key}", on_click=skip, args=(project, step.key))
            if project.is_sample:
                st.space("stretch")
                leave_sample_button()
            trying = not standing.frames and st.button("Try the sample", help="Simulated clips, in a project apart.")
    if trying:
        with showing_errors():
            with st.spinner("Simulating thermal clips…", show_time=True):
                served.show(sample.open_sample(served.own_project().folder.with_name(SAMPLE_PROJECT.name)))
            go("annotate")


def _loose_end(project: Project, one: Unfinished) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(one.text, "caution")
        going_on = st.button(one.action, f"go on {one.page} {one.key}")
        if one.key:
            st.button("Leave it", f"leave {one.key}", on_click=skip, args=(project, one.key))
    if going_on and one.job:
        job_panel.start(project, one.job.kind, **one.job.arguments)
    elif going_on:
        go(one.page)


def _loop(project: Project, standing: Status, upcoming: Step, stopped: set[str]) -> None:
    """The six steps, each with how it stands. One that is under way, unfinished or out of date has no tick."""
    frames, report, browsing = standing.frames, latest_report(project), job_panel.last_job(project, "browse")
    scored = ("Out of date" if report.outdated else f"OKS {figure(report.figures['oks'])}") if report else "OKS and mAP"
    runs = sum(run.finished for run in own_runs(project))
    proposed = standing.proposed > 0 and not any(project.queues.lacking_proposals())
    steps = {
        "ingest": ("Ingest", count(frames, "frame") if frames else "Videos and stills", frames > 0),
        "propose": ("Propose", _of(standing.proposed, frames, "Boxes and joints"), proposed),
        "annotate": ("Correct", _of(standing.labelled, frames, "In the editor"), frames > 0 and not standing.to_do),
        "score": ("Score", scored, report is not None and not report.outdated),
        "failures": ("Browse", "Failures in FiftyOne", browsing is not None and browsing.state is not JobState.FAILED),
        "train": ("Retrain", count(runs, "run") if runs else "With your loss", runs > 0),
    }
    stopped = stopped | ({"score"} if report and report.outdated else set())
    links = []
    for number, (page, (title, text, done)) in enumerate(steps.items(), 1):
        look, mark = ("done", "✓") if done and not job_panel.is_running(project, page) else ("", number)
        look, mark = ("unfinished", "!") if page in stopped else (look, mark)
        links.append(
            f"<a href='/{page}' class='page {look} {'next' * (page == upcoming.page)}'>"
            f"<i>{mark}</i><b>{title}</b><span>{escape(text)}</span></a>"
        )
    st.html(f"<nav class='steps'>{''.join(links)}</nav>")


def _of(part: int, whole: int, otherwise: str) -> str:
    return f"{part:,} of {whole:,}" if whole else otherwise


def _lower(action: str) -> str:
    return action[0].lower() + action[1:]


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
            {"Recording": r.name, "Split": r.split, "Frames": r.frames, "Done": 100 * r.labelled // max(r.frames, 1)}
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
        repairing = st.button("Check and repair", disabled=busy)
    if backing_up:
        job_panel.start(project, "backup", folder=folder)
    if checking or repairing:
        job_panel.start(project, "check", repair=repairing)
    job_panel.show_last(project, "backup", "check")
