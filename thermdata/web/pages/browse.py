"""The FiftyOne App, started as a job and shown in the page."""

from urllib.parse import urlsplit

import streamlit as st

from thermdata.store import Job, JobState, Project
from thermdata.web import access, job_panel, served
from thermdata.web.widgets import first_do, heading, notice
from thermdata.workflows.background import jobs
from thermdata.workflows.browsing.index import VIEWS, Choice

# The App takes the window below the navigation, and the page's buttons go beside that.
_STYLE = """<style>
.st-key-fiftyone { inset: 3.75rem 0 0; position: fixed; width: auto; }
.st-key-fiftyone iframe { border: 0; display: block; height: calc(100vh - 3.75rem); width: 100vw; }
.st-key-fiftyone-buttons { height: 3.75rem; position: fixed; right: 1rem; top: 0; width: auto; z-index: 1000000; }
body:has(.st-key-next) .st-key-fiftyone-buttons { right: 16rem; }
.st-key-fiftyone-buttons a { color: inherit; font-size: 0.875rem; text-decoration: none; }
</style>"""

# The App says what it shows, and the address keeps that for a reload. Only the browser can do so without a rerun.
_FRAME = """
export default ({ data, parentElement }) => {
  const frame = parentElement.querySelector("iframe");
  if (!frame.src) frame.src = data;
  const onMessage = ({ source, data: message }) => {
    if (source !== frame.contentWindow || typeof message?.thermdataChoice !== "string") return;
    const [address, ownTab] = [new URL(location.href), new URL(data)];
    address.search = ownTab.search = message.thermdataChoice;
    history.replaceState(history.state, "", address);
    document.querySelector(".st-key-fiftyone-buttons a").href = ownTab;
  };
  addEventListener("message", onMessage);
  return () => removeEventListener("message", onMessage);
};
"""


def show() -> None:
    project, choice = served.project(), Choice.parse(st.query_params)
    job = job_panel.last_job(project, "browse")
    # A link starts FiftyOne, but only on arrival, or it could not be stopped.
    start = bool(choice.query) and not st.session_state.get("browsed")
    st.session_state["browsed"] = True
    unscored = choice.model not in ("", *(project.models[model_id].name for model_id in project.scores.reports()))
    if job and job.state is JobState.RUNNING and job.url and not unscored:
        _app(project, job, f"{job.url}?{choice.query}")
        return
    heading("Browse", "Every frame in FiftyOne, with labels in green, predictions in blue, and OKS to sort by.")
    if not len(project.frames):
        first_do("There are no frames to browse yet.", "Add footage", "ingest")
    elif unscored:
        first_do(f"{choice.model} hasn't been scored in this project.", "Score a model", "score")
    elif job and job.state is JobState.RUNNING:
        job_panel.follow(project, job)
    else:
        if job and job.state is JobState.FAILED:
            notice(job.message, "bad")
        with st.container(border=True):
            st.text("FiftyOne runs on this computer, with a database that is set up on first use.")
            if st.button("Start FiftyOne", type="primary") or start:
                job_panel.start(project, "browse", app_url=access.own_url())
        if not project.scores.reports():
            notice("No model is scored yet, so there is no OKS to sort by. FiftyOne catches up when one is.")
        st.subheader("Saved views")
        st.table({view.name: view.description for view in VIEWS}, border="horizontal")


def _app(project: Project, job: Job, url: str) -> None:
    st.html(_STYLE)
    with st.container(key="fiftyone-buttons", horizontal=True, vertical_alignment="center"):
        if access.needs_sign_in():
            port = urlsplit(url).port
            with st.popover("On another computer?", type="tertiary"):
                st.text("FiftyOne has no sign-in, so it stays on the server. Forward its port, then reload this page:")
                st.code(f"ssh -L {port}:127.0.0.1:{port} SERVER", language=None)
        st.link_button("Open in its own tab", url, type="tertiary")
        if st.button("Stop FiftyOne"):
            jobs.cancel(project, job)
            st.rerun()
    html = "<iframe title='FiftyOne' allow='clipboard-write; fullscreen'></iframe>"
    st.components.v2.component("thermdata.fiftyone", html=html, js=_FRAME, isolate_styles=False)(
        key="fiftyone", data=url
    )
