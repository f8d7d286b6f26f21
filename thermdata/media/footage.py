"""Which of the files that a user points at are footage, and which belong together."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from thermdata.errors import ThermdataError

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
)
STILL_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")

_WHAT_IS_READ = f"thermdata reads videos ({' '.join(VIDEO_SUFFIXES)}) and stills ({' '.join(STILL_SUFFIXES)})."


@dataclass(frozen=True)
class Footage:
    """One video, named as its file without the extension, or the stills of one folder, named as the folder."""

    name: str
    kind: Literal["video", "stills"]
    files: tuple[Path, ...]


def find_footage(paths: Sequence[Path]) -> list[Footage]:
    """The footage among files and under folders, each once. Stills are in natural order: 2.png before 10.png."""
    together: dict[Path, set[Path]] = {}
    for path in paths:
        for file in _files_at(Path(os.path.abspath(path))):  # noqa: PTH100  (a link keeps the name the user gave it)
            together.setdefault(file if is_video(file) else file.parent, set()).add(file)
    return [
        Footage(place.stem, "video", (place,))
        if place in files
        else Footage(place.name or "stills", "stills", tuple(sorted(files, key=_natural_order)))
        for place, files in together.items()
    ]


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise ThermdataError(f"There is no file or folder {path}. Check the path.")
    if path.is_dir():
        if files := sorted(filter(_is_footage, _walk(path)), key=_natural_order):
            return files
        raise ThermdataError(f"There is no footage in {path} or its subfolders. {_WHAT_IS_READ}")
    if not _is_footage(path):
        raise ThermdataError(f"{path} isn't footage. {_WHAT_IS_READ}")
    return [path]


def _walk(top: Path) -> Iterator[Path]:
    """What isn't hidden under `top`, following links to folders but not in circles."""
    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=_refuse_folder, followlinks=True):
        seen.add(Path(folder).resolve())
        subfolders[:] = [name for name in subfolders if _is_shown(name) and Path(folder, name).resolve() not in seen]
        yield from (Path(folder, name) for name in names if _is_shown(name))


def _refuse_folder(error: OSError) -> NoReturn:
    raise ThermdataError(f"The folder {error.filename} can't be read: {error.strerror}. Check its permissions.")


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "$RECYCLE.BIN", "System Volume Information")


def _is_footage(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES + STILL_SUFFIXES and path.is_file()


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    parts = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path
