"""Finding a checkpoint by its path, or downloading it by its official name."""

import os
import re
import zipfile
from pathlib import Path

from thermdata.support.errors import ThermdataError
from thermdata.support.home import home

DEFAULT_WEIGHTS = "yolov8n-pose.pt"

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
PATIENCE_SECONDS = 5
SHA256 = {
    "yolov8n-pose.pt": "c6fa93dd1ee4a2c18c900a45c1d864a1c6f7aba75d84f91648a30b7fb641d212",
    "yolo11n-pose.pt": "869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0",
    "yolo26n-pose.pt": "eb3bb8268828aeaf515cec23a4bfafd793944a86fe9af94ba7823609c14522a9",
}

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
    import pooch

    def download(url: str, partial: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=PATIENCE_SECONDS, chunk_size=1 << 16)(url, partial, None)
        zipfile.ZipFile(partial).close()  # For those with no checksum. A checkpoint is a zip; a sign-in page isn't.

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, SHA256.get(path.name), path.name, path.parent, downloader=download)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        cause = "couldn't be fetched" if isinstance(error, OSError) else "what was fetched is damaged or another file"
        raise WeightsUnavailableError(
            f"{path.name} isn't on this machine and {cause}. Download {url} and save it as {path}, "
            "or choose other weights."
        ) from error
