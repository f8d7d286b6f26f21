"""Finding a checkpoint by path or by its official name."""

import os
import re
import zipfile
from pathlib import Path

from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing
from thermdata.support.home import home

DEFAULT_WEIGHTS = "yolov8n-pose.pt"

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
PATIENCE_SECONDS = 5

_OFFICIAL = re.compile(r"(yolo(v8|11|26)[nsmlx]-pose|yolov8x-pose-p6)\.pt")


class WeightsUnavailableError(ThermdataError):
    """Official weights that are not on this machine and can't be fetched."""


def find_weights(name_or_path: str) -> Path:
    """An existing file, or else an official pose checkpoint, which is fetched from Ultralytics on first use."""
    path = Path(os.path.expanduser(name_or_path))  # noqa: PTH111  (pathlib's raises on "~typo")
    if path.is_file():
        return path.absolute()
    name = name_or_path.removesuffix(".pt") + ".pt"
    if not _OFFICIAL.fullmatch(name):
        raise ThermdataError(
            f"{name_or_path} is neither a file nor the name of an Ultralytics pose model. "
            f"Give the path of a .pt file, or a name such as {DEFAULT_WEIGHTS} or yolo11s-pose.pt."
        )
    cached = home("weights") / name
    if not cached.is_file():
        _fetch(f"{RELEASE}/{name}", cached)
    return cached


def _fetch(url: str, path: Path) -> None:
    import requests

    try:
        with replacing(path) as partial, requests.get(url, stream=True, timeout=PATIENCE_SECONDS) as response:
            response.raise_for_status()
            with partial.open("wb") as file:
                file.writelines(response.iter_content(1 << 16))
            zipfile.ZipFile(partial).close()  # A checkpoint is a zip; a Wi-Fi sign-in page isn't.
    except (OSError, zipfile.BadZipFile) as error:
        raise WeightsUnavailableError(
            f"{path.name} isn't on this machine and couldn't be fetched. Download {url} and save it as {path}, "
            "or choose other weights."
        ) from error
