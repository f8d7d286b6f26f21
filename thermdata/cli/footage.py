"""Commands that bring footage in."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, show
from thermdata.home import DEFAULT_PROJECT
from thermdata.terminal import progress_bar


def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Videos, stills, or folders of them.")],
    every: Annotated[int, typer.Option(min=1, help="Keep one video frame in this many.")] = 5,
    group: Annotated[str | None, typer.Option(help="A subject or sitting, which stays within one split.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Add videos, stills or folders."""
    with progress_bar() as bar:
        result = thermdata.ingest(thermdata.Project.create(project), paths, every=every, group=group, progress=bar)
    show(result, as_json)
