"""FLIR's file format, FFF: a block of records that holds one frame of a sequence, or the raw values of a JPEG.

The layout is that of ExifTool's table of FLIR tags. flyr reads only big-endian blocks inside JPEGs, so it is left
the camera's constants and the formula for temperatures.
"""

import io
import struct
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media import palettes
from thermdata.media.reader import MAX_PIXELS

MAGIC = b"FFF\0"
RAW, CAMERA, PALETTE = 1, 32, 34
UNCALIBRATED = "The camera's constants are missing, so the raw values are counts and not °C."

_HEADER, _ENTRY, _MOST_ENTRIES = 64, 32, 1024
_IMAGE_HEADER = 32
_PADDING = 8
"""A record's length counts its padding, which a camera leaves off at the end of the file."""
_CLOCK, _RATE = 0x384, 0x464
"""Offsets in the camera's record."""


@dataclass(frozen=True)
class Block:
    """One block of an open file. Its methods raise ValueError if it is damaged."""

    file: BinaryIO
    records: dict[int, tuple[int, int]]
    """Each kind of record's place in the file, and its length."""
    end: int

    @classmethod
    def at(cls, file: BinaryIO, start: int) -> Self | None:
        """The block that starts here, if one does. Its header may be in either byte order."""
        file.seek(start)
        if len(header := file.read(_HEADER)) < _HEADER or not header.startswith(MAGIC):
            return None
        order = "<" if is_little_endian(header) else ">"
        version, directory, count = struct.unpack_from(order + "3I", header, 20)
        if not 100 <= version < 200 or not 0 < count <= _MOST_ENTRIES:
            return None
        file.seek(start + directory)
        if len(entries := file.read(count * _ENTRY)) < count * _ENTRY:
            return None
        used = [(kind, start + at, size) for kind, at, size in struct.iter_unpack(order + "H10xII12x", entries) if kind]
        end = max([start + _HEADER, file.tell(), *(at + size for _, at, size in used)])
        return cls(file, {kind: (at, size) for kind, at, size in used}, end)

    def record(self, kind: int) -> bytes:
        at, size = self.records.get(kind, (0, 0))
        self.file.seek(at)
        return self.file.read(min(size, 2 * MAX_PIXELS))

    def counts(self) -> NDArray[np.uint16]:
        """The sensor's values, which are stored plainly, as a PNG or as JPEG-LS."""
        if len(record := self.record(RAW)) <= _IMAGE_HEADER or len(record) < self.records[RAW][1] - _PADDING:
            raise ValueError("its raw values are missing or cut short")
        order, data = _order(record), record[_IMAGE_HEADER:]
        width, height = struct.unpack_from(order + "2H", record, 2)
        if data.startswith(b"\x89PNG"):
            values = _from_png(data)
        elif data.startswith(b"\xff\xd8\xff"):
            values = _from_jpeg_ls(data)
        else:
            values = np.frombuffer(data, order + "u2", width * height).reshape(height, width)
        if values.shape != (height, width) or not values.size:
            raise ValueError("its raw values aren't of the stated size")
        return np.asarray(values, np.uint16)

    def celsius_table(self) -> NDArray[np.float32] | None:
        """The temperature for each count; None if the camera's constants are missing."""
        from flyr.thermal import parse_camera_info

        if len(record := self.record(CAMERA)) < _CLOCK or _order(record) != "<":
            return None
        constants = parse_camera_info(io.BytesIO(record), (0, CAMERA, 0, len(record)))
        return _celsius_table(tuple(item for item in constants.items() if not item[0].startswith("raw_value")))

    def clock(self) -> tuple[float, int]:
        """When the frame was taken, in seconds, and the frames a second. Each is 0 if it isn't stated."""
        record = self.record(CAMERA).ljust(_RATE + 2, b"\0")
        seconds, milliseconds = struct.unpack_from(_order(record) + "2I", record, _CLOCK)
        return seconds + (milliseconds & 0xFFFF) / 1000, struct.unpack_from(_order(record) + "H", record, _RATE)[0]

    def curve(self) -> str:
        """The colours of the picture's palette, as a tone holds them; empty if they aren't stated."""
        from flyr.palette_info import parse_palette_info

        record = self.record(PALETTE)
        try:
            return palettes.curve_of(np.array(parse_palette_info(io.BytesIO(record), (0, PALETTE, 0, 0)).rgbs))
        except (AssertionError, IndexError, OverflowError):  # Its ways of saying that there is none.
            return ""


def is_little_endian(header: bytes) -> bool:
    """By the version in a block's header, which is a small number."""
    return any(header[20:21])


def in_celsius(counts: NDArray[np.uint16], table: NDArray[np.float32] | None) -> NDArray[np.float32] | None:
    """None if the constants give no temperature for most counts. The few that are too low get the lowest."""
    if table is None or (missing := np.isnan(values := table.take(counts))).mean() > 0.5:
        return None
    return np.where(missing, np.nanmin(values), values) if missing.any() else values


@lru_cache(4)
def _celsius_table(constants: tuple[tuple[str, float], ...]) -> NDArray[np.float32] | None:
    from flyr import FlyrThermogram

    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            table = FlyrThermogram(np.arange(2**16)[None], dict(constants)).celsius[0].astype(np.float32)
    except (ArithmeticError, ValueError):
        return None
    table[~np.isfinite(table) | (table <= -273.15)] = np.nan
    known = table[~np.isnan(table)]
    return table if known.size and known[0] < known[-1] else None


def _order(record: bytes) -> str:
    """A record starts with the number 2, in its own byte order."""
    return ">" if record.startswith(b"\0\2") else "<"


def _from_png(data: bytes) -> NDArray[Any]:
    """Most cameras write their PNG's bytes the wrong way round. The right way gives the smoother picture."""
    if (values := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH)) is None:
        raise ValueError("its raw values are damaged")
    return min(values.byteswap(), values, key=lambda one: abs(np.diff(one[::8].astype(np.int32))).sum())


def _from_jpeg_ls(data: bytes) -> NDArray[Any]:
    import imagecodecs

    try:
        return np.asarray(imagecodecs.jpegls_decode(data + b"\xff\xd9"))  # Without an end mark, it stalls.
    except RuntimeError as error:
        raise ValueError("its raw values are damaged") from error
