"""A run's own copy of its data, which later edits to the project can't change.

The labels are JSON rather than YOLO text, which has no crowd regions and no joints outside the image. Pseudo-labels
have a file of their own, which says what they are. They are never stored anywhere else.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from thermdata.formats import LabelledImage
from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.support.files import link_or_copy, replacing, sha256

SPLITS = ("train", "val")
UNLABELLED = "unlabelled"
"""In place of the split, for the frames of train that are there to be pseudo-labelled."""
PSEUDO_LABELS = "data/pseudo-labels.json"

Unlabelled = tuple[LabelledImage, int]
"""An image, and the number of its recording."""

_LABELS = "data/labels.json"
_NOT_LABELS = "These are pseudo-labels. A model made them, and nobody has checked them."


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
    folder: Path,
    images: Sequence[LabelledImage],
    splits: Sequence[str] = SPLITS,
    about: Sequence[dict[str, Any]] = (),
    unlabelled: Sequence[Unlabelled] = (),
) -> str:
    """Keep these splits' images in `folder`. Returns a hash of their pixels, labels and splits, in any order.

    `about` is anything else to remember of each image, as JSON. It doesn't enter the hash. `unlabelled` is in the
    order of time.
    """
    kept: list[tuple[LabelledImage, People | None, dict[str, Any]]] = [
        (image, image.people, {"origin": _origin(image), "about": facts})
        for image, facts in zip(images, about or [{}] * len(images), strict=True)
        if image.split in splits and image.people is not None
    ]
    if not any(image.split == "train" and people and people.posed.any() for image, people, _ in kept):
        raise ThermdataError("No frame in the train split has a person with joints. Label and accept some first.")
    if has_snapshot(folder):
        raise ThermdataError(f"{folder} already holds a run's data. Resume that run, or start one in a new folder.")
    kept += [
        (image, None, {"origin": _origin(image), "about": {"recording": recording, "order": order}})
        for order, (image, recording) in enumerate(unlabelled)
    ]
    entries = sorted(((_keep(folder, image, people), notes) for image, people, notes in kept), key=json.dumps)
    with replacing(folder / _LABELS) as partial:
        partial.write_text(json.dumps([entry | notes for entry, notes in entries]), "utf-8")
    return _hash(entry for entry, _ in entries)


def snapshot_hash(
    images: Sequence[LabelledImage], splits: Sequence[str] = SPLITS, unlabelled: Sequence[Unlabelled] = ()
) -> str:
    """What `write_snapshot` would return. Work may be used again only while this is the same."""
    labels = [_describe(one, one.people) for one in images if one.split in splits and one.people is not None]
    return _hash(labels + [_describe(image, None) for image, _ in unlabelled])


def has_snapshot(folder: Path) -> bool:
    return (folder / _LABELS).is_file()


def read_snapshot(folder: Path, split: str) -> list[Example]:
    return [
        Example(folder / e["file"], e["origin"], e["width"], e["height"], People.of(**e["people"]), e["about"])
        for e in json.loads((folder / _LABELS).read_bytes())
        if e["split"] == split
    ]


def write_pseudo_labels(folder: Path, teacher: str, labels: Iterable[tuple[Example, People]]) -> None:
    frames = [{"image": one.path.name, "origin": one.origin, "people": _arrays(people)} for one, people in labels]
    with replacing(folder / PSEUDO_LABELS) as partial:
        partial.write_text(json.dumps({"note": _NOT_LABELS, "teacher": teacher, "frames": frames}), "utf-8")


def read_pseudo_labels(folder: Path, data: Path) -> list[Example]:
    """Those of the run in `folder`, whose images are in the snapshot in `data`."""
    images = {one.path.name: one for one in read_snapshot(data, UNLABELLED)}
    frames = json.loads((folder / PSEUDO_LABELS).read_bytes())["frames"]
    return [replace(images[frame["image"]], people=People.of(**frame["people"])) for frame in frames]


def _origin(image: LabelledImage) -> str:
    name = image.source or image.path.name
    return name if image.frame_index is None else f"{name}, frame {image.frame_index}"


def _hash(entries: Iterable[dict[str, Any]]) -> str:
    return hashlib.sha256(json.dumps(sorted(entries, key=json.dumps)).encode()).hexdigest()


def _keep(folder: Path, image: LabelledImage, people: People | None) -> dict[str, Any]:
    entry = _describe(image, people)
    link_or_copy(image.path, folder / entry["file"])
    return entry


def _describe(image: LabelledImage, people: People | None) -> dict[str, Any]:
    if not image.path.is_file():
        raise ThermdataError(f"The image {image.path} is missing. Restore it, or exclude its frame.")
    return {
        "file": f"data/images/{sha256(image.path)}{image.path.suffix}",
        "split": UNLABELLED if people is None else image.split,
        "width": image.width,
        "height": image.height,
        "people": _arrays(People.of() if people is None else people),
    }


def _arrays(people: People) -> dict[str, Any]:
    return {
        "boxes": people.boxes.tolist(),
        "joints": np.where(people.labelled[..., None], people.joints, 0).tolist(),
        "visibility": (people.visibility * people.labelled).tolist(),
        "crowd": people.crowd.tolist(),
    }
