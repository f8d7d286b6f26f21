"""People to COCO keypoint files."""

import json
from typing import Any

import numpy as np

from thermdata.formats.export import Files, image_path, shown_people
from thermdata.formats.labels import UNSPLIT, LabelledImage, Notes
from thermdata.pose import NO_TRACK
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS, LIMBS

Entry = dict[str, Any]

PERSON: Entry = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": JOINTS,
    "skeleton": [[start + 1, end + 1] for start, end in LIMBS],
}


def files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    """A data set of the images, given by file stem. Ids are unique across the splits."""
    result: Files = {}
    documents: dict[str, Entry] = {}
    last_id = 0  # pycocotools takes an id of 0 for no match.
    for image_id, (stem, image) in enumerate(images.items(), 1):
        split, name = image.split or UNSPLIT, stem + image.path.suffix.lower()
        document = documents.setdefault(
            split, {"info": {}, "licenses": [], "categories": [PERSON], "images": [], "annotations": []}
        )
        document["images"].append({"id": image_id, "file_name": name, **_image_entry(image)})
        for annotation in _annotations(image):
            last_id += 1
            document["annotations"].append({"id": last_id, "image_id": image_id, **annotation})
        if image.people is None:
            notes.add("Proposals carry a `score`, but most tools ignore it and take them for labels")
        result[image_path(stem, image)] = image.path
    for split, document in documents.items():
        result[f"annotations/person_keypoints_{split}.json"] = json.dumps(document, separators=(",", ":")).encode()
    return result


def _image_entry(image: LabelledImage) -> Entry:
    known = {"source": image.source, "frame_index": image.frame_index, "group": image.group}
    return {
        "width": image.width,
        "height": image.height,
        "is_labeled": image.people is not None,
        **({"is_proposed": True} if image.people is None else {}),
        **{key: value for key, value in known.items() if value is not None},
    }


def _annotations(image: LabelledImage) -> list[Entry]:
    """The image's people, or else its proposal, without ids."""
    people, guess = shown_people(image), image.proposal
    labelled, areas = people.labelled, people.areas.tolist()
    joints = people.joints if guess else np.where(labelled[..., None], people.joints, 0)
    keypoints = np.empty((len(people), JOINT_COUNT, 3), object)  # Object, so that the flags stay integers.
    keypoints[..., :2], keypoints[..., 2] = joints, people.visibility * labelled
    return [
        {
            "category_id": PERSON["id"],
            "bbox": [left, top, right - left, bottom - top],
            "area": areas[person],
            "segmentation": [],
            "iscrowd": int(people.crowd[person]),
            "keypoints": keypoints[person].ravel().tolist(),
            "num_keypoints": int(labelled[person].sum()),
            **({} if people.tracks[person] == NO_TRACK else {"track_id": int(people.tracks[person])}),
            **({"score": guess.scores[person], "keypoint_scores": guess.confidence[person].tolist()} if guess else {}),
        }
        for person, (left, top, right, bottom) in enumerate(people.boxes.tolist())
    ]
