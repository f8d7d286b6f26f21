"""People to COCO keypoint files."""

import json
from collections.abc import Sequence
from math import ceil, floor
from typing import Any

import numpy as np

from thermdata.formats.export import Files, image_path, shown_people
from thermdata.formats.labels import UNSPLIT, LabelledImage, Notes
from thermdata.formats.records import RECORD, write_record
from thermdata.formats.release import Release
from thermdata.pose import NO_TRACK, People
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS, LIMBS

Entry = dict[str, Any]

_LICENCE = 1
"""The id of the one licence."""
PERSON: Entry = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": JOINTS,
    "skeleton": [[start + 1, end + 1] for start, end in LIMBS],
}


def files(images: dict[str, LabelledImage], notes: Notes, release: Release | None = None) -> Files:
    """A data set of the images, given by file stem. Ids are unique across the splits."""
    result: Files = {}
    documents: dict[str, Entry] = {}
    about = _about(release or Release())
    licensed = {"license": _LICENCE} if about["licenses"] else {}
    last_id = 0  # pycocotools takes an id of 0 for no match.
    for image_id, (stem, image) in enumerate(images.items(), 1):
        split, name = image.split or UNSPLIT, stem + image.path.suffix.lower()
        document = documents.setdefault(split, {**about, "categories": [PERSON], "images": [], "annotations": []})
        people = shown_people(image)
        entry = {
            "id": image_id,
            "file_name": name,
            **licensed,
            **_image_entry(image),
            RECORD: write_record(image, people),
        }
        document["images"].append(entry)
        for annotation in _annotations(image, people):
            last_id += 1
            document["annotations"].append({"id": last_id, "image_id": image_id, **annotation})
        if image.people is None:
            notes.add("Proposals carry a `score`, but most tools ignore it and take them for labels")
        result[image_path(stem, image)] = image.path
    for split, document in documents.items():
        result[f"annotations/person_keypoints_{split}.json"] = json.dumps(document, separators=(",", ":")).encode()
    return result


def _about(release: Release) -> Entry:
    """COCO's `info` calls the name a description."""
    info = {
        "description": release.name,
        "version": release.version,
        "citation": release.citation,
        "camera": release.camera,
    }
    licence = {"id": _LICENCE, "name": release.licence, "url": release.licence_url}
    return {
        "info": {field: text for field, text in info.items() if text},
        "licenses": [licence] * bool(release.licence),
    }


def _image_entry(image: LabelledImage) -> Entry:
    known = {"source": image.source, "frame_index": image.frame_index, "group": image.group}
    return {
        "width": image.width,
        "height": image.height,
        "is_labeled": image.people is not None,
        **({"is_proposed": True} if image.people is None else {}),
        **{key: value for key, value in known.items() if value is not None},
    }


def _annotations(image: LabelledImage, people: People) -> list[Entry]:
    """Without ids."""
    guess, labelled, areas = image.proposal, people.labelled, people.areas.tolist()
    joints = people.joints if guess else np.where(labelled[..., None], people.joints, 0)
    crowd, tracks, counts = people.crowd.tolist(), people.tracks.tolist(), labelled.sum(axis=1).tolist()
    keypoints = np.empty((len(people), JOINT_COUNT, 3), object)  # Object, so that the flags stay integers.
    keypoints[..., :2], keypoints[..., 2] = joints, people.visibility * labelled
    return [
        {
            "category_id": PERSON["id"],
            "bbox": [left, top, right - left, bottom - top],
            "area": areas[person],
            "segmentation": (_run_lengths if crowd[person] else _polygon)((left, top, right, bottom), image),
            "iscrowd": int(crowd[person]),
            "keypoints": keypoints[person].ravel().tolist(),
            "num_keypoints": counts[person],
            **({} if tracks[person] == NO_TRACK else {"track_id": tracks[person]}),
            **({"score": guess.scores[person], "keypoint_scores": guess.confidence[person].tolist()} if guess else {}),
        }
        for person, (left, top, right, bottom) in enumerate(people.boxes.tolist())
    ]


def _polygon(box: Sequence[float], image: LabelledImage) -> list[list[int]]:
    """A box as a mask, which pycocotools needs of every annotation."""
    left, top, right, bottom = _pixels(box, image)
    return [[left, top, right, top, right, bottom, left, bottom]]


def _run_lengths(box: Sequence[float], image: LabelledImage) -> Entry:
    """The same in the form that COCO has for crowds: runs of pixels outside and inside, down each column in turn."""
    left, top, right, bottom = _pixels(box, image)
    inside = bottom - top
    if inside == image.height:
        runs = [left * inside, (right - left) * inside]
    else:
        runs = [left * image.height + top, *[inside, image.height - inside] * (right - left - 1), inside]
    rest = image.width * image.height - sum(runs)
    return {"size": [image.height, image.width], "counts": [*runs, rest] if rest else runs}


def _pixels(box: Sequence[float], image: LabelledImage) -> tuple[int, int, int, int]:
    """The pixels of the image that a box touches, and at least one."""
    left, top = min(max(floor(box[0]), 0), image.width - 1), min(max(floor(box[1]), 0), image.height - 1)
    return left, top, max(min(ceil(box[2]), image.width), left + 1), max(min(ceil(box[3]), image.height), top + 1)
