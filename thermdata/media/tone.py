"""Tone mapping, from a recording's pixels to the white-hot pictures that annotators and models see."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media import palettes
from thermdata.media.changes import Pixels, grey
from thermdata.media.palettes import BLACK_HOT, FALSE_COLOURS, MIXED, PALETTES, WHITE_HOT
from thermdata.support.errors import ThermdataError

VERSION = 1

Mask = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_SAMPLED_PIXELS = 100_000
_PALETTE_SAMPLES = 8
_UNRELATED = 20
"""Stills whose values together span this many times more than each does are on different scales."""


@dataclass(frozen=True)
class Tone:
    """A recording's window, palette and masks. `Tone()` leaves 8-bit pictures as they are."""

    low: float | None = None
    high: float | None = None
    """The raw values that are shown as black and as white. Without them, each deep picture gets its own."""
    palette: str = WHITE_HOT
    curve: str = ""
    """A false-colour palette's RGB values from cold to hot, in hexadecimal."""
    masks: tuple[Mask, ...] = ()
    deep: bool = False
    """Whether there are raw values: more than 8 bits."""
    version: int = VERSION

    @classmethod
    def fitting(
        cls,
        pictures: Iterable[NDArray[Any]],
        *,
        palette: str | None = None,
        stills: bool = False,
        masks: Sequence[Mask] = (),
    ) -> Self:
        """Fit one tone to all the pictures. Dead pixels, small hot objects and blank frames don't widen its window."""
        if palette not in (None, *PALETTES):
            raise ThermdataError(f"There is no palette {palette!r}. Choose one of: {', '.join(PALETTES)}.")
        tone, levels, shallow = cls(masks=tuple(masks)), [], []
        for pixels in map(tone._masked, pictures):
            if pixels.dtype == np.uint8:
                step = max(len(pixels) // 400, 1)
                shallow.append(pixels[::step, ::step].copy())
            else:
                levels.append(_levels(pixels))
        shallow = shallow[:: max(len(shallow) // _PALETTE_SAMPLES, 1)]
        if palette is None:
            palette, curve = palettes.recognise(shallow)
            # Unlike a video, a folder can hold pictures from anywhere.
            each = {palettes.recognise([one])[0] for one in shallow} if stills and len(shallow) > 1 else set()
            if not curve and each & set(FALSE_COLOURS):
                palette = MIXED
        else:
            curve = palettes.curve_for(palette, shallow) if palette in FALSE_COLOURS else ""
        return replace(tone, **_window(levels, stills), palette=palette, curve=curve, deep=bool(levels))

    def apply(self, pixels: NDArray[Any]) -> Pixels:
        """Map a picture to 8 bits. Returns the very same array if nothing changes."""
        if pixels.dtype != np.uint8:
            return np.asarray(np.rint(np.nan_to_num(self.shares(pixels).clip(0, 1)) * 255), np.uint8)
        palette, curve = (
            palettes.recognise([self._masked(pixels)]) if self.palette == MIXED else (self.palette, self.curve)
        )
        if curve and not palettes.is_grey(pixels):
            pixels = palettes.decode(pixels, curve)
        elif palette == BLACK_HOT:
            pixels = np.asarray(cv2.bitwise_not(grey(pixels)), np.uint8)
        return self._masked(pixels)

    def window(self, raw: NDArray[Any]) -> tuple[float, float]:
        """The values that are shown as black and as white."""
        tone = self if self.low is not None else self.fitting([raw], masks=self.masks)
        if tone.low is None or tone.high is None:
            return (flat := float(np.nan_to_num(raw.flat[0]))) - 1, flat + 1
        return (tone.high, tone.low) if self.palette == BLACK_HOT else (tone.low, tone.high)

    def shares(self, raw: NDArray[Any]) -> NDArray[np.float64]:
        """Scale raw values so that the window runs from 0 to 1, without clipping."""
        black, white = self.window(raw)
        return (self._masked(raw).astype(np.float64) - black) / (white - black)

    def __str__(self) -> str:
        window = [] if self.low is None else [f"raw values from {self.low:g} to {self.high:g}"]
        return ", ".join([self.palette, *window, *(f"a mask at {','.join(map(str, one))}" for one in self.masks)])

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        if fields["version"] > VERSION:
            raise ThermdataError("This recording's tone mapping was made by a newer thermdata. Upgrade thermdata.")
        return cls(**fields | {"masks": tuple(map(tuple, fields["masks"]))})

    def _masked(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Fill each mask with the median of a thin band around it."""
        shown = pixels.copy() if self.masks else pixels
        for left, top, right, bottom in self.masks:
            around = np.zeros(pixels.shape[:2], np.bool_)
            around[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = True
            around[top:bottom, left:right] = False
            shown[top:bottom, left:right] = np.median(pixels[around], axis=0) if around.any() else 0
        return shown


def _window(levels: Sequence[NDArray[np.float64]], stills: bool) -> dict[str, Any]:
    ranges = np.array([one for one in levels if one[0] < one[-1]])
    if not len(ranges):
        return {}
    coldest, low = ranges[:, :2].min(axis=0)
    high, hottest = ranges[:, 2:].max(axis=0)
    if stills and high - low > _UNRELATED * np.median(ranges[:, 2] - ranges[:, 1]) > 0:
        return {}
    # A distant person is among the few hottest pixels, so there is more headroom above the bulk than below.
    span = (high - low) or (hottest - coldest)
    return {"low": float(max(coldest, low - span / 4)), "high": float(min(hottest, high + span))}


def _levels(pixels: NDArray[Any]) -> NDArray[np.float64]:
    """(4,): the lowest value, the two ends of the bulk, and the highest."""
    inner = pixels[2:-2] if len(pixels) > 16 else pixels  # Some cores put telemetry in the outer rows.
    step = max(1, int(np.sqrt(inner.size / _SAMPLED_PIXELS)))
    values = inner[::step, ::step].astype(np.float64)
    values = values[np.isfinite(values)]
    return np.percentile(values, [0, 0.5, 99.8, 100]) if values.size else np.zeros(4)
