"""Putting a recording's palette and window right, and drawing its masks."""

from pathlib import Path
from typing import Any

import streamlit as st
from numpy.typing import NDArray
from PIL import Image

from thermdata.media import Tone
from thermdata.media.overlay import data_uri
from thermdata.media.palettes import PALETTES
from thermdata.store import Frame, JobState, Project, Recording
from thermdata.support.words import frame_name
from thermdata.web import job_panel
from thermdata.web.picture import draw_boxes
from thermdata.web.widgets import notice
from thermdata.workflows.footage.ingested import TROUBLE
from thermdata.workflows.footage.sources import source_pixels
from thermdata.workflows.footage.tone import changed_tone

_FRAMES_OFFERED = 12
_LARGEST = 960, 960


def show(project: Project, recording: Recording) -> None:
    tone, key = Tone.from_json(recording.tone), f"{recording.id} {hash(recording.tone)}"
    frames = project.frames.spread(recording.id, _FRAMES_OFFERED)
    controls, before, after = st.columns([3, 5, 5], gap="medium")
    changes: dict[str, Any] = {"window": None}
    changes["palette"] = controls.selectbox(
        "Recorded in",
        PALETTES,
        PALETTES.index(tone.palette),
        key=f"palette {key}",
        help="People should come out brighter than their surroundings.",
    )
    if tone.low is not None:
        ends = zip(controls.columns(2), ("Black at", "White at"), (tone.low, tone.high), strict=True)
        changes["window"] = [column.number_input(name, value=value, key=name + key) for column, name, value in ends]
    by_name = {frame_name(frame): frame for frame in frames}
    frame = by_name[controls.selectbox("Try it on", list(by_name), key="frame", bind="query-params")]
    pixels = source_pixels(project, frame)
    with before:
        st.caption("As recorded. Drag over a logo, clock or scale to mask it.")
        recorded = _picture(Tone(tone.low, tone.high, scales=tone.scales), pixels)
        changes["masks"] = draw_boxes(recorded, (frame.width, frame.height), tone.masks, key=f"masks {key}")
    new = changed_tone(tone, _files(project, frames), _largest(frames), **changes)
    after.caption("As it will be stored")
    after.html(f"<img class='stored' alt='As it will be stored' src='{_picture(new, pixels)}'>")
    job = job_panel.last_job(project, "tone")
    busy = job is not None and job.state is JobState.RUNNING
    with controls:
        with st.container(horizontal=True):
            applying = st.button("Apply", type="primary", disabled=new == tone or busy)
            afresh = st.button("Work it out again", disabled=busy, help="Finds the palette and window afresh.")
        st.caption("No pixel moves, so the labels are kept.")
    if (applying or afresh) and not busy:
        job_panel.start(project, "tone", recording=recording.name, **(changes if applying else {"auto": True}))
    if job and (busy or job.arguments["recording"] == recording.name):
        if job.state is JobState.DONE and f"\n{TROUBLE}" in job.message:
            notice(job.message, "caution")
        else:
            job_panel.show_last(project, "tone")


def _files(project: Project, frames: list[Frame]) -> list[Path]:
    return list(dict.fromkeys(project.recordings.file_of(frame.id) for frame in frames))


def _largest(frames: list[Frame]) -> Frame:
    return max(frames, key=lambda frame: frame.width * frame.height)


def _picture(tone: Tone, pixels: NDArray[Any]) -> str:
    picture = Image.fromarray(tone.apply(pixels))
    picture.thumbnail(_LARGEST)
    return data_uri(picture)
