"""FLIR's radiometric JPEGs, read as temperatures that are aligned with the picture."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.ImageFile import ImageFile

from thermdata.media import palettes
from thermdata.media.changes import Pixels, grey
from thermdata.media.reader import Decoded
from thermdata.media.readers.stills import StillReader, opened, orientation_of, pixels_of, upright

_WIDTH = 160
_LEAST_CORRELATION = 0.6
_ZOOMS = np.geomspace(0.6, 1.7, 43)
"""How much wider the raw grid's field of view may be than the picture's."""


class FlirReader(StillReader):
    is_radiometric = True

    def accepts(self) -> bool:
        if self.head(2) != b"\xff\xd8" or b"FLIR" not in self.head(2**20):  # Quicker than parsing every JPEG.
            return False
        with opened(self.path) as image:
            return any(data.startswith(b"FLIR\0") for _, data in getattr(image, "applist", ()))

    def picture(self, image: ImageFile) -> Decoded:
        raw = _temperatures(self.path, pixels_of(image))
        return super().picture(image) if raw is None else Decoded(upright(raw, orientation_of(image)))

    def is_deep(self) -> bool:
        return True


def _temperatures(path: Path, picture: Pixels) -> NDArray[np.float32] | None:
    """°C at each pixel of the picture as it is stored, before any EXIF rotation.

    The raw grid is smaller than the picture and can cover another field of view, and labels refer to the picture.
    None if the values can't be read or the picture doesn't show them, as when it is the camera's visible-light photo.
    """
    import flyr

    try:
        with warnings.catch_warnings(action="ignore"):
            thermogram = flyr.unpack(str(path))
            raw = np.nan_to_num(thermogram.celsius.astype(np.float32), nan=float(np.nanmin(thermogram.celsius)))
    except Exception:  # It knows only some cameras, and fails on the others in any way.
        return None
    painted = thermogram.palette and picture.ndim == 3
    shown = palettes.decode(picture, palettes.curve_of(np.array(thermogram.palette.rgbs))) if painted else grey(picture)
    fit, placement = _register(raw, shown)
    if fit < _LEAST_CORRELATION:
        return None
    placed = cv2.warpAffine(raw, placement, shown.shape[::-1], flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(placed, np.float32)


def _register(raw: NDArray[np.float32], shown: Pixels) -> tuple[float, NDArray[np.float64]]:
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


def _ranks(values: NDArray[np.generic]) -> NDArray[np.float32]:
    """Each value's rank, from 0 to 1. Cameras stretch their palettes in different ways, but keep the order."""
    return np.asarray(np.searchsorted(np.sort(values, axis=None), values) / values.size, np.float32)
