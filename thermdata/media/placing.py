"""Laying a radiometric JPEG's raw values over its picture.

The raw grid may be smaller than the picture and cover another field of view, and labels refer to the picture.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media.changes import Pixels

_WIDTH = 160
_ZOOMS = np.geomspace(0.6, 1.7, 43)
"""How much wider the raw grid's field of view may be than the picture's."""
_DIGITAL_ZOOMS = (2, 4, 8)
_LEAST_CORRELATION = 0.6

UNMATCHED = "The raw values couldn't be matched with the picture, so labels made on that elsewhere may not fit."


def placed_by_greys(raw: NDArray[Any], shown: Pixels) -> NDArray[Any] | None:
    """The raw values at each pixel of a white-hot picture; None if it doesn't show them."""
    fit, placement = _register(raw, shown)
    if fit < _LEAST_CORRELATION:
        return None
    return cv2.warpAffine(raw, placement, shown.shape[::-1], flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def placed_by_edges(raw: NDArray[Any], picture: Pixels, zoom: float = 1) -> NDArray[Any] | None:
    """The same for a picture in any palette that shows all of them, or their middle after a digital `zoom`."""
    size = _WIDTH, _WIDTH * len(picture) // picture.shape[1] or 1
    edges = _edges(picture, size)

    def fit(zoom: float) -> float:
        return float(cv2.matchTemplate(_edges(_middle(raw, zoom), size), edges, cv2.TM_CCOEFF_NORMED)[0, 0])

    for zooms in ({1, zoom}, _DIGITAL_ZOOMS):  # Not every camera states its zoom, nor applies it to the picture.
        best, found = max((fit(one), one) for one in zooms)
        if best >= _LEAST_CORRELATION:
            return stretched(_middle(raw, found), picture)
    return None


def stretched(raw: NDArray[Any], picture: Pixels) -> NDArray[Any]:
    return raw if raw.shape == picture.shape[:2] else cv2.resize(raw, picture.shape[1::-1])


def _middle(raw: NDArray[Any], zoom: float) -> NDArray[Any]:
    top, left = (int(side * (1 - 1 / zoom) / 2) for side in raw.shape)
    return raw[top : len(raw) - top, left : raw.shape[1] - left]


def _register(raw: NDArray[Any], shown: Pixels) -> tuple[float, NDArray[np.float64]]:
    """Align the raw grid with the picture's middle. Returns their correlation and the (2, 3) affine map."""
    scale = _WIDTH / shown.shape[1]
    small = _ranks(cv2.resize(shown, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    top, left = (side // 5 for side in small.shape)  # Logos and scales lie around the edge.
    middle, ranks, best = small[top:-top, left:-left], _ranks(raw), (-1.0, np.eye(2, 3))
    for zoom in (1.0, *_ZOOMS):
        growth = zoom * _WIDTH / raw.shape[1]
        grid = cv2.resize(ranks, None, fx=growth, fy=growth)
        if middle.size and min(np.subtract(grid.shape, middle.shape)) >= 0:
            _, fit, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(grid, middle, cv2.TM_CCOEFF_NORMED))
            if fit > best[0] + 1e-3:
                shift = (np.array([left - x, top - y]) + growth / 2) / scale - 0.5
                best = fit, np.column_stack([np.eye(2) * growth / scale, shift])
    return best


def _edges(values: NDArray[Any], size: tuple[int, int]) -> NDArray[np.float32]:
    """How steeply the values or the colours change at each pixel of a small copy, as ranks."""
    smooth = cv2.GaussianBlur(cv2.resize(values, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 0.5)
    steepness = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    return _ranks(steepness if steepness.ndim == 2 else steepness @ np.ones(3, np.float32))


def _ranks(values: NDArray[Any]) -> NDArray[np.float32]:
    """Each value's rank, from 0 to 1. Cameras stretch their palettes in different ways, but keep the order."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((counts.cumsum() - counts) / values.size)[places], np.float32).reshape(values.shape)
