"""MMPose: a JSON file for each image or video, from its inferencer or from its demo scripts."""

from pathlib import Path
from typing import Any

import numpy as np

from thermdata.formats.names import Skeleton
from thermdata.formats.predictions.output import Gatherer, Mention

MMPOSE = "MMPose's output"

_COUNTED = 0.2
"""MMPose's own evaluation scores a person by their box's score times the mean of the joints' that are above this."""


def tool_of(content: Any) -> str | None:
    first = content[0] if isinstance(content, list) and content else content
    known = isinstance(first, dict) and not first.keys().isdisjoint({"instance_info", "instances", "keypoint_scores"})
    return MMPOSE if known else None


def read(path: Path, content: Any, gatherer: Gatherer) -> None:
    gatherer.names_empty, stem, skeleton, from_demo = True, path.stem, None, isinstance(content, dict)
    if from_demo:
        names = content.get("meta_info", {}).get("keypoint_id2name", {})
        skeleton = Skeleton([names[number] for number in sorted(names, key=int)], str(path)) if names else None
        stem, content = stem.removeprefix("results_"), content["instance_info"]
    images = {Mention(stem=stem): content}
    if content and "instances" in content[0]:
        first = min(content[0]["frame_id"], 1) if from_demo else 0  # The demos count from 1, the inferencer from 0.
        images = {Mention(number=int(one["frame_id"]) - first, video=stem): one["instances"] for one in content}
    for image, people in images.items():
        gatherer.mention(image)
        for person in gatherer.entries(people):
            points = np.column_stack([np.array(person[key], float) for key in ("keypoints", "keypoint_scores")])
            counted = points[points[:, -1] > _COUNTED, -1]
            score = float(person.get("bbox_score", 1)) * counted.sum() / max(len(counted), 1)
            gatherer.add(image, points, person.get("bbox"), score, skeleton)
