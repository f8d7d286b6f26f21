"""Commands that serve the app."""

import socket
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from thermdata.cli.common import FOLDER, Folder, out
from thermdata.errors import ThermdataError

Port = Annotated[int, typer.Option(min=1, max=65535)]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")]


def app(project: Folder = FOLDER, port: Port = 8501, browser: Open = True) -> None:
    """Serve the app."""
    from thermdata.web.server import serve

    serve(project, host="127.0.0.1", port=port)
