"""COCO keypoint files to labelled images."""

from pathlib import Path
from typing import Any, NamedTuple

from thermdata.formats.bodies import Collected, collect, is_by_model
from thermdata.formats.coco.people import bodies_by_image
from thermdata.formats.coco.schema import Document, Image, parsed
from thermdata.formats.finder import key_of
from thermdata.formats.labels import MAYBE_UNSEEN, UNSPLIT, LabelSet, Notes
from thermdata.formats.names import Skeleton, split_in
from thermdata.formats.records import read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.pose.skeleton import OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError


class _Entry(NamedTuple):
    file: Path
    image: Image
    name: str
    """Of the image's file."""
    found: Collected
    from_cvat: bool


def is_coco(content: object) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def read(contents: dict[Path, dict[str, Any]], search: Search) -> LabelSet:
    """From the JSON content of each file."""
    notes = Notes()
    loaded = {path: parsed(content, path) for path, content in contents.items()}
    documents = _with_joints({path: document for path, (document, _) in loaded.items()}, notes)
    entries = [entry for path in documents for entry in _entries(path, *loaded[path], notes)]
    if not any(any(entry.found) or entry.image.is_labeled is not None for entry in entries):
        path, document = next(iter(documents.items()))
        raise ThermdataError(f"{path} has no annotations of people. {next(iter(notes.left_out), _remedy(document))}")
    _note_ambiguities(entries, notes)
    images = []
    for entry, image in zip(entries, search.find(list(map(_reference, entries)), notes), strict=True):
        if image:
            # A folder states a split only by its whole name, as Roboflow's do: `my-test/` doesn't.
            split = split_in(entry.file.stem, folder if (folder := entry.file.parent.name).isalpha() else "")
            origins = read_record(entry.image.record, entry.name, notes).origins
            images.append(entry.found.onto(image, split=split, origins=origins, unconfirmed=entry.from_cvat))
    return notes.label_set("coco", images)


def _reference(entry: _Entry) -> ImageRef:
    """A bare file name may recur in each split, so it is sought in the split's folder first."""
    file, image, name, (people, predictions, _), _ = entry
    key, size = key_of(name), (image.width, image.height)
    folder = file.stem.rpartition("_")[2] if file.parent.name == "annotations" else file.parent.name
    if len(key) == 1 and (split_in(folder) or folder == UNSPLIT):
        key = key_of(folder) + key
    labelled = people is not None or predictions is not None
    return ImageRef(f"{name} ({file.name})", key, size, image.source, image.frame_index, image.group, None, labelled)


def _with_joints(documents: dict[Path, Document], notes: Notes) -> dict[Path, Document]:
    """COCO's own folder also has files of outlines and captions for the same images."""
    kept = {path: each for path, each in documents.items() if any(category.keypoints for category in each.categories)}
    for path in documents:
        if kept and path not in kept:
            notes.add("Files without keypoints were left out", path.name)
    return kept or documents


def _entries(path: Path, document: Document, faults: dict[int, list[str]], notes: Notes) -> list[_Entry]:
    bodies = bodies_by_image(document, faults, str(path), notes)
    by_model = is_by_model(body for each in bodies.values() for body in each)
    from_cvat = any(annotation.occluded is not None for annotation in document.annotations)
    entries = []
    for place, image in enumerate(document.images, 1):
        if image.id is None or not image.file_name:
            notes.leave_out(f"{path}, image number {place}: it lacks its `id` or its `file_name`.")
            continue
        if from_cvat and image.is_labeled is None and not bodies[image.id]:
            notes.add(MAYBE_UNSEEN, image.file_name)
            found = Collected(None, None)
        else:
            labelled = not by_model if image.is_labeled is None else image.is_labeled
            found = collect(bodies[image.id], labelled=labelled, notes=notes)
            if image.is_labeled is False and not (image.is_proposed or found.predictions or found.doubts):
                found = found._replace(predictions=None)
        entries.append(_Entry(path, image, image.file_name, found, from_cvat))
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
    for _, image, name, (people, _, doubts), _ in entries:
        if people:
            flags.update(people.visibility.ravel().tolist())
        elif people is not None and image.is_labeled is None and not doubts:
            notes.add("Images without annotations were read as having nobody in them", name)
        if image.ignore_regions_x:
            notes.add("Regions to ignore were left out, and may hold people without labels", name)
    if OCCLUDED in flags and VISIBLE not in flags:
        notes.add("Every joint has the flag 1 and was read as occluded, as COCO defines it; some tools mean visible")
    if flags == {0}:
        notes.add("Nobody has joints, so only boxes were read")
