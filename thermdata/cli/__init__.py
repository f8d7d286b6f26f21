import typer

from thermdata.cli import serving

commands = typer.Typer()
commands.command()(serving.app)
commands.command("x")(serving.app)


def main() -> None:
    commands()
