"""Fast proposals for video: a full pass now and then, and between them a small crop around each person."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from thermdata.media.changes import same_scene, thumbnail
from thermdata.pose import CONFIDENT, Floats, Mask, Predictions
from thermdata.pose.boxes import centres, extents, iou
from thermdata.propose.fusion import consensus, non_max_suppression
from thermdata.propose.model import Predictor, predict_views
from thermdata.propose.views import SIDE_STEP, Pixels, View, cut_to, size_of

STRETCH = 8
"""One frame in this many has a full pass, whatever happens."""

_FAINT = 0.1
"""Somebody this faint isn't proposed, but is kept in sight."""
_CANVASES = np.array([(0.3, 0.5), (0.5, 0.4)])
"""For upright people and for others, as shares of the model's image size."""
_FILL = 0.72
_EDGE = 2
_MOST_CROPS = 4
_CHANGE = 14
"""Grey levels by which a thumbnail's cell differs, beyond the whole frame's drift, when something moves in it."""
_NEWCOMER_CELLS = 10
_THREADS = 4


def predict_video(model: Predictor, images: Sequence[Pixels]) -> list[Predictions]:
    """The people in consecutive frames, best first. Several stretches run in threads, to use every core."""
    stretches = [images[first : first + STRETCH] for first in range(0, len(images), STRETCH)]
    with ThreadPoolExecutor(_THREADS if model.cheap_crops else 1) as pool:
        predicted = pool.map(lambda stretch: list(_predict_stretch(model, stretch)), stretches)
        return [found.confident() for stretch in predicted for found in stretch]


def _predict_stretch(model: Predictor, images: Sequence[Pixels]) -> Iterator[Predictions]:
    canvases = np.maximum(np.rint(_CANVASES * model.image_size / SIDE_STEP), 3).astype(int) * SIDE_STEP
    seen, people = None, Predictions.of()
    for image in images:
        now, found = thumbnail(image), None
        if seen is not None and same_scene(seen, now):
            difference = now - seen
            changed = abs(difference - cv2.mean(difference)[0]) > _CHANGE
            if not changed.any():
                yield people
                continue
            if len(people) <= _MOST_CROPS and not _has_newcomer(changed, people.boxes, size_of(image)):
                found = _in_crops(model, image, people, [_crop(box, canvases) for box in people.boxes])
        seen, people = now, next(model.predict([image], min_score=_FAINT)) if found is None else found
        yield people


def _has_newcomer(changed: Mask, boxes: Floats, size: Floats) -> bool:
    """Whether a thumbnail has changed away from everybody."""
    unexplained, margins = changed.copy(), 0.3 * extents(boxes).max(axis=1, keepdims=True) * (-1, -0.5, 1, 0.5)
    for left, top, right, bottom in ((boxes + margins) * np.tile(changed.shape[::-1] / size, 2)).clip(min=0):
        unexplained[int(top) : int(bottom) + 1, int(left) : int(right) + 1] = False
    return bool(unexplained.sum() >= _NEWCOMER_CELLS)


def _crop(box: Floats, canvases: np.ndarray) -> View:
    zooms = (canvases / extents(box)).min(axis=1) * _FILL
    choice = int(zooms[1] > 1.25 * zooms[0])
    width, height = canvases[choice].tolist()
    return View(centres(box), zooms[choice], (width, height))


def _in_crops(model: Predictor, image: Pixels, expected: Predictions, views: Sequence[View]) -> Predictions | None:
    """Predict each person in their crop. None if somebody is lost, or has moved so far that the crop cuts them."""
    seen, own = predict_views(model, image, views, _FAINT, expected.boxes), [Predictions.of()]
    for box, score, view, people in zip(expected.boxes, expected.scores, views, seen, strict=True):
        # Neighbours are cut off by this crop, and have their own.
        fit = iou(people.boxes, box)
        person = consensus(people, (fit * people.scores).argmax()) if (fit > 0.2).any() else Predictions.of()
        reach = abs(person.boxes.reshape(-1, 2) - view.centre) * view.zoom
        at_the_edge = (reach > np.divide(view.canvas, 2) - _EDGE).any()
        if score >= CONFIDENT and (at_the_edge or not (person.scores >= CONFIDENT).any()):
            return None
        own.append(person)
    found = non_max_suppression(Predictions.joined(own), _FAINT)
    return cut_to(found, size_of(image)) if len(found.confident()) >= len(expected.confident()) else None
