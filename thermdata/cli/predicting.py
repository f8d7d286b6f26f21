"""The command that puts a model to use."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import WEIGHTS, AsJson, show
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.terminal import progress_bar


def predict(
    footage: Annotated[list[Path], typer.Argument(help="Videos, stills, or folders or zip archives of them.")],
    out: Annotated[Path, typer.Option(help="The folder for NAME-poses.mp4 and NAME-poses.csv.")],
    weights: Annotated[str | None, typer.Option(help=WEIGHTS, show_default="the adopted model")] = None,
    palette: Annotated[str | None, typer.Option(help="What it was recorded in, as for ingest.")] = None,
    fps: Annotated[float | None, typer.Option(help="The frame rate of stills and stacks, which have no times.")] = None,
    project: Annotated[
        Path | None,
        typer.Option(envvar="THERMDATA_PROJECT", help="A project to take runs and tones from. It isn't changed."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a video with tracked skeletons, and a table of the joints."""
    there = project or thermdata.Project.exists(DEFAULT_PROJECT)
    opened = thermdata.Project.open(project or DEFAULT_PROJECT) if there else None
    with progress_bar() as bar:
        result = thermdata.predict(
            footage, out, weights=weights, project=opened, palette=palette, fps=fps, progress=bar
        )
    show(result, as_json)
