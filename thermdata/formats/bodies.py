"""The checks and repairs that people from any format go through."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from thermdata.formats.labels import LabelledImage, Notes
from thermdata.pose import NO_TRACK, Floats, People, Predictions
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError

_FLAGS = {ABSENT, OCCLUDED, VISIBLE}


@dataclass(frozen=True, slots=True)
class Body:
    """One entry of a label file, in pixels and in our joint order."""

    where: str
    """The file, and the line or annotation."""
    box: Floats
    """(4,): left, top, right, bottom."""
    points: Floats
    """(17, 3): x, y, and visibility or, with a score, confidence."""
    score: float | None = None
    crowd: bool = False
    track: int = NO_TRACK
    entry: str = ""
    """Which of its image's entries it is, such as "Line 2"."""
    faults: tuple[str, ...] = ()
    """What was wrong with it, each as a clause. The rest is what could be saved."""
    misread: str = ""
    """Set where a fault suggests that the file isn't laid out as assumed: what to do if all its entries are so."""

    @classmethod
    def empty(cls, where: str, entry: str = "") -> Self:
        return cls(where, np.zeros(4), np.zeros((JOINT_COUNT, 3)), entry=entry)

    def faulty(self, fault: str, misread: str = "") -> Self:
        return replace(self, faults=(*self.faults, fault), misread=misread or self.misread)

    def checked(self, notes: Notes) -> Self:
        """With valid numbers, and a box that has an area unless there is nothing to make one from."""
        body = self.in_range()
        left, top, right, bottom = body.box.tolist()
        if right > left and bottom > top:
            return body
        if right < left or bottom < top:
            upright = replace(body, box=np.sort(body.box.reshape(2, 2), axis=0).ravel())
            return upright.faulty("the box has a negative width or height").checked(notes)
        if not len(body.placed):
            if not body.faults:
                notes.add("Entries with neither a box nor joints were left out", body.where)
            return body
        if not body.faults:
            notes.add("People without a box were given one around their joints", body.where)
        return replace(body, box=body.extent)

    def in_range(self) -> Self:
        """With a track, and flags or confidences, that the project can hold."""
        if not NO_TRACK <= self.track < 2**63:
            return replace(self, track=NO_TRACK).faulty("the track's number is negative or absurd").in_range()
        flags = set(self.points[:, 2].tolist())
        if flags <= _FLAGS if self.score is None else all(0 <= one <= 1 for one in (self.score, *flags)):
            return self
        points = self.points.copy()
        if self.score is None:
            points[:, 2] = np.where(np.isin(points[:, 2], [*_FLAGS]), points[:, 2], VISIBLE * (points[:, 2] > 0))
            return replace(self, points=points).faulty(
                f"a joint's visibility is {min(flags - _FLAGS):g}, not 0, 1 or 2",
                "Correct it or, if a model wrote the file, save it again with each person's score.",
            )
        points[:, 2] = np.nan_to_num(points[:, 2], nan=1).clip(0, 1)
        mended = replace(self, points=points, score=self.score if 0 <= self.score <= 1 else 1)
        return mended.faulty("a score or a joint's confidence isn't from 0 to 1", "Correct it.")

    @property
    def has_area(self) -> bool:
        left, top, right, bottom = self.box.tolist()
        return bool(right > left and bottom > top)

    def scaled(self, width: float, height: float) -> Self:
        return replace(self, box=self.box * (width, height, width, height), points=self.points * (width, height, 1))

    @property
    def placed(self) -> Floats:
        """(k, 2): the joints that have a position."""
        return self.points[self.points[:, 2] > 0, :2]

    @property
    def extent(self) -> Floats:
        """(4,): a box around the joints, a pixel clear of them."""
        return np.concatenate([self.placed.min(axis=0) - 1, self.placed.max(axis=0) + 1])


def with_flags(points: Floats, *, scored: bool) -> Floats:
    """(k, 2 or 3) to (k, 3). Without a flag, a point is visible, or certain, unless it is at (0, 0) or negative."""
    if points.shape[1] == 3:
        return points
    placed = (points >= 0).all(axis=1) & points.any(axis=1)
    flags = np.where(np.isnan(points).any(axis=1), np.nan, placed * (1 if scored else VISIBLE))
    return np.column_stack([points, flags])


def check_count(people: int, where: str) -> None:
    if people > MAX_PEOPLE:
        raise ThermdataError(f"{where}: one image has more than {MAX_PEOPLE:,} people. Mark them as a crowd instead.")


def refuse_misread(bodies: Iterable[Body]) -> None:
    """A fault that every entry has is the file's, and drafts of them would help nobody."""
    first = None
    for body in bodies:
        if not body.misread:
            return
        first = first or body
    if first:
        raise ThermdataError(f"{first.where}: {first.faults[-1]}. {first.misread}")


class Collected(NamedTuple):
    people: People | None
    predictions: Predictions | None
    doubts: tuple[str, ...] = ()

    def onto(self, image: LabelledImage, **facts: Any) -> LabelledImage:
        doubts = (*image.doubts, *self.doubts)
        return replace(image, people=self.people, predictions=self.predictions, doubts=doubts, **facts)


def collect(bodies: list[Body], *, labelled: bool, notes: Notes) -> Collected:
    """One image's entries as people and predictions. `labelled` says which of the two an image without entries has."""
    check_count(len(bodies), bodies[-1].where if bodies else "")
    checked = [body.checked(notes) for body in bodies]
    doubts = tuple(
        f"{body.entry}: {fault}." if body.entry else f"{fault[0].upper()}{fault[1:]}."
        for body in checked
        for fault in body.faults
    )
    sound = [body for body in checked if body.has_area]
    labels = [body for body in sound if body.score is None]
    scored = [body for body in sound if body.score is not None]
    if not sound:
        return Collected(People.of(), None, doubts) if labelled else Collected(None, Predictions.of(), doubts)
    if scored:
        notes.add("Entries with a score were read as a model's proposals, not as labels")
    return Collected(_people(labels) if labels else None, _predictions(scored) if scored else None, doubts)


def is_by_model(bodies: Iterable[Body]) -> bool:
    """Whether there are entries, and all that could be read have a score."""
    scores = {body.score is not None for body in bodies if body.score is not None or not body.faults}
    return scores == {True}


def _people(bodies: list[Body]) -> People:
    points = np.array([body.points for body in bodies])
    return People.of(
        [body.box for body in bodies],
        np.where(points[..., 2:] > ABSENT, points[..., :2], 0),
        points[..., 2],
        crowd=[body.crowd for body in bodies],
        tracks=[body.track for body in bodies],
    )


def _predictions(bodies: list[Body]) -> Predictions:
    points = np.array([body.points for body in bodies])
    return Predictions.of(
        [body.box for body in bodies],
        # A joint that the file doesn't place goes outside the frame, where a draft takes it as absent.
        np.where(points.any(axis=2, keepdims=True), points[..., :2], -1),
        points[..., 2],
        np.array([body.score for body in bodies]),
        tracks=[body.track for body in bodies],
    )
