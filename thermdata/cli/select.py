"""The command that picks what to label next."""

from typing import Annotated

import typer

from thermdata.cli.common import AsJson, Folder, out, show, show_table
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.terminal import progress_bar

_SHOWN = 20


def select(
    count: Annotated[int, typer.Argument(metavar="N", help="How many frames to queue.")],
    seed: Annotated[int | None, typer.Option(help="Makes the picks repeatable.", show_default="random")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Queue the N frames most worth labelling next."""
    from thermdata.store import Project
    from thermdata.workflows.scoring import select as workflow

    with progress_bar() as bar:
        result = workflow.select(Project.open(project), count, seed=seed, progress=bar)
    show(result, as_json)
    if as_json:
        return
    rows = [(one.frame, one.source, one.frame_index, one.reason) for one in result.frames]
    show_table(["Frame", "Source", "Index", "Why"], rows[:_SHOWN])
    if len(rows) > _SHOWN:
        out.print(f"… and {len(rows) - _SHOWN:,} more; --json lists them all.", style="dim")
