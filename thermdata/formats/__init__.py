"""Label files to people and back, one module per format."""

from collections.abc import Sequence
from pathlib import Path

from thermdata.errors import ThermdataError
from thermdata.formats import coco, yolo
from thermdata.formats.export import named, write_export
from thermdata.formats.labels import LabelledImage, Labels, Notes, Split
from thermdata.progress import Progress, silent

__all__ = ["FORMATS", "LabelledImage", "Labels", "Split", "read_labels", "write_labels"]

_WRITERS = {"coco": coco.files, "yolo": yolo.files}

FORMATS = tuple(_WRITERS)
"""The formats that can be written."""


def read_labels(path: Path, *, images: Path | None = None) -> Labels:
    """Read and check a label file, or a folder of them. Images are sought there, or in the folder `images`."""
    from thermdata.formats.recognise import read  # Loads the image libraries.

    return read(path, images)


def write_labels(
    folder: Path, images: Sequence[LabelledImage], *, format: str, progress: Progress = silent
) -> list[str]:
    """Write the images with their people, or else their predictions, and return what the format couldn't hold."""
    if format not in _WRITERS:
        raise ThermdataError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    notes = Notes()
    exported = named(images, notes)
    if not exported:
        raise ThermdataError("There is nothing to export. Label some frames, or propose people, first.")
    write_export(folder, _WRITERS[format](exported, notes), progress)
    return notes.sentences()
