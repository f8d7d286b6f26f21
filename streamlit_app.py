"""`streamlit run streamlit_app.py` serves the project that THERMDATA_PROJECT names."""

import streamlit as st

from thermdata.web import access, api, navigation, server

server.configure()
app = st.App(navigation.show_page, routes=api.ROUTES, middleware=access.MIDDLEWARE, lifespan=server.lifespan)
