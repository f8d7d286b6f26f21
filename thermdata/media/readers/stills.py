"""Still pictures, and stacks of them, through Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from thermdata.media.reader import MAX_PIXELS, Decoded, Reader, camera_name, once_per_file, too_large, unreadable

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
_KEPT_AS = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png"}
_SRGB_GAMMA = 0.45455


class StillReader(Reader):
    suffixes = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.decode_from(0, None, every)

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        with opened(self.path) as image:
            if not _is_stack(image):
                yield from [] if index else [self.picture(image)]
                return
            size = image.size
            pages = (page for page in ImageSequence.Iterator(image) if page.size == size)  # Others are thumbnails.
            for number, page in islice(enumerate(pages), index + -index % every, None, every):
                yield Decoded(_grey_if_neutral(pixels_of(ImageOps.exif_transpose(page))), number)

    def picture(self, image: ImageFile) -> Decoded:
        """Decode a file that holds one picture."""
        deep_colour = _is_deep_colour(image)
        image.load()
        pixels = read_with_opencv(self.path) if deep_colour else pixels_of(ImageOps.exif_transpose(image))
        if not deep_colour and _is_plain(image):
            return Decoded(pixels, original=(self.path.read_bytes(), _KEPT_AS[str(image.format)]))
        return Decoded(_grey_if_neutral(pixels))

    def count_frames(self) -> int:
        return header_of(self.path).frames

    def is_deep(self) -> bool:
        return header_of(self.path).is_deep

    def camera(self) -> str:
        if not self.is_deep():
            return ""
        with opened(self.path) as image:
            values = "raw values" if self.is_radiometric else "floats" if image.mode == "F" else "counts"
            # A PNG's own method would decode it, to look for tags after its pixels.
            return camera_name(Image.Image.getexif(image).get(ExifTags.Base.Model), image.size, values)

    def size(self) -> tuple[int, int]:
        with opened(self.path) as image:
            sideways = orientation_of(image) >= 5 and image.format != "TIFF"  # Pillow turns a TIFF's size itself.
            return (image.height, image.width) if sideways else image.size


class Header(NamedTuple):
    size: tuple[int, int]
    """As it is stored."""
    is_deep: bool
    frames: int


@once_per_file(1024)
def header_of(path: Path) -> Header:
    with opened(path) as image:
        size, is_deep = image.size, _is_deep_grey(image) or _is_deep_colour(image)
        return Header(size, is_deep, int(getattr(image, "n_frames", 1)) if _is_stack(image) else 1)


def upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Turn and mirror an array as an EXIF orientation says."""
    turned = values.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else values
    return turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def read_with_opencv(path: Path) -> NDArray[Any]:
    """(h, w) grey or (h, w, 3) RGB, at the depth of the file."""
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise unreadable(path, str(error.strerror)) from error
    pixels = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if data.size else None
    if pixels is None:
        raise unreadable(path, "it is damaged")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


@contextmanager
def opened(path: Path) -> Iterator[ImageFile]:
    try:
        # Given a name, Pillow maps a grey TIFF into memory, and scrambles it if it is turned on its side.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large(path)
            yield image
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except UnidentifiedImageError as error:
        remedy = "Save it as JPEG, PNG or TIFF, or leave it out."
        raise unreadable(path, "it is damaged, or not an image of a known kind", remedy) from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:  # Pillow's ways of saying "damaged".
        raise unreadable(path, getattr(error, "strerror", None) or f"it is cut short or damaged ({error})") from error


def segments_of(image: ImageFile, name: str) -> list[bytes]:
    """The contents of a JPEG's segments of one kind, such as APP1."""
    return [data for kind, data in getattr(image, "applist", ()) if kind == name]


def _grey_if_neutral(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels[..., 0] if pixels.ndim == 3 and (pixels == pixels[..., :1]).all() else pixels


def pixels_of(image: Image.Image) -> NDArray[Any]:
    if _is_deep_grey(image):
        return np.asarray(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _is_plain(image: ImageFile) -> bool:
    """Whether browsers, OpenCV and Pillow all show the same pixels. Only browsers apply colour profiles and gamma."""
    return (
        image.format in _KEPT_AS
        and image.mode in ("L", "RGB")
        and orientation_of(image) == 1
        and not image.has_transparency_data
        and b"sRGB" in (image.info.get("icc_profile") or b"sRGB").replace(b"\0", b"")
        and abs(image.info.get("gamma", _SRGB_GAMMA) - _SRGB_GAMMA) < 0.001
    )


def _is_stack(image: ImageFile) -> bool:
    """Whether one of the next pages is as large as the first. The previews that follow a camera's JPEG don't count."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    sizes = [page.size for page in islice(ImageSequence.Iterator(image), 3)]
    image.seek(0)
    return sizes[0] in sizes[1:]


def orientation_of(image: ImageFile) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return int(orientation) if orientation and orientation in range(1, 9) else 1


def _is_deep_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _is_deep_colour(image: ImageFile) -> bool:
    """16-bit colour, of which Pillow would keep only the top 8 bits. It shows in the header alone, before loading."""
    return image.format in ("PNG", "TIFF") and not _is_deep_grey(image) and ";16" in str(image.tile[0].args)
