"""COCO keypoint files to labelled images."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from thermdata.formats.bodies import collect
from thermdata.formats.coco.people import bodies_by_image
from thermdata.formats.coco.schema import Document, Image, parsed
from thermdata.formats.finder import key_of
from thermdata.formats.labels import MAYBE_UNSEEN, UNSPLIT, LabelSet, Notes
from thermdata.formats.names import Skeleton, split_in
from thermdata.formats.records import read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError


class _Entry(NamedTuple):
    file: Path
    image: Image
    people: People | None
    predictions: Predictions | None
    from_cvat: bool


def is_coco(content: object) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def read(contents: dict[Path, dict[str, Any]], search: Search) -> LabelSet:
    """From the JSON content of each file."""
    notes = Notes()
    documents = _with_joints({path: parsed(content, path) for path, content in contents.items()}, notes)
    entries = [entry for path, document in documents.items() for entry in _entries(path, document, notes)]
    if not any(entry.people or entry.predictions or entry.image.is_labeled is not None for entry in entries):
        path, document = next(iter(documents.items()))
        raise ThermdataError(f"{path} has no annotations of people. {_remedy(document)}")
    _note_ambiguities(entries, notes)
    images = search.find([_reference(entry.file, entry.image) for entry in entries], notes)
    for row, (file, image, people, predictions, from_cvat) in enumerate(entries):
        # A folder states a split only by its whole name, as Roboflow's do: `my-test/` doesn't.
        split = split_in(file.stem, file.parent.name if file.parent.name.isalpha() else "")
        origins = read_record(image.record, image.file_name, notes).origins
        images[row] = replace(
            images[row], people=people, predictions=predictions, split=split, origins=origins, unconfirmed=from_cvat
        )
    return LabelSet("coco", images, notes.sentences())


def _reference(file: Path, image: Image) -> ImageRef:
    """A bare file name may recur in each split, so it is sought in the split's folder first."""
    key, size = key_of(image.file_name), (image.width, image.height)
    folder = file.stem.rpartition("_")[2] if file.parent.name == "annotations" else file.parent.name
    if len(key) == 1 and (split_in(folder) or folder == UNSPLIT):
        key = key_of(folder) + key
    return ImageRef(f"{image.file_name} ({file.name})", key, size, image.source, image.frame_index, image.group)


def _with_joints(documents: dict[Path, Document], notes: Notes) -> dict[Path, Document]:
    """COCO's own folder also has files of outlines and captions for the same images."""
    kept = {path: each for path, each in documents.items() if any(category.keypoints for category in each.categories)}
    for path in documents:
        if kept and path not in kept:
            notes.add("Files without keypoints were left out", path.name)
    return kept or documents


def _entries(path: Path, document: Document, notes: Notes) -> list[_Entry]:
    bodies = bodies_by_image(document, str(path), notes)
    by_model = any(bodies.values()) and all(body.score is not None for each in bodies.values() for body in each)
    from_cvat = any(annotation.occluded is not None for annotation in document.annotations)
    entries = []
    for image in document.images:
        if from_cvat and image.is_labeled is None and not bodies[image.id]:
            notes.add(MAYBE_UNSEEN, image.file_name)
            entries.append(_Entry(path, image, None, None, from_cvat))
            continue
        labelled = not by_model if image.is_labeled is None else image.is_labeled
        people, predictions = collect(bodies[image.id], labelled=labelled, notes=notes)
        untouched = image.is_labeled is False and not image.is_proposed and not predictions
        entries.append(_Entry(path, image, people, None if untouched else predictions, from_cvat))
    return entries


def _remedy(document: Document) -> str:
    if Skeleton([category.name for category in document.categories], "The categories").is_human:
        return (
            "Its joints are separate categories, which COCO keypoints can't express. In the labelling tool, make them "
            "the points of one skeleton named person, and export again."
        )
    return "Check that the labels were saved, and export them again as COCO keypoints."


def _note_ambiguities(entries: list[_Entry], notes: Notes) -> None:
    flags = set()
    for entry in entries:
        if entry.people:
            flags.update(entry.people.visibility.ravel().tolist())
        elif entry.people is not None and entry.image.is_labeled is None:
            notes.add("Images without annotations were read as having nobody in them", entry.image.file_name)
        if entry.image.ignore_regions_x:
            notes.add("Regions to ignore were left out, and may hold people without labels", entry.image.file_name)
    if OCCLUDED in flags and VISIBLE not in flags:
        notes.add("Every joint has the flag 1 and was read as occluded, as COCO defines it; some tools mean visible")
    if flags == {0}:
        notes.add("Nobody has joints, so only boxes were read")
