"""A run's own copy of its data, which later edits to the project can't change.

The labels are JSON rather than YOLO text, which has no crowd regions and no joints outside the image.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from thermdata.formats import LabelledImage
from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.support.files import link_or_copy, replacing, sha256

SPLITS = ("train", "val")

_LABELS = "data/labels.json"


@dataclass(frozen=True)
class Example:
    path: Path
    """Named by the SHA-256 of its content."""
    origin: str
    """The source file and frame number, for messages."""
    width: int
    height: int
    people: People
    about: dict[str, Any]


def write_snapshot(
    folder: Path, images: Sequence[LabelledImage], splits: Sequence[str] = SPLITS, about: Sequence[dict[str, Any]] = ()
) -> str:
    """Keep these splits' images in `folder`. Returns a hash of their pixels, labels and splits, in any order.

    `about` is anything else to remember of each image, as JSON. It doesn't enter the hash.
    """
    kept = [
        (image, image.people, {"origin": _origin(image), "about": facts})
        for image, facts in zip(images, about or [{}] * len(images), strict=True)
        if image.split in splits and image.people is not None
    ]
    if not any(image.split == "train" and people.posed.any() for image, people, _ in kept):
        raise ThermdataError("No frame in the train split has a person with joints. Label and accept some first.")
    if has_snapshot(folder):
        raise ThermdataError(f"{folder} already holds a run's data. Resume that run, or start one in a new folder.")
    entries = sorted(((_keep(folder, image, people), notes) for image, people, notes in kept), key=json.dumps)
    with replacing(folder / _LABELS) as partial:
        partial.write_text(json.dumps([entry | notes for entry, notes in entries]), "utf-8")
    return _hash(entry for entry, _ in entries)


def snapshot_hash(images: Sequence[LabelledImage], splits: Sequence[str] = SPLITS) -> str:
    """What `write_snapshot` would return. Work may be used again only while this is the same."""
    return _hash(_describe(one, one.people) for one in images if one.split in splits and one.people is not None)


def has_snapshot(folder: Path) -> bool:
    return (folder / _LABELS).is_file()


def read_snapshot(folder: Path, split: str) -> list[Example]:
    return [
        Example(folder / e["file"], e["origin"], e["width"], e["height"], People.of(**e["people"]), e["about"])
        for e in json.loads((folder / _LABELS).read_bytes())
        if e["split"] == split
    ]


def _origin(image: LabelledImage) -> str:
    name = image.source or image.path.name
    return name if image.frame_index is None else f"frame {image.frame_index} of {name}"


def _hash(entries: Iterable[dict[str, Any]]) -> str:
    return hashlib.sha256(json.dumps(sorted(entries, key=json.dumps)).encode()).hexdigest()


def _keep(folder: Path, image: LabelledImage, people: People) -> dict[str, Any]:
    entry = _describe(image, people)
    link_or_copy(image.path, folder / entry["file"])
    return entry


def _describe(image: LabelledImage, people: People) -> dict[str, Any]:
    if not image.path.is_file():
        raise ThermdataError(f"The image {image.path} is missing. Restore it, or exclude its frame.")
    return {
        "file": f"data/images/{sha256(image.path)}{image.path.suffix}",
        "split": image.split,
        "width": image.width,
        "height": image.height,
        "people": {
            "boxes": people.boxes.tolist(),
            "joints": np.where(people.labelled[..., None], people.joints, 0).tolist(),
            "visibility": (people.visibility * people.labelled).tolist(),
            "crowd": people.crowd.tolist(),
        },
    }
