"""Making a rough alignment exact, and measuring how far the two videos then agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.propose.colour.alignment import (
    Alignment,
    Matches,
    covered,
    fit_correction,
    mapped,
    scaling,
    shifting,
    warped,
)
from thermdata.propose.colour.edges import Field, Peak, clearest, correlation, cut_out, edge_field, peak_of
from thermdata.propose.colour.timing import Span, shared_liveliness
from thermdata.propose.colour.video import TICK, Video
from thermdata.propose.views import Pixels

_FINEST = 640
"""The longest side at which pictures are compared."""
_GRID = 8
"""Patches of the scene, along the longer side."""
_MOMENTS, _FOR_THE_SCENE = 16, 6
_MOVERS = 2
"""At each moment."""
_PARALLAX = 0.025
"""How far from the scene's mapping a moving thing is looked for, as a share of the longer side."""
_LAGS = np.arange(-0.2, 0.201, 1 / 60)
_AGREES = 2
"""Pixels, at the finest size."""
_FITTED = 4
"""A homography brings any four patches into place, so those prove nothing."""
_CLEAR, _LEADING = 4, 2
"""At a wrong offset, clarity is up to about 3."""
_ALIKE = 0.3
"""The correlation from which a moving thing is taken to show in both pictures."""


@dataclass(frozen=True)
class Fit:
    """How far two aligned videos agree. Pixels are the thermal camera's."""

    patches: int = 0
    agreeing: int = 0
    """The patches of the scene that were compared, and those that lie in the same place."""
    error: float | None = None
    """The median distance that is left between those."""
    movers: int = 0
    seen: int = 0
    """The moving things that were looked for, and those that the colour camera shows at the same moment."""
    parallax: float | None = None
    """The median distance that is left between those."""

    clarity: float = 0
    """How far the outlines of all moving things together stand out at one place, in standard deviations.

    It shows them even through smoke that hides each one.
    """
    lead: float = 0
    """How many times better the motion matches at this offset than at any other."""

    @property
    def same_scene(self) -> bool:
        return self.agreeing - _FITTED >= max(0.2 * self.patches, 3)

    @property
    def same_movers(self) -> bool:
        return self.seen >= max((0.25 if self.same_scene else 0.4) * self.movers, 5)

    @property
    def same_place(self) -> bool:
        return self.same_scene or self.same_movers

    @property
    def same_time(self) -> bool:
        return self.same_movers or (self.same_scene and self.clarity >= _CLEAR and self.lead >= _LEADING)


class Moments:
    """Some lively moments of a span of the thermal video, and the colour pictures that a rough alignment gives them."""

    def __init__(self, thermal: Video, colour: Video, alignment: Alignment, span: Span) -> None:
        self._size, self._colour = thermal.size, colour
        self._zoom = min(max(_FINEST / 2 / thermal.size.max(), 1), _FINEST / thermal.size.max())
        ticks = np.arange(int(np.ceil(span[0] / TICK)), int(span[1] / TICK) + 1)
        liveliness = shared_liveliness(thermal, colour, alignment, ticks)
        # Those in which most moves, but from all through the time in which anything does.
        lively = np.flatnonzero(liveliness >= 0.25 * np.quantile(liveliness, 0.9))
        parts = np.array_split(lively, min(_MOMENTS, len(lively)))
        chosen = [ticks[part[liveliness[part].argmax()]] * TICK for part in parts]
        ours = [one for one in thermal.at(chosen) if one]
        self._times = np.array([time for time, _ in ours])
        self._thermal = [warped(picture, scaling(self._zoom), self._size * self._zoom) for _, picture in ours]
        self._fetch(alignment)

    def __len__(self) -> int:
        return len(self._times)

    @property
    def middle(self) -> float:
        return float(self._times.mean())

    def fit_scene(self, alignment: Alignment, zooms: Sequence[float]) -> tuple[Alignment, Fit]:
        """Correct the mapping by a grid of patches, at each of these shares of the finest size in turn."""
        fit, pairs = Fit(), clearest(self._pairs(), _FOR_THE_SCENE)
        for zoom in np.multiply(zooms, _FINEST / self._size.max()).clip(max=self._zoom):
            matches, patches = self._scene(pairs, alignment, zoom)
            if len(matches.thermal) < 3:
                return alignment, Fit(patches)
            correction = fit_correction(matches, self._size, 1 / zoom)
            alignment = alignment.corrected(correction)
            errors = matches._replace(colour=mapped(matches.colour, correction)).errors
            close = errors[errors * zoom < _AGREES * min(zoom / self._zoom * 1.5, 1)]
            fit = Fit(patches, len(close), _median(close))
        return alignment, fit

    def fit_time(self, alignment: Alignment) -> Alignment:
        """Correct the offset by the shapes of moving things, wherever parallax has put them."""
        movers, backdrop = self._movers(alignment), self._backdrop(alignment)
        times = alignment.colour_times(self._times)
        wanted = sorted((time + lag, row, step) for row, time in enumerate(times) for step, lag in enumerate(_LAGS))
        found: dict[tuple[int, float], list[Field]] = {}
        surfaces: list[list[Field]] = [[] for _ in _LAGS]
        for (_, moment, step), shown in zip(wanted, self._colour.at(time for time, *_ in wanted), strict=True):
            if shown:
                if (key := (moment, shown[0])) not in found:
                    found[key] = [self._find(mover, shown[1], alignment, backdrop) for mover in movers[moment]]
                surfaces[step] += found[key]
        # Each thing at its own best place, and all at their common one, which tells more where they are faint.
        total = np.array(
            [np.max(own, axis=(1, 2)).mean() + np.mean(own, axis=0).max() if own else 0 for own in surfaces]
        )
        top = np.maximum(total - total.max() + 0.2 * np.ptp(total), 0) * (abs(_LAGS - _LAGS[total.argmax()]) < 0.07)
        alignment = replace(alignment, offset=alignment.offset + (float(top @ _LAGS / top.sum()) if top.any() else 0))
        self._fetch(alignment)
        return alignment

    def fit_movers(self, alignment: Alignment, fit: Fit) -> tuple[Alignment, Fit]:
        """Correct the mapping by the moving things. They are what is labelled, so the scene gives way to them."""
        backdrop = self._backdrop(alignment)
        found = [
            (mover[0] + len(mover[1]) / 2, self._find(mover, picture, alignment, backdrop))
            for movers, picture in zip(self._movers(alignment), self._pictures, strict=True)
            if picture is not None
            for mover in movers
        ]
        peaks = [(place, peak) for place, surface in found if (peak := peak_of(surface)) and peak.height >= _ALIKE]
        matches = _matches(peaks, self._zoom)
        fit = replace(fit, movers=len(found), seen=len(peaks), clarity=_clarity([surface for _, surface in found]))
        if fit.same_movers and (not fit.same_scene or np.median(matches.errors) * self._zoom > _AGREES / 2):
            shift = np.median(matches.thermal - matches.colour, axis=0)
            moved, tolerance = matches._replace(colour=matches.colour + shift), _AGREES / self._zoom
            correction = fit_correction(moved, self._size, tolerance, stiff=fit.same_scene) @ shifting(shift)
            alignment = alignment.corrected(correction)
            matches = matches._replace(colour=mapped(matches.colour, correction))
        elif not fit.same_movers and fit.same_scene and fit.clarity >= 2 * _CLEAR:  # Too faint to be placed one by one.
            common = peak_of(np.mean([surface for _, surface in found], axis=0))
            alignment = alignment.corrected(shifting(-common.shift / self._zoom)) if common else alignment
        return alignment, replace(fit, parallax=_median(matches.errors) if fit.same_movers else None)

    def _fetch(self, alignment: Alignment) -> None:
        self._pictures = [one and one[1] for one in self._colour.at(alignment.colour_times(self._times))]

    def _pairs(self) -> Iterator[tuple[Pixels, Pixels]]:
        return (
            (ours, theirs) for ours, theirs in zip(self._thermal, self._pictures, strict=True) if theirs is not None
        )

    def _scene(self, pairs: Sequence[tuple[Pixels, Pixels]], alignment: Alignment, zoom: float) -> tuple[Matches, int]:
        """The matches of a grid of patches, each judged over several moments; and the number of patches with edges."""
        canvas, onto = np.rint(self._size * zoom), scaling(zoom) @ alignment.mapping
        inside, side, reach = covered(self._colour.size, onto, canvas), int(canvas.max() / _GRID * 1.25), 7
        fields = [
            (edge_field(warped(ours, scaling(zoom / self._zoom), canvas)), edge_field(warped(theirs, onto, canvas)))
            for ours, theirs in pairs
        ]
        steps = (np.linspace(0, extent - side, round(_GRID * extent / canvas.max())).astype(int) for extent in canvas)
        peaks, patches, square = [], 0, np.full(2, side)
        for corner in map(np.array, product(*steps)):
            if not fields or inside[corner[1] :, corner[0] :][:side, :side].mean() < 0.8:
                continue
            cut = [(cut_out(ours, corner, square), cut_out(theirs, corner, square, reach)) for ours, theirs in fields]
            if min(np.mean([abs(one).mean() for one in camera]) for camera in zip(*cut, strict=True)) < 0.02:
                continue
            patches += 1
            peak = peak_of(np.mean([correlation(*pair) for pair in cut], axis=0))
            peaks += [(corner + side / 2, peak)] if peak else []
        return _matches(peaks, zoom), patches

    def _movers(self, alignment: Alignment) -> list[list[tuple[Floats, Field]]]:
        """For each moment, the corners and edges of the patches that differ most from the other moments."""
        canvas = np.rint(self._size * self._zoom)
        side = int(canvas.max() / 7)
        inside = covered(self._colour.size, scaling(self._zoom) @ alignment.mapping, canvas)
        inside = np.asarray(cv2.erode(inside, np.ones((side // 2, side // 2))), np.uint8)[::2, ::2]
        small = np.array([cv2.blur(picture, (3, 3))[::2, ::2] for picture in self._thermal], np.float32)
        small -= np.median(small[:, ::4, ::4], axis=(1, 2), keepdims=True)
        differences = np.maximum(abs(small - np.median(small, axis=0)) - 10, 0) * inside
        fields = [edge_field(picture) for picture in self._thermal]
        backdrop, movers = np.mean(fields, axis=0), list[list[tuple[Floats, Field]]]()
        for field, difference in zip(fields, differences, strict=True):
            change = cv2.blur(cv2.blur(difference, (side // 4,) * 2), (side // 4,) * 2)
            least = max(0.25 * change.max(), 0.5)
            movers.append([])
            while len(movers[-1]) < _MOVERS and change.max() > least:
                place = np.array(np.unravel_index(change.argmax(), change.shape)[::-1])
                corner, square = 2 * place - side // 2, np.full(2, side)
                movers[-1].append((corner, cut_out(field, corner, square) - cut_out(backdrop, corner, square)))
                cv2.circle(change, place.tolist(), side // 2, (0,), -1)
        return movers

    def _backdrop(self, alignment: Alignment) -> Field:
        """The colour camera's edges that stay where they are."""
        onto, canvas = scaling(self._zoom) @ alignment.mapping, np.rint(self._size * self._zoom)
        total, pairs = np.zeros((*self._thermal[0].shape, 2), np.float32), list(self._pairs())
        for _, picture in pairs:
            total += edge_field(warped(picture, onto, canvas)) / len(pairs)
        return total

    def _find(self, mover: tuple[Floats, Field], picture: Pixels, alignment: Alignment, backdrop: Field) -> Field:
        (corner, patch), reach = mover, int(_PARALLAX * self._size.max() * self._zoom)
        onto, square = shifting(reach - corner) @ scaling(self._zoom) @ alignment.mapping, np.full(2, len(patch))
        around = edge_field(warped(picture, onto, square + 2 * reach)) - cut_out(backdrop, corner, square, reach)
        return correlation(patch, around)


def _matches(peaks: Sequence[tuple[Floats, Peak]], zoom: float) -> Matches:
    places, shifts = np.reshape([(place, peak.shift) for place, peak in peaks], (-1, 2, 2)).transpose(1, 0, 2) / zoom
    return Matches(places, places + shifts, np.reshape([peak.precision for _, peak in peaks], (-1, 2, 2)))


def _clarity(surfaces: Sequence[Field]) -> float:
    if len(surfaces) < 5:
        return 0
    mean = np.mean(surfaces, axis=0)
    sharp = mean - cv2.blur(mean, (11, 11))  # Somebody else who walks the same way leaves only a broad hill.
    return round(float(sharp[1:-1, 1:-1].max() / (1.48 * np.median(abs(sharp)) + 1e-6)), 1)


def _median(values: Floats) -> float | None:
    return round(float(np.median(values)), 2) if len(values) else None
