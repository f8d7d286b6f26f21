"""How values of more than 8 bits become the 256 greys that annotators and models see."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from thermdata.errors import ThermdataError

VERSION = 1

_SAMPLED_PIXELS = 100_000


@dataclass(frozen=True)
class Tone:
    """Shows `low` as black and `high` as white. 8-bit pictures always stay as they are; `Tone()` has no window."""

    low: float | None = None
    high: float | None = None
    version: int = VERSION

    @classmethod
    def fitting(cls, pictures: Iterable[NDArray[Any]]) -> Self:
        """One window for all the pictures, which dead pixels, a small hot object and blank frames don't stretch."""
        ranges = np.array([levels for levels in map(_levels, pictures) if levels[0] < levels[-1]])
        if not len(ranges):
            return cls()
        coldest, low = ranges[:, :2].min(axis=0)
        high, hottest = ranges[:, 2:].max(axis=0)
        # A distant person is among the few hottest pixels, so there is more headroom above the bulk than below.
        span = (high - low) or (hottest - coldest)
        return cls(float(max(coldest, low - span / 4)), float(min(hottest, high + span)))

    def apply(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        """The same shape in 8 bits. Without a window, a deep picture gets its own rather than coming out black."""
        if pixels.dtype == np.uint8:
            return pixels
        tone = self if self.low is not None else self.fitting([pixels])
        if tone.low is None or tone.high is None:
            return np.full(pixels.shape, 128, np.uint8)
        share = np.nan_to_num(np.clip((pixels.astype(np.float64) - tone.low) / (tone.high - tone.low), 0, 1))
        return np.asarray(np.rint(share * 255), np.uint8)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        if fields["version"] > VERSION:
            raise ThermdataError("This recording's tone mapping was made by a newer thermdata. Upgrade thermdata.")
        return cls(**fields)


def _levels(pixels: NDArray[Any]) -> NDArray[np.float64]:
    """(4,): the lowest value, the two ends of the bulk, and the highest."""
    inner = pixels[2:-2] if len(pixels) > 16 else pixels  # Some cores put telemetry in the outer rows.
    step = max(1, int(np.sqrt(inner.size / _SAMPLED_PIXELS)))
    values = inner[::step, ::step].astype(np.float64)
    values = values[np.isfinite(values)]
    return np.percentile(values, [0, 0.5, 99.8, 100]) if values.size else np.zeros(4)
