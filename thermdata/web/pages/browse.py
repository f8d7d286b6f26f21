"""The FiftyOne App, started as a job and shown in the page."""

from urllib.parse import urlsplit

import streamlit as st

from thermdata.store import JobState
from thermdata.web import access, job_panel, served
from thermdata.web.widgets import first_do, heading, notice
from thermdata.workflows.background import jobs
from thermdata.workflows.browsing.index import VIEWS, view_url


def show() -> None:
    project = served.project()
    heading("Browse", "Every frame in FiftyOne, with labels in green, predictions in blue, and OKS to sort by.")
    if not len(project.frames):
        first_do("There are no frames to browse yet.", "Add footage", "ingest")
        return
    job = job_panel.last_job(project, "browse")
    if slug := st.query_params.pop("view", None):
        st.session_state["wanted view"] = slug
        if not job_panel.is_running(project, "browse"):
            job_panel.start(project, "browse", app_url=access.own_url())
    if job is None or job.state is not JobState.RUNNING:
        if job and job.state is JobState.FAILED:
            notice(job.message, "bad")
        with st.container(border=True):
            st.text("FiftyOne runs on this computer, with a database that is set up on first use.")
            if st.button("Start FiftyOne", type="primary"):
                job_panel.start(project, "browse", app_url=access.own_url())
        st.subheader("Saved views")
        st.table({view.name: view.description for view in VIEWS}, border="horizontal")
    elif job.url is None:
        job_panel.follow(project, job)
    else:
        st.html("<style>[data-testid='stMainBlockContainer'] { max-width: none !important; }</style>")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            views = {view.slug: view for view in VIEWS}
            if (wanted := st.session_state.pop("wanted view", None)) in views:
                st.session_state["view"] = wanted
            chosen = st.selectbox(
                "Saved view",
                views,
                format_func=lambda slug: views[slug].name,
                index=None,
                key="view",
                placeholder="All frames",
            )
            url = view_url(job.url, views[chosen]) if chosen else job.url
            st.link_button("Open in its own tab", url)
            if st.button("Stop FiftyOne"):
                jobs.cancel(project, job)
                st.rerun()
        if not project.scores.reports():
            notice("No model is scored yet, so there is no OKS to sort by. FiftyOne catches up when one is.")
        if access.needs_sign_in():
            port = urlsplit(job.url).port
            notice(f"FiftyOne has no sign-in, so it stays on the server. Use: ssh -L {port}:127.0.0.1:{port} SERVER")
        st.iframe(url, height=760)
