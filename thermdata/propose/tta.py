"""Test-time augmentation (TTA): many views of each person, and a search for those whom one pass misses."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import CONFIDENT, Floats, People, Predictions
from thermdata.pose.boxes import centres, extents, iou, share_inside
from thermdata.pose.matching import likeness
from thermdata.propose.fusion import consensus, fuse
from thermdata.propose.model import Predictor, predict_views
from thermdata.propose.views import BLACK_HOT, SIDE_STEP, WHITE_HOT, Pixels, View, canvas_of, cut_to, size_of

_THREADS = 4
_FAINT = 0.03
_LEAST_SEED_SCORE = 0.1
_MOST_SEEDS, _MOST_CLICKED = 60, 3
_SAME_BODY = 0.55
_SMALL_PERSON = 80
"""Pixels, as the model sees them."""
_TURNS = 0, 90, -90, 180
_UPRIGHT_WITHIN = 40
_TURNED_DISCOUNT = 0.6
"""Turned on its side, a sky or a hedge passes for a person in one polarity. So somebody turned must show in both."""
_ENLARGED, _MORE_ENLARGED, _TURNED = 1.5, 2, 0.75
"""The zoom of the searches for small people, and of those for people who aren't upright."""
_LEAST_TO_SEARCH = 320
"""A model of a smaller image size has never seen anything close up, and takes a limb or a warm screen for a person."""


class _Crop(NamedTuple):
    canvas: tuple[float, float]
    """Width and height, as shares of the model's image size."""
    inverted: bool
    mirrored: bool


_SMALL, _LARGE = (0.25, 0.35), (0.4, 0.55)
_VERIFY = [_Crop(_SMALL, False, False), _Crop(_SMALL, True, True)]
_REFINE = [_Crop(_SMALL, False, True), _Crop(_SMALL, True, False)]
_REFINE += [_Crop(_LARGE, inverted, mirrored) for inverted in (False, True) for mirrored in (False, True)]


class TTAPredictor:
    """Predicts on mirrored, zoomed, turned and inverted views of a grey or RGB image, and merges the results."""

    def __init__(self, model: Predictor, *, adapted: bool = False) -> None:
        """A model that is `adapted` to this footage is shown its tones as they are."""
        self.model, self.adapted = model, adapted
        self.threads = _THREADS if model.cheap_crops else 1  # Two at once kill torch on Apple's GPU.
        self.searches = model.image_size >= _LEAST_TO_SEARCH

    def warm_up(self) -> None:
        """Prepare the model for crops, which takes seconds the first time, so that no click has to wait."""
        self._look(np.zeros((64, 64), np.uint8), Predictions.of((0, 0, 64, 64)), np.zeros(1), _REFINE)

    def people(self, image: Pixels, *, min_score: float = CONFIDENT, size: int | None = None) -> Predictions:
        """Everybody in the image, best first. It is searched with its long side at `size` or more."""
        frame, size = size_of(image), size or self.model.image_size
        if not self.searches:
            return self._refined(image, min_score, size)
        zoom = min(size, self.model.image_size) / frame.max()

        def search(zoom: float, *turns: float, inverted: bool = False) -> list[Predictions]:
            views = [self._toned(View.whole(frame, zoom, SIDE_STEP, turn, inverted), inverted) for turn in turns]
            return predict_views(self.model, repeat(image), views, _LEAST_SEED_SCORE)

        seen, enlarged = (
            search(zoom, 0) + search(_TURNED * zoom, *_TURNS[1:]),
            max(_ENLARGED * zoom, size / frame.max()),
        )
        for turn in {0, _TURNS[np.argmax([_discounted(one).sum() for one in seen])]}:
            seen += search(enlarged, turn, inverted=True)
            small = len(seen[-1]) and np.median(extents(seen[-1].boxes).max(axis=1)) * zoom < _SMALL_PERSON
            seen += search(_MORE_ENLARGED * zoom, turn, inverted=True) if small else []
        seeds = _distinct(cut_to(Predictions.joined(seen), frame), any_turn=False)[:_MOST_SEEDS]
        found = _distinct(self._examine(image, seeds, _turns(seeds)))
        return replace(found, scores=_discounted(found))[_discounted(found) >= min_score]

    def pool(self) -> ThreadPoolExecutor:
        """For working on several images at once, which keeps a CPU busy."""
        return ThreadPoolExecutor(self.threads)

    def find(self, image: Pixels, where: Sequence[float], known: People | None = None) -> Predictions:
        """`at_point` for an x, y, and `in_box` for a box."""
        return self.at_point(image, where, known) if len(where) == 2 else self.in_box(image, where)

    def in_box(self, image: Pixels, box: ArrayLike) -> Predictions:
        """The one person who best fills a box, however faint; nobody if the model sees nobody there."""
        turns = np.array(_TURNS, np.float64)
        seeds = Predictions.of(np.tile(box, (len(turns), 1)), confidence=0)
        found = _merged(seeds, self._look(image, seeds, turns, _VERIFY), len(_VERIFY))
        found = found[found.scores > 0]
        best = found[np.argsort(-_discounted(found) * iou(found.boxes, seeds.boxes[0]))[:1]]
        return self._examine(image, best, _turns(best), 0)

    def at_point(self, image: Pixels, point: ArrayLike, known: People | None = None) -> Predictions:
        """The one person at a clicked x, y who isn't among the `known`, or nobody."""
        point, canvas = np.asarray(point, np.float64), canvas_of(_LARGE, self.model.image_size)
        zooms = canvas[1] / (size_of(image).max() * np.array([0.2, 0.5, 1.1]))
        views = [
            self._toned(View(point, zoom, canvas, turn), inverted)
            for zoom in zooms
            for turn, inverted in ((0, False), (0, True), (90, False), (-90, False))
        ]
        found = Predictions.joined(predict_views(self.model, repeat(image), views, _FAINT))

        def plausible(people: Predictions) -> Predictions:
            is_here = (abs(centres(people.boxes) - point) < 0.55 * extents(people.boxes)).all(axis=1)
            return people[is_here & (likeness(people, known or People.of()) < _SAME_BODY).all(axis=1)]

        # Of those who overlap, the one with a joint nearest to the click. A closer look may slide onto a neighbour.
        seeds = _distinct(plausible(found))[:_MOST_CLICKED]
        nearest = np.square(seeds.joints - point).sum(axis=2).min(axis=1) / seeds.areas
        for row in np.argsort(-_discounted(seeds) * np.exp(-10 * nearest)):
            person = plausible(self._examine(image, seeds[[row]], _turns(seeds[[row]]), 0))
            # On its side, a row of people passes faintly for one who lies across them.
            if len(person) and (not _turns(person)[0] or _discounted(person)[0] >= CONFIDENT):
                return person
        return Predictions.of()

    def _refined(self, image: Pixels, min_score: float, size: int) -> Predictions:
        """The people and scores of one pass, with the joints merged from that pass and from upright crops."""
        whole = self._toned(View.whole(size_of(image), size / size_of(image).max(), SIDE_STEP), False)
        [found] = predict_views(self.model, [image], [whole], max(min_score, _LEAST_SEED_SCORE))
        found = cut_to(found, size_of(image))
        crops = self._look(image, found, np.zeros(len(found)), _VERIFY + _REFINE)
        seen = [Predictions.joined([found[[row]], one]) for row, one in enumerate(crops)]
        return cut_to(replace(_merged(found, seen, 1), scores=found.scores), size_of(image))

    def _examine(self, image: Pixels, seeds: Predictions, turns: Floats, least: float = CONFIDENT) -> Predictions:
        """Each seed's person, merged from two crops, and from six more if those two score `least`.

        The score is the mean over the crops, and one that shows nobody scores 0.
        """
        seen = self._look(image, seeds, turns, _VERIFY)
        found = _merged(seeds, seen, len(_VERIFY))
        rows = [row for row in _distinct_rows(found) if found.scores[row] >= least]
        more = self._look(image, found[rows], _turns(found[rows]), _REFINE)
        seen = [Predictions.joined([seen[row], one]) for row, one in zip(rows, more, strict=True)]
        refined = _merged(found[rows], seen, len(_VERIFY + _REFINE))
        return cut_to(Predictions.joined([refined, found[found.scores < least]]), size_of(image))

    def _look(self, image: Pixels, seeds: Predictions, turns: Floats, crops: Sequence[_Crop]) -> list[Predictions]:
        """For each seed, its person as each crop that shows them has them."""
        views = [
            self._toned(View.around(box, canvas_of(canvas, self.model.image_size), turn, mirrored), inverted)
            for box, turn in zip(seeds.boxes, turns, strict=True)
            for canvas, inverted, mirrored in crops
        ]
        seen = iter(predict_views(self.model, repeat(image), views, _FAINT, seeds.boxes.repeat(len(crops), axis=0)))
        return [Predictions.joined([_best_match(next(seen), seeds[[row]]) for _ in crops]) for row in range(len(seeds))]

    def _toned(self, view: View, inverted: bool) -> View:
        return view if self.adapted else replace(view, tones=BLACK_HOT if inverted else WHITE_HOT)


def _merged(seeds: Predictions, seen: Sequence[Predictions], crops: int) -> Predictions:
    """One prediction for each seed, from what its crops show. It is the seed itself where none shows anybody."""
    people = Predictions.joined([seeds[:0], *(fuse(one) if len(one) else seeds[[row]] for row, one in enumerate(seen))])
    return replace(people, scores=np.array([one.scores.sum() / crops for one in seen]))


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
    return people[_distinct_rows(people, any_turn=any_turn)]


def _distinct_rows(people: Predictions, *, any_turn: bool = True) -> list[int]:
    """One row for each body, best first. Without `any_turn`, one for each way up that it was seen."""
    turns, boxes = _turns(people), people.boxes
    same_way = abs((turns[:, None] - turns + 180) % 360 - 180) < 60
    overlapping = share_inside(boxes[:, None], boxes) > 0.7
    same = np.where(same_way, likeness(people, people) > _SAME_BODY, any_turn & (overlapping | overlapping.T))
    kept: list[int] = []
    for row in np.argsort(-_discounted(people)).tolist():
        if not same[row, kept].any():
            kept.append(row)
    return kept
