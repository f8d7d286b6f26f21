"""Commands that bring labels in and out, and count them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, out, run, show, show_table
from thermdata.support.errors import ThermdataError
from thermdata.support.home import DEFAULT_PROJECT


def import_(
    path: Annotated[Path, typer.Argument(help="COCO, YOLO, CVAT, Label Studio or LabelMe: a file, folder or zip.")],
    images: Annotated[Path | None, typer.Option(help="Where the images are, if not beside the labels.")] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Read a model's predictions, and keep them under this name: a COCO results list, or what MMPose, "
            "AlphaPose, OpenPose or Ultralytics wrote.",
        ),
    ] = None,
    ids_from: Annotated[
        Path | None,
        typer.Option(metavar="COCO_FILE", help="With --model: what it was run on, if not this project's export."),
    ] = None,
    recording: Annotated[str | None, typer.Option(help="With --model: the recording, if the files don't say.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overrule labels that differ, or drop the model's earlier predictions.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Add labels that were made elsewhere, with their images; or another model's predictions."""
    if model is not None:
        if images:
            raise ThermdataError(
                "Predictions attach to the project's frames. Ingest the images, and leave out --images."
            )
        options = {"ids_from": ids_from, "recording": recording, "replace": replace, "dry_run": dry_run}
        run(thermdata.import_predictions, project, as_json, path, model=model, **options)
        return
    if ids_from or recording:
        raise ThermdataError("--ids-from and --recording are for a model's predictions. Name the model with --model.")
    with TemporaryDirectory() as nowhere:
        opened = thermdata.Project.create(nowhere if dry_run and not thermdata.Project.exists(project) else project)
        run(thermdata.import_labels, opened, as_json, path, images=images, replace_labels=replace, dry_run=dry_run)


def export(
    folder: Annotated[Path, typer.Argument(help="Where to write: a folder, or a .zip.")],
    format: Annotated[str, typer.Option(help="coco, yolo, cvat, label-studio, csv or parquet.")] = "coco",
    proposals: Annotated[bool, typer.Option("--proposals", help="Write the latest proposals, with a score.")] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=VALUE", help="split, recording, group, state, activity, tag or slice. Repeatable."),
    ] = None,
    since: Annotated[Path | None, typer.Option(help="An earlier export, to say what has changed since.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Write the done frames and their labels as a data set, with a data card."""
    chosen: dict[str, list[str]] = {}
    for kind, _, value in (pair.partition("=") for pair in only or ()):
        chosen.setdefault(kind, []).append(value)
    run(thermdata.export_labels, project, as_json, folder, format=format, proposals=proposals, only=chosen, since=since)


def describe(
    name: Annotated[str | None, typer.Option(help="The data set's name.")] = None,
    version: Annotated[str | None, typer.Option(help="Such as 1.0.")] = None,
    licence: Annotated[str | None, typer.Option("--licence", "--license", help="Such as CC BY 4.0.")] = None,
    citation: Annotated[str | None, typer.Option(help="How to cite it, as plain text or BibTeX.")] = None,
    camera: Annotated[str | None, typer.Option(help="The camera or cameras that recorded it.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Show or set the name, version, licence, citation and camera that every export carries."""
    from thermdata.workflows.exchange import describe as details

    opened = thermdata.Project.open(project)
    show(
        details.describe(opened, name=name, version=version, licence=licence, citation=citation, camera=camera), as_json
    )


def split(
    group: Annotated[
        list[str] | None, typer.Option(metavar="RECORDING=GROUP", help="Move a recording to a group. Repeatable.")
    ] = None,
    redraw: Annotated[bool, typer.Option("--redraw", help="Draw all splits anew.")] = False,
    seed: Annotated[int | None, typer.Option(help="For a redraw that can be repeated.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Show, regroup or redraw the splits."""
    from thermdata.workflows.footage import split as splits

    opened = thermdata.Project.open(project)
    if group:
        if not all("=" in pair for pair in group):
            raise ThermdataError("--group takes a recording and its group, such as --group clip1=subject-a.")
        for note in splits.regroup(opened, dict(pair.rsplit("=", 1) for pair in group)):
            typer.echo(note, err=True)
    if redraw:
        splits.redraw(opened, seed=seed)
    result = thermdata.status(opened)
    if as_json:
        return show(result, as_json)
    names = [name for name in ("train", "val", "test", "gap") if name in result.splits]
    rows = [(r.name, r.group, *(r.splits.get(name, "") for name in names)) for r in result.recordings]
    totals = [(total, "", *(result.splits[name][total] for name in names)) for total in ("frames", "labelled")]
    show_table(["Recording", "Group", *names], [*rows, (), *totals])
    return out.print(*result.notes)


def status(project: Folder = DEFAULT_PROJECT, as_json: AsJson = False) -> None:
    """Count the frames, labels and runs."""
    show(thermdata.status(thermdata.Project.open(project)), as_json)
