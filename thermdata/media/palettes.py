"""Recognising a camera's palette, and converting false colour to white-hot.

The colours of a false-colour picture lie along one curve, where a photo's fill a volume. Makers' palettes vary, so the
nearest known one is bent to fit the footage.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media.changes import Pixels, grey
from thermdata.pose import Floats

WHITE_HOT, BLACK_HOT, COLOUR, MIXED = "white-hot", "black-hot", "colour", "mixed"
"""A colour photo stays as it is. In a mixed recording, each picture is judged by itself."""

_STOPS = {
    "iron": "000008 110166 490096 7a00a9 a209a1 c31d89 dc3566 ef5240 fc711f ff9004 ffb000 ffcd0b ffe635 fcf888 ffffff",
    "rainbow": "010349 00206e 00409f 005fd0 027cd7 1c9d6d 7cbf12 c9d502 f1cd0a fea914 "
    "ff582a f91b42 f95168 ff9e8f ffe7cd",
    "rainbow-hc": "000000 810180 c500db 3c00ac 004db2 00d5df 00986d 195f00 95b300 cfb700 "
    "933800 980f10 ce2a2a e88989 ffffff",
    "lava": "000000 14326e 1464a0 008c8c 50508c 8c1e6e b42346 e62814 fa6e00 ffb400 ffe664 ffffff",
    "arctic": "0a0a8c 0000f0 0078ff 32f0ff 5a9696 645a50 b46414 ff6400 ffb400 ffe650 fffff0",
}
_BY_NAME = {"dji-arctic": "0000ff 0048c5 007b86 049c48 4bd81a a9fd00 eef904 fd7e00 fc080c fd05d4 ffffff"}
"""Palettes that a file or a user can name, but that are never guessed."""
_OPENCV = {
    **{name: getattr(cv2, f"COLORMAP_{name.upper()}") for name in ("jet", "turbo", "inferno", "magma", "plasma")},
    "viridis": cv2.COLORMAP_VIRIDIS,
    "hot": cv2.COLORMAP_HOT,
    "spectrum": cv2.COLORMAP_RAINBOW,
}
FALSE_COLOURS = (*_STOPS, *_OPENCV)
REVERSED = "-reversed"
CURVES = tuple(name + direction for name in (*FALSE_COLOURS, *_BY_NAME) for direction in ("", REVERSED))
PALETTES = (WHITE_HOT, BLACK_HOT, COLOUR, *CURVES, MIXED)

_POINTS = 64
_GREY_WITHIN = 12
_BLACK = 24
_EDGE = 40
_EXACT = 9
_LEAST_CHROMA = 50
_MOST_BEND = 0.23
"""How far the colours may be from a palette, as a share of their chroma: dull photos are near many palettes."""
_ON_THE_CURVE = 20
_STRAYS = 0.18
"""The share of the colours that may be off the curve: logos, and what compression makes up."""
_LEAST_SPAN = 0.15
_PHOTO_TEXTURE = 14
_DARK_SPOTS = 12
"""How many times the cold spots must outweigh the warm ones for grey footage to be black-hot."""


def recognise(pictures: Sequence[Pixels]) -> tuple[str, str]:
    """The palette of a recording's pictures and, of false colour, its curve."""
    coloured = [picture for picture in pictures if not is_grey(picture)]
    if not coloured:
        return BLACK_HOT if pictures and np.median(list(map(_darkness, pictures))) > _DARK_SPOTS else WHITE_HOT, ""
    colours, weights = _colours(coloured)
    name = min(FALSE_COLOURS, key=lambda name: np.average(_nearest(_template(name), colours)[1], weights=weights))
    curve = _bent(_template(name), colours, weights)
    places, distances = _nearest(curve, colours)
    close = distances < _ON_THE_CURVE
    bend = np.average(_nearest(_template(name), colours)[1], weights=weights)
    chroma, strays = (np.average(values, weights=weights) for values in (np.ptp(colours, axis=1), ~close))
    if chroma < _LEAST_CHROMA or bend > _MOST_BEND * chroma or strays > _STRAYS or np.ptp(places[close]) < _LEAST_SPAN:
        return COLOUR, ""
    return name, _text(curve)


def may_be_black_hot(pictures: Sequence[Pixels]) -> bool:
    """Whether grey footage has more small dark things than bright ones, even if too few to be sure."""
    return bool(pictures) and bool(np.median([_spots(picture)[0] for picture in pictures[::3]]) > 1)


def is_plainly_white_hot(picture: Pixels) -> bool:
    return 0 < _spots(picture)[0] < 1 / _DARK_SPOTS


def lies_on(picture: Pixels, curve: str) -> bool:
    """Whether most of a picture's colours are near the curve. It is lenient, and quick enough for every still."""
    colours = picture[:: len(picture) // 12 + 1, :: picture.shape[1] // 16 + 1].reshape(-1, 3).astype(float)
    colours = colours[colours.max(axis=1) > _BLACK]
    return not len(colours) or bool((_nearest(_colours_of(curve), colours)[1] > 2 * _ON_THE_CURVE).mean() < 2 * _STRAYS)


def curve_for(name: str, pictures: Sequence[Pixels]) -> str:
    """The curve of a named palette, fitted to the pictures."""
    coloured = [picture for picture in pictures if not is_grey(picture)]
    return _text(_bent(_template(name), *_colours(coloured)) if coloured else _template(name))


def curve_of(colours: Floats) -> str:
    """The curve through (n, 3) RGB colours, from cold to hot."""
    return _text(_resampled(colours, _POINTS))


def is_grey(picture: Pixels) -> bool:
    """Whether a picture is grey, apart from a small coloured logo and the tint that compression leaves."""
    if picture.ndim == 2:
        return True
    channels = np.ascontiguousarray(np.moveaxis(picture[::8, ::8], 2, 0))  # Far faster than along the last axis.
    return bool((np.ptp(channels, axis=0) > _GREY_WITHIN).mean() < 0.03)


def decode(picture: Pixels, curve: str, *, black_is_cold: bool = True) -> Pixels:
    """(h, w, 3) false colour to (h, w) white-hot. Black borders are cold in all but reversed palettes."""
    red, green, blue = np.moveaxis(picture >> 2, 2, 0)
    return np.asarray(
        _table(curve, black_is_cold).take(red.astype(np.int32) << 12 | green.astype(np.int32) << 6 | blue)
    )


@lru_cache(16)
def _table(curve: str, black_is_cold: bool) -> Pixels:
    """The grey of every colour, at 6 bits a channel."""
    points = _resampled(_colours_of(curve), 256)
    points = np.vstack([points, [0, 0, 0]]) if black_is_cold else points
    colours = np.indices((64, 64, 64), np.float32).reshape(3, -1).T * 4 + 1.5
    nearest = [_distances(points, some).argmin(axis=1) for some in np.split(colours, 64)]
    return np.asarray(np.concatenate(nearest) % 256, np.uint8)


@cache
def _template(name: str) -> Floats:
    if name.endswith(REVERSED):
        return _template(name.removesuffix(REVERSED))[::-1]
    if stops := (_STOPS | _BY_NAME).get(name):
        return _resampled(_colours_of(stops), _POINTS)
    ramp = cv2.applyColorMap(np.arange(256, dtype=np.uint8), _OPENCV[name])[:, 0, ::-1]
    return _resampled(ramp[::-1] if name == "spectrum" else ramp, _POINTS)  # OpenCV's runs from red to violet.


def _colours(pictures: Sequence[Pixels]) -> tuple[Floats, Floats]:
    """The (n, 3) colours and their (n,) weights: the root of their pixel counts, so that small people matter."""
    pixels = np.concatenate(list(map(_away_from_edges, pictures)))
    codes, counts = np.unique((pixels >> 3).astype(np.int32) @ [1 << 10, 1 << 5, 1], return_counts=True)
    colours = (codes[:, None] >> [10, 5, 0] & 31) * 8 + 3.5
    painted = colours.max(axis=1) > _BLACK
    painted[0] |= not painted.any()
    return colours[painted], np.sqrt(counts[painted])


def _away_from_edges(picture: Pixels) -> Pixels:
    """The (n, 3) pixels away from edges, where compression blends colours into ones that the palette lacks."""
    small = cv2.resize(picture, (160, 128), interpolation=cv2.INTER_NEAREST)
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    return np.asarray(small[edges <= max(_EDGE, np.median(edges))], np.uint8)


def _bent(curve: Floats, colours: Floats, weights: Floats) -> Floats:
    """Fit a curve to the colours, by moving each stretch smoothly to the middle of those nearest to it."""
    if np.average(_nearest(curve, colours)[1], weights=weights) < _EXACT:
        return curve
    for reach in (0.08, 0.05, 0.04, 0.03, 0.03, 0.03):
        places, distances = _nearest(curve, colours)
        pull = np.exp(-np.square((np.linspace(0, 1, len(curve))[:, None] - places) / reach)) * weights
        pull *= 1 / (1 + np.square(distances / (2 * np.average(distances, weights=weights) + 1)))
        offsets = colours - _resampled(curve, 256)[np.rint(places * 255).astype(int)]
        curve = (curve + pull @ offsets / (pull.sum(axis=1, keepdims=True) + 0.002 * weights.sum())).clip(0, 255)
        # A corner or a bunch of points that the colours don't have would show as a step in the greys.
        curve[1:-1] = (curve[:-2] + 2 * curve[1:-1] + curve[2:]) / 4
        along = np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
        curve = np.column_stack([np.interp(np.linspace(0, along[-1], len(curve)), along, one) for one in curve.T])
    return curve


def _nearest(curve: Floats, colours: Floats) -> tuple[Floats, Floats]:
    """Each colour's place along the curve, from 0 to 1, and its distance from there."""
    points = _resampled(curve, 256)
    nearest = _distances(points, colours).argmin(axis=1)
    return nearest / 255, np.linalg.norm(colours - points[nearest], axis=1)


def _distances(points: Floats, colours: NDArray[np.floating]) -> NDArray[np.float32]:
    """(colours, points) squared distances, less a constant in each row."""
    single = points.astype(np.float32)
    return np.asarray(colours.astype(np.float32) @ (-2 * single.T) + np.square(single).sum(axis=1))


def _resampled(colours: NDArray[np.number], points: int) -> Floats:
    places = np.linspace(0, len(colours) - 1, points)
    return np.column_stack([np.interp(places, np.arange(len(colours)), channel) for channel in colours.T.astype(float)])


def _colours_of(curve: str) -> Floats:
    return np.frombuffer(bytes.fromhex(curve), np.uint8).reshape(-1, 3).astype(float)


def _text(curve: Floats) -> str:
    return np.rint(curve).astype(np.uint8).tobytes().hex()


def _darkness(picture: Pixels) -> float:
    ratio, brightness = _spots(picture)
    return ratio if brightness >= 100 else 0


def _spots(picture: Pixels) -> tuple[float, float]:
    """How far small dark things outweigh small bright ones, and the median grey. In thermal footage they are people."""
    small = cv2.resize(grey(picture), (160, 128), interpolation=cv2.INTER_AREA)
    detail = small.astype(np.float32) - cv2.medianBlur(small, 41)
    dark, bright = (float(np.mean(side.clip(min=0) ** 3)) + 1 for side in (-detail, detail))
    # Photos have texture everywhere, and no polarity to put right.
    is_photo = np.percentile(abs(cv2.Laplacian(small, cv2.CV_32F)), 60) > _PHOTO_TEXTURE
    return 0 if is_photo else dark / bright, float(np.median(small))
