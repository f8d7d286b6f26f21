"""One recording's page: its frames, tone, name and group, and removing it."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from thermdata.media import Tone
from thermdata.media.readers import reader_for
from thermdata.store import JobState, Project, Recording
from thermdata.support.errors import ThermdataError
from thermdata.web import job_panel
from thermdata.web.pages.ingest import adding, cards, colour, tone
from thermdata.web.widgets import notice, open_tab, showing_errors
from thermdata.workflows.footage import split
from thermdata.workflows.footage.ingested import VIDEO_EVERY
from thermdata.workflows.footage.manage import (
    Listed,
    RemovalPlan,
    plan_removal,
    remove_recording,
    rename_recording,
)

_FRAMES_SHOWN = 12


def show(project: Project, listed: Listed) -> None:
    st.html(cards.header(project, listed))
    tabs: dict[str, Callable[[Project, Recording], None]] = {
        "Frames": _frames,
        "Tone": tone.show,
        "Colour camera": colour.show,
        "Name and group": _name_and_group,
        "Remove": _remove,
    }
    opened = open_tab(tabs)
    with showing_errors():
        tabs[opened](project, project.recordings[listed.id])


def _frames(project: Project, recording: Recording) -> None:
    shown = project.frames.spread(recording.id, _FRAMES_SHOWN)
    if recording.kind != "stills":
        file, seconds = project.recordings.file_of(shown[0].id), 0.0
        if shown[0].timestamp is not None:
            with suppress(ThermdataError, OSError):  # The copy is lost, which taking frames will say.
                seconds = reader_for(file, Tone.from_json(recording.tone).version).seconds()
            st.html(cards.timeline(list(project.frames.find(recording_id=recording.id)), seconds))
        job = job_panel.last_job(project, "ingest")
        busy = job is not None and job.state is JobState.RUNNING
        with st.form("more frames", border=False):
            *for_stretch, for_button = st.columns(4, vertical_alignment="bottom")
            options = adding.stretch_fields(for_stretch, VIDEO_EVERY if recording.kind == "video" else 1)
            taking = for_button.form_submit_button("Take more frames", disabled=busy, width="stretch")
        if taking and not busy:
            job_panel.start(project, "ingest", paths=[str(file)], **options)
        if job and (busy or job.arguments["paths"] == [str(file)]):
            adding.show_job(project, job)
    st.html(cards.sheet(shown))


def _name_and_group(project: Project, recording: Recording) -> None:
    with st.form(f"name {recording.id}", width=560):
        name = st.text_input("Name", recording.name)
        group = st.text_input("Group", recording.group)
        st.caption("A group is a subject or a sitting. A recording that joins one moves to its split.")
        saving = st.form_submit_button("Save", type="primary")
    if saving:
        renamed = rename_recording(project, recording.name, name)
        notes = split.regroup(project, {renamed.name: group}) if group.strip() != recording.group else []
        st.session_state["saved"] = "\n".join(["Saved.", *notes])
        st.rerun()
    if saved := st.session_state.pop("saved", None):
        notice(saved, "good")


def _remove(project: Project, recording: Recording) -> None:
    plan = plan_removal(project, recording.name)
    if refusal := st.session_state.pop("not removed", None):
        notice(refusal, "bad")
    notice(str(plan), "caution")
    # Another save takes the tick away.
    agreed = not plan.work.authors or st.checkbox("Delete these labels too", key=f"delete {plan.work}")
    # A callback gets the plan that was on the screen at the click, and not the one that this rerun makes.
    st.button("Remove the recording", type="primary", disabled=not agreed, on_click=_carry_out, args=(project, plan))


def _carry_out(project: Project, plan: RemovalPlan) -> None:
    if (key := f"removed {plan.recording_id}") not in st.session_state:
        try:
            st.session_state[key] = str(remove_recording(project, plan))
        except (ThermdataError, OSError) as error:
            st.session_state["not removed"] = str(error)
