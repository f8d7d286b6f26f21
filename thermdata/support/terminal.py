"""Progress in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from thermdata.support.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each new activity."""
    err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Bar(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def report(activity: str, done: int, total: int) -> None:
            if not err.is_terminal and activity != bar.tasks[0].description:
                err.print(activity)
            bar.update(task, description=activity, completed=done, total=total or None)

        yield report
