"""The checks and repairs that people from any format go through."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from thermdata.formats.labels import Notes
from thermdata.pose import NO_TRACK, Floats, People, Predictions
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import ABSENT, OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError


@dataclass(frozen=True)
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

    def checked(self, notes: Notes) -> Self | None:
        """With a box that has an area, or None where there is nothing to make one from."""
        left, top, right, bottom = self.box.tolist()
        flags = set(self.points[:, 2].tolist())
        if right < left or bottom < top:
            raise ThermdataError(f"{self.where}: the box has a negative width or height. Correct or remove it.")
        if self.score is not None and not 0 <= min(self.score, *flags) <= max(self.score, *flags) <= 1:
            raise ThermdataError(f"{self.where}: a score or a joint's confidence isn't from 0 to 1. Correct it.")
        if self.score is None and (odd := flags - {ABSENT, OCCLUDED, VISIBLE}):
            raise ThermdataError(
                f"{self.where}: a joint's visibility is {min(odd):g}, not 0, 1 or 2. Correct it or, if a model wrote "
                "the file, save it again with each person's score."
            )
        if right > left and bottom > top:
            return self
        if not len(self.placed):
            notes.add("Entries with neither a box nor joints were left out", self.where)
            return None
        notes.add("People without a box were given one around their joints", self.where)
        return replace(self, box=self.extent)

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
    return np.column_stack([points, placed * (1 if scored else VISIBLE)])


def check_count(people: int, where: str) -> None:
    if people > MAX_PEOPLE:
        raise ThermdataError(f"{where}: one image has more than {MAX_PEOPLE:,} people. Mark them as a crowd instead.")


def collect(bodies: list[Body], *, labelled: bool, notes: Notes) -> tuple[People | None, Predictions | None]:
    """One image's entries as people and predictions. `labelled` says which of the two an image without entries has."""
    check_count(len(bodies), bodies[-1].where if bodies else "")
    sound = [checked for body in bodies if (checked := body.checked(notes))]
    labels = [body for body in sound if body.score is None]
    scored = [body for body in sound if body.score is not None]
    if not sound:
        return (People.of(), None) if labelled else (None, Predictions.of())
    if scored:
        notes.add("Entries with a score were read as a model's proposals, not as labels")
    return _people(labels) if labels else None, _predictions(scored) if scored else None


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
