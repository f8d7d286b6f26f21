"""The footage page: adding footage, the list of recordings, and each recording's own page."""

from pathlib import Path

import streamlit as st

from thermdata.web import served
from thermdata.web.pages.ingest import adding, listing, recording
from thermdata.web.widgets import heading, notice
from thermdata.workflows.footage.leftovers import clear_up
from thermdata.workflows.footage.manage import list_recordings

_STYLE = Path(__file__).with_name("style.css").read_text("utf-8")


def show() -> None:
    project, asked = served.project(), st.query_params.get("recording")
    clear_up(project)
    recordings = list_recordings(project)
    st.html(f"<style>{_STYLE}</style>")
    if chosen := next((one for one in recordings if str(one.id) == asked), None):
        recording.show(project, chosen)
        return
    heading("Ingest", "Add thermal videos, stills, or zips of them. The project keeps its own copy of each file.")
    if asked and (removed := st.session_state.get(f"removed {asked}")):
        notice(removed, "good")
    elif asked:
        notice("That recording isn't in the project. It may have been removed.", "caution")
    adding.show(project, recordings, with_result=not asked)
    if recordings:
        listing.show(project, recordings)
