"""A double click on a button counts once, also where another button has taken its place meanwhile."""

import streamlit as st

_SCRIPT = """
const onClick = (event) => {
  if (event.detail < 2 || !event.target.closest?.(".stButton, .stFormSubmitButton, .stDownloadButton")) return;
  event.preventDefault();
  event.stopPropagation();
};
export default () => {
  addEventListener("click", onClick, true);
  return () => removeEventListener("click", onClick, true);
};
"""


def ignore_second_clicks() -> None:
    st.components.v2.component("thermdata.clicks", js=_SCRIPT)(key="unseen-clicks")
