"""Choosing the raw values that are shown as black and as white, and telling stills on different scales apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_SAMPLED_PIXELS = 100_000
_LEAST_SHARE = 1 / 6
"""Of a window's greys. A scene that gets fewer needs another window."""
_LEAST_SHARE_OF_BACKGROUND = 1 / 16
"""The same for a scene that starts at the same value as the others, as a room does before anybody comes in."""
_MOST_OUTSIDE = 1 / 4
"""The share of a still's range that a window may cut off."""
_NOISE_SPAN = 10
"""How many times the typical step between neighbouring pixels the range of mere noise is, at most."""


@dataclass(frozen=True)
class Sample:
    """A summary of one picture's raw values."""

    grid: str
    """The picture's size and kind of number, which differ between cameras."""
    coldest: float
    low: float
    high: float
    """The two ends of the bulk of the values."""
    hottest: float
    is_blank: bool
    """Whether it holds only noise, as of a shutter or a bare wall."""

    @classmethod
    def of(cls, pixels: NDArray[Any], *, with_fill: bool = False) -> Self:
        inner = pixels[2:-2] if len(pixels) > 16 else pixels  # Some cores put telemetry in the outer rows.
        step = max(1, int(np.sqrt(inner.size / _SAMPLED_PIXELS)))
        values = inner[::step, ::step]
        values = np.sort(values[np.isfinite(values)] if values.dtype.kind == "f" else values, axis=None)
        values = values if with_fill else _without_fill(values)
        levels = [_percentile(values, percent) for percent in (0, 0.5, 99.8, 100)] if values.size else [0.0] * 4
        with np.errstate(invalid="ignore"):
            steps = abs(np.diff(inner[:: len(inner) // 8 + 1].astype(np.float64), axis=1))
        steps = steps[np.isfinite(steps)]
        is_blank = not steps.size or levels[2] - levels[1] <= _NOISE_SPAN * steps.mean()
        grid = f"{max(pixels.shape[:2])}×{min(pixels.shape[:2])} {'floats' if pixels.dtype.kind == 'f' else 'counts'}"
        return cls(grid, levels[0], levels[1], levels[2], levels[3], bool(is_blank))


@dataclass(frozen=True)
class Scale:
    """The window that some stills of one camera share."""

    grid: str
    """Empty if somebody chose the window, which then holds every still that reaches into it."""
    low: float
    high: float
    background: float | None = None
    """Where the bulk of the values starts, in the still that spans the most."""

    def holds(self, sample: Sample) -> bool:
        """Whether the window shows a still well: it cuts little off, and leaves the scene enough greys."""
        span, inside = sample.high - sample.low, min(sample.high, self.high) - max(sample.low, self.low)
        if not self.grid:
            return inside >= 0
        is_background = self.background is None or abs(sample.low - self.background) <= span / 4
        least = _LEAST_SHARE_OF_BACKGROUND if is_background else _LEAST_SHARE
        has_greys = sample.is_blank or span >= least * (self.high - self.low)
        return sample.grid == self.grid and inside >= (1 - _MOST_OUTSIDE) * span and has_greys


def window_of(samples: Sequence[Sample]) -> tuple[float, float] | None:
    """One window for all the pictures; None if each has only one value."""
    if not (varied := [one for one in samples if one.coldest < one.hottest]):
        return None
    coldest, low = min(one.coldest for one in varied), min(one.low for one in varied)
    high, hottest = max(one.high for one in varied), max(one.hottest for one in varied)
    # A distant person is among the few hottest pixels, so there is more headroom above the bulk than below.
    span = (high - low) or (hottest - coldest)
    return max(coldest, low - span / 4), min(hottest, high + span)


def scales_of(samples: Sequence[Sample]) -> tuple[Scale, ...]:
    """Sort stills into scales, each with its window. The one with the most stills comes first."""
    groups: list[list[Sample]] = []
    for sample in sorted((one for one in samples if one.coldest < one.hottest), key=lambda one: one.low - one.high):
        if group := next((group for group in groups if _belongs(sample, group)), None):
            group.append(sample)
        else:
            groups.append([sample])
    groups.sort(key=len, reverse=True)
    return tuple(Scale(group[0].grid, *window, group[0].low) for group in groups if (window := window_of(group)))


def with_window(scales: Sequence[Scale], low: float, high: float) -> tuple[Scale, ...]:
    """Merge the scales that a chosen window is meant for: those that it overlaps, or else the first."""
    meant = [one for one in scales if one.low < high and low < one.high] or scales[:1]
    merged = Scale("", min(low, *(one.low for one in meant)), max(high, *(one.high for one in meant)))
    return merged, *(one for one in scales if one not in meant)


def _belongs(sample: Sample, group: Sequence[Sample]) -> bool:
    """Whether a still's values are near those of a group, and all would be shown well in one window."""
    gap = max(sample.low - max(one.high for one in group), min(one.low for one in group) - sample.high)
    window = window_of(together := [*group, sample])
    is_near = gap <= (group[0].high - group[0].low) / 2
    return is_near and window is not None and all(map(Scale(group[0].grid, *window, group[0].low).holds, together))


def _without_fill(ordered: NDArray[Any]) -> NDArray[Any]:
    """Leave out a value such as 0 or −9999 that fills borders and gaps, far below the scene."""
    if not ordered.size or ordered[0] > 0:
        return ordered
    rest = ordered[np.searchsorted(ordered, ordered[0], "right") :]
    is_fill = 2 * len(rest) > len(ordered) and float(rest[0]) - float(ordered[0]) > 2 * float(np.ptp(rest)) > 0
    return rest if is_fill else ordered


def _percentile(ordered: NDArray[Any], percent: float) -> float:
    """As `np.percentile`, which is several times slower than sorting the values once."""
    place, share = divmod((len(ordered) - 1) * (percent / 100), 1)
    return float(np.quantile(ordered[int(place) : int(place) + 2].astype(np.float64), share))
