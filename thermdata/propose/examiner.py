"""Close looks: many views of each person, and a search for those whom one pass misses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import centres, extents, iou, share_inside
from thermdata.propose.decode import best_of_each, cut_to
from thermdata.propose.fusion import consensus, fuse, likeness
from thermdata.propose.proposer import Proposer
from thermdata.propose.runtime import Pixels
from thermdata.propose.views import View, size_of

_FAINT = 0.03
_WORTH_A_LOOK = 0.1
_MOST_LOOKED_AT = 60
_SAME_BODY = 0.55
_FEW_SHAPES = 4
"""Each shape of canvas is compiled apart, so a search's is rounded up to this many strides."""
_UPRIGHT_WITHIN = 40
_TURNED_DISCOUNT = 0.8
"""Most people are upright, so a turned view has to be surer to overrule an upright one."""


@dataclass(frozen=True)
class Looks:
    """Each view is a zoom and degrees of turn. A crop's zoom is the share of it that the person fills."""

    searches: Sequence[tuple[float, float]] = ((1, 0), (1, 90), (1, -90), (0.75, 180), (1.8, 0))
    glance: Sequence[tuple[float, float]] = ((0.55, 0),)
    """Decides whether somebody is there. Each crop is seen mirrored too."""
    study: Sequence[tuple[float, float]] = ((0.45, 0), (0.65, -8), (0.85, 8))
    """Places their joints."""
    crop: float = 0.7
    """A crop's side, as a share of the model's image size."""
    least_score: float = 0.25


class Examiner:
    """Images are (h, w) grey or (h, w, 3) RGB. What is found has no track."""

    def __init__(self, proposer: Proposer, looks: Looks | None = None) -> None:
        self.proposer, self._looks = proposer, looks or Looks()
        self._stride = max(proposer.layout.strides)
        self._side = max(round(self._looks.crop * proposer.layout.image_size / self._stride), 4) * self._stride

    def warm_up(self) -> None:
        """Prepare the network for crops, which takes seconds the first time, so that no click has to wait."""
        self.in_box(np.zeros((64, 64), np.uint8), (0, 0, 64, 64))

    def people(self, image: Pixels) -> Predictions:
        """Everybody, best first."""
        size = size_of(image)
        zoom = self.proposer.layout.image_size / size.max()
        views = [View.whole(size, zoom * more, _FEW_SHAPES * self._stride, turn) for more, turn in self._looks.searches]
        seen = (
            best_of_each(votes, _WORTH_A_LOOK) for votes in self.proposer.votes([(image, v) for v in views], _FAINT)
        )
        seeds = _distinct(cut_to(Predictions.joined(list(seen)), size), any_turn=False)[:_MOST_LOOKED_AT]
        glanced = _distinct(self._look(image, seeds, _turns(seeds), self._looks.glance))
        studied = self._study(image, glanced[glanced.scores > self._looks.least_score / 2])
        return _distinct(studied[_discounted(studied) >= self._looks.least_score])

    def in_box(self, image: Pixels, box: ArrayLike) -> Predictions:
        """The one person who best fills a box, however faint; nobody if the model sees nobody there."""
        turns = np.array([0.0, 90, -90, 180])
        seeds = Predictions.of(np.tile(box, (len(turns), 1)), confidence=0)
        glanced = self._look(image, seeds, turns, self._looks.glance)
        return self._study(image, glanced[np.argsort(-_discounted(glanced) * iou(glanced.boxes, seeds.boxes[0]))[:1]])

    def at_point(self, image: Pixels, point: ArrayLike) -> Predictions:
        """The one person at a clicked x, y, or nobody."""
        point = np.asarray(point, np.float64)
        zooms = self._side / (size_of(image).max() * np.array([0.2, 0.5, 1.1]))
        views = [View(point, zoom, (self._side, self._side), turn) for zoom in zooms for turn in (0, 90, -90)]
        found = Predictions.joined(list(self.proposer.votes([(image, view) for view in views], _FAINT)))
        found = found[(abs(centres(found.boxes) - point) < 0.55 * extents(found.boxes)).all(axis=1)]
        # Of two who overlap, the one with a joint nearest to the click.
        nearest = np.square(found.joints - point).sum(axis=2).min(axis=1) / found.areas
        return self._study(image, found[np.argsort(-_discounted(found) * np.exp(-10 * nearest))[:1]])

    def _study(self, image: Pixels, expected: Predictions) -> Predictions:
        return self._look(image, expected, _turns(expected), self._looks.study)

    def _look(
        self, image: Pixels, seeds: Predictions, turns: Floats, crops: Sequence[tuple[float, float]]
    ) -> Predictions:
        """Each seed as its crops show it. A crop that shows nobody counts as a score of 0."""
        canvas, each = (self._side, self._side), 2 * len(crops)
        views = [
            View(centres(box), fill * self._side / max(extents(box).max(), 1), canvas, turn + sway, mirrored)
            for box, turn in zip(seeds.boxes, turns, strict=True)
            for fill, sway in crops
            for mirrored in (False, True)
        ]
        seen, found = list(self.proposer.votes([(image, view) for view in views], _FAINT)), [Predictions.of()]
        for row in range(len(seeds)):
            opinions = Predictions.joined([_opinion(votes, seeds[[row]]) for votes in seen[row * each :][:each]])
            if len(opinions):
                score = opinions.scores.sum(keepdims=True) / each
                found.append(replace(fuse(opinions), scores=score))
        return cut_to(Predictions.joined(found), size_of(image))


def _opinion(votes: Predictions, seed: Predictions) -> Predictions:
    """What one view says of the seed's person, rather than of a neighbour."""
    fit = likeness(seed, votes)[0] if seed.confidence.any() else iou(votes.boxes, seed.boxes[0])
    if not (fit > 0.3).any():
        return Predictions.of()
    return consensus(votes, votes[[int((fit**2 * np.sqrt(votes.scores) * (fit > 0.3)).argmax())]])


def _turns(people: Predictions) -> Floats:
    """Degrees clockwise from upright, from the legs to the head; 0 for those who are near enough to it."""
    weights = people.confidence[..., None] + 1e-3
    top, bottom = (
        (people.joints * weights)[:, part].sum(axis=1) / weights[:, part].sum(axis=1) for part in np.s_[:7, 11:]
    )
    degrees = np.degrees(np.arctan2((top - bottom)[:, 0], (bottom - top)[:, 1]))
    return np.where(abs(degrees) < _UPRIGHT_WITHIN, 0, degrees)


def _discounted(people: Predictions) -> Floats:
    turns = abs(_turns(people))
    return np.asarray(people.scores * _TURNED_DISCOUNT ** np.digitize(turns, [1, 135]))


def _distinct(people: Predictions, *, any_turn: bool = True) -> Predictions:
    """Best first, each body once. Unless `any_turn`, once for each way up that it was seen."""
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
