"""Putting a model to use on any footage."""

from html import escape
from pathlib import Path
from urllib.parse import quote

import streamlit as st

from thermdata.media.palettes import PALETTES
from thermdata.store import Project
from thermdata.support.words import size
from thermdata.web import job_panel, served, uploads
from thermdata.web.pages.train.controls import kept_until_it_changes
from thermdata.web.weights import choose_weights
from thermdata.web.widgets import heading, notice, typed_path
from thermdata.workflows.predicting.predict import RATES
from thermdata.workflows.predicting.results import SUFFIX, signature_of, table_of
from thermdata.workflows.proposing.models import default_weights


def show() -> None:
    project = served.project()
    heading("Predict", "Run a model over any footage, for a video with skeletons and a table of the joints.")
    left, right = st.columns([2, 3], gap="large")
    with left:
        _form(project)
    with right:
        _results(project)


def _form(project: Project) -> None:
    with st.container(border=True):
        weights = choose_weights(project, "Model", default_weights(project), imported=False)
        left, right = st.columns(2)
        palette = left.selectbox(
            "Recorded in",
            PALETTES,
            index=None,
            placeholder="Recognise it",
            help="The camera's palette. Choose it if people come out darker than their surroundings.",
            key="palette",
            bind="query-params",
        )
        fps = right.number_input(
            "Stills a second",
            *RATES,
            value=None,
            step=1.0,
            placeholder="No times",
            help="The frame rate of stills and stacks. With it they get times, and are smoothed.",
            key="fps",
            bind="query-params",
        )
        with st.form("predict", clear_on_submit=True, border=False):
            files = st.file_uploader("Upload videos, stills or a zip", accept_multiple_files=True)
            path = typed_path(st.text_input("Footage", placeholder="Or a file or folder on this computer"))
            st.caption("The footage isn't added to the project.")
            asked = st.form_submit_button("Predict", type="primary", disabled=job_panel.is_running(project, "predict"))
    options = {"out": str(project.folder / "exports"), "weights": weights, "palette": palette, "fps": fps}
    if asked and bool(path) == bool(files):
        notice("Either upload the footage, or give its path on this computer.", "caution")
    elif asked and files:
        folder = uploads.save(project, files)
        job_panel.start(project, "predict", paths=[str(folder)], uploads=folder.name, **options)
    elif asked:
        job_panel.start(project, "predict", paths=[path], **options)
    job_panel.show_last(project, "predict")


def _results(project: Project) -> None:
    made = (project.folder / "exports").glob(f"[!.]*{SUFFIX}.mp4")
    videos = {video.stem.removesuffix(SUFFIX): video for video in sorted(made, key=lambda v: -v.stat().st_mtime)}
    if not videos:
        with st.container(border=True, horizontal_alignment="center", vertical_alignment="center", height=380):
            st.text("The video will play here, with each person in a colour of their own.", text_alignment="center")
        return
    video = videos[st.selectbox("Result", list(videos), **kept_until_it_changes("result", next(iter(videos))))]
    st.html(
        f"<video controls muted loop preload='metadata' src='{_address(video)}' "
        "style='width: 100%; max-height: 420px; background: black; border-radius: 8px'></video>"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for what, file in {"video": video, "table": table_of(video)}.items():
            if file.is_file():
                text = f"Download the {what} ({size(file.stat().st_size)})"
                st.html(f"<a class='download' href='{_address(file)}' download>{escape(text)}</a>", width="content")
        st.button("Delete both", on_click=_delete, args=[video], type="tertiary")
    if signature := signature_of(video):
        st.text(f"Made with {signature.model}. Predicting on the same footage again replaces it.")


def _address(file: Path) -> str:
    """With the time of writing, as a browser would keep showing an earlier result of the same name."""
    return f"/api/exports/{quote(file.name)}?written={file.stat().st_mtime_ns}"


def _delete(video: Path) -> None:
    for file in (video, table_of(video)):
        file.unlink(missing_ok=True)
