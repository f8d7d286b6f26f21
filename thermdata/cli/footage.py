"""Commands that add, list, change and remove footage."""

from dataclasses import asdict
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, err, out, print_json, run, show, show_table
from thermdata.support.errors import ThermdataError
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.words import size

Name = Annotated[str, typer.Argument(help="Its name, as `thermdata recordings` lists it.")]
Palette = Annotated[
    str | None,
    typer.Option(help="white-hot, black-hot, colour, iron, rainbow, jet and so on.", show_default="recognised"),
]


def ingest(
    paths: Annotated[
        list[str], typer.Argument(help="Videos, stills, folders or zip archives of them, or a recording's name.")
    ],
    every: Annotated[
        int | None, typer.Option(min=1, help="Keep one frame in this many.", show_default="5 of a video, 1 of a stack")
    ] = None,
    start: Annotated[
        float | None, typer.Option("--from", metavar="S", help="Begin at this second of each video.")
    ] = None,
    stop: Annotated[float | None, typer.Option("--to", metavar="S", help="End before this second.")] = None,
    group: Annotated[str | None, typer.Option(help="A subject or sitting, which stays within one split.")] = None,
    palette: Palette = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Add videos, stills or folders, or more frames of a video that the project has."""
    options = {"every": every, "start": start, "stop": stop, "group": group, "palette": palette}
    run(thermdata.ingest, thermdata.Project.create(project), as_json, paths, **options)


def recordings(project: Folder = DEFAULT_PROJECT, as_json: AsJson = False) -> None:
    """List the recordings, with their size on disk, split and progress."""
    opened = thermdata.Project.open(project)
    listed = [(one, thermdata.size_on_disk(opened, one.id)) for one in thermdata.list_recordings(opened)]
    if as_json:
        print_json({"recordings": [asdict(one) | {"split": one.split, "bytes": space} for one, space in listed]})
        return
    show_table(
        ("Recording", "Kind", "Group", "Split", "Frames", "Proposed", "Labelled", "Size"),
        (
            (r.name, r.kind, r.group, r.split, f"{r.frames:,}", f"{r.proposed:,}", f"{r.labelled:,}", size(space))
            for r, space in listed
        ),
    )


def rename(
    recording: Name, name: Annotated[str, typer.Argument(help="The new name.")], project: Folder = DEFAULT_PROJECT
) -> None:
    """Rename a recording. It keeps its group and split."""
    renamed = thermdata.rename_recording(thermdata.Project.open(project), recording, name)
    out.print(f"{recording} is now called {renamed.name}. It stays in the group {renamed.group}.")


def remove(
    recording: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Delete a recording with its frames, labels and files. Runs keep their snapshots."""
    from thermdata.workflows.footage.manage import OutdatedPlanError

    opened = thermdata.Project.open(project)
    while True:
        plan = None if yes else thermdata.plan_removal(opened, recording)
        if plan:
            err.print(str(plan))
            if not _agrees("Remove it?"):
                raise ThermdataError("Nothing was removed. Answer y, or give --yes.")
        try:
            return show(thermdata.remove_recording(opened, plan or recording), as_json)
        except OutdatedPlanError as error:
            err.print(str(error))


def tone(
    recording: Name,
    palette: Palette = None,
    mask: Annotated[
        list[str] | None,
        typer.Option(metavar="L,T,R,B", help="Pixels to blank out, such as a logo. Repeatable; `none` removes all."),
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="The raw values to show as black and as white.")
    ] = None,
    auto: Annotated[bool, typer.Option("--auto", help="Work the palette and window out afresh.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Show or change a recording's palette, masks and window. Labels are kept."""
    masks = None if mask is None else [_numbers(one, "--mask") for one in mask if one != "none"]
    levels = _numbers(window, "--window") if window else None
    run(thermdata.set_tone, project, as_json, recording, palette=palette, masks=masks, window=levels, auto=auto)


def _agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:  # Ctrl+C, or a script with nothing to answer.
        return False


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ThermdataError(f"{option} takes numbers with commas between them, not {text!r}.") from None
