"""Fast proposals: one pass over each frame, prepared to suit the recording, and in video only where people can be."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.pose.boxes import extents
from thermdata.propose.model import Predictor, predict_views
from thermdata.propose.motion import Motion
from thermdata.propose.views import BLACK_HOT, SIDE_STEP, WHITE_HOT, Pixels, View, cut_to, size_of

STRETCH = 8
"""In video, one frame in this many is seen whole, whatever happens."""

_ZOOMS = np.array([1, 1.5, 2, 3])
"""Of the model's image size."""
_MOST_ENLARGED = 1.5
"""Of the frame's own size. More finds nobody new."""
_TALL_ENOUGH = 105
"""Pixels, as the model sees them. Many who are shorter are missed."""
_TONES = (None, 1), (WHITE_HOT, 0.9), (BLACK_HOT, 0.7)
"""Each with the share of its scores that counts. The further from the frame as it is, the more it must gain."""
_FAINT = 0.1
"""Somebody this faint may not be proposed, but is kept in sight."""
_MARGINS = np.array([-0.35, -0.2, 0.35, 0.2])
"""Around a person, in body lengths."""
_WINDOWS = (0.5, 0.75, 1), (0.5, 0.75, 1)
"""The widths and heights, as shares of the frame. They are few, as a runtime compiles each shape apart."""
_THREADS = 4


class Preprocessing(NamedTuple):
    size: int
    """The long side that a frame is scaled to."""
    tones: Pixels | None = None

    def view(self, image: Pixels) -> View:
        return replace(View.whole(size_of(image), self.size / size_of(image).max(), SIDE_STEP), tones=self.tones)


def choose_preprocessing(model: Predictor, images: Sequence[Pixels], size: int | None = None) -> Preprocessing:
    """What suits a model that learnt from photographs, judged on a few frames of a recording.

    Unless given, the size is the least at which most people are tall enough. The tones are changed only if
    the model then finds clearly more.
    """
    frame, sizes = size_of(images[0]).max(), np.rint(_ZOOMS * model.image_size).astype(int)
    sides = [size] if size else sizes[sizes <= max(_MOST_ENLARGED * frame, sizes[0])].tolist()
    for side in sides:
        seen = [
            Predictions.joined(list(predict_frames(model, images, Preprocessing(side, tones), CONFIDENT)))
            for tones, _ in _TONES
        ]
        if len(boxes := Predictions.joined(seen).boxes):
            least = max(side, _TALL_ENOUGH * frame / np.median(extents(boxes).max(axis=1)))
            # One lucky person in so few frames is no evidence.
            gains = [(found.scores.sum() + 1) * share for found, (_, share) in zip(seen, _TONES, strict=True)]
            return Preprocessing(next((one for one in sides if one >= least), sides[-1]), _TONES[np.argmax(gains)][0])
    return Preprocessing(sides[0])


def predict_frames(
    model: Predictor, images: Sequence[Pixels], how: Preprocessing, min_score: float
) -> Iterator[Predictions]:
    """The people in each whole frame, best first."""
    return map(cut_to, predict_views(model, images, list(map(how.view, images)), min_score), map(size_of, images))


def predict_video(
    model: Predictor, images: Sequence[Pixels], motions: Sequence[Motion | None], how: Preprocessing, min_score: float
) -> list[Predictions]:
    """As `predict_frames`, but most frames are seen only in a window that holds everybody and whatever has moved.

    `motions` lead up to each image. Several stretches run in threads, to use every core.
    """

    def stretch(first: int) -> list[Predictions]:
        found: list[Predictions] = []
        for image, motion in zip(images[first : first + STRETCH], motions[first:], strict=False):
            whole = how.view(image)
            window = _window(whole, np.vstack([found[0].boxes, found[-1].boxes]), motion) if found and motion else whole
            for view in dict.fromkeys([window, whole]):
                [people] = predict_views(model, [image], [view], min(min_score, _FAINT))
                if not _cuts(view, whole, people[people.scores >= min_score].boxes):
                    break
            found.append(cut_to(people, size_of(image)))
        return found

    with ThreadPoolExecutor(_THREADS) as pool:
        everyone = chain.from_iterable(pool.map(stretch, range(0, len(images), STRETCH)))
        return [people[people.scores >= min_score] for people in everyone]


def _window(whole: View, people: Floats, motion: Motion) -> View:
    """The least part of a view that holds these (n, 4) boxes and what moved, on the same grid of pixels."""
    boxes = np.vstack([people + extents(people).max(axis=1, keepdims=True) * _MARGINS, motion.moved])
    full = np.array(whole.canvas)
    points = (
        ((boxes.reshape(-1, 2) - whole.centre) * whole.zoom + full / 2).clip(0, full) if len(boxes) else full[None] / 2
    )
    low, high = points.min(axis=0), points.max(axis=0)
    choices = (
        np.ceil(np.multiply(shares, side / SIDE_STEP)) * SIDE_STEP for shares, side in zip(_WINDOWS, full, strict=True)
    )
    canvas = np.array([sides[sides >= need][0] for sides, need in zip(choices, high - low, strict=True)])
    corner = (np.rint((low + high - canvas) / 2 / SIDE_STEP) * SIDE_STEP).clip(0, full - canvas)
    centre = whole.centre + (corner + (canvas - full) / 2) / whole.zoom
    return replace(whole, centre=centre, canvas=(int(canvas[0]), int(canvas[1])))


def _cuts(window: View, whole: View, boxes: Floats) -> bool:
    """Whether somebody reaches an edge of the window that isn't the frame's."""
    outwards = np.array([-1, -1, 1, 1])
    inner, outer = (np.tile(v.centre, 2) * outwards + np.tile(v.canvas, 2) / 2 / v.zoom for v in (window, whole))
    return bool(((boxes * outwards > inner - 2) & (inner < outer - 1)).any())
