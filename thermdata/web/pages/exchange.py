"""Labels in and out."""

import streamlit as st

from thermdata.formats import FORMATS
from thermdata.store import Project
from thermdata.web import job_panel, served
from thermdata.web.widgets import heading, leave_sample_button, notice, typed_path
from thermdata.workflows.sample import is_sample


def show() -> None:
    project = served.project()
    heading("Import and export", "COCO keypoints and YOLO pose, with boxes, sub-pixel joints and visibility kept.")
    left, right = st.columns(2, gap="large")
    with left:
        _import(project)
    with right:
        _export(project)


def _import(project: Project) -> None:
    st.subheader("Import")
    if is_sample(project):
        notice("This is the simulated sample. Your labels belong in a project of their own.")
        leave_sample_button()
        return
    with st.form("import"):
        path = st.text_input("Labels", placeholder="A COCO file, a YOLO data.yaml, or their folder")
        images = st.text_input("Images", placeholder="Only if they aren't beside the labels")
        overrule = st.checkbox("Replace labels that differ", help="Either way, both stay in the frame's history.")
        importing = st.form_submit_button("Import", type="primary", disabled=job_panel.is_running(project, "import"))
    if importing and typed_path(path):
        job_panel.start(project, "import", path=typed_path(path), images=typed_path(images), replace_labels=overrule)
    elif importing:
        notice("Give the path of the labels on this computer.", "caution")
    job_panel.show_last(project, "import")


def _export(project: Project) -> None:
    st.subheader("Export")
    with st.form("export"):
        format = st.selectbox("Format", FORMATS, format_func=str.upper)
        folder = st.text_input("Folder", placeholder="By default, exports in the project's folder")
        proposals = st.checkbox("The latest proposals instead of the labels", help="Model output, with a score.")
        exporting = st.form_submit_button("Export", type="primary", disabled=job_panel.is_running(project, "export"))
    if exporting:
        folder = typed_path(folder) or str(project.folder / "exports" / (format + "-proposals" * proposals))
        job_panel.start(project, "export", folder=folder, format=format, proposals=proposals)
    job_panel.show_last(project, "export")
