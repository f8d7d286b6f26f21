"""The script that Streamlit reruns: the pages, and who sees which."""

from pathlib import Path

import streamlit as st

from thermdata.support.errors import ThermdataError
from thermdata.web import access, served
from thermdata.web.address import follow_links, redirect
from thermdata.web.clicks import ignore_second_clicks
from thermdata.web.outbox import send_waiting_changes
from thermdata.web.pages import annotate, browse, exchange, failures, home, ingest, predict, propose, score, team, train
from thermdata.web.widgets import heading, notice

LOGO = Path(__file__).parent / "logo.svg"
_STYLE = (Path(__file__).parent / "style.css").read_text("utf-8")

PAGES = {
    "home": ("Home", home.show),
    "ingest": ("Ingest", ingest.show),
    "propose": ("Propose", propose.show),
    "annotate": ("Annotate", annotate.show),
    "team": ("Team", team.show),
    "score": ("Score", score.show),
    "failures": ("Failures", failures.show),
    "browse": ("Browse", browse.show),
    "train": ("Train", train.show),
    "predict": ("Predict", predict.show),
    "exchange": ("Import and export", exchange.show),
}
FOR_ANNOTATORS = ("annotate", "team")
"""The other pages take paths on the server or start jobs, which is for owners."""


def show_page() -> None:
    st.set_page_config(page_icon=LOGO, layout="wide")
    # Checked on every rerun: a websocket stays open after its owner's link is revoked.
    visitor = st.session_state["visitor"] = access.visitor(st.context.cookies)
    if visitor is None:
        st.error("Your link is no longer valid. Ask the project's owner for a new one.")
        return
    st.logo(str(LOGO), size="large")
    page = st.navigation([_page(path, visitor.owner) for path in PAGES], position="top")
    st.set_page_config(page_title=f"{page.title} · thermdata")
    st.html(f"<style>{_STYLE}</style>")
    follow_links()
    ignore_second_clicks()
    try:
        if visitor.owner and served.project().is_sample:
            home.show_next_link(page.url_path)
        if page.url_path != "annotate":
            send_waiting_changes(visitor)
        page.run()
    except ThermdataError as error:  # Such as a damaged database. Its message names paths on the server.
        heading("This page can't be shown", "Saves that haven't reached the project wait in the browser.")
        notice(str(error) if visitor.owner else "Tell the project's owner.", "bad")


def _page(path: str, owner: bool) -> st.Page:
    title, show = PAGES[path]
    if owner or path in FOR_ANNOTATORS:
        return st.Page(show, title=title, url_path=path, default=path == "home")
    return st.Page(
        lambda: redirect("annotate"), title=title, url_path=path, default=path == "home", visibility="hidden"
    )
