"""Options and output that the commands share."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

import thermdata
from thermdata.support.terminal import progress_bar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from thermdata.store import Project

Result = TypeVar("Result", bound="DataclassInstance")
Folder = Annotated[Path, typer.Option("--project", envvar="THERMDATA_PROJECT", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]
WEIGHTS = "A finished run, a .pt file, or an Ultralytics model's name."

# File names and notes are text, never Rich markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def show(result: "DataclassInstance", as_json: bool = False) -> None:
    """A result that has `problems` ends the command with a failure."""
    if as_json:
        print_json(asdict(result))
    else:
        out.print(str(result))
    if getattr(result, "problems", None):
        raise typer.Exit(1)


def run(work: Callable[..., Result], where: "Path | Project", as_json: bool, *given: Any, **options: Any) -> Result:
    """Call a workflow on a project, with a progress bar, and show its result."""
    with progress_bar() as bar:
        project = thermdata.Project.open(where) if isinstance(where, Path) else where
        result = project.despite_removals(lambda: work(project, *given, **options, progress=bar))
    show(result, as_json)
    return result


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, indent=2, default=str))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    table.columns[0].no_wrap = True
    # A log has no width to fit.
    (out if out.is_terminal else Console(markup=False, emoji=False, width=1000)).print(table)
