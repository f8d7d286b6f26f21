"""Commands that choose frames to look at: likely label errors, and what to label next."""

from collections.abc import Sequence
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, out, run, show_table
from thermdata.support.home import DEFAULT_PROJECT

_SHOWN = 20


def audit(
    queue: Annotated[bool, typer.Option("--queue", help="Queue the frames for the editor, in rank order.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Rank likely errors in the labels of done and approved frames."""
    rows = []
    for one in run(thermdata.audit, project, as_json, queue=queue).findings:
        person = "–" if one["person"] is None else one["person"] + 1
        rows.append((f"{one['suspicion']:.2f}", one["frame_name"], person, one["reason"], one["frame"]))
    if rows and not as_json:
        _show_first(["Suspicion", "Frame", "Person", "Reason", "ID"], rows)


def select(
    count: Annotated[int, typer.Argument(metavar="N", help="How many frames to queue.")],
    seed: Annotated[int | None, typer.Option(help="Makes the picks repeatable.", show_default="random")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Queue the N frames most worth labelling next."""
    picks = run(thermdata.select, project, as_json, count, seed=seed).frames
    if not as_json:
        _show_first(["Frame", "Why", "ID"], [(p.frame_name, p.reason, p.frame) for p in picks])


def _show_first(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    show_table(headers, rows[:_SHOWN])
    if len(rows) > _SHOWN:
        out.print(f"… and {len(rows) - _SHOWN:,} more; --json lists them all.", style="dim")
