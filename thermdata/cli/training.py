"""Commands that train models and choose between them."""

from pathlib import Path
from typing import Annotated

import typer

import thermdata
from thermdata.cli.common import WEIGHTS, AsJson, Folder, err, run
from thermdata.support.home import DEFAULT_PROJECT

Model = Annotated[str, typer.Argument(help=WEIGHTS)]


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
    unlabelled: Annotated[
        bool, typer.Option(help="Learn from the train split's unlabelled frames too, by pseudo-labels.")
    ] = False,
    name: Annotated[str | None, typer.Option(show_default="run-1, run-2, …")] = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Go on with this run, on its own settings.")] = None,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Train on the done frames, and score the run."""
    if resume:
        run(thermdata.resume, project, as_json, resume)
    else:
        recipe = {"loss": loss, "model": model, "augmentation": augmentation, "learning_rate": learning_rate}
        numbers = {"epochs": epochs, "imgsz": imgsz, "batch": batch, "seed": seed}
        run(thermdata.retrain, project, as_json, **recipe, **numbers, unlabelled=unlabelled, name=name)


def study(
    recipe: Annotated[
        Path, typer.Argument(help="A TOML file that lists losses, models, augmentations, seeds and so on.")
    ],
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how long it would take.")] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    parallel: Annotated[int, typer.Option(min=1, help="Runs at a time on each GPU, or each machine without.")] = 1,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Train a grid of runs and write a report with intervals. Give it again to go on after an interruption."""
    if estimate:
        run(thermdata.estimate_study, project, as_json, recipe, ray=ray, parallel=parallel)
    else:
        run(thermdata.study, project, as_json, recipe, ray=ray, parallel=parallel, announce=err.print)


def compare(
    models: Annotated[list[str], typer.Argument(help="Runs or other weights. Each is held against the first.")],
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Score models on the same frames, which none of them trained on."""
    run(thermdata.compare, project, as_json, models)


def adopt(
    model: Annotated[str | None, typer.Argument(help=WEIGHTS, show_default=False)] = None,
    pretrained: Annotated[bool, typer.Option("--pretrained", help="Go back to the pretrained model.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse, or can't be compared.")] = False,
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Make a model the project's proposer, unless it does worse than the present one."""
    run(thermdata.adopt, project, as_json, model, force=force, pretrained=pretrained)


def export_model(
    model: Model,
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path(),
    format: Annotated[str, typer.Option(help="onnx or openvino.")] = "onnx",
    project: Folder = DEFAULT_PROJECT,
    as_json: AsJson = False,
) -> None:
    """Write a run as ONNX or OpenVINO."""
    run(thermdata.export_model, project, as_json, model, folder, format=format)
