"""Radiometric JPEGs with a FLIR block, as FLIR's cameras and DJI's XT series write them, read as temperatures."""

import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags
from PIL.ImageFile import ImageFile

from thermdata.media import fff, palettes, placing
from thermdata.media.changes import Pixels, grey
from thermdata.media.reader import Decoded
from thermdata.media.readers.stills import StillReader, opened, orientation_of, pixels_of, segments_of, upright

_MARK = b"FLIR\0"
_CHUNK_HEADER = 8

UNREAD = "The raw values can't be read, so the picture was used."
_UNSHOWN = "The picture doesn't show the raw values, as when it is the camera's photo, so the picture was used."


class FlirReader(StillReader):
    is_radiometric = True

    def accepts(self) -> bool:
        if self.head(2) != b"\xff\xd8" or _MARK not in self.head(2**20):  # Quicker than parsing every JPEG.
            return False
        with opened(self.path) as image:
            return any(data.startswith(_MARK) for _, data in getattr(image, "applist", ()))

    def picture(self, image: ImageFile) -> Decoded:
        picture = pixels_of(image)
        values, remark = (
            (_as_in_version_1(self.path, image, picture), "") if self.version == 1 else _values(image, picture)
        )
        decoded = super().picture(image) if values is None else Decoded(upright(values, orientation_of(image)))
        return replace(decoded, remark=remark)

    def is_deep(self) -> bool:
        return True


def _values(image: ImageFile, picture: Pixels) -> tuple[NDArray[Any] | None, str]:
    """°C at each pixel of the picture as it is stored, before any EXIF rotation, and a remark."""
    if not (block := fff.Block.at(io.BytesIO(_block_of(image)), 0)):
        return None, UNREAD
    try:
        counts = block.counts()
    except ValueError:
        return None, UNREAD
    celsius = fff.in_celsius(counts, block.celsius_table())
    raw, remark = (counts, fff.UNCALIBRATED) if celsius is None else (celsius, "")
    ways: list[Callable[[], NDArray[Any] | None]] = [
        lambda: placing.placed_by_greys(raw, _white_hot(picture, block.curve())),
        lambda: placing.placed_by_edges(raw, picture),
    ]
    for way in ways[::-1] if raw.shape == picture.shape[:2] else ways:  # Grids of one size rarely differ in view.
        if (placed := way()) is not None:
            return placed, remark
    if str(image.getexif().get(ExifTags.Base.Make)).startswith("DJI"):  # Its photos are files of their own.
        return placing.stretched(raw, picture), placing.UNMATCHED
    return None, _UNSHOWN


def _as_in_version_1(path: Path, image: ImageFile, picture: Pixels) -> NDArray[np.float32] | None:
    """The frames of older recordings are known by their hash, so what flyr couldn't read must stay a picture."""
    import flyr

    if fff.is_little_endian(_block_of(image)):  # It would take seconds to fail.
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            thermogram = flyr.unpack(str(path))
            raw = np.nan_to_num(thermogram.celsius.astype(np.float32), nan=float(np.nanmin(thermogram.celsius)))
    except Exception:  # It knows only some cameras, and fails on the others in any way.
        return None
    curve = palettes.curve_of(np.array(thermogram.palette.rgbs)) if thermogram.palette else ""
    return placing.placed_by_greys(raw, _white_hot(picture, curve))


def _block_of(image: ImageFile) -> bytes:
    return b"".join(data[_CHUNK_HEADER:] for data in segments_of(image, "APP1") if data.startswith(_MARK))


def _white_hot(picture: Pixels, curve: str) -> Pixels:
    return palettes.decode(picture, curve) if curve and picture.ndim == 3 else grey(picture)
