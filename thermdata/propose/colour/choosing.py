"""Taking each person from the camera that sees them better, in the thermal picture's pixels."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import cv2
import numpy as np

from thermdata.media.changes import grey
from thermdata.pose import Floats, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import extents, share_inside
from thermdata.pose.matching import likeness
from thermdata.pose.skeleton import LIMBS
from thermdata.propose.colour.alignment import covered, inverse, mapped, scaling, shifting, warped, zoom_at
from thermdata.propose.colour.edges import correlation, edge_field, peak_of
from thermdata.propose.views import Pixels, cut_to, size_of

_Poses = TypeVar("_Poses", People, Predictions)

_LARGEST = 1280
"""The longer side up to which a colour picture keeps detail that the thermal one lacks."""
_OUTSIDE = 114
_PARALLAX = 0.03
"""The most that somebody is displaced, as a share of the picture's longer side."""
_LEAST_SHIFT = 1
"""Pixels. An outline is no sharper than this, so a smaller shift would only add noise."""
_TALL = 96
"""The pixels at which a person's outline is compared."""
_SAME_PERSON = 0.3
_WHOLLY, _INSIDE = 0.95, 0.7
"""Shares of a box."""
_OUTLINED = 0.2
"""The correlation from which the two cameras show the same outline."""


@dataclass(frozen=True, eq=False)
class ColourPicture:
    """A colour frame as it would look from the thermal camera."""

    image: Pixels
    zoom: float
    """Its pixels to one of the thermal frame's."""
    reach: Pixels
    """(h, w) as the thermal frame: 1 where the colour camera sees."""

    @classmethod
    def of(cls, frame: Pixels, mapping: Floats, size: Floats) -> Self:
        detail = 1 / zoom_at(mapping, mapped(size / 2, inverse(mapping)))
        zoom = max(round(min(detail * size.max(), _LARGEST)), size.max()) / size.max()
        image = warped(frame, scaling(zoom) @ mapping, size * zoom, fill=_OUTSIDE)
        return cls(image, float(zoom), covered(size_of(frame), mapping, size))

    def place(self, found: Predictions, thermal: Pixels) -> Predictions:
        """People who were found in this picture, each moved onto their outline in the thermal one.

        Those who have none there are left out: somebody behind glass, on a poster, or imagined in smoke.
        """
        found = zoomed(found, 1 / self.zoom)
        fits = np.reshape([self._fit(found[[row]], thermal) for row in range(len(found))], (-1, 3))
        shifts = fits[:, :2] * (np.linalg.norm(fits[:, :2], axis=1, keepdims=True) > _LEAST_SHIFT)
        people = replace(found, boxes=found.boxes + np.tile(shifts, 2), joints=found.joints + shifts[:, None])
        return cut_to(people[fits[:, 2] >= _OUTLINED], size_of(thermal))

    def better_of(self, thermal: Predictions, colour: Predictions, to_beat: Floats | None = None) -> Predictions:
        """Everybody whom either camera shows, from the one whose score for them is higher; best first.

        `colour` have been placed. `to_beat` stands in for the thermal scores, where those are another model's.
        """
        ours, theirs = assign(likeness(thermal, colour), _SAME_PERSON)
        to_beat = np.where(self.shows(thermal.boxes) < _WHOLLY, np.inf, thermal.scores if to_beat is None else to_beat)
        wins = colour.scores[theirs] > to_beat[ours]
        kept = thermal[np.delete(np.arange(len(thermal)), ours[wins])]
        new = colour[np.delete(np.arange(len(colour)), theirs)]
        # A head above the smoke, or the half of somebody that is in view, is no further person.
        is_part = (share_inside(new.boxes[:, None], kept.boxes) > _INSIDE) & (new.scores[:, None] < kept.scores)
        everyone = Predictions.joined([kept, colour[theirs[wins]], new[np.flatnonzero(~is_part.any(axis=1))]])
        return everyone[np.argsort(-everyone.scores, kind="stable")]

    def shows(self, boxes: Floats) -> Floats:
        """(n,): the share of each box that is in the colour camera's view."""
        corners = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).clip(0).astype(int)
        parts = (self.reach[top:bottom, left:right] for left, top, right, bottom in corners)
        return np.array([part.mean() if part.size else 0 for part in parts])

    def _fit(self, person: Predictions, thermal: Pixels) -> Floats:
        """The shift that parallax and the moment between two shutters call for, and how alike the outlines then are."""
        box, height = person.boxes[0], extents(person.boxes[0]).max()
        zoom = min(_TALL / height, 2)
        reach = int(np.ceil(min(_PARALLAX * max(thermal.shape), 0.2 * height) * zoom)) + 1
        onto, canvas = scaling(zoom) @ shifting(0.05 * height - box[:2]), np.ceil((extents(box) + 0.1 * height) * zoom)
        body = np.zeros(canvas.astype(int)[::-1], np.uint8)  # The background has a parallax of its own.
        bones = mapped(person.joints[0], onto)[np.array([*LIMBS, (0, 5), (0, 6)])].clip(-1000, 1000).astype(np.int32)
        cv2.polylines(body, list(bones), False, (1,), max(round(0.18 * height * zoom), 1))
        patch = edge_field(warped(self.image, onto @ scaling(1 / self.zoom), canvas)) * body[..., None]
        around = edge_field(warped(grey(thermal), shifting(np.full(2, reach)) @ onto, canvas + 2 * reach))
        peak = peak_of(correlation(patch, around))
        return np.array([*peak.shift / zoom, peak.height]) if peak else np.zeros(3)


def zoomed(people: _Poses, zoom: float) -> _Poses:
    return replace(people, boxes=people.boxes * zoom, joints=people.joints * zoom)
