"""Commands for labelling as a team."""

from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, out, print_json, show, show_table
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.words import count, duration, figure


def queue(
    frames: Annotated[list[int] | None, typer.Argument(help="Frame ids to queue, in order.")] = None,
    name: Annotated[str, typer.Option(help="The new queue's name.")] = "Selected frames",
    purpose: Annotated[str, typer.Option(help="label, review, blind or calibrate.")] = "label",
    calibration: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Queue N random frames for everyone to label blind.")
    ] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Remove a queue; its labels stay.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """List, add or remove the editor's queues."""
    from thermdata.workflows.labelling import queues

    opened = thermdata.Project.open(project)
    if remove:
        opened.queues.remove(opened.queues[remove])
    if frames:
        queues.queue_frames(opened, name, frames, purpose=purpose)
    if calibration:
        queues.calibration_batch(opened, calibration)
    rows = [(q.id, q.name, q.purpose.value, opened.queues.left(q, "")) for q in opened.queues.all()]
    if as_json:
        print_json({"queues": [dict(zip(("id", "name", "purpose", "left"), row, strict=True)) for row in rows]})
    else:
        show_table(["ID", "Name", "Purpose", "Frames left"], rows)


def progress(project: Folder = DEFAULT_PROJECT, as_json: AsJson = False) -> None:
    """Show each annotator's pace, the time left, and how well they agree."""
    from thermdata.workflows.labelling.team import team_progress

    result = team_progress(thermdata.Project.open(project))
    if as_json:
        show(result, as_json)
        return
    rows = [rates.as_text() for rates in (*result.annotators, result.everyone)]
    show_table(list(rows[0]), [list(row.values()) for row in rows])
    estimate = f", about {duration(result.hours_left * 3600)} of work" if result.hours_left else ""
    out.print(f"{count(result.frames_left, 'frame')} left{estimate}.")
    if agreed := result.agreement:
        out.print(f"Annotators agree at OKS {figure(agreed.oks)} on {count(agreed.frames, 'blind frame')}.")
        show_table(["Joint", "KS"], [(joint, figure(value)) for joint, value in agreed.joints.items()])


def invite(
    name: Annotated[str, typer.Argument(help="The name that their labels will carry.")],
    owner: Annotated[bool, typer.Option("--owner", help="Let them name paths and run jobs too.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="End the link that they have, for a new one.")] = False,
    project: Folder = DEFAULT_PROJECT,
) -> None:
    """Print a personal sign-in link for a shared app."""
    from thermdata.workflows.labelling.sharing import invite

    out.print(invite(thermdata.Project.open(project), name, owner=owner, replace=replace))


def revoke(name: str, project: Folder = DEFAULT_PROJECT) -> None:
    """Make a person's link stop working. Their labels stay."""
    thermdata.Project.open(project).members.revoke(name)
    out.print(f"{name} can no longer sign in.")
