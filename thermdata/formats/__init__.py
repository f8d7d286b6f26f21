"""Label files to people and back, one module per format."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from thermdata.formats import table
from thermdata.formats.coco import write as coco
from thermdata.formats.cvat import write as cvat
from thermdata.formats.export import Files, check_finite, named, write_archive, write_export
from thermdata.formats.joint_order import impossible_bodies
from thermdata.formats.labels import LabelledImage, LabelSet, Notes, Split
from thermdata.formats.labelstudio import write as labelstudio
from thermdata.formats.release import Release
from thermdata.formats.yolo import write as yolo
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.progress import Progress, silent

if TYPE_CHECKING:
    from thermdata.formats.search import Search

_WRITERS = {
    "coco": coco.files,
    "yolo": yolo.files,
    "cvat": cvat.files,
    "label-studio": labelstudio.files,
    "csv": table.csv_files,
    "parquet": table.parquet_files,
}

FORMATS = tuple(_WRITERS)
"""The formats that can be written."""
TITLES = {name: name.upper() for name in FORMATS} | {
    "label-studio": "Label Studio",
    "parquet": "Parquet",
    "labelme": "LabelMe",
    "ndjson": "Ultralytics NDJSON",
}


def read_labels(path: Path, *, images: Path | None = None, search: "Search | None" = None) -> LabelSet:
    """Read and check a label file, or a folder of them.

    Images are sought there, or in the folder `images`, and then wherever else `search` knows of.
    """
    from thermdata.formats.recognise import read  # Loads the image libraries.
    from thermdata.formats.search import Search

    if not path.exists():
        raise ThermdataError(f"There is no file or folder {path}. Check the path.")
    if images and not images.is_dir():
        control = remedy(command="--images", app="“Images”")
        raise ThermdataError(f"There is no folder {images}. {control} takes the folder that holds the images.")
    try:
        labels = read(path.resolve(), images and images.resolve(), search or Search(path))
    except OSError as error:
        raise ThermdataError(f"Couldn't read {path}: {error}. Put that right and import again.") from error
    return replace(labels, notes=[*impossible_bodies(labels.images), *labels.notes])


def write_labels(
    target: Path,
    images: Sequence[LabelledImage],
    *,
    format: str,
    beside: Files | None = None,
    release: Release | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write the images with their people, or else their predictions, into a folder or a .zip, with the files `beside`.

    Returns what the format couldn't hold.
    """
    if format not in _WRITERS:
        raise ThermdataError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    notes = Notes()
    exported = named(images, notes)
    check_finite(exported)
    if not exported:
        raise ThermdataError("There is nothing to export. Label some frames, or propose people, first.")
    write = write_archive if target.suffix.lower() == ".zip" else write_export
    files = partial(coco.files, release=release) if format == "coco" else _WRITERS[format]
    write(target, files(exported, notes) | (beside or {}), progress)
    return notes.sentences()
