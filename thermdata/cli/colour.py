"""The commands for a colour camera beside the thermal one."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, run
from thermdata.support.errors import ThermdataError
from thermdata.support.home import DEFAULT_PROJECT

Recording = Annotated[str, typer.Argument(help="Its name, as `thermdata split` lists it.")]


def pair(
    recording: Recording,
    colour_video: Annotated[
        Path | None, typer.Argument(help="Without it, the present pairing is shown or corrected.")
    ] = None,
    point: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y,X,Y", help="One spot, in thermal and then colour pixels. Give three or four."),
    ] = None,
    offset: Annotated[
        float | None,
        typer.Option(help="The seconds into the colour video at which the thermal one begins.", show_default="found"),
    ] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Align a colour camera's video with a recording, so that proposals use both cameras."""
    try:
        points = [[float(part) for part in one.split(",")] for one in point or ()]
    except ValueError:
        raise ThermdataError("--point takes four numbers with commas between them, such as 120,85,260,190.") from None
    run(thermdata.pair, project, as_json, recording, colour_video, points=points, offset=offset)


def unpair(recording: Recording, project: Folder = DEFAULT_PROJECT, as_json: AsJson = False) -> None:
    """Undo a pairing, and delete the project's copy of the colour video."""
    run(thermdata.unpair, project, as_json, recording)
