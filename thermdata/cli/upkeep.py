"""Commands that keep a project safe."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, run
from thermdata.support.home import DEFAULT_PROJECT


def check(
    repair: Annotated[
        bool, typer.Option("--repair", help="Draw lost images again, and remove what interrupted work left.")
    ] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Check the database, and every file against its hash."""
    run(thermdata.check, project, as_json, repair=repair)


def backup(
    folder: Annotated[
        Path | None, typer.Argument(help="A new folder, or an earlier backup.", show_default="PROJECT-backup")
    ] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Make a consistent copy of the project, while people work."""
    run(thermdata.backup, project, as_json, folder)
