"""Labels in and out."""

import re
from dataclasses import asdict
from html import escape
from pathlib import Path
from urllib.parse import quote

import streamlit as st

from thermdata.curate.slices import SLICES
from thermdata.curate.splits import SPLITS
from thermdata.formats import FORMATS, TITLES
from thermdata.formats.joint_order import IMPOSSIBLE
from thermdata.formats.release import Release
from thermdata.store import Job, JobState, Project, Purpose
from thermdata.support.words import count, size
from thermdata.web import job_panel, served, uploads
from thermdata.web.widgets import go_button, heading, leave_sample_button, notice, showing_errors, typed_path
from thermdata.workflows.exchange.describe import describe
from thermdata.workflows.exchange.importing import FAULTS
from thermdata.workflows.exchange.intake import QUEUE

_IMPORTS = "imports started"
"""Counts them, to give the uploader a new key, which empties it."""
_LONGEST_UNSCROLLED = 4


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
    started = st.session_state.setdefault(_IMPORTS, 0)
    with st.container(border=True):
        files = st.file_uploader(
            "Upload label files and their images, loose or zipped",
            accept_multiple_files=True,
            key=f"label files {started}",
            help="COCO, Halpe, YOLO, Ultralytics NDJSON, CVAT XML, Label Studio JSON, LabelMe or X-AnyLabeling.",
        )
        path, images = (
            typed_path(column.text_input(label, key=label.lower(), bind="query-params", placeholder=hint, disabled=off))
            for column, (label, hint, off) in zip(
                st.columns(2),
                [
                    ("Labels", "Or a path on this computer", bool(files)),
                    ("Images", "Only if they are elsewhere", False),
                ],
                strict=True,
            )
        )
        # Not kept in the address: overruling annotators is chosen anew for each import.
        overrule = st.checkbox(
            "Replace labels that differ", key=f"replace {started}", help="Either way, both stay in the frame's history."
        )
        with st.container(horizontal=True):
            busy = job_panel.is_running(project, "import")
            importing = st.button("Import", type="primary", disabled=busy)
            trying = st.button("Try it without changing anything", disabled=busy)
    if (importing or trying) and not busy:
        options = {"path": path, "images": images, "replace_labels": overrule, "dry_run": trying}
        if files:
            folder = uploads.save(project, files)
            options |= {"path": str(folder), "uploads": folder.name}
        if files or path:
            st.session_state[_IMPORTS] += importing  # After a trial, the same files are wanted again.
            job_panel.start(project, "import", **options)
        else:
            notice("Upload the labels, or give their path on this computer under “Labels”.", "caution")
    if (job := job_panel.last_job(project, "import")) and job.state is JobState.DONE:
        _show_imported(project, job)
    else:
        job_panel.show_last(project, "import")
        _offer_drafts(project)


def _show_imported(project: Project, job: Job) -> None:
    """The summary, and then each list of faults, however long, in a box of its own."""
    summary, *lists = re.split(f"\n(?={'|'.join(map(re.escape, FAULTS))})", job.message)
    notice(summary, "caution" if IMPOSSIBLE in summary else "good")
    _offer_drafts(project)
    for text in lists:
        with st.container(height=220 if text.count("\n") > _LONGEST_UNSCROLLED else "content", border=False):
            notice(text, "caution")


def _offer_drafts(project: Project) -> None:
    if (queue := project.queues.named(QUEUE, Purpose.LABEL)) and (left := project.queues.left(queue, "")):
        go_button(f"Check {count(left, 'draft')}", "annotate", queue=queue.id)


def _export(project: Project) -> None:
    st.subheader("Export")
    release = _details(project)
    downloads = project.folder / "exports"
    with st.container(border=True):
        columns = st.columns(2)
        format = columns[0].selectbox(
            "Format", FORMATS, format_func=TITLES.__getitem__, key="format", bind="query-params"
        )
        folder = columns[1].text_input("Folder", placeholder="Empty: a zip to download", key="to", bind="query-params")
        only = _filters(project)
        earlier = {path.name: str(path) for path in sorted(downloads.glob("*.zip"))}
        since = st.selectbox(
            "Say what changed since",
            earlier,
            index=None,
            placeholder="An earlier download, or type an export's path",
            accept_new_options=True,
            key="since",
            bind="query-params",
        )
        proposals = st.checkbox(
            "The latest proposals instead of the labels",
            help="Model output, with a score.",
            key="proposals",
            bind="query-params",
        )
        exporting = st.button("Export", type="primary", disabled=job_panel.is_running(project, "export"))
    if exporting:
        # Each version gets a file of its own, so that the next can be compared with it.
        name = re.sub(r"[^\w.]+", "-", f"{release.name[:40]} {release.version[:20]} {format}").strip("-.")
        folder = typed_path(folder) or str(downloads / f"{name}{'-proposals' * proposals}.zip")
        since = since and earlier.get(since, typed_path(since))
        job_panel.start(project, "export", folder=folder, format=format, proposals=proposals, only=only, since=since)
    job = job_panel.show_last(project, "export")
    if job and job.state is JobState.DONE:
        written = Path(job.arguments["folder"])
        if written.parent == downloads and written.is_file():
            text = f"Download {written.name} ({size(written.stat().st_size)})"
            st.html(f"<a class='download' href='/api/exports/{quote(written.name)}' download>{escape(text)}</a>")


def _details(project: Project) -> Release:
    release = describe(project)
    with st.expander("Name, version, licence, citation and camera", key="details", bind="query-params"):
        # The keys change with the stored values, so that a change made elsewhere shows and isn't saved over.
        with st.form(f"details {hash(release)}", border=False):
            st.caption("Set once. Every export carries them, in its data card and in COCO's own fields.")
            hints = {"name": "Night ward poses", "version": "1.0", "licence": "CC BY 4.0", "camera": "FLIR Boson 640"}
            typed = {
                field: column.text_input(field.capitalize(), asdict(release)[field], placeholder=f"Such as {hint}")
                for column, (field, hint) in zip([*st.columns(2), *st.columns(2)], hints.items(), strict=True)
            }
            typed["citation"] = st.text_area("Citation", release.citation, placeholder="Plain text or BibTeX")
            saving = st.form_submit_button("Save the details")
        if saving:
            with showing_errors():
                describe(project, **typed)
                st.rerun()
        if release.stated():
            notice(f"Saved. Exports carry: {', '.join(release.stated())}.", "good")
    return release


def _filters(project: Project) -> dict[str, list[str]]:
    choices = {
        "split": SPLITS,
        "recording": [recording.name for recording in project.recordings.all()],
        "slice": SLICES,
        "activity": project.frames.activities(),
        "state": ["done", "approved"],
        "tag": [],
    }
    return {
        kind: column.multiselect(
            kind.capitalize(),
            values,
            placeholder="All",
            accept_new_options=kind == "tag",
            key=kind,
            bind="query-params",
        )
        for column, (kind, values) in zip([*st.columns(3), *st.columns(3)], choices.items(), strict=True)
    }
