"""The editor's page. The editor itself is in web/editor, and talks to web/api.py."""

import streamlit as st

from thermdata.web import served
from thermdata.web.widgets import heading, no_frames

# On several lines, or Streamlit takes it for a path. The module's own address is a blob, so the import's is spelt out.
_LOADER = """
export default async ({ parentElement }) => {
  const { mount } = await import(new URL("/editor/main.js", location.href));
  return mount(parentElement);
};
"""


def show() -> None:
    if not len(served.project().frames):
        heading("Annotate", "Correct the model's proposals, frame by frame.")
        no_frames("There are no frames to label yet.")
        _await_frames()
        return
    st.html("<p class='opening'>Opening the editor…</p>")  # The editor covers it.
    st.components.v2.component("thermdata.editor", js=_LOADER)(key="editor")


@st.fragment(run_every=3)
def _await_frames() -> None:
    if len(served.project().frames):
        st.rerun()
