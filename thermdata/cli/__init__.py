"""The command line. A command parses, calls a workflow and prints; it imports that workflow only when it runs."""

import sys
from collections.abc import Callable

import typer

from thermdata.cli import colour, curation, data, footage, learning, models, predicting, serving, team, training, upkeep
from thermdata.cli.common import err
from thermdata.support.errors import ThermdataError

commands = typer.Typer(
    help="Turn thermal video into a 17-keypoint pose data set and a better model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_BY_TOPIC: dict[str, list[Callable[..., None]]] = {
    "The app": [serving.app, serving.demo],
    "Footage": [
        *(footage.ingest, footage.recordings, footage.tone, footage.rename, footage.remove),
        *(colour.pair, colour.unpair, data.split),
    ],
    "Labelling": [models.propose, learning.learn, team.queue, team.progress, team.invite, team.revoke],
    "Finding failures": [models.score, models.failures, serving.index, serving.browse, curation.audit, curation.select],
    "Models": [
        training.train,
        training.study,
        training.compare,
        training.adopt,
        predicting.predict,
        training.export_model,
    ],
    "Labels in and out": [data.import_, data.describe, data.export],
    "The project": [data.status, upkeep.check, upkeep.backup],
}
for topic, functions in _BY_TOPIC.items():
    for function in functions:
        commands.command(function.__name__.rstrip("_").replace("_", "-"), rich_help_panel=topic)(function)


def main() -> None:
    try:
        commands(prog_name="thermdata")
    except (ThermdataError, OSError) as error:
        err.print(f"Error: {error}", style="red")
        sys.exit(1)
