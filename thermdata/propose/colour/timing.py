"""The time offset between two videos, to a tick, from what moves in them."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from thermdata.pose import Floats, Rows
from thermdata.propose.colour.alignment import Alignment, covered, scaling, warped
from thermdata.propose.colour.video import TICK, Video
from thermdata.propose.views import size_of

LEAST_OVERLAP = 2.0
"""Seconds."""
_TREND = 41
"""Ticks over which motion is averaged. What stays the same for so long, as leaves in the wind do, tells no time."""

Span = tuple[float, float]
"""From and to, in seconds."""
ANY_TIME = -np.inf, np.inf


class Offset(NamedTuple):
    seconds: float
    lead: float
    """Its correlation over that of the best other offset."""


def offsets_by_liveliness(thermal: Video, colour: Video, most: int, within: Span = ANY_TIME) -> list[Offset]:
    """The offsets at which both videos are lively at the same times, the likeliest first. It needs no mapping."""
    ours, theirs = (_varying(one.liveliness[:, None]) for one in (thermal, colour))
    return _best(_products(ours, theirs), ours[:, 0] ** 2, theirs[:, 0] ** 2, most, within)


def offsets_by_motion(
    thermal: Video, colour: Video, mapping: Floats, most: int, within: Span = ANY_TIME, during: Span = ANY_TIME
) -> list[Offset]:
    """The offsets at which things move in the same places, the likeliest first. `during` is a span of thermal time."""
    first, last = (np.clip(during, 0, thermal.seconds) / TICK).astype(int)
    start, stop = (np.clip(np.add(within, (first * TICK, last * TICK)), 0, colour.seconds) / TICK).astype(int)
    ours, theirs = _in_common(thermal, colour, mapping, np.arange(first, last + 1), np.arange(start, stop + 1))
    products, energies = np.zeros(len(ours) + len(theirs) - 1), [np.zeros(len(ours)), np.zeros(len(theirs))]
    for cell in range(0, ours.shape[1], 64):  # Hours of all cells at once would fill the memory.
        parts = [_varying(one[:, cell : cell + 64]) for one in (ours, theirs)]
        products += _products(*parts)
        energies = [total + np.square(part).sum(axis=1) for total, part in zip(energies, parts, strict=True)]
    base = (start - first) * TICK
    found = _best(products, energies[0], energies[1], most, (within[0] - base, within[1] - base))
    return [one._replace(seconds=float(one.seconds + base)) for one in found]


def shared_liveliness(thermal: Video, colour: Video, alignment: Alignment, ticks: Rows) -> Floats:
    """How much moves in the same places of both videos at these ticks of the thermal one. A reflection doesn't."""
    others = (
        np.rint(alignment.colour_times(ticks.astype(np.float64) * TICK) / TICK)
        .clip(0, len(colour.motion) - 1)
        .astype(int)
    )
    return np.asarray(np.minimum(*_in_common(thermal, colour, alignment.mapping, ticks, others)).sum(axis=1), float)


def _in_common(thermal: Video, colour: Video, mapping: Floats, ours: Rows, theirs: Rows) -> list[np.ndarray]:
    """For each video, (ticks, n): its motion at these ticks, in the cells of the thermal picture that both show."""
    cells, colour_cells = size_of(thermal.motion[0]), size_of(colour.motion[0])
    onto = scaling(cells / thermal.size) @ mapping @ scaling(colour.size / colour_cells)
    shared = covered(colour_cells, onto, cells) > 0
    both = (thermal.motion[tick] for tick in ours), (warped(colour.motion[tick], onto, cells) for tick in theirs)
    return [np.array([cv2.GaussianBlur(one, (3, 3), 0)[shared] for one in own]) for own in both]


def _varying(series: np.ndarray) -> Floats:
    values = series.astype(np.float32)
    return np.asarray(values - uniform_filter1d(values, _TREND, axis=0))


def _products(ours: Floats, theirs: Floats) -> Floats:
    """The cross-correlation of two (ticks, n) series, summed over n, from the earliest offset to the latest."""
    length = len(ours) + len(theirs) - 1
    padded = fft.next_fast_len(length, real=True)
    spectrum = (fft.rfft(ours[::-1], padded, axis=0) * fft.rfft(theirs, padded, axis=0)).sum(axis=1)
    return np.asarray(fft.irfft(spectrum, padded)[:length], np.float64)


def _best(products: Floats, our_energy: Floats, their_energy: Floats, most: int, within: Span) -> list[Offset]:
    ours, theirs = our_energy[:, None], their_energy[:, None]
    ones = np.ones(ours.shape), np.ones(theirs.shape)
    overlap, energy = _products(*ones).clip(1), _products(ours, ones[1]).clip(0) * _products(ones[0], theirs).clip(0)
    # A correlation is the more telling, the longer it holds.
    scores = products / np.sqrt(energy + 1e-4 * energy.max() + 1e-9) * np.sqrt(overlap)
    offsets = (np.arange(len(scores)) - len(ours) + 1) * TICK
    allowed = (
        (overlap >= min(LEAST_OVERLAP / TICK, overlap.max() - 0.5)) & (offsets >= within[0]) & (offsets <= within[1])
    )
    scores = np.where(allowed, scores, -np.inf)
    peaks = np.flatnonzero(allowed & (scores == maximum_filter1d(scores, 7)))
    peaks = peaks[np.lexsort((abs(offsets[peaks]), -scores[peaks]))]
    rivals = [max(scores[peaks[peaks != peak]].max(initial=0), 1e-6) for peak in peaks[:most]]
    return [
        Offset(float(offsets[peak]), float(scores[peak] / rival)) for peak, rival in zip(peaks, rivals, strict=False)
    ]
