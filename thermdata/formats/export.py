"""Putting an export's files in a folder without harming anything else there."""

import hashlib
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from thermdata.formats.labels import UNSPLIT, LabelledImage, Notes
from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing, sha256
from thermdata.support.progress import Progress
from thermdata.support.words import some

Files = dict[str, bytes | Path]
"""Each path in an export, with its content or the file to copy."""

MANIFEST = ".thermdata-export"
"""Lists the files that exports wrote, with their hashes, so that the next one knows its own."""
_ABSURD = 1e100


def stem_of(source: str, frame_index: int | None) -> str:
    """What an export calls a frame."""
    name = re.split(r"[/\\]", source)[-1]
    stem = re.sub(r"[^\w-]+", "_", name.rpartition(".")[0] or name)[:50]
    return stem if frame_index is None else f"{stem}_{frame_index:06}"


def named(images: Sequence[LabelledImage], notes: Notes) -> dict[str, LabelledImage]:
    """The images that have people or predictions, by stems that are readable and unique on any file system."""
    result = {}
    uses: Counter[str] = Counter()
    for image in images:
        stem = stem_of(image.source or image.path.name, image.frame_index)
        if image.people is None and image.predictions is None:
            notes.add("Images with neither a label nor a proposal were left out", stem)
            continue
        uses[stem.casefold()] += 1
        use = uses[stem.casefold()]
        result[stem if use == 1 else f"{stem}~{use}"] = image
    return result


def check_finite(images: dict[str, LabelledImage]) -> None:
    """JSON has no NaN or Infinity, and other tools fail on them far from the cause."""
    if not is_finite(*images.values()):
        stem = next(stem for stem, image in images.items() if not is_finite(image))
        raise ThermdataError(f"{stem} has a coordinate or a score that is NaN or absurd. Correct it in the editor.")


def is_finite(*images: LabelledImage) -> bool:
    """Whether every number is small enough for a box's area to be finite too."""
    values = [np.zeros(1)]
    for image in images:
        if image.people is not None:
            values += image.people.boxes, image.people.joints
        elif (guess := image.predictions) is not None:
            values += guess.boxes, guess.joints, guess.confidence, guess.scores
    numbers = np.concatenate(values, axis=None)
    return bool(numbers.min() > -_ABSURD and numbers.max() < _ABSURD)


def image_path(stem: str, image: LabelledImage) -> str:
    return f"images/{image.split or UNSPLIT}/{stem}{image.path.suffix.lower()}"


def shown_people(image: LabelledImage) -> People:
    """Its label, or else its proposal as a draft."""
    return image.proposal.as_draft(image.width, image.height) if image.proposal else image.people or People.of()


def write_export(folder: Path, files: Files, progress: Progress) -> None:
    """Make `files` the one export in `folder`. Nothing is touched if a file that no export wrote is in the way."""
    try:
        earlier = _read_manifest(folder)
        present = _own_files(folder, [*{**earlier, **files}], earlier, progress)
        wanted = {}
        for done, (name, content) in enumerate(files.items()):
            progress("Reading images", done, len(files))
            wanted[name] = sha256(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
        # Claim old and new alike first, so that an interrupted export can be run again.
        _write_manifest(folder, present, wanted)
        _remove_stale(folder, earlier, files)
        for done, (name, content) in enumerate(files.items(), 1):
            if present.get(name) != wanted[name]:
                _write(folder / name, content)
            progress("Writing files", done, len(files))
        _write_manifest(folder, wanted)
    except OSError as error:
        raise ThermdataError(f"Couldn't export to {folder}: {error}. Put that right and export again.") from error


def write_archive(path: Path, files: Files, progress: Progress) -> None:
    """The same as one zip file, which replaces only an earlier export's."""
    if path.exists():
        ours = False
        with suppress(OSError, BadZipFile), ZipFile(path) as earlier:
            ours = earlier.comment == _checksum(earlier)
        if not ours:
            raise ThermdataError(f"{path} wasn't written by thermdata, or was changed since. Choose another name.")
    with replacing(path, durable=False) as partial, ZipFile(partial, "w", strict_timestamps=False) as archive:
        for done, (name, content) in enumerate(files.items(), 1):
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content, ZIP_DEFLATED, 1)
            progress("Writing the archive", done, len(files))
        archive.comment = _checksum(archive)


def _checksum(archive: ZipFile) -> bytes:
    listing = json.dumps([(member.filename, member.CRC) for member in archive.infolist()])
    return f"thermdata {hashlib.sha256(listing.encode()).hexdigest()}".encode()


def _own_files(folder: Path, names: list[str], earlier: dict[str, list[str]], progress: Progress) -> dict[str, str]:
    """The hashes of those of `names` that exist, all of which must be as an earlier export left them."""
    present = {}
    for done, name in enumerate(names):
        progress("Checking the folder", done, len(names))
        if (path := folder / name).exists():
            present[name] = sha256(path)
    foreign = [name for name, digest in present.items() if digest not in earlier.get(name, ())]
    foreign += [str(path) for path in _parents(folder, names) if not path.resolve().is_relative_to(folder.resolve())]
    if foreign:
        raise ThermdataError(
            f"{folder} holds files that thermdata didn't write, or that were changed since: {some(foreign)}. "
            "Move them away, or export to another folder."
        )
    return present


def _remove_stale(folder: Path, earlier: dict[str, list[str]], files: Files) -> None:
    for name in earlier.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    # Ultralytics trusts its cache while the files' sizes are the same, which moving a joint doesn't change.
    for labels in _parents(folder, (name for name in earlier if name.startswith("labels/"))):
        labels.with_suffix(".cache").unlink(missing_ok=True)
    for emptied in _parents(folder, earlier):
        with suppress(OSError):  # Still in use.
            while emptied != folder:
                emptied.rmdir()
                emptied = emptied.parent


def _parents(folder: Path, names: Iterable[str]) -> set[Path]:
    return {(folder / name).parent for name in names}


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    if not (path := folder / MANIFEST).exists():
        return {}
    try:
        return {name: list(hashes) for name, hashes in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise ThermdataError(f"{path} is damaged, so the earlier export is unknown. Export to a new folder.") from error


def _write_manifest(folder: Path, *versions: dict[str, str]) -> None:
    hashes: dict[str, list[str]] = {}
    for version in versions:
        for name, digest in version.items():
            hashes.setdefault(name, []).append(digest)
    _write(folder / MANIFEST, json.dumps(hashes).encode())


def _write(path: Path, content: bytes | Path) -> None:
    with replacing(path, durable=False) as partial:
        if isinstance(content, Path):
            shutil.copyfile(content, partial)
        else:
            partial.write_bytes(content)
