"""OpenPose: a JSON file for each image or frame, with neither boxes nor scores for its people."""

import re
from pathlib import Path
from typing import Any

from thermdata.formats.names import Skeleton
from thermdata.formats.predictions.output import Gatherer, Mention, triples

OPENPOSE = "OpenPose's output"

_ARMS = "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist"
_LEGS = "RHip RKnee RAnkle LHip LKnee LAnkle"
_FACE = "REye LEye REar LEar"
_FEET = "LBigToe LSmallToe LHeel RBigToe RSmallToe RHeel"
_MODELS = {
    "BODY_25": f"{_ARMS} MidHip {_LEGS} {_FACE} {_FEET}",
    "COCO": f"{_ARMS} {_LEGS} {_FACE}",
    "MPI": f"{_ARMS.replace('Nose', 'Head')} {_LEGS} Chest",
}
_SKELETONS = {len(names.split()): Skeleton(names.split(), model) for model, names in _MODELS.items()}


def tool_of(content: Any) -> str | None:
    return OPENPOSE if isinstance(content, dict) and {"version", "people"} <= content.keys() else None


def read(path: Path, content: Any, gatherer: Gatherer) -> None:
    # AlphaPose can write this layout too, but only for the images in which it finds somebody.
    gatherer.names_empty = "AlphaPose" not in str(content["version"])
    stem = path.stem.removesuffix("_keypoints")
    frame = re.fullmatch(r"(.+)_(\d{12})", stem)
    gatherer.mention(image := Mention(None, stem, int(frame[2]), frame[1]) if frame else Mention(stem=stem))
    for person in gatherer.entries(content["people"]):
        points = triples(person.get("pose_keypoints") or person["pose_keypoints_2d"])  # As early versions call it.
        # A joint that wasn't found has confidence 0, so a fragment of a person scores low.
        gatherer.add(image, points, None, points[:, 2].sum() / max(len(points), 1), _SKELETONS.get(len(points)))
