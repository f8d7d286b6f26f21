"""Keypoint mAP, as pycocotools works it out."""

import contextlib
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from thermdata.pose import Floats, People, Predictions

LOWEST_SCORE = 0.001
MOST_RANKED = 20
"""COCO ranks this many predictions a frame."""


def ranked(found: Predictions) -> Predictions:
    """As many of a frame's predictions, best first, as OKS and mAP look at."""
    return found[: max(MOST_RANKED, len(found.confident()))]


def clipped(found: Predictions, width: int, height: int) -> Predictions:
    """With the joints beyond the frame moved to its edge, as `YOLO.predict` gives them."""
    return replace(found, joints=found.joints.clip(0, (width, height)))


def mean_average_precision(frames: Sequence[tuple[People, Predictions]]) -> tuple[float | None, float | None]:
    """mAP over OKS 0.50 to 0.95, and at 0.50; None when nobody has joints."""
    if not any(label.posed.any() for label, _ in frames):
        return None, None
    precision = Precision(frames).by_threshold([True] * len(frames))
    return float(precision.mean()), float(precision[0])


class Precision:
    """Matches every frame once, so that any part of them is quick to sum up."""

    def __init__(self, frames: Sequence[tuple[People, Predictions]]) -> None:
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
            self._evaluation = COCOeval(_coco(len(frames), truths), _coco(len(frames), results), "keypoints")
            del self._evaluation.params.areaRng[1:]  # People of all sizes together.
            self._evaluation.evaluate()
        self._matches = self._evaluation.evalImgs

    def by_threshold(self, kept: Iterable[bool]) -> Floats:
        """(10,): the average precision at each OKS over the frames that are kept; NaN if nobody in them has joints."""
        self._evaluation.evalImgs = [one if keep else None for one, keep in zip(self._matches, kept, strict=True)]
        with contextlib.redirect_stdout(io.StringIO()):
            self._evaluation.accumulate()
        precision = self._evaluation.eval["precision"][..., 0, 0, 0]
        return np.asarray(np.where(precision < 0, np.nan, precision).mean(axis=1))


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
