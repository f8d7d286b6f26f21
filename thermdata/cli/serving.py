"""Commands that serve the app and FiftyOne."""

import getpass
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, out, show
from thermdata.support.home import DEFAULT_PROJECT, SAMPLE_PROJECT
from thermdata.support.ports import LOOPBACK, free_port, is_listening
from thermdata.support.terminal import progress_bar

if TYPE_CHECKING:
    from thermdata.store import Project

Port = Annotated[int, typer.Option(min=1, max=65535)]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")]


def app(
    port: Port = 8501,
    host: Annotated[str, typer.Option(help="Any other address than loopback requires personal links.")] = LOOPBACK,
    public_url: Annotated[
        str | None, typer.Option(envvar="THERMDATA_PUBLIC_URL", help="The address of a proxy in front of the app.")
    ] = None,
    browser: Open = True,
    project: Folder = DEFAULT_PROJECT,
) -> None:
    """Serve the app."""
    free_port(port, host)
    _serve(thermdata.Project.create(project), host, port, public_url, "/", browser)


def demo(
    port: Port = 8501,
    browser: Open = True,
    project: Annotated[Path, typer.Option(envvar="THERMDATA_PROJECT", help="The sample's folder.")] = SAMPLE_PROJECT,
) -> None:
    """Open the editor on simulated sample clips."""
    from thermdata.workflows.sample import open_sample

    free_port(port)
    with progress_bar() as bar:
        sample = open_sample(project, progress=bar)
    _serve(sample, LOOPBACK, port, None, "/annotate", browser)


def index(project: Folder = DEFAULT_PROJECT, as_json: AsJson = False) -> None:
    """Bring the FiftyOne data set up to date."""
    with progress_bar() as bar:
        result = thermdata.update_index(thermdata.Project.open(project), progress=bar)
    show(result, as_json)


def browse(
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="a free one")] = None,
    browser: Open = True,
    project: Folder = DEFAULT_PROJECT,
) -> None:
    """Open the frames in FiftyOne, which follows the project until you stop it."""
    from thermdata.workflows.browsing.index import browsing

    opened = thermdata.Project.open(project)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        with progress_bar() as bar:
            url = stack.enter_context(browsing(opened, port=port, progress=bar))
        out.print(f"FiftyOne is at {url}. Press Ctrl+C to stop it.")
        if browser:
            webbrowser.open(url)
        threading.Event().wait()


def _serve(project: "Project", host: str, port: int, public_url: str | None, page: str, browser: bool) -> None:
    from thermdata.web.server import serve
    from thermdata.workflows.labelling.sharing import app_url, invite, is_loopback

    url = app_url(host, port, public_url)
    link = url + page
    if public_url or not is_loopback(host):
        project.set("url", url)
        if not any(member.owner for member in project.members.all()):
            name = getpass.getuser()
            link = invite(project, f"{name} (owner)" if project.members.called(name) else name, owner=True)
        out.print("Everyone signs in with a personal link: make one with `thermdata invite NAME [--owner]`.")

    def announce() -> None:
        while not is_listening(port, host):
            time.sleep(0.05)
        out.print(f"thermdata is serving {project.folder} at {link}\nPress Ctrl+C to stop it.")
        if browser:
            webbrowser.open(link)

    threading.Thread(target=announce, daemon=True).start()
    with suppress(KeyboardInterrupt):
        serve(project.folder, host=host, port=port, public_url=public_url)
