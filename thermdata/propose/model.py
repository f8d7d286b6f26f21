"""The interface of a pose model, and the checks on what a user's own model returns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.pose.boxes import extents
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.propose.views import Pixels, View, cut_to, rgb, size_of
from thermdata.support.errors import ThermdataError

Boxes = Iterable[Floats] | None
_BATCH = 16


class PoseModel(Protocol):
    """Any object with a `name` and this `predict` can be passed as `weights`."""

    name: str

    def predict(self, images: Sequence[Pixels], boxes: Sequence[Floats] | None = None) -> Iterable[Predictions]:
        """The people in each (h, w, 3) RGB image, in its own pixels.

        `boxes` has an (n, 4) array for each image, of where people are expected. A model may ignore it, or
        give several guesses for a box; the best fit is averaged with those like it.
        """


class Predictor(PoseModel, Protocol):
    """A `PoseModel` as the rest of thermdata calls it: `Yolo`, or a user's model inside a `CheckedModel`."""

    device: str
    """What it runs on, in words for the user."""
    image_size: int
    """The long side of a full pass. Views are sized from it."""
    cheap_crops: bool
    """Whether a part of a frame costs less than all of it."""

    def predict(
        self, images: Iterable[Pixels], boxes: Boxes = None, *, min_score: float = CONFIDENT, resize: bool = True
    ) -> Iterator[Predictions]:
        """Lazily, for grey images too; best first unless given `boxes`. Without `resize`, it keeps their scale."""


class CheckedModel:
    """A user's `PoseModel`, fed in batches, with each answer checked."""

    device, image_size, cheap_crops = "the model's own device", 640, False

    def __init__(self, model: PoseModel) -> None:
        name = getattr(model, "name", None)
        if isinstance(model, type) or not (isinstance(name, str) and name and hasattr(model, "predict")):
            raise ThermdataError(
                f"This {type(model).__name__} can't serve as weights. Give a name, a path, or a thermdata.PoseModel: "
                "an object with a text `name` and a method `predict(images, boxes)`."
            )
        self._model, self.name = model, name

    def predict(
        self, images: Iterable[Pixels], boxes: Boxes = None, *, min_score: float = CONFIDENT, resize: bool = True
    ) -> Iterator[Predictions]:
        images, boxes = iter(images), None if boxes is None else iter(boxes)
        while batch := list(islice(images, _BATCH)):
            copies = [rgb(image).copy() for image in batch]  # The model may draw on them.
            answer = self._model.predict(copies, None if boxes is None else list(islice(boxes, len(batch))))
            answers = list(answer) if isinstance(answer, Iterable) else []
            if len(answers) != len(batch) or not all(isinstance(found, Predictions) for found in answers):
                raise ThermdataError(f"{self.name} must return a list with one thermdata.Predictions for each image.")
            for image, found in zip(batch, answers, strict=True):
                if fault := _fault(found):
                    raise ThermdataError(f"{self.name} returned {fault}.")
                # Heatmaps peak a little over 1. Tracks are left out, as only the project gives them out.
                people = Predictions.of(found.boxes, found.joints, np.clip(found.confidence, 0, 1), found.scores)
                people = cut_to(people[people.scores >= min_score], size_of(image))
                yield people[np.argsort(-people.scores, kind="stable")[:MAX_PEOPLE]]


def predict_views(
    model: Predictor, images: Iterable[Pixels], views: Sequence[View], min_score: float, boxes: Floats | None = None
) -> list[Predictions]:
    """The people in a view of each image, in the image's pixels. `boxes` is whom to look for, one for each view."""
    expected = None if boxes is None else map(View.place, views, boxes)
    found = model.predict(map(View.draw, views, images), expected, min_score=min_score, resize=False)
    return list(map(View.undo, views, found))


def _fault(found: Predictions) -> str | None:
    boxes, _, _, scores = arrays = list(map(np.asarray, (found.boxes, found.joints, found.confidence, found.scores)))
    if [one.shape for one in arrays] != [(len(found), *rest) for rest in ([4], [JOINT_COUNT, 2], [JOINT_COUNT], [])]:
        return "arrays of the wrong shapes. Build them with Predictions.of, from COCO's 17 joints"
    if not all(np.isfinite(values).all() for values in arrays):
        return "a value that isn't a finite number. Give a joint that wasn't found any place, and confidence 0"
    if (extents(boxes) < 0).any():
        return "a box that ends before it begins. Give left, top, right and bottom, not a width and a height"
    if 0 < boxes.max(initial=0) <= 1:
        return "boxes within the first pixel. Give pixels, not shares of the image"
    return "a score that isn't between 0 and 1" if ((scores < 0) | (scores > 1)).any() else None
