"""COCO keypoint files to labelled images."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thermdata.formats.bodies import gathered
from thermdata.formats.coco.people import bodies_by_image
from thermdata.formats.coco.schema import Document, Image, parsed
from thermdata.formats.finder import Key, key_of
from thermdata.formats.labels import UNSPLIT, LabelSet, Notes, Split
from thermdata.formats.names import Skeleton, split_in
from thermdata.formats.search import Search, Wanted
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError


@dataclass(frozen=True)
class _Entry:
    file: Path
    image: Image
    people: People | None
    predictions: Predictions | None

    @property
    def split(self) -> Split | None:
        # A folder states a split only by its whole name, as Roboflow's do: `my-test/` doesn't.
        folder = self.file.parent.name
        return split_in(self.file.stem, folder if folder.isalpha() else "")

    @property
    def wanted(self) -> Wanted:
        image, name = self.image, f"{self.image.file_name} ({self.file.name})"
        return Wanted(name, self.key, (image.width, image.height), image.source, image.frame_index, image.group)

    @property
    def key(self) -> Key:
        """A bare file name may recur in each split, so it is sought in the split's folder first."""
        key = key_of(self.image.file_name)
        folder = self.file.parent.name
        if folder == "annotations":
            folder = self.file.stem.rpartition("_")[2]
        return key_of(folder) + key if len(key) == 1 and (split_in(folder) or folder == UNSPLIT) else key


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
    _note_doubts(entries, notes)
    found = search.find([entry.wanted for entry in entries], notes)
    images = [
        replace(image, people=entry.people, predictions=entry.predictions, split=entry.split)
        for image, entry in zip(found, entries, strict=True)
    ]
    return LabelSet("coco", images, notes.sentences())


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
    entries = []
    for image in document.images:
        labelled = not by_model if image.is_labeled is None else image.is_labeled
        people, predictions = gathered(bodies[image.id], labelled=labelled, notes=notes)
        untouched = image.is_labeled is False and not image.is_proposed and not predictions
        entries.append(_Entry(path, image, people, None if untouched else predictions))
    return entries


def _remedy(document: Document) -> str:
    if Skeleton.of([category.name for category in document.categories], "The categories").is_human:
        return (
            "Its joints are separate categories, which COCO keypoints can't express. In the labelling tool, make them "
            "the points of one skeleton named person, and export again."
        )
    return "Check that the labels were saved, and export them again as COCO keypoints."


def _note_doubts(entries: list[_Entry], notes: Notes) -> None:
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
