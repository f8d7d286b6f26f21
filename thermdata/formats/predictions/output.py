"""A model's output in one form, whichever tool wrote it, and the checks that all of it goes through."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from thermdata.formats.labels import Notes
from thermdata.formats.names import COCO_SKELETON, UNNAMED_COUNTS, Skeleton, unnamed_skeleton
from thermdata.formats.text import MALFORMED
from thermdata.pose import Floats, Predictions
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError

_NOWHERE = -1e-6
"""Where a joint that wasn't found goes: outside the frame, yet at the (0, 0) that pycocotools scores it at."""
_LARGEST = 1e7
_LARGEST_SHARE = 2


class Mention(NamedTuple):
    """An image, in each of the ways that a file's words for it can be taken."""

    id: str | None = None
    """Its id in a COCO file."""
    stem: str | None = None
    """Its file's name, without the ending."""
    number: int | None = None
    """The number, from 0, of a frame of a video."""
    video: str | None = None
    """That video's stem, where the tool gives it."""

    def __str__(self) -> str:
        return self.stem or self.id or f"{self.video or 'the video'}, frame {self.number}"


@dataclass(frozen=True)
class Output:
    tool: str
    found: dict[Mention, Predictions]
    """Best first."""
    names_empty: bool
    """Whether the tool also writes something for an image in which it finds nobody."""
    in_shares: bool
    """Whether positions are shares of the image's width and height."""

    def in_pixels(self, mention: Mention, width: int, height: int) -> Predictions:
        found = self.found[mention]
        if not self.in_shares:
            return found
        return replace(found, boxes=found.boxes * (width, height, width, height), joints=found.joints * (width, height))


class Gatherer:
    """Takes people one by one, and checks them all at once."""

    def __init__(self, tool: str, notes: Notes) -> None:
        self.tool, self.notes, self.names_empty = tool, notes, False
        self._files: dict[Mention, Path] = {}
        self._checked: set[Skeleton] = set()
        self._unnamed: dict[int, Skeleton] = {JOINT_COUNT: COCO_SKELETON}
        self._place: tuple[Path, int | None] = Path(), None
        self._people: list[tuple[Mention, tuple[Path, int | None], Floats, Floats, float]] = []

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Turns what a missing key or a wrong type raises into an error that names the entry."""
        self._place = path, None
        try:
            yield
        except MALFORMED as error:
            fault = (
                f"lacks `{error.args[0]}`" if isinstance(error, KeyError) else "has a value of the wrong kind or size"
            )
            raise ThermdataError(
                f"{_where(self._place)} {fault}, so it isn't as {self.tool} has it. Correct it, or save it again."
            ) from error

    def entries(self, entries: Iterable[Any]) -> Iterator[Any]:
        """Counts a file's people as they are read."""
        for entry in entries:
            self._place = self._place[0], (self._place[1] or 0) + 1
            yield entry

    def mention(self, image: Mention) -> None:
        if (earlier := self._files.setdefault(image, self._place[0])) is not self._place[0]:
            raise ThermdataError(
                f"Both {earlier} and {self._place[0]} have predictions for the image {image}. Import one of them."
            )

    def add(self, image: Mention, points: Floats, box: Any, score: Any, skeleton: Skeleton | None = None) -> None:
        """`points` are (k, 3): x, y and confidence. `box` is left, top, right and bottom, or None."""
        self.mention(image)
        if skeleton is None and len(points) in UNNAMED_COUNTS and len(points) not in self._unnamed:
            self._unnamed[len(points)] = unnamed_skeleton(len(points), self.notes)
            self._checked.add(self._unnamed[len(points)])
        skeleton = skeleton or self._unnamed.get(len(points))
        if skeleton is None or points.shape != (len(skeleton.names), 3):
            raise ThermdataError(
                f"{_where(self._place)} has {len(points)} points, which fit no skeleton that is known here. "
                "Run a model that gives COCO's 17 joints."
            )
        if skeleton not in self._checked:
            skeleton.check(str(self._place[0]), self.notes)
            self._checked.add(skeleton)
        box = np.zeros(4) if box is None else np.array(box, float).reshape(4)
        self._people.append((image, self._place, skeleton.pick(points), box, float(score)))

    def output(self) -> Output:
        found = dict.fromkeys(self._files, Predictions.of())
        if not self._people:
            return Output(self.tool, found, self.names_empty, in_shares=False)
        images, places, *columns = zip(*self._people, strict=True)
        points, boxes, scores = map(np.array, columns)
        sound = (
            (abs(points) < _LARGEST).all(axis=(1, 2)) & (abs(boxes) < _LARGEST).all(axis=1) & (abs(scores) < _LARGEST)
        )
        if not sound.all():
            where = _where(places[sound.argmin()])
            raise ThermdataError(f"{where} has a number that is missing, NaN or absurd. Correct or remove it.")
        if (backwards := (boxes[:, 2:] < boxes[:, :2]).any(axis=1)).any():
            where = _where(places[backwards.argmax()])
            raise ThermdataError(f"{where} has a box with a negative width or height. Correct or remove it.")
        in_shares = bool(0 < np.median(points[..., :2].max(axis=(1, 2))) <= _LARGEST_SHARE)
        people = _people(points, boxes, scores, margin=0 if in_shares else 1)
        rows_of: dict[Mention, list[int]] = {}
        for row in np.argsort(-scores, kind="stable").tolist():
            rows_of.setdefault(images[row], []).append(row)
        for image, rows in rows_of.items():
            if len(rows) > MAX_PEOPLE:
                raise ThermdataError(f"{self._files[image]}: the image {image} has more than {MAX_PEOPLE:,} people.")
            found[image] = people[rows]
        return Output(self.tool, found, self.names_empty, in_shares)


def triples(values: Any) -> Floats:
    """A flat list of x, y and confidence as (k, 3). COCO's 17 may come without confidences."""
    numbers = np.array(values, float)
    if numbers.size == 2 * JOINT_COUNT:
        return np.column_stack([numbers.reshape(-1, 2), np.any(numbers.reshape(-1, 2), axis=1)])
    return numbers.reshape(-1, 3)


def _people(points: Floats, boxes: Floats, scores: Floats, margin: float) -> Predictions:
    """Those without a box get one around their joints."""
    placed, joints = np.asarray(points.any(axis=2, keepdims=True)), points[..., :2]
    low, high = np.where(placed, joints, _LARGEST).min(axis=1), np.where(placed, joints, -_LARGEST).max(axis=1)
    boxless = (boxes[:, 2:] <= boxes[:, :2]).any(axis=1, keepdims=True) & placed.any(axis=1)
    boxes = np.where(boxless, np.hstack([low - margin, high + margin]), boxes)
    # Heat maps peak a little above 1, and some tools write COCO's flag 2 for a confidence.
    return Predictions.of(boxes, np.where(placed, joints, _NOWHERE), points[..., 2].clip(0, 1), scores)


def _where(place: tuple[Path, int | None]) -> str:
    path, number = place
    return f"{path}, person {number}," if number else str(path)
