"""Ultralytics, made private and predictable. Import this module before Ultralytics itself.

Ultralytics then reports no usage, installs and downloads nothing, keeps its settings in thermdata's own folder,
unpickles only known classes, and leaves torch all its threads.
"""

import os
from pathlib import Path
from typing import Any, NoReturn

import torch
from PIL import Image

from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home

_INTEGRATIONS = ("sync", "clearml", "comet", "dvc", "mlflow", "raytune", "tensorboard", "wandb")


def load_model(path: Path) -> Any:
    """The checkpoint's Ultralytics model: float32, on the CPU, in eval mode, with its training settings in `.args`."""
    from ultralytics.nn.modules import Pose
    from ultralytics.nn.tasks import load_checkpoint

    remedy = "Choose an Ultralytics pose checkpoint, such as yolov8n-pose.pt."
    if not path.is_file():
        raise ThermdataError(f"There is no file {path}. {remedy}")
    try:
        model, _ = load_checkpoint(path.absolute())
        head = model.model[-1]
    except Exception as error:  # Foreign bytes can make an unpickler raise anything.
        raise ThermdataError(
            f"{path} can't be loaded: it is cut short, isn't a .pt checkpoint, or holds code other than "
            f"Ultralytics' own layers, which isn't safe to run. {remedy}"
        ) from error
    if not isinstance(head, Pose):
        raise ThermdataError(f"{path} is a {model.task} model, which finds no joints. {remedy}")
    points, values = head.kpt_shape
    if (points, values) != (JOINT_COUNT, 3):
        raise ThermdataError(
            f"{path} predicts {points} points of {values} values, not COCO's {JOINT_COUNT} joints with x, y and "
            f"confidence. {remedy}"
        )
    return model


def _set_up() -> None:
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", ULTRALYTICS_SAFE_LOAD="1")
    os.environ["YOLO_CONFIG_DIR"] = str(home("ultralytics"))
    os.environ.setdefault("YOLO_VERBOSE", "0")
    os.environ.pop("ULTRALYTICS_API_KEY", None)  # With a key, every training run is uploaded.

    threads, threads_were_chosen = torch.get_num_threads(), os.environ.get("OMP_NUM_THREADS")
    from ultralytics.data import utils as data_utils
    from ultralytics.nn import tasks
    from ultralytics.utils import SETTINGS, checks, downloads, events, patches, plotting, torch_utils

    if not threads_were_chosen:
        os.environ.pop("OMP_NUM_THREADS", None)  # Ultralytics has just set it to 1, for child processes too.
    torch_utils.NUM_THREADS = threads
    Image.open = patches._image_open  # Its stand-in tries to install a plugin whenever a file isn't an image.

    # These hold even if the user's script imported Ultralytics first; `dict.update` leaves their settings file alone.
    dict.update(SETTINGS, dict.fromkeys(_INTEGRATIONS, False), api_key="")
    events.events.enabled = checks.ONLINE = checks.AUTOINSTALL = False
    tasks.SAFE_LOAD = True
    downloads.safe_download = _refuse_download
    downloads.attempt_download_asset = _local_file
    data_utils.check_font = plotting.check_font = _bundled_font


def _refuse_download(*_: object, **__: object) -> NoReturn:
    raise ConnectionError("thermdata doesn't let Ultralytics download files.")


def _local_file(file: str | Path, *_: object, **__: object) -> str:
    """Take a path as it is: Ultralytics would drop its apostrophes, then look for it online."""
    if not Path(file).exists():
        _refuse_download()
    return str(file)


def _bundled_font(_: str) -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


_set_up()
