"""Sends the editor's changes that still wait in the browser, from any other page."""

import streamlit as st

from thermdata.store import Member
from thermdata.web import access, served

_LOADER = """
export default async (component) => {
  const { mount } = await import(new URL("/editor/elsewhere.js", location.href));
  return mount(component);
};
"""


def send_waiting_changes(visitor: Member) -> None:
    """The page runs again once they are saved, so that its figures include them."""
    whose = {"project": served.project().id, "member": visitor.name if access.needs_sign_in() else None}
    component = st.components.v2.component("thermdata.outbox", js=_LOADER, isolate_styles=False)
    component(key="outbox", data=whose, on_saved_change=lambda: None)
