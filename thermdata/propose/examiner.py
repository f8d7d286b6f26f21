"""Close looks: many views of each person, and a search for those whom one pass misses."""

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import centres, extents, iou
from thermdata.propose.decode import best_of_each, cut_to
from thermdata.propose.fusion import fuse, likeness, mean_of
from thermdata.propose.proposer import Proposer
from thermdata.propose.runtime import Pixels
from thermdata.propose.views import View, size_of

_FAINT = 0.02


class Examiner:
    """Images are (h, w) grey or (h, w, 3) RGB. What is found has no track."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer

    def warm_up(self) -> None:
        """Prepare the network for crops, which takes seconds the first time, so that no click has to wait."""
        self.in_box(np.zeros((64, 64), np.uint8), (0, 0, 64, 64))

    def people(self, image: Pixels) -> Predictions:
        """Thorough proposals for one image, best first."""
        seeds = next(self._proposer.predict([image]))
        return Predictions.joined([Predictions.of(), *(self.in_box(image, box) for box in seeds.boxes)]).confident()

    def in_box(self, image: Pixels, box: ArrayLike) -> Predictions:
        """The one person who best fills a box, however faint; nobody if the model sees nobody there."""
        box = np.asarray(box, np.float64)
        opinions = []
        for votes in self._proposer.votes(((image, view) for view in self._crops(box)), _FAINT):
            fit = iou(votes.boxes, box)
            if len(votes) and fit.max() > 0.3:
                best = votes[[int((fit**2 * np.sqrt(votes.scores) * (fit > 0.3)).argmax())]]
                opinions.append(mean_of(votes[likeness(best, votes)[0] > 0.75]))
        return cut_to(fuse(Predictions.joined(opinions)), size_of(image)) if opinions else Predictions.of()

    def at_point(self, image: Pixels, point: ArrayLike) -> Predictions:
        """The one person at a clicked x, y, or nobody."""
        point, side = np.asarray(point, np.float64), self._side(0.5)
        spans = size_of(image).max() * np.array([0.2, 0.5, 1.2])
        looks = ((image, View(point, side / span, (side, side))) for span in spans)
        found = best_of_each(Predictions.joined(list(self._proposer.votes(looks, _FAINT))), _FAINT)
        found = found[(abs(centres(found.boxes) - point) < 0.6 * extents(found.boxes)).all(axis=1)]
        return self.in_box(image, found.boxes[0]) if len(found) else found

    def _crops(self, box: Floats) -> list[View]:
        side = self._side(0.5)
        zoom = side / max(extents(box).max(), 1)
        return [
            View(centres(box), zoom * fill, (side, side), 0, flip) for fill in (0.55, 0.8) for flip in (False, True)
        ]

    def _side(self, share: float) -> int:
        layout = self._proposer.layout
        return max(round(share * layout.image_size / max(layout.strides)), 4) * max(layout.strides)
