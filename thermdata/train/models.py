"""Building the network, and saving it so that plain Ultralytics loads it."""

import io
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
import ultralytics
from ultralytics.nn.modules import Pose
from ultralytics.nn.tasks import PoseModel, yaml_model_load

from thermdata.pose.skeleton import JOINT_COUNT, JOINTS
from thermdata.propose.ultralytics_setup import load_model
from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing
from thermdata.train.settings import Settings

_REMEDY = "Start from a YOLOv8 or YOLO11 pose checkpoint, such as yolov8n-pose.pt, or from yolov8n-pose.yaml."


def is_architecture(start: Path | str) -> bool:
    return Path(start).suffix == ".yaml"


def starting_model(start: Path | str) -> Any:
    if is_architecture(start):
        try:
            return build(yaml_model_load(start))
        except (FileNotFoundError, KeyError) as error:
            raise ThermdataError(f"{start} is not a pose architecture that Ultralytics knows. {_REMEDY}") from error
    trained = load_model(Path(start))
    model = build(trained.yaml)
    try:
        model.load_state_dict(trained.state_dict())  # Ultralytics' `load` would leave what doesn't fit untrained.
    except RuntimeError as error:
        raise ThermdataError(f"{start} is fused for inference or has more classes than person. {_REMEDY}") from error
    return model


def build(architecture: dict[str, Any]) -> Any:
    """An untrained network for one class and 17 joints."""
    model = PoseModel(deepcopy(architecture), nc=1, data_kpt_shape=[JOINT_COUNT, 3], verbose=False)
    if type(head := model.model[-1]) is not Pose or hasattr(head, "one2one_cv2") or head.reg_max == 1:
        raise ThermdataError(f"This model's head, like YOLO26's, has a loss of its own. {_REMEDY}")
    return model


def save(path: Path, architecture: dict[str, Any], parameters: dict[str, torch.Tensor], settings: Settings) -> None:
    """Write a checkpoint that holds no class of ours and no path of this machine."""
    model = build(architecture | {"yaml_file": Path(architecture.get("yaml_file", "")).name})
    model.load_state_dict(parameters)
    model.names, model.kpt_names = {0: "person"}, {0: list(JOINTS)}
    arguments = {"task": "pose", "imgsz": settings.imgsz, "epochs": settings.epochs, "batch": settings.batch}
    write(
        path,
        {
            "model": model.eval().requires_grad_(False),
            "train_args": arguments | {"seed": settings.seed},
            "epoch": -1,
            "version": ultralytics.__version__,
            "license": "AGPL-3.0",
        },
    )


def write(path: Path, content: dict[str, Any]) -> None:
    data = io.BytesIO()  # Writing by itself, torch reports a full disk as a fault of its own.
    torch.save(content, data)
    with replacing(path) as partial:
        partial.write_bytes(data.getbuffer())
