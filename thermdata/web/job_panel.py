"""Starting a background job from a page, and following it."""

from html import escape
from typing import Any

import streamlit as st

from thermdata.store import Job, JobState, Project
from thermdata.web.widgets import notice, showing_errors
from thermdata.workflows.background import jobs
from thermdata.workflows.background.jobs import is_running as is_running

_STOPPED = {
    JobState.CANCELLED: "Cancelled. What was finished is kept.",
    JobState.INTERRUPTED: "Interrupted before the end. What was finished is kept.",
}


def last_job(project: Project, *kinds: str) -> Job | None:
    return next((job for job in jobs.latest(project) if job.kind in kinds), None)


def start(project: Project, kind: str, **arguments: Any) -> None:
    """A second click, as from another tab, only shows the job that the first one started."""
    with showing_errors():
        last = last_job(project, kind)
        if not (last and last.state is JobState.RUNNING and last.arguments == arguments):
            jobs.start(project, kind, **arguments)
        st.rerun()


def show_last(project: Project, *kinds: str) -> Job | None:
    """Show the last job's progress while it runs, and then its result."""
    job = last_job(project, *kinds)
    if job is None:
        return None
    if job.state is JobState.RUNNING:
        follow(project, job)
    elif job.state in _STOPPED:
        notice(job.message or _STOPPED[job.state], "caution")
        if st.button("Go on from there", key=f"again {job.id}"):
            start(project, job.kind, **job.arguments)
    else:
        notice(job.message, "good" if job.state is JobState.DONE else "bad")
    return job


def show_unless_done(project: Project, kind: str) -> None:
    """Show the last job unless it succeeded, for a page that shows the result itself."""
    if (job := last_job(project, kind)) and job.state is not JobState.DONE:
        show_last(project, kind)


@st.fragment(run_every=0.5)
def follow(project: Project, job: Job) -> None:
    job = next((one for one in jobs.latest(project) if one.id == job.id), None) or project.jobs[job.id]
    if job.state is not JobState.RUNNING or job.url:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            steps = f" · {job.done:,} of {job.total:,}" if job.total else "…"
            st.html(f"<span role='status'>{escape(job.activity)}{steps}</span>")
            st.progress(min(job.done / job.total, 1.0) if job.total else 0.0)
        if st.button("Cancel", key=f"cancel {job.id}"):
            jobs.cancel(project, job)
            st.rerun()
