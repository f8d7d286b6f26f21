"""The command line. A command parses, calls a workflow and prints; it imports that workflow only when it runs."""

import sys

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
for command in (
    *(serving.app, serving.demo),
    *(footage.ingest, footage.recordings, footage.rename, footage.remove),
    *(footage.tone, colour.pair, colour.unpair, models.propose, learning.learn),
    *(models.score, models.failures, serving.index, serving.browse),
    *(curation.audit, curation.select),
    *(training.train, training.study, training.compare, training.adopt, training.export_model, predicting.predict),
    *(data.import_, data.describe, data.export, data.split, data.status, upkeep.check, upkeep.backup),
    *(team.queue, team.progress, team.invite, team.revoke),
):
    commands.command(command.__name__.rstrip("_").replace("_", "-"))(command)


def main() -> None:
    try:
        commands(prog_name="thermdata")
    except (ThermdataError, OSError) as error:
        err.print(f"Error: {error}", style="red")
        sys.exit(1)
