"""Exporting a model to ONNX or OpenVINO, through Ultralytics' own exporter."""

import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from thermdata.support.errors import ThermdataError

FORMATS = {"onnx": "{}.onnx", "openvino": "{}_openvino_model"}
"""Ultralytics knows a format by the end of its name."""


def export(weights: Path, name: str, format: str, folder: Path) -> Path:
    """Write into `folder`, for square images of the size that the model was trained at."""
    if format not in FORMATS:
        raise ThermdataError(f"There is no model format {format!r}. Choose {' or '.join(FORMATS)}.")
    target = folder / FORMATS[format].format(name)
    if target.exists():
        raise ThermdataError(f"{target} exists already. Remove it, or name another folder.")
    from thermdata.propose.ultralytics_setup import load_model

    load_model(weights)
    from ultralytics import YOLO

    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as scratch, warnings.catch_warnings(action="ignore"):
        copy = shutil.copyfile(weights, Path(scratch, f"{name}.pt"))  # The exporter writes beside its input.
        options = {"simplify": False} if format == "onnx" else {}  # That would need two more packages.
        Path(YOLO(copy).export(format=format, device="cpu", **options)).rename(target)
    return target
