"""TIFFs of raw values: one channel of more than 8 bits. Other TIFFs are pictures, whose colours Pillow converts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np

from thermdata.media.reader import MAX_PIXELS, Decoded, Reader, camera_name, too_large, unreadable
from thermdata.media.readers.stills import StillReader, upright

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Damage is reported as an error instead.


class RawTiffReader(Reader):
    suffixes = StillReader.suffixes  # It goes by content, since files get misnamed.

    def accepts(self) -> bool:
        if self.head(4) not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
            return False
        with self._tiff() as tiff:
            return bool(tiff.pages.first.ndim == 2 and tiff.pages.first.bitspersample > 8)

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.decode_from(0, None, every)

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        with self._tiff() as tiff:
            for number, page in islice(enumerate(_full_pages(tiff)), index + -index % every, None, every):
                values = page.asarray()
                values = values.astype(np.float32) if values.dtype.kind == "f" else values
                yield Decoded(upright(values, page.tags.valueof("Orientation", 1)), number)
            # Each page points to the next. Where that one is missing, tifffile just ends the list.
            tiff.filehandle.seek(tiff.pages.next_page_offset)
            if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
                raise ValueError("pages are missing")

    def count_frames(self) -> int:
        with self._tiff() as tiff:
            return len(tiff.pages) if any(islice(_full_pages(tiff), 1, None)) else 1

    def is_deep(self) -> bool:
        return True

    def camera(self) -> str:
        with self._tiff() as tiff:
            page = tiff.pages.first
            return camera_name(page.tags.valueof("Model"), page.shape, "floats" if page.dtype.kind == "f" else "counts")

    @contextmanager
    def _tiff(self) -> Iterator[Any]:
        import tifffile

        try:
            with tifffile.TiffFile(self.path) as tiff:
                if tiff.pages.first.size <= MAX_PIXELS:
                    yield tiff
                    return
        except Exception as error:  # Each codec raises an error of its own.
            raise unreadable(self.path, f"it is cut short or damaged ({error})") from error
        raise too_large(self.path)


def _full_pages(tiff: Any) -> Iterator[Any]:
    """The pages that are as large as the first. The others are thumbnails."""
    return (page for page in tiff.pages if page.shape == tiff.pages.first.shape)
