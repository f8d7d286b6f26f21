"""Fast proposals for video: a full pass now and then, and between them a small crop around each person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from thermdata.media.changes import same_scene, thumbnail
from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.pose.boxes import centres, extents, iou
from thermdata.propose.decode import best_of_each, cut_to
from thermdata.propose.fusion import consensus
from thermdata.propose.proposer import Proposer
from thermdata.propose.runtime import Pixels
from thermdata.propose.views import View, size_of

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


@dataclass
class _Run:
    """A stretch of frames that depend on each other."""

    images: Sequence[Pixels]
    found: list[Predictions] = field(default_factory=list)
    seen: np.ndarray | None = None
    """The thumbnail of the frame that was last looked at."""


def follow_video(proposer: Proposer, images: Sequence[Pixels]) -> Iterator[Predictions]:
    """The people in consecutive frames, best first. Stretches advance side by side, which keeps every core at work."""
    layout = proposer.layout
    stride = max(layout.strides)
    canvases = np.maximum(np.rint(_CANVASES * layout.image_size / stride), 3).astype(int) * stride
    runs = [_Run(images[first : first + STRETCH]) for first in range(0, len(images), STRETCH)]
    for time in range(STRETCH):
        plans = [(run, _plan(run, run.images[time], canvases)) for run in runs if time < len(run.images)]
        looks = [(run.images[time], view) for run, views in plans for view in views or ()]
        votes, whole = proposer.votes(looks, _FAINT), []
        for run, views in plans:
            found = None if views is None else _in_crops(run, views, [next(votes) for _ in views])
            if found is None:
                whole.append(run)
            else:
                run.found.append(found)
        for run, found in zip(whole, proposer.predict((run.images[time] for run in whole), _FAINT), strict=True):
            run.found.append(found)
    return (found.confident() for run in runs for found in run.found)


def _plan(run: _Run, image: Pixels, canvases: np.ndarray) -> list[View] | None:
    """The crops to look at: none if nothing has changed, and None for a full pass."""
    before, now = run.seen, thumbnail(image)
    if before is None or not same_scene(before, now):
        run.seen = now
        return None
    difference = now - before
    changed = abs(difference - cv2.mean(difference)[0]) > _CHANGE
    if not changed.any():
        return []
    run.seen, boxes = now, run.found[-1].boxes
    margins = 0.3 * extents(boxes).max(axis=1, keepdims=True) * (-1, -0.5, 1, 0.5)
    for left, top, right, bottom in ((boxes + margins) * np.tile(now.shape[::-1] / size_of(image), 2)).clip(min=0):
        changed[int(top) : int(bottom) + 1, int(left) : int(right) + 1] = False
    if len(boxes) > _MOST_CROPS or changed.sum() >= _NEWCOMER_CELLS:
        return None
    return [_crop(box, canvases) for box in boxes]


def _crop(box: Floats, canvases: np.ndarray) -> View:
    zooms = (canvases / extents(box)).min(axis=1) * _FILL
    choice = int(zooms[1] > 1.25 * zooms[0])
    width, height = canvases[choice].tolist()
    return View(centres(box), zooms[choice], (width, height))


def _in_crops(run: _Run, views: Sequence[View], seen: Sequence[Predictions]) -> Predictions | None:
    """None if somebody is lost, or has moved so far that their crop cuts them."""
    expected = run.found[-1]
    if not seen:
        return expected
    own = []
    for box, score, view, votes in zip(expected.boxes, expected.scores, views, seen, strict=True):
        # Neighbours are cut off by this crop, and have their own.
        fit = iou(votes.boxes, box)
        own.append(consensus(votes, votes[[(fit * votes.scores).argmax()]]) if (fit > 0.2).any() else Predictions.of())
        reach = abs(own[-1].boxes.reshape(-1, 2) - view.centre) * view.zoom
        is_cut = (reach > np.divide(view.canvas, 2) - _EDGE).any()
        if score >= CONFIDENT and (is_cut or not (own[-1].scores >= CONFIDENT).any()):
            return None
    found = best_of_each(Predictions.joined(own), _FAINT)
    return cut_to(found, size_of(run.images[0])) if len(found.confident()) >= len(expected.confident()) else None
