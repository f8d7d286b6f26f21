"""Options and output that the commands share."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar
from rich.table import Table

from thermdata.progress import Progress

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Folder = Annotated[Path, typer.Option("--project", envvar="THERMDATA_PROJECT", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]
WeightsOption = Annotated[
    str | None,
    typer.Option(
        "--weights", envvar="THERMDATA_WEIGHTS", help="A finished run, a .pt file, or an Ultralytics model's name."
    ),
]

# File names and notes are text, never Rich markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each new activity."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Bar(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def report(activity: str, done: int, total: int) -> None:
            if not err.is_terminal and activity != bar.tasks[0].description:
                err.print(activity)
            bar.update(task, description=activity, completed=done, total=total or None)

        yield report


def show(result: "DataclassInstance", as_json: bool = False) -> None:
    if as_json:
        print_json(asdict(result))
    else:
        out.print(str(result))


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, indent=2, default=str))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    out.print(table)
