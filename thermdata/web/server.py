"""Streamlit's settings, and serving the app from the command line."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from streamlit import config

from thermdata.support.errors import word_for_app
from thermdata.web import served
from thermdata.web.access import MIDDLEWARE
from thermdata.web.api import ROUTES
from thermdata.web.navigation import show_page
from thermdata.workflows.learning.automatic import keep_learning

OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 2000,
    "theme.base": "dark",
    "theme.backgroundColor": "#111317",
    "theme.secondaryBackgroundColor": "#1b1e25",
    "theme.borderColor": "#2e333d",
    "theme.primaryColor": "#e8681f",
    "theme.textColor": "#e8eaee",
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.9rem", "1.35rem", "1.1rem"],
}


def configure() -> None:
    """Apply OPTIONS to a server that `streamlit run` started."""
    for name, value in OPTIONS.items():
        config.set_option(name, value)
    if not config.get_option("server.address"):  # Its welcome would ask a web service for this computer's address.
        config.set_option("logger.hideWelcomeMessage", True)
        print("thermdata listens on every address, so it needs a link: `thermdata invite NAME --owner`.")


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """While the app runs, the project that it shows learns by itself."""
    word_for_app()
    stop = threading.Event()
    threading.Thread(target=keep_learning, args=(served.project, stop), daemon=True).start()
    yield
    stop.set()


def serve(folder: Path, *, host: str, port: int, public_url: str | None = None) -> None:
    """Serve a project until interrupted."""
    os.environ["THERMDATA_PROJECT"] = str(folder)
    if public_url:
        os.environ["THERMDATA_PUBLIC_URL"] = public_url
    # Headless, Streamlit would ask a web service for this computer's public address in its welcome message.
    quiet = {"server.headless": True, "logger.hideWelcomeMessage": True, "logger.level": "warning"}
    app = st.App(show_page, routes=ROUTES, middleware=MIDDLEWARE, lifespan=lifespan)
    app.run(config={**OPTIONS, **quiet, "server.address": host, "server.port": port})
