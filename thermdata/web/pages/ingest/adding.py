"""The form that adds footage, and what came of the last ingest and of those that didn't finish."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from thermdata.media.footage import STILL_SUFFIXES, VIDEO_SUFFIXES
from thermdata.store import Job, JobState, Project
from thermdata.store.ingests import UnfinishedIngest
from thermdata.support.words import some
from thermdata.web import job_panel, uploads
from thermdata.web.widgets import go_button, leave_sample_button, notice, showing_errors, typed_path
from thermdata.workflows.footage.ingested import TROUBLE, VIDEO_EVERY
from thermdata.workflows.footage.leftovers import give_up
from thermdata.workflows.footage.manage import Listed


def show(project: Project, recordings: Sequence[Listed], *, with_result: bool) -> None:
    if project.is_sample:
        notice("This is the simulated sample. Your footage belongs in a project of its own.")
        leave_sample_button()
    else:
        _form(project)
    job = job_panel.last_job(project, "ingest")
    is_running = job is not None and job.state is JobState.RUNNING
    unfinished = [] if is_running else project.ingests.unfinished()
    if job and (is_running or with_result):
        show_job(project, job, is_offered=bool(unfinished))
    for one in unfinished:
        _offer(project, one)
    if job and job.state is JobState.DONE and any(one.proposed < one.frames for one in recordings):
        go_button("Next: propose people", "propose")


def stretch_fields(columns: Sequence[Any], step: int | None = None) -> dict[str, Any]:
    """The arguments of `ingest` that choose a video's frames, in three columns. `step` is filled in for `every`."""
    every, start, stop = (column.number_input for column in columns)
    seconds: dict[str, Any] = {"min_value": 0.0, "value": None, "step": 1.0, "format": "%g"}
    return {
        "every": every("Keep one video frame in", 1, value=step, placeholder=str(VIDEO_EVERY)),
        "start": start("From, in seconds", placeholder="The start", **seconds),
        "stop": stop("To, in seconds", placeholder="The end", **seconds),
    }


def show_job(project: Project, job: Job, *, is_offered: bool = False) -> None:
    """`is_offered` if the page offers to go on with unfinished ingests, which then says how this one ended."""
    if job.state is JobState.RUNNING:
        job_panel.follow(project, job)
    elif job.state is JobState.FAILED:
        notice(job.message.replace(f"\n{TROUBLE}", "\n"), "bad")
    elif job.state is JobState.DONE:
        summary, *lines = job.message.splitlines()
        troubles = [line for line in lines if line.startswith(TROUBLE)]
        notice("\n".join([summary, *troubles]), "caution" if troubles else "good")
        if notes := [line for line in lines if line not in troubles]:
            with st.container(height=160 if len(notes) > 4 else "content", border=False):
                notice("\n".join(notes))
    elif not is_offered:
        notice("The last ingest was stopped before its end. What it had added is kept.")


def _form(project: Project) -> None:
    with st.form("ingest", clear_on_submit=True):
        by_upload, by_path = st.columns(2)
        files = by_upload.file_uploader(
            "Upload", (*VIDEO_SUFFIXES, *STILL_SUFFIXES, ".zip"), accept_multiple_files=True
        )
        typed = by_path.text_area(
            "Or give paths on this computer",
            placeholder="Files or folders, one a line. Best for large videos.",
            height=97,
        )
        *for_stretch, for_group, for_button = st.columns([4, 4, 4, 5, 3], vertical_alignment="bottom")
        options = stretch_fields(for_stretch)
        group = for_group.text_input(
            "Group", placeholder="Each recording its own", help="A subject or sitting. It stays in one split."
        )
        busy = job_panel.is_running(project, "ingest")
        adding = for_button.form_submit_button("Add footage", type="primary", disabled=busy, width="stretch")
    paths = [typed_path(line) for line in typed.splitlines() if line.strip()]
    if adding and not busy and (files or paths):
        with showing_errors():
            if files:
                folder = uploads.save(project, files)
                paths, options["uploads"] = [*paths, str(folder)], folder.name
            job_panel.start(project, "ingest", paths=paths, group=group.strip() or None, **options)
    elif adding and not busy:
        notice("Choose files to upload, or give a path.", "caution")


def _offer(project: Project, unfinished: UnfinishedIngest) -> None:
    paths = [Path(path) for path in unfinished.arguments["paths"]]
    present = [path for path in paths if path.exists()]
    uploaded = [path for path in paths if path.parent == project.folder / "uploads"]
    advice = ""
    if gone := [path for path in paths if path not in present]:
        advice = " Upload the files again to go on." if gone == uploaded else " Its files have moved: add them again."
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(f"An ingest is unfinished. Still to add: {some(unfinished.waiting)}.{advice}", "caution")
        if present and st.button("Go on from there", key=f"go on {unfinished.id}", type="primary"):
            folder = {"uploads": uploaded[0].name} if uploaded else {}
            job_panel.start(project, "ingest", **unfinished.arguments | {"paths": list(map(str, present))} | folder)
        giving_up = st.button("Give up", key=f"give up {unfinished.id}", help="What it has added is kept.")
    if giving_up:
        with showing_errors():
            give_up(project, unfinished)
            st.rerun()
