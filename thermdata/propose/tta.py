"""Test-time augmentation (TTA): many views of each person, and a search for those whom one pass misses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import centres, extents, iou, share_inside
from thermdata.pose.matching import likeness
from thermdata.propose.fusion import consensus, fuse
from thermdata.propose.model import Predictor, predict_views
from thermdata.propose.views import SIDE_STEP, Pixels, View, cut_to, size_of

_FAINT = 0.03
_LEAST_SEED_SCORE = 0.1
_MOST_SEEDS = 60
_SAME_BODY = 0.55
_SEARCH_STEP = 128
"""A runtime may compile each shape of canvas apart, so the sides of a search's are rounded up to this."""
_UPRIGHT_WITHIN = 40
_TURNED_DISCOUNT = 0.8
"""Most people are upright, so a turned view has to be surer to overrule an upright one."""


@dataclass(frozen=True)
class Augmentations:
    """Each view is a zoom and degrees of turn. A crop's zoom is the share of it that the person fills."""

    searches: Sequence[tuple[float, float]] = ((1, 0), (1, 90), (1, -90), (0.75, 180), (1.8, 0))
    verify: Sequence[tuple[float, float]] = ((0.55, 0),)
    """Decides whether somebody is there. Each crop is seen mirrored too."""
    refine: Sequence[tuple[float, float]] = ((0.45, 0), (0.65, -8), (0.85, 8))
    """Places their joints."""
    crop: float = 0.7
    """A crop's side, as a share of the model's image size."""
    min_score: float = 0.25


class TTAPredictor:
    """Predicts on mirrored, zoomed and turned views of a grey or RGB image, and merges the results."""

    def __init__(self, model: Predictor, views: Augmentations | None = None) -> None:
        self.model, self._views = model, views or Augmentations()
        self._side = max(round(self._views.crop * model.image_size / SIDE_STEP), 4) * SIDE_STEP

    def warm_up(self) -> None:
        """Prepare the model for crops, which takes seconds the first time, so that no click has to wait."""
        self.in_box(np.zeros((64, 64), np.uint8), (0, 0, 64, 64))

    def people(self, image: Pixels) -> Predictions:
        """Everybody in the image, best first."""
        size = size_of(image)
        zoom = self.model.image_size / size.max()
        views = [View.whole(size, zoom * more, _SEARCH_STEP, turn) for more, turn in self._views.searches]
        seen = Predictions.joined(predict_views(self.model, image, views, _LEAST_SEED_SCORE))
        seeds = _distinct(cut_to(seen, size), any_turn=False)[:_MOST_SEEDS]
        verified = _distinct(self._in_crops(image, seeds, _turns(seeds), self._views.verify))
        refined = self._refine(image, verified[verified.scores > self._views.min_score / 2])
        return _distinct(refined[_discounted(refined) >= self._views.min_score])

    def in_box(self, image: Pixels, box: ArrayLike) -> Predictions:
        """The one person who best fills a box, however faint; nobody if the model sees nobody there."""
        turns = np.array([0.0, 90, -90, 180])
        seeds = Predictions.of(np.tile(box, (len(turns), 1)), confidence=0)
        found = self._in_crops(image, seeds, turns, self._views.verify)
        return self._refine(image, found[np.argsort(-_discounted(found) * iou(found.boxes, seeds.boxes[0]))[:1]])

    def at_point(self, image: Pixels, point: ArrayLike) -> Predictions:
        """The one person at a clicked x, y, or nobody."""
        point = np.asarray(point, np.float64)
        zooms = self._side / (size_of(image).max() * np.array([0.2, 0.5, 1.1]))
        views = [View(point, zoom, (self._side, self._side), turn) for zoom in zooms for turn in (0, 90, -90)]
        found = Predictions.joined(predict_views(self.model, image, views, _FAINT))
        found = found[(abs(centres(found.boxes) - point) < 0.55 * extents(found.boxes)).all(axis=1)]
        # Of two who overlap, the one with a joint nearest to the click.
        nearest = np.square(found.joints - point).sum(axis=2).min(axis=1) / found.areas
        return self._refine(image, found[np.argsort(-_discounted(found) * np.exp(-10 * nearest))[:1]])

    def _refine(self, image: Pixels, expected: Predictions) -> Predictions:
        return self._in_crops(image, expected, _turns(expected), self._views.refine)

    def _in_crops(
        self, image: Pixels, seeds: Predictions, turns: Floats, crops: Sequence[tuple[float, float]]
    ) -> Predictions:
        """Predict each seed's person in several crops, and merge them. A crop that shows nobody scores 0."""
        canvas, each = (self._side, self._side), 2 * len(crops)
        views = [
            View(centres(box), fill * self._side / max(extents(box).max(), 1), canvas, turn + sway, mirrored)
            for box, turn in zip(seeds.boxes, turns, strict=True)
            for fill, sway in crops
            for mirrored in (False, True)
        ]
        seen = predict_views(self.model, image, views, _FAINT, seeds.boxes.repeat(each, axis=0))
        found = [Predictions.of()]
        for row in range(len(seeds)):
            matches = Predictions.joined([_best_match(one, seeds[[row]]) for one in seen[row * each :][:each]])
            if len(matches):
                found.append(replace(fuse(matches), scores=matches.scores.sum(keepdims=True) / each))
        return cut_to(Predictions.joined(found), size_of(image))


def _best_match(found: Predictions, seed: Predictions) -> Predictions:
    """The seed's person among those of one view, rather than a neighbour; or nobody."""
    fit = likeness(seed, found)[0]
    fit[fit <= 0.3] = 0
    return consensus(found, (fit**2 * np.sqrt(found.scores)).argmax()) if fit.any() else Predictions.of()


def _turns(people: Predictions) -> Floats:
    """Degrees clockwise from upright, from the legs to the head; 0 for those who are near enough to it."""
    weights = people.confidence[..., None] + 1e-3
    top, bottom = (
        (people.joints * weights)[:, part].sum(axis=1) / weights[:, part].sum(axis=1) for part in np.s_[:7, 11:]
    )
    degrees = np.degrees(np.arctan2((top - bottom)[:, 0], (bottom - top)[:, 1]))
    return np.where(abs(degrees) < _UPRIGHT_WITHIN, 0, degrees)


def _discounted(people: Predictions) -> Floats:
    return np.asarray(people.scores * _TURNED_DISCOUNT ** np.digitize(abs(_turns(people)), [1, 135]))


def _distinct(people: Predictions, *, any_turn: bool = True) -> Predictions:
    """Drop duplicates of a body, best first. Without `any_turn`, it stays once for each way up that it was seen."""
    people = people[np.argsort(-_discounted(people))]
    turns, boxes = _turns(people), people.boxes
    same_way = abs((turns[:, None] - turns + 180) % 360 - 180) < 60
    overlapping = share_inside(boxes[:, None], boxes) > 0.7
    same = np.where(same_way, likeness(people, people) > _SAME_BODY, any_turn & (overlapping | overlapping.T))
    kept: list[int] = []
    for row in range(len(people)):
        if not same[row, kept].any():
            kept.append(row)
    return people[kept]
