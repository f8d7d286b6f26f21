"""Adding footage, and arranging it into groups and splits."""

import streamlit as st

from thermdata.media.footage import STILL_SUFFIXES, VIDEO_SUFFIXES
from thermdata.store import JobState, Project
from thermdata.web import job_panel, served, uploads
from thermdata.web.pages.ingest import tone
from thermdata.web.widgets import go_button, heading, leave_sample_button, notice, showing_errors, typed_path
from thermdata.workflows.footage import split
from thermdata.workflows.upkeep.status import Status, status


def show() -> None:
    project = served.project()
    heading(
        "Ingest",
        "Add thermal videos, stills, or zips of them. The project keeps its own copy, and a file it has adds nothing.",
    )
    if project.is_sample:
        notice("This is the simulated sample. Your footage belongs in a project of its own.")
        leave_sample_button()
    else:
        _form(project)
    job = job_panel.show_last(project, "ingest")
    standing = status(project)
    if job and job.state is JobState.DONE and standing.proposed < standing.frames:
        go_button("Next: propose people", "propose")
    if standing.frames:
        tone.show(project)
        _recordings(project, standing)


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
        left, right = st.columns(2)
        every = left.number_input(
            "Keep one video frame in", 1, value=None, placeholder="5", help="Neighbouring frames are nearly alike."
        )
        group = right.text_input(
            "Group",
            placeholder="By default each recording is its own",
            help="A subject or sitting. It stays in one split.",
        )
        adding = st.form_submit_button("Add footage", type="primary", disabled=job_panel.is_running(project, "ingest"))
    paths = [typed_path(line) for line in typed.splitlines() if line.strip()]
    if adding and (files or paths):
        folder = uploads.save(project, files)
        paths += [str(folder)] * bool(files)
        job_panel.start(project, "ingest", paths=paths, every=every, group=group.strip() or None, uploads=folder.name)
    elif adding:
        notice("Choose files to upload, or give a path.", "caution")


def _recordings(project: Project, standing: Status) -> None:
    st.subheader("Recordings and splits")
    st.caption("A group stays within one split, so that the test measures more than memory. Edit a group to move it.")
    rows = [
        {"Recording": r.name, "Kind": r.kind, "Frames": r.frames, "Group": r.group, "Split": r.split}
        for r in standing.recordings
    ]
    edited = st.data_editor(rows, disabled=["Recording", "Kind", "Frames", "Split"])
    for note in [*st.session_state.pop("regrouped", []), *standing.notes]:
        notice(note, "caution")
    with st.container(horizontal=True):
        regrouping = st.button("Save the groups", disabled=edited == rows)
        with st.popover("Redraw the splits"):
            st.text("Frames may move between train, val and test, so earlier runs' scores won't compare with new ones.")
            redrawing = st.button("Redraw", type="primary")
    with showing_errors():
        if regrouping:
            groups = {str(row["Recording"]): str(row["Group"] or "") for row in edited}
            st.session_state["regrouped"] = split.regroup(project, groups)
        if redrawing:
            split.redraw(project)
        if regrouping or redrawing:
            st.rerun()
