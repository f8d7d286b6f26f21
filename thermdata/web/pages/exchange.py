"""Labels in and out."""

from html import escape
from pathlib import Path
from urllib.parse import quote

import streamlit as st

from thermdata.curate.slices import SLICES
from thermdata.curate.splits import SPLITS
from thermdata.formats import FORMATS, TITLES
from thermdata.store import JobState, Project
from thermdata.web import job_panel, served, uploads
from thermdata.web.widgets import heading, leave_sample_button, notice, typed_path


def show() -> None:
    project = served.project()
    heading("Import and export", "Labels from and for other tools, with boxes, sub-pixel joints and visibility kept.")
    left, right = st.columns(2, gap="large")
    with left:
        _import(project)
    with right:
        _export(project)


def _import(project: Project) -> None:
    st.subheader("Import")
    if project.is_sample:
        notice("This is the simulated sample. Your labels belong in a project of their own.")
        leave_sample_button()
        return
    with st.form("import"):
        st.caption("COCO, YOLO, CVAT XML, Label Studio JSON, LabelMe or X-AnyLabeling.")
        files = st.file_uploader("Upload a zip, or label files and their images", accept_multiple_files=True)
        path = typed_path(st.text_input("Labels", placeholder="Or a file, folder or zip on this computer"))
        images = st.text_input("Images", placeholder="Only if they are neither beside the labels nor in the project")
        overrule = st.checkbox("Replace labels that differ", help="Either way, both stay in the frame's history.")
        with st.container(horizontal=True):
            busy = job_panel.is_running(project, "import")
            importing = st.form_submit_button("Import", type="primary", disabled=busy)
            trying = st.form_submit_button("Try it without changing anything", disabled=busy)
    if (importing or trying) and bool(path) != bool(files):
        options = {"images": typed_path(images), "replace_labels": overrule, "dry_run": trying}
        if files:
            folder = uploads.save(project, files)
            path = str(
                next(folder.glob("*/*" if len(files) == 1 else "*")) if len(list(folder.iterdir())) == 1 else folder
            )
            options["uploads"] = folder.name
        job_panel.start(project, "import", path=path, **options)
    elif importing or trying:
        notice("Either upload the labels, or give their path on this computer.", "caution")
    job_panel.show_last(project, "import")


def _export(project: Project) -> None:
    st.subheader("Export")
    with st.form("export"):
        format = st.selectbox("Format", FORMATS, format_func=TITLES.__getitem__)
        folder = typed_path(st.text_input("Folder", placeholder="Leave it empty for a zip to download"))
        choices = {
            "split": SPLITS,
            "recording": [recording.name for recording in project.recordings.all()],
            "slice": SLICES,
            "activity": project.frames.activities(),
            "state": ["done", "approved"],
            "tag": [],
        }
        columns = st.columns(2)
        only = {
            kind: columns[place % 2].multiselect(
                kind.capitalize(), values, placeholder="All", accept_new_options=kind == "tag"
            )
            for place, (kind, values) in enumerate(choices.items())
        }
        proposals = st.checkbox("The latest proposals instead of the labels", help="Model output, with a score.")
        exporting = st.form_submit_button("Export", type="primary", disabled=job_panel.is_running(project, "export"))
    if exporting:
        folder = folder or str(project.folder / "exports" / f"{format}{'-proposals' * proposals}.zip")
        job_panel.start(project, "export", folder=folder, format=format, proposals=proposals, only=only)
    job = job_panel.show_last(project, "export")
    if job and job.state is JobState.DONE:
        written = Path(job.arguments["folder"])
        if written.parent == project.folder / "exports" and written.is_file():
            text = f"Download {written.name} ({written.stat().st_size / 1e6:,.1f} MB)"
            st.html(f"<a class='download' href='/api/exports/{quote(written.name)}' download>{escape(text)}</a>")
