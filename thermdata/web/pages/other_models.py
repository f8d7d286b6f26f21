"""The Score page's tab for models that ran elsewhere: importing their predictions, and comparing them."""

from typing import Any

import streamlit as st

from thermdata.store import LABELLED, Model, Project
from thermdata.support.words import figure
from thermdata.web import job_panel, uploads
from thermdata.web.weights import known_weights, short_names
from thermdata.web.widgets import go, go_button, notice, showing_errors, typed_path
from thermdata.workflows.background import jobs
from thermdata.workflows.scoring.compare import present_proposer

TITLE = "Another model's predictions"

_JOB = "import model"


def show(project: Project) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        _import(project)
    with right:
        if models := [model for model in reversed(project.models.all()) if model.imported]:
            _imported(project, models)
        else:
            _how_it_works()


def _import(project: Project) -> None:
    # Each import gets new uploaders, or its files would come along with the next one.
    last = job_panel.last_job(project, _JOB)
    if last and last.state == "done":
        st.session_state["imports done"] = last.id
    round_ = st.session_state.get("imports done", 0)
    with st.form(f"import model {round_}"):
        name = st.text_input("Name", placeholder="What to call the model, such as vitpose-b")
        files = st.file_uploader(
            "A COCO results list, or what MMPose, AlphaPose, OpenPose or Ultralytics wrote",
            ["json", "txt", "yaml", "zip"],
            accept_multiple_files=True,
        )
        path = typed_path(
            st.text_input(
                "Predictions", placeholder="Or a file, folder or zip on this computer", label_visibility="collapsed"
            )
        )
        with st.expander("More options"):
            listing = st.file_uploader("COCO file", "json", help="The one it was run on, if not this project's export.")
            names = [recording.name for recording in project.recordings.all()]
            recording = st.selectbox("Recording", names, index=None, placeholder="Only if the files don't say which")
            replace = st.checkbox("Replace its earlier predictions", help="All of them, for a new version of a model.")
        importing = st.form_submit_button("Import", type="primary", disabled=job_panel.is_running(project, _JOB))
    if importing and (not name.strip() or bool(path) == bool(files)):
        notice("Give the model a name, and either upload its predictions or give their path.", "caution")
    elif importing:
        options: dict[str, Any] = {"path": path, "model": name, "recording": recording, "replace": replace}
        if files or listing:
            options |= _saved(project, files or [], listing)
        job_panel.start(project, _JOB, **options)
    job_panel.show_last(project, _JOB)


def _saved(project: Project, files: list[Any], listing: Any) -> dict[str, str]:
    """The job's arguments for what was uploaded."""
    folder = uploads.save(project, [*files, listing] if listing else files)
    saved, arguments = sorted(folder.glob("*/*")), {"uploads": folder.name}
    if listing:
        arguments["ids_from"] = str(coco := next(one for one in saved if one.read_bytes() == listing.getvalue()))
        saved.remove(coco)
    return arguments | ({"path": str(saved[0] if len(saved) == 1 else folder)} if saved else {})


def _how_it_works() -> None:
    st.subheader("Put ViTPose or RTMPose in your table")
    st.markdown(
        "1. Export the labels as COCO.\n"
        "2. Run the other model on the exported images, with its own tools.\n"
        "3. Import what it wrote here, under a name.\n\n"
        "That name then serves wherever you choose a model: to score, compare and propose, and in a study."
    )
    go_button("Export the labels", "exchange")


def _imported(project: Project, models: list[Model]) -> None:
    done, reports = {frame.id for frame in project.frames.find(states=LABELLED)}, project.scores.reports()
    st.dataframe(
        [
            {
                "Imported model": model.name,
                "Done frames": f"{len(done & project.models.imported.frames(model.id)):,} of {len(done):,}",
                "OKS": figure(reports.get(model.id, {}).get("oks")),
            }
            for model in models
        ],
        column_config={"Done frames": st.column_config.TextColumn(help="Those that it was run on.")},
    )
    if not done:
        go_button("Propose with it", "propose", primary=True, model=models[0].name)
        return
    if st.button(
        "Score it" if len(models) == 1 else "Score the latest", disabled=job_panel.is_running(project, "score")
    ):
        with showing_errors():
            jobs.start(project, "score", weights=models[0].name)
            go("score", model=models[0].name)
    options = known_weights(project, present_proposer(project))
    chosen = st.multiselect(
        "Compare on the same frames, each against the first",
        options,
        [options[0], models[0].name],
        short_names(options),
        key="compare",
        bind="query-params",
    )
    if st.button("Compare", disabled=len(chosen) < 2 or job_panel.is_running(project, "compare")):
        job_panel.start(project, "compare", models=chosen)
    job_panel.show_last(project, "compare")
