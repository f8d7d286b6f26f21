"""Commands that train models and choose between them."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import AsJson, Folder, err, show
from thermdata.support.home import DEFAULT_PROJECT
from thermdata.support.terminal import progress_bar

Model = Annotated[str, typer.Argument(help="A finished run, a .pt file, or an Ultralytics model's name.")]


def train(
    loss: Annotated[
        str, typer.Option(help="oks, l1, l2, oks+l1, oks+l2, scaled_l1, or a sum like 0.5*oks+0.5*l1.")
    ] = "oks+l1",
    model: Annotated[
        str | None,
        typer.Option(
            help="Weights or a run to start from; yolov8n-pose.yaml is from scratch.", show_default="yolov8n-pose.pt"
        ),
    ] = None,
    augmentation: Annotated[str, typer.Option(help="thermal, light, or Ultralytics' stock.")] = "light",
    epochs: int = 100,
    imgsz: Annotated[int | None, typer.Option(show_default="640, or that of the run started from")] = None,
    batch: int = 16,
    seed: int = 0,
    learning_rate: Annotated[float | None, typer.Option(show_default="to suit the start")] = None,
    name: Annotated[str | None, typer.Option(show_default="run-1, run-2, …")] = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Go on with this run, on its own settings.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Train on the done frames, and score the run."""
    opened = thermdata.Project.open(project)
    with progress_bar() as bar:
        if resume:
            result = thermdata.resume(opened, resume, progress=bar)
        else:
            result = thermdata.retrain(
                opened,
                loss=loss,
                model=model,
                augmentation=augmentation,
                epochs=epochs,
                imgsz=imgsz,
                batch=batch,
                seed=seed,
                learning_rate=learning_rate,
                name=name,
                progress=bar,
            )
    show(result, as_json)


def study(
    recipe: Annotated[Path, typer.Argument(help="A TOML file that lists losses, models, augmentations and seeds.")],
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how long it would take.")] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    parallel: Annotated[int, typer.Option(min=1, help="Runs at a time on each GPU, or each machine without.")] = 1,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Train a grid of runs and write a report with intervals. Give it again to go on after an interruption."""
    opened = thermdata.Project.open(project)
    if estimate:
        with progress_bar() as bar:
            forecast = thermdata.estimate_study(opened, recipe, ray=ray, parallel=parallel, progress=bar)
        return show(forecast, as_json)
    with progress_bar() as bar:
        result = thermdata.study(opened, recipe, ray=ray, parallel=parallel, announce=err.print, progress=bar)
    return show(result, as_json)


def compare(
    models: Annotated[list[str], typer.Argument(help="Runs or other weights. Each is held against the first.")],
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Score models on the same frames, which none of them trained on."""
    with progress_bar() as bar:
        result = thermdata.compare(thermdata.Project.open(project), models, progress=bar)
    show(result, as_json)


def adopt(
    model: Model,
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse, or can't be compared.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Make a model the project's proposer, unless it does worse than the present one."""
    with progress_bar() as bar:
        result = thermdata.adopt(thermdata.Project.open(project), model, force=force, progress=bar)
    show(result, as_json)


def export_model(
    model: Model,
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path(),
    format: Annotated[str, typer.Option(help="onnx or openvino.")] = "onnx",
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Write a run as ONNX or OpenVINO."""
    with progress_bar() as bar:
        result = thermdata.export_model(thermdata.Project.open(project), model, folder, format=format, progress=bar)
    show(result, as_json)
