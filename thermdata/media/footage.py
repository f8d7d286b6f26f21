"""Finding the footage among files and folders, and grouping it into recordings."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from thermdata.media.reader import READERS, Kind
from thermdata.media.readers import find_reader
from thermdata.support.archives import is_archive
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable

_OLDEST_FIRST = sorted(READERS, key=lambda one: (one.since, -READERS.index(one)))
VIDEO_SUFFIXES = tuple(dict.fromkeys(suffix for one in _OLDEST_FIRST if one.is_video for suffix in one.suffixes))
STILL_SUFFIXES = tuple(dict.fromkeys(suffix for one in _OLDEST_FIRST if not one.is_video for suffix in one.suffixes))

WHAT_IS_READ = (
    f"thermdata reads videos ({' '.join(VIDEO_SUFFIXES)}), "
    f"stills ({' '.join(STILL_SUFFIXES)}) and zip archives of them. "
    "A .csv or .npy file must hold a picture's matrix of temperatures."
)

_MOST_CAMERAS = 8
"""A folder with more holds crops or a collection. It stays one recording, whose tone keeps the scales apart."""
_STRAY = (".ds_store", "thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information")


@dataclass(frozen=True)
class Footage:
    """One video or stack, named as its file without the extension, or one camera's stills, named as their folder."""

    name: str
    kind: Kind | Literal["archive"]
    files: tuple[Path, ...]
    camera: str = ""
    """What tells these stills from the others of their folder, if it holds several cameras' stills."""


def find_footage(paths: Sequence[Path]) -> tuple[list[Footage], list[Path]]:
    """The footage among files and under folders, each once, and the other files that aren't stray or hidden.

    Stills are in natural order: 2.png before 10.png.
    """
    together: dict[tuple[Path, Kind | Literal["archive"]], dict[Path, str]] = {}
    others = []
    for path in paths:
        for file in _files_at(absolute(path)):
            kind, camera = _identify(file)
            if kind:
                together.setdefault((file.parent if kind == "stills" else file, kind), {})[file] = camera
            else:
                others.append(file)
    return [
        Footage(readable((place.name or kind) if kind == "stills" else place.stem), kind, tuple(files), camera)
        for (place, kind), cameras in together.items()
        for camera, files in _by_camera(cameras).items()
    ], others


def absolute(path: Path) -> Path:
    """Without any `..`. Unlike in a resolved path, a link keeps the name that the user gave it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise ThermdataError(readable(f"There is no file or folder {path}. Check the path."))
    if path.is_dir():
        return sorted(filter(Path.is_file, _walk(path)), key=natural_order)
    return [] if _is_stray(path.name) else [path]


def _identify(path: Path) -> tuple[Kind | Literal["archive"] | None, str]:
    """A file's kind and, of a still, its camera."""
    if not (reader := find_reader(path)):
        return "archive" if is_archive(path) else None, ""
    try:
        return (kind := reader.kind()), reader.camera() if kind == "stills" else ""
    except ThermdataError:  # Reading it will say what is wrong.
        return "stills", ""


def _by_camera(cameras: dict[Path, str]) -> dict[str, list[Path]]:
    """Each camera's files in natural order, the camera with the most first."""
    files, names = sorted(cameras, key=natural_order), Counter(cameras.values())
    if not 1 < len(names) <= _MOST_CAMERAS:
        return {"": files}
    return {name: [file for file in files if cameras[file] == name] for name, _ in names.most_common()}


def _walk(top: Path) -> Iterator[Path]:
    """Yield the files under `top` that aren't hidden. Links to folders are followed, each folder once."""
    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=_refuse_folder, followlinks=True):
        seen.add(Path(folder).resolve())
        subfolders[:] = [name for name in subfolders if _is_shown(name) and Path(folder, name).resolve() not in seen]
        yield from (Path(folder, name) for name in names if _is_shown(name))


def _refuse_folder(error: OSError) -> NoReturn:
    raise ThermdataError(
        f"The folder {readable(str(error.filename))} can't be read: {error.strerror}. Check its permissions."
    )


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and not _is_stray(name)


def _is_stray(name: str) -> bool:
    return name.startswith("._") or name.lower() in _STRAY


def natural_order(path: Path) -> tuple[list[str | int], Path]:
    parts = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path
