"""The command that ranks likely label errors."""

from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, out, show, show_table
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.terminal import progress_bar

_SHOWN = 20


def audit(
    queue: Annotated[bool, typer.Option("--queue", help="Queue the frames for the editor, in rank order.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Rank likely errors in the labels of done and approved frames."""
    from thermdata.workflows.scoring import audit as workflow

    with progress_bar() as bar:
        result = workflow.audit(thermdata.Project.open(project), queue=queue, progress=bar)
    show(result, as_json)
    if as_json or not result.findings:
        return
    show_table(
        ["Suspicion", "Frame", "Source", "Index", "Person", "Reason"],
        [
            (
                f"{row['suspicion']:.2f}",
                row["frame"],
                row["source"],
                row["frame_index"],
                "–" if row["person"] is None else row["person"] + 1,
                row["reason"],
            )
            for row in result.findings[:_SHOWN]
        ],
    )
    if len(result.findings) > _SHOWN:
        out.print(f"These are the first {_SHOWN}; --json lists them all.", style="dim")
