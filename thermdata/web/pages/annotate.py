"""The editor's page. The editor itself is in web/editor, and talks to web/api.py."""

import streamlit as st

# On several lines, or Streamlit takes it for a path. The module's own address is a blob, so the import's is spelt out.
_LOADER = """
export default async ({ parentElement }) => {
  const { mount } = await import(new URL("/editor/main.js", location.href));
  return mount(parentElement);
};
"""


def show() -> None:
    st.components.v2.component("thermdata.editor", js=_LOADER)(key="editor")
