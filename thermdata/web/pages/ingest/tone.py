"""The contact sheet: what each recording was taken to be, and putting that right."""

from dataclasses import replace
from html import escape
from typing import Any

import streamlit as st
from PIL import Image

from thermdata.media import Tone
from thermdata.media.overlay import data_uri
from thermdata.media.palettes import PALETTES
from thermdata.store import Project, Recording
from thermdata.web import job_panel
from thermdata.web.gallery import Tile, gallery
from thermdata.web.widgets import showing_errors
from thermdata.workflows.footage.sources import source_pixels
from thermdata.workflows.footage.tone import changed_tone

_RECORDINGS_SHOWN = 12
_SIDES = ("Left", "Top", "Right", "Bottom")


def show(project: Project) -> None:
    recordings = project.recordings.all()[::-1]
    st.subheader("Contact sheet")
    st.caption("People should be brighter than their surroundings. If they aren't, change the palette below.")
    first = 0
    if len(recordings) > _RECORDINGS_SHOWN:
        sheets = range(0, len(recordings), _RECORDINGS_SHOWN)
        first = st.selectbox("Sheet", sheets, format_func=lambda at: f"From {recordings[at].name}", width=320)
    tiles = [
        Tile(project.frames.spread(one.id, 1)[0], f"{one.name} · {Tone.from_json(one.tone).palette}")
        for one in recordings[first:][:_RECORDINGS_SHOWN]
    ]
    gallery(project, tiles)
    panel = st.expander("Palette, masks and window", key="tone", on_change="rerun")
    if panel.open:
        with panel, showing_errors():
            by_name = {one.name: one for one in recordings}
            _editor(project, by_name[st.selectbox("Recording", list(by_name), width=320)])
    job_panel.show_last(project, "tone")


def _editor(project: Project, recording: Recording) -> None:
    import pandas as pd

    tone, key = Tone.from_json(recording.tone), f"{recording.id} {hash(recording.tone)}"
    frames = project.frames.spread(recording.id, 3)
    left, right = st.columns([2, 3], gap="large")
    changes: dict[str, Any] = {"window": None}
    changes["palette"] = left.selectbox("Recorded in", PALETTES, PALETTES.index(tone.palette), key=f"palette {key}")
    if tone.low is not None:
        ends = zip(left.columns(2), ("Black at", "White at"), (tone.low, tone.high), strict=True)
        changes["window"] = [column.number_input(name, value=value, key=name + key) for column, name, value in ends]
    right.caption(f"Masks for a logo, clock or scale, in pixels of the {frames[0].width}×{frames[0].height} frame")
    rows = right.data_editor(
        pd.DataFrame(list(tone.masks), columns=_SIDES, dtype="Int64"),
        column_config={side: st.column_config.NumberColumn(min_value=0, step=1) for side in _SIDES},
        num_rows="dynamic",
        key=f"masks {key}",
    )
    changes["masks"] = rows.dropna().astype(int).to_numpy().tolist()
    files = list(dict.fromkeys(project.recordings.file_of(frame.id) for frame in frames))
    new = changed_tone(tone, files, frames[0], **changes)
    sources = [source_pixels(project, frame) for frame in frames]
    for title, shown in (("As recorded", replace(Tone(), low=tone.low, high=tone.high)), ("As it will be stored", new)):
        pictures = [Image.fromarray(shown.apply(pixels)) for pixels in sources]
        for picture in pictures:
            picture.thumbnail((480, 480))
        images = "".join(f"<img alt='' src='{data_uri(picture)}'>" for picture in pictures)
        st.html(f"<b>{escape(title)}</b><div class='gallery'>{images}</div>")
    with st.container(horizontal=True, vertical_alignment="center"):
        applying = st.button("Apply", type="primary", disabled=new == tone or job_panel.is_running(project, "tone"))
        st.caption("No pixel moves, so the labels are kept.")
    if applying:
        job_panel.start(project, "tone", recording=recording.name, **changes)
