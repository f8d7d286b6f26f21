"""People to YOLO pose files."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from thermdata.formats.export import Files, shown_people
from thermdata.formats.labels import UNSPLIT, LabelledImage, Notes
from thermdata.formats.records import RECORD, write_record
from thermdata.pose import NO_TRACK, Floats, People, Predictions
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, JOINTS, MIRROR

PARTIAL, PROPOSALS = "partial", "proposals"
"""Folders for the images that data.yaml doesn't list, because training on them would teach something false."""
RECORDS = f"{RECORD}.json"


def label_lines(people: People, width: int, height: int) -> list[str]:
    """A line for each person whose box shows in the frame, with no value that makes Ultralytics drop the image.

    Boxes are cut to the frame, and joints outside it become absent, as are all those of a box alone or a crowd.
    """
    return _label_lines(_in_frame(people, width, height), width, height)


def files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    """A data set of the images, given by file stem."""
    result: Files = {}
    folders, records = set(), {}
    for stem, image in images.items():
        folder = image.split or UNSPLIT
        if image.people is not None:
            shown = _in_frame(image.people, image.width, image.height)
            lines = _label_lines(shown, image.width, image.height)
            _note_losses(image.people, shown, stem, notes)
            if not shown.posed.all():
                shown = People.of(shown.boxes, shown.joints, shown.visibility * shown.labelled)
                folder = f"{PARTIAL}/{folder}"
                notes.add(
                    "YOLO can't ignore a crowd or a person without joints, and would learn that they are absent. "
                    f"Images that have one are in images/{PARTIAL}, which data.yaml leaves out of training",
                    stem,
                )
        else:
            # As Ultralytics saves predictions: a confidence for each joint, and the score last.
            guess, shown = image.proposal or Predictions.of(), shown_people(image)
            rows = _rows(guess.boxes, guess.joints, guess.confidence, image.width, image.height)
            lines = _lines(np.column_stack([rows, guess.scores]))
            folder = f"{PROPOSALS}/{folder}"
            notes.add(
                f"Proposals aren't labels: they are in labels/{PROPOSALS}, which data.yaml leaves out of training"
            )
        records[stem] = write_record(image, shown, stem)
        folders.add(folder)
        result[f"images/{folder}/{stem}{image.path.suffix.lower()}"] = image.path
        result[f"labels/{folder}/{stem}.txt"] = "".join(f"{line}\n" for line in lines).encode()
    return result | {
        "data.yaml": _data_yaml(folders, notes),
        RECORDS: json.dumps(records, separators=(",", ":")).encode(),
    }


def _label_lines(people: People, width: int, height: int) -> list[str]:
    labelled = people.labelled
    joints = np.where(labelled[..., None], people.joints, 0)
    return _lines(_rows(people.boxes, joints, people.visibility * labelled, width, height))


def _in_frame(people: People, width: int, height: int) -> People:
    boxes = people.boxes.clip(0, (width, height, width, height))
    inside = ((people.joints >= 0) & (people.joints <= (width, height))).all(axis=2)
    cut = replace(people, boxes=boxes, visibility=np.where(inside, people.visibility, ABSENT))
    return cut[np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))]


def _rows(boxes: Floats, joints: Floats, flags: NDArray[Any], width: int, height: int) -> Floats:
    """(n, 55): centre, size, then x, y and flag of each joint, as shares of the image's size."""
    size = (width, height)
    points = np.dstack([joints / size, flags]).reshape(-1, 3 * JOINT_COUNT)
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2 / size, (boxes[:, 2:] - boxes[:, :2]) / size, points])


def _lines(rows: Floats) -> list[str]:
    return ["0" + " %.8g" * len(row) % tuple(row) for row in rows.round(8).tolist()]


def _note_losses(people: People, shown: People, stem: str, notes: Notes) -> None:
    if not np.array_equal(people.boxes, shown.boxes):
        notes.add("YOLO can't hold what lies outside the image, so boxes were cut to it", stem)
    if people.labelled.sum() > shown.labelled.sum():
        notes.add("YOLO can't hold joints outside the image, so they were written as absent", stem)
    if people.crowd.any():
        notes.add("YOLO has no crowd regions, so each was written as a box without joints", stem)
    if (people.tracks != NO_TRACK).any():
        notes.add("YOLO has no place for tracks; COCO keeps them")


def _data_yaml(folders: set[str], notes: Notes) -> bytes:
    """With no `path`, Ultralytics looks beside this file, wherever it is moved."""
    listed = {folder: f"images/{folder}" for folder in folders}
    # Beside splits, images that have none may be the neighbours of val and test images.
    training = "train" if folders & {"train", "val", "test"} else UNSPLIT
    train, val, test = map(listed.get, (training, "val", "test"))
    if not train:
        notes.add("data.yaml lists no images to train on")
    elif not val:
        notes.add(
            "There are no validation images and Ultralytics can't train without, so `val` in data.yaml names the "
            "training images: its scores will say nothing about new footage"
        )
    data = {
        "train": train,
        "val": val or train,
        **({"test": test} if test else {}),
        "names": {0: "person"},
        "kpt_shape": [JOINT_COUNT, 3],
        "flip_idx": list(MIRROR),
        "kpt_names": {0: list(JOINTS)},
    }
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None).encode()
