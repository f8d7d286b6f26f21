"""Pairing a recording with a colour camera's video, checking the overlay, and aligning by hand."""

import shutil
from contextlib import suppress
from pathlib import Path

import streamlit as st
from PIL import Image

from thermdata.media import load_image
from thermdata.media.footage import VIDEO_SUFFIXES, is_video
from thermdata.media.overlay import data_uri
from thermdata.media.seeking import frames_at
from thermdata.propose.colour.overlay import blended, outlined
from thermdata.propose.colour.video import displayable
from thermdata.propose.views import Pixels
from thermdata.store import Frame, Job, JobState, Project, Recording
from thermdata.store.colour import ColourStream
from thermdata.support.errors import ThermdataError
from thermdata.support.words import count, frame_name
from thermdata.web import job_panel, uploads
from thermdata.web.picture import click_points
from thermdata.web.widgets import go_button, notice, typed_path
from thermdata.workflows.proposing.colour import colour_pictures
from thermdata.workflows.proposing.pairing import LEAST_POINTS, describe, first_frame, in_colour, unpair

_FRAMES_OFFERED = 24
_LARGEST = 960, 960
_VIEWS = {"Outlines": outlined, "Blend": blended}
_DISCARDED = "discarded pairing"
"""The setting that names a refused job which the user has left behind, so that a reload doesn't bring it back."""


def show(project: Project, recording: Recording) -> None:
    first_frame(project, recording)
    stream, job = project.colour.of(recording.id), job_panel.last_job(project, "pair")
    busy = job is not None and job.state is JobState.RUNNING
    job = job if job and (busy or job.arguments["recording"] == recording.name) else None
    job = None if job and project.setting(_DISCARDED) == str(job.id) else job
    refused = _refused_video(job)
    if job and job.state is not JobState.DONE:
        job_panel.show_last(project, "pair")
    if job and refused:
        with st.expander("Align by hand", expanded=True):
            kept = {name: job.arguments[name] for name in ("video", "uploads") if job.arguments.get(name)}
            _by_hand(project, recording, refused, 0, kept, busy)
        leave = "Keep the present pairing" if stream else "Choose another video"
        st.button(leave, on_click=_discard, args=(project, job))
    elif stream:
        _paired(project, recording, stream, busy)
        with st.expander("Align by hand", key="by hand", bind="query-params") as opened:
            if opened.open:
                _by_hand(project, recording, stream.file, stream.offset, {}, busy)
        with st.expander("Pair another video"):
            _form(project, recording, busy)
    elif not busy:
        st.text(
            "Did a colour camera film beside the thermal one? Add its video, and each person is proposed from the "
            "camera that sees them better. The time offset and the place are found for you.\n"
            "Annotators can see the colour frames in the editor. Exports and training stay thermal."
        )
        _form(project, recording, busy)


def _form(project: Project, recording: Recording, busy: bool) -> None:
    with st.form(f"colour video {recording.id}", clear_on_submit=True, border=False):
        by_upload, by_path = st.columns(2)
        file = by_upload.file_uploader("Upload the colour video", VIDEO_SUFFIXES)
        path = typed_path(by_path.text_input("Or give its path on this computer", placeholder="Best for a long video"))
        pairing = st.form_submit_button("Pair", type="primary", disabled=busy)
    if pairing and file and not busy:
        folder = uploads.save(project, [file])
        video = next(one for one in folder.rglob("*") if one.is_file())
        job_panel.start(project, "pair", recording=recording.name, video=str(video), uploads=folder.name)
    elif pairing and path and not busy:
        job_panel.start(project, "pair", recording=recording.name, video=path)
    elif pairing and not busy:
        notice("Choose a video to upload, or give its path.", "caution")


def _paired(project: Project, recording: Recording, stream: ColourStream, busy: bool) -> None:
    pairing, (controls, picture) = describe(project, recording, stream), st.columns([5, 6], gap="medium")
    with controls:
        notice(str(pairing), "good" if pairing.confirmed else "caution")
        frame = _choose_frame(in_colour(stream, project.frames.spread(recording.id, _FRAMES_OFFERED)), "Check it on")
        view = st.radio("Show", list(_VIEWS), horizontal=True, key="show", bind="query-params")
        st.caption("The colour camera's outlines should follow the people in the thermal picture.")
        with st.container(horizontal=True):
            go_button("Propose with both cameras", "propose", primary=True)
            with st.popover("Unpair", disabled=busy):
                st.text("The project's copy of the colour video is deleted. Labels stay as they are.")
                if st.button("Unpair and delete"):
                    unpair(project, recording.name)
                    st.rerun()
    with picture:
        if frame and (shown := next(colour_pictures(stream, [frame]))):
            overlay = _VIEWS[view](load_image(project.frames.path(frame.image)), shown)
            st.html(f"<img class='stored' alt='The overlay' src='{_uri(overlay)}'>")
        else:
            notice("The colour video has no picture of this moment.")


def _by_hand(
    project: Project, recording: Recording, video: Path, likely: float, arguments: dict[str, str], busy: bool
) -> None:
    """`likely` is the offset at which the colour picture is shown until the user gives one."""
    key = f"{recording.id} {video}"
    for_frame, for_offset, for_button = st.columns([2, 1, 1], vertical_alignment="bottom")
    with for_frame:
        frame = _choose_frame(project.frames.spread(recording.id, _FRAMES_OFFERED), "Click on")
    offset = for_offset.number_input(
        "Offset in seconds",
        value=None,
        step=0.1,
        placeholder="Found for you",
        key=f"offset {key}",
        help="How far into the colour video the thermal one begins. Right, both pictures show the same moment.",
    )
    assert frame
    time = (frame.timestamp or 0) + (likely if offset is None else offset)
    shown = next(frames_at(video, [time]))
    if not (colour := shown or next(frames_at(video, [0]))):
        return
    left, right = st.columns(2)
    with left:
        st.caption("Click three or four spots that are far apart, such as corners, posts or feet…")
        thermal = _uri(load_image(project.frames.path(frame.image)))
        ours = click_points(thermal, (frame.width, frame.height), [], key=f"thermal points {key}")
    with right:
        lacking = "" if shown else f" It has no picture at {time:.1f} s, so this is its first."
        st.caption(f"…and the same spots here, in the same order.{lacking}")
        size = colour.pixels.shape[1], colour.pixels.shape[0]
        theirs = click_points(_uri(displayable(colour.pixels)), size, [], key=f"colour points {key}")
    if ours or theirs:
        same = len(ours) == len(theirs)
        st.caption(f"{count(len(ours), 'pair')} of points." if same else "Each point needs its partner.")
    ready = len(ours) == len(theirs) and (len(ours) >= LEAST_POINTS or (not ours and offset is not None))
    if for_button.button("Pair with these", type="primary", disabled=busy or not ready, width="stretch") and not busy:
        points = [[*one, *other] for one, other in zip(ours, theirs, strict=False)]
        job_panel.start(project, "pair", recording=recording.name, points=points, offset=offset, **arguments)


def _choose_frame(frames: list[Frame], label: str) -> Frame | None:
    by_name = {frame_name(frame): frame for frame in frames}
    return by_name.get(
        st.selectbox(label, list(by_name), len(frames) // 2, key=label.lower(), bind="query-params") or ""
    )


def _refused_video(job: Job | None) -> Path | None:
    """The video that the last job couldn't align, if that can be read."""
    if job and job.state is JobState.FAILED and (video := job.arguments.get("video")):
        with suppress(ThermdataError, OSError):
            path = Path(video).expanduser()
            return path if is_video(path) and next(frames_at(path, [0])) else None
    return None


def _discard(project: Project, job: Job) -> None:
    project.set(_DISCARDED, str(job.id))
    if folder := job.arguments.get("uploads"):
        shutil.rmtree(project.folder / "uploads" / Path(folder).name, ignore_errors=True)


def _uri(pixels: Pixels) -> str:
    picture = Image.fromarray(pixels)
    picture.thumbnail(_LARGEST)
    return data_uri(picture)
