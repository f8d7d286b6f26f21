"""Rough mappings from colour pixels to thermal ones: by the edges of the scene, by people, or by clicked points."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
from scipy import fft

from thermdata.pose import Floats, Predictions
from thermdata.pose.skeleton import BODY
from thermdata.propose.colour.alignment import covered, inverse, mapped, scaling, shifting, warped
from thermdata.propose.colour.edges import edge_field
from thermdata.propose.views import Pixels, rotation, size_of

_SIDE = 112
_WIDTHS = np.geomspace(0.45, 2.8, 29)
"""Of the colour camera's view, in widths of the thermal one's."""
_TURNS = range(-28, 29, 4)
_LEAST_SHARED = 0.15
"""Of the thermal picture."""
_MOST_TRIED = 4000


def mappings_by_edges(pairs: Sequence[tuple[Pixels, Pixels]], most: int) -> list[Floats]:
    """The shifts, turns and zooms that lay most edges on each other in pairs of thermal and colour pictures.

    Every shift is tried at once, by FFT. So is a colour picture that was stretched to another aspect.
    """
    size, colour_size = map(size_of, pairs[0])
    zoom = _SIDE / size.max()
    stretch = size / colour_size * colour_size[0] / size[0]
    aspects = [np.ones(2), stretch] if abs(stretch[1] - 1) > 0.05 else [np.ones(2)]
    reach = np.ceil(abs(rotation(max(_TURNS))) @ size * zoom)
    shrink = min(_WIDTHS.max() * _SIDE / colour_size[0], 1)
    shrunk = [warped(colour, scaling(shrink), colour_size * shrink) for _, colour in pairs]
    turned = [shifting(reach / 2) @ _turning(turn) @ scaling(zoom) @ shifting(-size / 2) for turn in _TURNS]
    ours = [_layers([thermal for thermal, _ in pairs], onto, reach) for onto in turned]
    found, spectra = [], dict[tuple[int, ...], list[np.ndarray]]()
    for width, aspect in product(_WIDTHS, aspects):
        onto = scaling(width * size[0] * zoom / colour_size[0] * aspect)
        canvas = np.ceil(mapped(colour_size, onto))
        # Shifts wrap around, but only those that leave little in common.
        shape = tuple(
            (np.ceil((np.maximum(canvas, reach) + np.minimum(canvas, reach) / 2) / 32) * 32).astype(int)[::-1]
        )
        if shape not in spectra:
            spectra = {shape: [fft.fft2(one, shape).conj() for one in ours]}
        theirs = fft.fft2(_layers(shrunk, onto @ scaling(1 / shrink), canvas), shape)
        for turn, own in zip(turned, spectra[shape], strict=True):
            products = own * theirs
            agreement, shared = fft.ifft2(np.stack([products[1:].sum(axis=0), products[0]])).real
            scores = agreement / np.sqrt(shared.clip(_LEAST_SHARED * np.prod(size * zoom)))
            shift = np.array(np.unravel_index(scores.argmax(), shape)[::-1], np.float64)
            shift -= shape[::-1] * (shift > (canvas - reach + shape[::-1]) / 2)
            found.append((scores.max(), np.linalg.inv(turn) @ shifting(-shift) @ onto))
    return _distinct([mapping for _, mapping in sorted(found, key=lambda one: -one[0])], size, most)


def mappings_by_people(
    thermal: dict[float, Predictions], colour: dict[float, Predictions], size: Floats, most: int
) -> list[Floats]:
    """The mappings that bring most people's joints together, at any offset. Both are given by their frames' times.

    Any two people may be the same one, which gives an offset and a mapping; the others then vote on it (RANSAC).
    """
    (our_times, ours, heights), (their_times, theirs, _) = _bodies(thermal), _bodies(colour)
    step = np.diff(sorted(colour)).min(initial=1)
    first, second = np.indices((len(ours), len(theirs))).reshape(2, -1)
    offsets, found = their_times[second] - our_times[first], []
    for pair in np.random.default_rng(0).permutation(len(first))[:_MOST_TRIED]:
        together = np.flatnonzero(abs(offsets - offsets[pair]) <= step / 2)
        source, target, agreeing = theirs[second[together]], ours[first[together]], together == pair
        for tolerance in (0.5, 0.25, 0.15):  # In body heights.
            factor, shift = _similarity(source[agreeing], target[agreeing])
            errors = abs(source * factor + shift - target).mean(axis=1) / heights[first[together]]
            agreeing = (errors < tolerance) | (together == pair)
        mapping = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]])
        if abs(factor) > 1e-3:
            found.append((np.exp(-np.square(errors / 0.08)).sum(), mapping))
    return _distinct([mapping for _, mapping in sorted(found, key=lambda one: -one[0])], size, most)


def mapping_by_points(points: Floats) -> Floats:
    """From (n, 4) pairs of a thermal x, y and a colour x, y: two or more. Four that are far apart may stretch too."""
    thermal, colour = points[:, :2], points[:, 2:]
    spread = np.linalg.svd(colour - colour.mean(axis=0), compute_uv=False)
    if len(points) >= 4 and spread[1] > 0.2 * spread[0]:
        return np.vstack([np.linalg.lstsq(np.c_[colour, np.ones(len(points))], thermal)[0].T, (0, 0, 1)])
    factor, shift = _similarity(colour @ (1, 1j), thermal @ (1, 1j))
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]])


def _turning(degrees: float) -> Floats:
    return np.block([[rotation(degrees), np.zeros((2, 1))], [0, 0, 1]])


def _layers(pictures: Sequence[Pixels], onto: Floats, canvas: Floats) -> np.ndarray:
    """(n + 1, h, w), complex: where the pictures lie on a canvas, and then each one's edges."""
    inside = cv2.erode(covered(size_of(pictures[0]), onto, canvas), np.ones((3, 3)), borderValue=(0,))
    fields = [edge_field(warped(picture, onto, canvas)) for picture in pictures]
    # Without their local mean, as any two scenes have upright edges in common.
    details = [(field - cv2.blur(field, (9, 9))).view(np.complex64)[..., 0] * inside for field in fields]
    return np.array([inside, *details], np.complex64)


def _bodies(people: dict[float, Predictions]) -> tuple[Floats, np.ndarray, Floats]:
    """Each person's time, height, and the middles between their left and right joints, as complex numbers."""
    everyone = Predictions.joined([Predictions.of(), *people.values()])
    middles = (everyone.joints[:, BODY] @ (1, 1j)).reshape(-1, 6, 2).mean(axis=2)
    times = np.repeat(list(people), [len(one) for one in people.values()])
    return times, middles, (everyone.boxes[:, 2:] - everyone.boxes[:, :2]).max(axis=1)


def _similarity(source: np.ndarray, target: np.ndarray) -> tuple[complex, complex]:
    """The factor and shift that take complex points nearest to others."""
    centred = source - source.mean()
    factor = np.vdot(centred, target) / (np.vdot(centred, centred).real + 1e-9)
    return factor, target.mean() - factor * source.mean()


def _distinct(mappings: Sequence[Floats], size: Floats, most: int) -> list[Floats]:
    corners, kept = size * [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)], list[Floats]()
    for mapping in mappings:
        back = mapped(corners, inverse(mapping))
        if all(abs(mapped(back, other) - corners).max() > 0.05 * size.max() for other in kept):
            kept.append(mapping)
        if len(kept) == most:
            break
    return kept
