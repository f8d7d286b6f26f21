"""Keypoint mAP, as pycocotools works it out."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from thermdata.pose import Floats, People, Predictions

LOWEST_SCORE = 0.001
MOST_RANKED = 20
"""COCO ranks this many predictions a frame."""


def mean_average_precision(frames: Sequence[tuple[People, Predictions]]) -> tuple[float | None, float | None]:
    """mAP over OKS 0.50 to 0.95, and at 0.50; None when nobody has joints."""
    if not any(label.posed.any() for label, _ in frames):
        return None, None
    truths, results = [], []
    for image, (label, found) in enumerate(frames):
        truths += [
            _annotation(image, label, row, label.visibility[row] * label.labelled[row])
            | {"iscrowd": int(label.crowd[row]), "num_keypoints": int(label.labelled[row].sum())}
            for row in range(len(label))
        ]
        results += [
            _annotation(image, found, row, found.confidence[row]) | {"score": found.scores[row]}
            for row in range(len(found))
        ]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(len(frames), truths), _coco(len(frames), results), "keypoints")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0]), float(evaluation.stats[1])


def _annotation(image: int, bodies: People | Predictions, row: int, flags: Floats) -> dict[str, Any]:
    box = bodies.boxes[row]
    return {
        "image_id": image,
        "category_id": 1,
        "bbox": [*box[:2], *(box[2:] - box[:2])],
        "area": bodies.areas[row],
        "keypoints": np.column_stack([bodies.joints[row], flags]).ravel(),
    }


def _coco(images: int, annotations: list[dict[str, Any]]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(images)],
        "categories": [{"id": 1}],
        "annotations": [annotation | {"id": number} for number, annotation in enumerate(annotations, 1)],
    }
    coco.createIndex()
    return coco
