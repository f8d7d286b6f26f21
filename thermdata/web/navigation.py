"""The script that Streamlit reruns: the pages, and who sees which."""

import streamlit as st

from thermdata.web.pages import annotate


def show_page() -> None:
    st.set_page_config(page_title="thermdata", layout="wide")
    pages = [
        st.Page(lambda: None, title="Home", url_path="home", default=True),
        st.Page(annotate.show, title="Annotate", url_path="annotate"),
    ]
    st.navigation(pages, position="top").run()
