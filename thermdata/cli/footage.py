"""Commands that bring footage in."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, run
from thermdata.support.errors import ThermdataError
from thermdata.support.home import DEFAULT_PROJECT

Palette = Annotated[
    str | None,
    typer.Option(help="white-hot, black-hot, colour, iron, rainbow, jet and so on.", show_default="recognised"),
]


def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Videos, stills, or folders or zip archives of them.")],
    every: Annotated[
        int | None, typer.Option(min=1, help="Keep one frame in this many.", show_default="5 of a video, 1 of a stack")
    ] = None,
    group: Annotated[str | None, typer.Option(help="A subject or sitting, which stays within one split.")] = None,
    palette: Palette = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Add videos, stills or folders."""
    run(thermdata.ingest, thermdata.Project.create(project), as_json, paths, every=every, group=group, palette=palette)


def tone(
    recording: Annotated[str, typer.Argument(help="Its name, as `thermdata split` lists it.")],
    palette: Palette = None,
    mask: Annotated[
        list[str] | None,
        typer.Option(metavar="L,T,R,B", help="Pixels to blank out, such as a logo. Repeatable; `none` removes all."),
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="The raw values to show as black and as white.")
    ] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Show or change a recording's palette, masks and window. Labels are kept."""
    masks = None if mask is None else [_numbers(one, "--mask") for one in mask if one != "none"]
    levels = _numbers(window, "--window") if window else None
    run(thermdata.set_tone, project, as_json, recording, palette=palette, masks=masks, window=levels)


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ThermdataError(f"{option} takes numbers with commas between them, not {text!r}.") from None
