"""The command that trains the labelling model."""

from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import WEIGHTS, AsJson, Folder, out, run
from thermdata.support.home import DEFAULT_PROJECT


def learn(
    weights: Annotated[
        str | None, typer.Option(help=f"What to begin from. {WEIGHTS}", show_default="the proposer's")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Training steps.", show_default="by how much is new")] = None,
    automatic: Annotated[
        bool | None, typer.Option("--automatic/--manual", help="Only set whether the app learns by itself.")
    ] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Train the labelling model on the footage and the labels. `propose` then uses it."""
    if automatic is None:
        run(thermdata.learn, project, as_json, weights=weights, steps=steps)
        return
    thermdata.set_automatic_learning(thermdata.Project.open(project), automatic)
    out.print("The app learns by itself." if automatic else "The project learns only when you run `thermdata learn`.")
