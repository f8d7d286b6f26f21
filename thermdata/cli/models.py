"""Commands that run and score models."""

from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import WEIGHTS, AsJson, Folder, out, run, show, show_table
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.words import figure, frame_name

WeightsOption = Annotated[str | None, typer.Option(help=f"{WEIGHTS} Or the name given to imported predictions.")]
_WORST_SHOWN = 5


def propose(
    weights: WeightsOption = None,
    effort: Annotated[str, typer.Option(help="fast, or thorough for fewer corrections.")] = "fast",
    recording: Annotated[str | None, typer.Option(help="Only this recording, by its name.")] = None,
    imgsz: Annotated[
        int | None,
        typer.Option(help="The long side that frames are scaled to.", show_default="suits the people's size"),
    ] = None,
    min_score: Annotated[float, typer.Option(help="Lower finds fainter people, and more false ones.")] = 0.25,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Propose boxes and keypoints.

    By default it uses the labelling model, else the adopted model, THERMDATA_WEIGHTS or yolov8n-pose.pt.
    """
    options = {"recording": recording, "imgsz": imgsz, "min_score": min_score}
    run(thermdata.propose_people, project, as_json, weights=weights, effort=effort, **options)


def score(
    weights: WeightsOption = None,
    split: Annotated[
        str | None, typer.Option(help="train, val, test or all. By default test, once that has labels.")
    ] = None,
    out_of_fold: Annotated[
        str | None, typer.Option(metavar="RUN", help="Retrain this run fold by fold, for a fair OKS on its own frames.")
    ] = None,
    folds: Annotated[int, typer.Option(help="For --out-of-fold.")] = 3,
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Measure the uncertainty of the unlabelled frames instead.")
    ] = False,
    afresh: Annotated[bool, typer.Option("--afresh", help="Make the kept predictions again.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Score a model against the labels, by default the one that proposed last."""
    if unlabelled:
        run(thermdata.measure_uncertainty, project, as_json)
        return
    if out_of_fold:
        result = run(thermdata.score_out_of_fold, project, as_json, out_of_fold, folds=folds)
    else:
        result = run(thermdata.score, project, as_json, weights=weights, split=split, afresh=afresh)
    if as_json:
        return
    worst, frames = result.by_frame[:_WORST_SHOWN], thermdata.Project.open(project).frames
    show_table(
        ["Labels", "Frames", "OKS", "Body OKS"],
        [(basis, row["frames"], figure(row["oks"]), figure(row["body_oks"])) for basis, row in result.by_basis.items()],
    )
    show_table(
        ["Worst frames", "OKS", "Worst joint"],
        [(frame_name(frames[row["frame"]]), figure(row["oks"]), row["worst_joint"] or "–") for row in worst],
    )
    out.print(result.convention, style="dim")


def failures(
    model: Annotated[str | None, typer.Option(help="A scored model's name.", show_default="the last scored")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Show OKS by slice: occluded, rotated, lying and so on."""
    result = thermdata.failures(thermdata.Project.open(project), model=model)
    if not as_json:
        rows = result.as_text()
        show_table(list(rows[0]), [list(row.values()) for row in rows])
    show(result, as_json)
