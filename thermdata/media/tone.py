"""Tone mapping, from a recording's pixels to the white-hot pictures that annotators and models see."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media import palettes, windows
from thermdata.media.changes import Pixels, grey
from thermdata.media.palettes import BLACK_HOT, COLOUR, CURVES, FALSE_COLOURS, MIXED, PALETTES, WHITE_HOT
from thermdata.media.reader import VERSION
from thermdata.media.windows import Sample, Scale
from thermdata.support.errors import ThermdataError

Mask = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

Basis = Literal["plain", "guessed", "stated", "chosen", "overruled"]
"""Where a palette came from. Plain: nothing speaks against white-hot. Overruled: raw values need none."""

_PALETTE_SAMPLES = 8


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
    """Of the readers. A recording goes on being read as it was when it came in."""
    basis: Basis = "plain"
    stills: bool = False
    """Whether the pictures may come from anywhere, so that each is checked against the palette."""
    scales: tuple[Scale, ...] = ()
    """Of stills. Those on the first scale use `low` and `high`, and one on none of them gets a window of its own."""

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
        tone, samples, shallow = cls(masks=tuple(masks), stills=stills), [], []
        for pixels in map(tone._masked, pictures):
            if pixels.dtype == np.uint8:
                step = max(len(pixels) // 400, 1)
                shallow.append(pixels[::step, ::step].copy())
            else:
                samples.append(Sample.of(pixels))
        shallow = shallow[:: max(len(shallow) // _PALETTE_SAMPLES, 1)]
        if palette is None:
            palette, curve = _recognise(shallow, stills)
            basis: Basis = "guessed" if palette != WHITE_HOT or palettes.may_be_black_hot(shallow) else "plain"
        else:
            curve, basis = palettes.curve_for(palette, shallow) if palette in CURVES else "", "chosen"
        scales = windows.scales_of(samples) if stills else ()
        low, high = (scales[0].low, scales[0].high) if scales else windows.window_of(samples) or (None, None)
        return replace(
            tone, low=low, high=high, scales=scales, palette=palette, curve=curve, basis=basis, deep=bool(samples)
        )

    def for_picture(self, pixels: NDArray[Any]) -> Self:
        """The tone for one picture alone. It has another window or palette if the picture is unlike the rest."""
        alone = replace(self, stills=False, scales=()) if self.stills or self.scales else self
        if pixels.dtype != np.uint8:
            if not self.scales:
                return alone
            sample = Sample.of(self._masked(pixels))
            scale = next((one for one in self.scales if one.holds(sample)), None)
            if scale is self.scales[0]:
                return alone
            low, high = (scale.low, scale.high) if scale else windows.window_of([sample]) or (None, None)
            return replace(alone, low=low, high=high)
        if self.palette == MIXED or (self.stills and self.basis != "chosen" and not self.fits(pixels)):
            palette, curve = palettes.recognise([self._masked(pixels)])
            return alone if palette == self.palette else replace(alone, palette=palette, curve=curve)
        return alone

    def fits(self, pixels: NDArray[Any]) -> bool:
        """Whether a picture could be one of those that the tone was fitted to."""
        if pixels.dtype == np.uint8:
            if self.palette in (COLOUR, MIXED) or palettes.is_grey(pixels):
                return True
            return bool(self.curve) and palettes.lies_on(pixels, self.curve)
        if self.low is None or self.high is None:
            return self.deep
        sample = Sample.of(self._masked(pixels))
        return any(scale.holds(sample) for scale in self.scales or [Scale(sample.grid, self.low, self.high)])

    def apply(self, pixels: NDArray[Any]) -> Pixels:
        """Map a picture to 8 bits. Returns the very same array if nothing changes."""
        tone = self.for_picture(pixels)
        if pixels.dtype == np.uint16:
            return _greys_of_counts(*tone.window(pixels)).take(self._masked(pixels))
        if pixels.dtype != np.uint8:
            return _greys(tone.shares(pixels))
        if tone.curve and not palettes.is_grey(pixels):
            pixels = palettes.decode(pixels, tone.curve, black_is_cold=not tone.palette.endswith(palettes.REVERSED))
        elif tone.palette == BLACK_HOT:
            pixels = np.asarray(cv2.bitwise_not(grey(pixels)), np.uint8)
        return self._masked(pixels)

    def window(self, raw: NDArray[Any]) -> tuple[float, float]:
        """The values that are shown as black and as white."""
        tone = self.for_picture(raw)
        if tone.low is not None and tone.high is not None:
            ends: tuple[float, float] | None = tone.low, tone.high
        else:
            ends = windows.window_of([Sample.of(self._masked(raw), with_fill=self.version == 1)])
        if not ends:
            return (flat := float(np.nan_to_num(raw.flat[0]))) - 1, flat + 1
        return (ends[1], ends[0]) if self.palette == BLACK_HOT else ends

    def shares(self, raw: NDArray[Any]) -> NDArray[np.float64]:
        """Scale raw values so that the window runs from 0 to 1, without clipping."""
        black, white = self.window(raw)
        return (self._masked(raw).astype(np.float64) - black) / (white - black)

    def __str__(self) -> str:
        window = [] if self.low is None else [f"raw values from {self.low:g} to {self.high:g}"]
        window += [f"{one.low:g} to {one.high:g} on another scale" for one in self.scales[1:]]
        return ", ".join([self.palette, *window, *(f"a mask at {','.join(map(str, one))}" for one in self.masks)])

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        if fields["version"] > VERSION:
            raise ThermdataError("This recording's tone mapping was made by a newer thermdata. Upgrade thermdata.")
        scales = tuple(Scale(**one) for one in fields.get("scales", ()))
        return cls(**fields | {"masks": tuple(map(tuple, fields["masks"])), "scales": scales})

    def _masked(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Fill each mask with the median of a thin band around it."""
        shown = pixels.copy() if self.masks else pixels
        for left, top, right, bottom in self.masks:
            around = np.zeros(pixels.shape[:2], np.bool_)
            around[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = True
            around[top:bottom, left:right] = False
            shown[top:bottom, left:right] = np.median(pixels[around], axis=0) if around.any() else 0
        return shown


def _greys(shares: NDArray[np.float64]) -> Pixels:
    return np.asarray(np.rint(np.nan_to_num(shares.clip(0, 1), copy=False) * 255), np.uint8)


@lru_cache(8)
def _greys_of_counts(black: float, white: float) -> Pixels:
    return _greys((np.arange(2**16) - black) / (white - black))


def _recognise(pictures: Sequence[Pixels], stills: bool) -> tuple[str, str]:
    """The palette and its curve. Unlike a video, a folder can hold pictures from anywhere."""
    palette, curve = palettes.recognise(pictures)
    if curve or not stills or len(pictures) < 2:
        return palette, curve
    each = [palettes.recognise([one])[0] for one in pictures]
    plainly_white_hot = any(
        name == WHITE_HOT and palettes.is_plainly_white_hot(one) for name, one in zip(each, pictures, strict=True)
    )
    is_mixed = set(each) & set(FALSE_COLOURS) or (BLACK_HOT in each and plainly_white_hot)
    return MIXED if is_mixed else palette, ""
