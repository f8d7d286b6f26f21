"""Finding the files that labels name, inside the folders that the user named and nowhere else."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from thermdata.support.names import readable

Key = tuple[str, ...]

IMAGE_SUFFIXES = {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".tif", ".tiff", ".webp"}
_IGNORED_PARTS = {"", ".", "..", "images", "labels"}


def files_under(folder: Path) -> Iterator[Path]:
    """In order of name, without hidden files and without links that lead out of the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if not path.is_symlink() or (path.is_file() and path.resolve().is_relative_to(folder.resolve())):
                yield path


def key_of(path: str) -> Key:
    """The parts of a path from any machine that tell files apart. An image and its YOLO label share their folders."""
    parts = unicodedata.normalize("NFC", readable(path)).casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in _IGNORED_PARTS)


def without_suffix(key: Key) -> Key:
    return (*key[:-1], key[-1].rsplit(".", 1)[0]) if key else key


class ImageFinder:
    """The images under a folder, looked up by as much of the end of their path as fits."""

    def __init__(self, folder: Path, *, by_stem: bool = False) -> None:
        self._by_ending: dict[Key, list[Path]] = defaultdict(list)
        self._keys: dict[Path, Key] = {}
        for path in files_under(folder):
            if path.suffix.lower() in IMAGE_SUFFIXES:
                key = key_of(str(path).removeprefix(str(folder)))
                self._keys[path] = key = without_suffix(key) if by_stem else key
                for start in range(len(key)):
                    self._by_ending[key[start:]].append(path)
        self._subfolders = {key[-2] for key in self._keys.values() if len(key) > 1}

    def has(self, key: Key) -> bool:
        return bool(self.candidates(key))

    def is_elsewhere(self, key: Key, found: Path) -> bool:
        """Whether an image is in a folder of another name than `key` gives."""
        return len({key[-2:-1], self._keys[found][-2:-1]} - {()}) > 1

    def beside(self, images: Sequence[Path]) -> list[Path]:
        """The other images in the same folders as these."""
        known, folders = set(images), {path.parent for path in images}
        return [path for path in self._keys if path not in known and path.parent in folders]

    def candidates(self, key: Key) -> list[Path]:
        """The images that fit best."""
        for start in range(len(key)):
            if 0 < start == len(key) - 1 and key[-2] in self._subfolders:
                break  # Its folder is here without it, and frame 1 of another clip or split is no stand-in.
            if paths := self._by_ending.get(key[start:]):
                return [path for path in paths if self._keys[path] == key[start:]] or paths
        return []
