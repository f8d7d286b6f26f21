"""DJI's thermal JPEGs, read by their raw counts or, without those, by the palette that they name."""

import re
from dataclasses import replace
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags
from PIL.ImageFile import ImageFile

from thermdata.media import placing
from thermdata.media.palettes import BLACK_HOT, WHITE_HOT
from thermdata.media.reader import Decoded
from thermdata.media.readers.flir import UNREAD
from thermdata.media.readers.stills import StillReader, opened, orientation_of, pixels_of, segments_of, upright

_FULL_SEGMENT = b"\xff\xe3\xff\xfe"
"""The start of an APP3 segment of the greatest length. The counts are spread over many."""
_SENSORS = (640, 512), (1280, 1024)

_PALETTES = {
    "whitehot": WHITE_HOT,
    "blackhot": BLACK_HOT,
    "ironred": "iron",
    "fulgurite": "hot",
    "arctic": "dji-arctic",
}
"""By the name in the EXIF description. The colours of DJI's other palettes aren't known, so they are guessed."""


class DjiReader(StillReader):
    """A picture that names its palette, and has lost its raw values or never had them."""

    since = 2

    def accepts(self) -> bool:
        return (
            self.head(2) == b"\xff\xd8" and b"DJI" in self.head(2**12) and bool(self._named()) and not self._has_flir()
        )

    def picture(self, image: ImageFile) -> Decoded:
        remark = f"It names the palette {self._named()}, whose colours aren't known, so they were guessed."
        return replace(super().picture(image), remark="" if self.stated_palette() else remark)

    def stated_palette(self) -> str | None:
        return _PALETTES.get(self._named())

    def camera(self) -> str:
        return f"DJI pictures in {self._named()}"

    def _named(self) -> str:
        with opened(self.path) as image:
            name = re.sub(r"[^a-z0-9]", "", str(image.getexif().get(ExifTags.Base.ImageDescription)).lower())
        return name if name in (*_PALETTES, "hotiron", "medical", "rainbow1", "rainbow2", "tint") else ""

    def _has_flir(self) -> bool:
        with opened(self.path) as image:
            return any(data.startswith(b"FLIR\0") for data in segments_of(image, "APP1"))


class DjiRawReader(DjiReader):
    """An R-JPEG, which holds little-endian 16-bit counts in its APP3 segments."""

    is_radiometric = True

    def accepts(self) -> bool:
        if self.head(2) != b"\xff\xd8" or _FULL_SEGMENT not in self.head(2**18):
            return False
        with opened(self.path) as image:
            return _counts(image) is not None or str(image.getexif().get(ExifTags.Base.Make)).startswith("DJI")

    def picture(self, image: ImageFile) -> Decoded:
        if (counts := _counts(image)) is None:
            return replace(super().picture(image), remark=UNREAD)
        picture, zoom = pixels_of(image), image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DigitalZoomRatio)
        placed = placing.placed_by_edges(counts, picture, float(zoom) if zoom and 1 < float(zoom) <= 8 else 1)
        values, remark = (placing.stretched(counts, picture), placing.UNMATCHED) if placed is None else (placed, "")
        return Decoded(upright(values, orientation_of(image)), remark=remark)

    def is_deep(self) -> bool:
        with opened(self.path) as image:
            return _counts(image) is not None

    def camera(self) -> str:
        return StillReader.camera(self) if self.is_deep() else super().camera()


def _counts(image: ImageFile) -> NDArray[np.uint16] | None:
    """No size is stated. The grid has the picture's shape, though some cameras enlarge their picture."""
    data = b"".join(segments_of(image, "APP3"))
    shrink = sqrt(len(data) / 2 / (image.width * image.height))
    for width, height in ((round(image.width * shrink), round(image.height * shrink)), *_SENSORS):
        if len(data) == 2 * width * height and (counts := np.frombuffer(data, "<u2")).min() < counts.max():
            return counts.reshape(height, width)
    return None
