"""Simulated files in the layouts of DJI's, FLIR's and InfiRay's cameras."""

import io
import struct

import av
import cv2
import imagecodecs
import numpy as np
from PIL import Image

PLANCK = 17000.0, 1428.0, 1.0, -300, 0.045
"""R1, B, F, O and R2."""


def room(width=160, height=120, seed=0):
    """°C: a wall with warm patches on it, and a person."""
    random = np.random.default_rng(seed)
    values = 19 + 3 * cv2.resize(random.random((9, 12)), (width, height), interpolation=cv2.INTER_NEAREST)
    left = int(width * random.uniform(0.3, 0.6))
    values[height // 4 : height * 3 // 4, left : left + width // 8] = 34
    values = cv2.GaussianBlur(values, (0, 0), width / 200)
    return (values + random.normal(0, 0.03, values.shape)).round(2).astype(np.float32)


def greys(values):
    return cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def jpeg(picture, segments=(), **tags):
    """A JPEG with these (marker, data) segments after its EXIF tags."""
    exif, data = Image.Exif(), io.BytesIO()
    exif.update({{"description": 270, "make": 271, "model": 272}[name]: value for name, value in tags.items()})
    Image.fromarray(picture).save(data, "JPEG", quality=92, exif=exif)
    whole = data.getvalue()
    at = whole.index(b"\xff\xdb")
    extra = b"".join(struct.pack(">BBH", 255, marker, len(one) + 2) + one for marker, one in segments)
    return whole[:at] + extra + whole[at:]


def dji_jpeg(picture, celsius=None, *, description="default", model="M3T"):
    data = b"" if celsius is None else ((celsius + 273.15) * 64).astype("<u2").tobytes()
    segments = [(0xE3, data[at : at + 65532]) for at in range(0, len(data), 65532)]
    return jpeg(picture, segments, make="DJI", model=model, description=description)


def fff_block(celsius, *, order="<", packing="plain", clock=0.0, rate=0):
    r1, b, f, o, r2 = PLANCK
    counts = np.rint(r1 / (r2 * (np.exp(b / (celsius + 273.15)) - f)) - o).astype(np.uint16)
    pack = {
        "plain": counts.tobytes,
        "png": lambda: cv2.imencode(".png", counts)[1].tobytes(),
        "swapped png": lambda: cv2.imencode(".png", counts.byteswap())[1].tobytes(),
        "jpeg-ls": lambda: imagecodecs.jpegls_encode(counts),
    }
    size = struct.pack("<3H", 2, *counts.shape[::-1]).ljust(32, b"\0")
    camera = bytearray(size.ljust(2476, b"\0"))
    struct.pack_into("<6f4xf", camera, 32, 1, 0, 293.15, 293.15, 293.15, 1, 0.5)
    struct.pack_into("<3f12x5f", camera, 88, r1, b, f, 0.006569, 0.01262, -0.002276, -0.00667, 1.9)
    struct.pack_into("<if", camera, 776, o, r2)
    struct.pack_into("<2I", camera, 900, *divmod(round(clock * 1000), 1000))
    struct.pack_into("<H", camera, 0x464, rate)
    raw = size + pack[packing]()
    entries = [(32, 128, len(camera)), (1, 128 + len(camera), len(raw))]
    directory = b"".join(struct.pack(order + "H10xII12x", *entry) for entry in entries)
    return struct.pack(order + "4s16x3I32x", b"FFF", 100, 64, 2) + directory + camera + raw


def flir_jpeg(picture, block, **tags):
    chunks = [block[at : at + 65524] for at in range(0, len(block), 65524)]
    segments = [(0xE1, b"FLIR\0\1" + bytes([place, len(chunks) - 1]) + one) for place, one in enumerate(chunks)]
    return jpeg(picture, segments, **tags)


def stacked_words(celsius):
    return np.vstack([greys(celsius).astype(np.uint16) | 0x8000, np.rint((celsius + 273.15) * 64)]).astype("<u2")


def write_stacked(path, frames, codec="rawvideo", pixels="yuyv422", *, rotation=0):
    """Frames of two bytes a pixel, as FFmpeg records them from the camera."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=25)
        stream.pix_fmt = pixels
        if rotation:
            stream.set_display_rotation(rotation)
        for number, words in enumerate(frames):
            if not number:
                stream.height, stream.width = words.shape
            sent = words if pixels == "gray16le" else np.ascontiguousarray(words)[..., None].view(np.uint8)
            frame = av.VideoFrame.from_ndarray(sent, "gray16le" if pixels == "gray16le" else "yuyv422")
            container.mux(stream.encode(frame.reformat(format=pixels)))
        container.mux(stream.encode())
    return path
