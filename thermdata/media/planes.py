"""A decoded video frame as an upright array."""

from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from thermdata.media.fingerprints import Floats, cells_of

Turn = tuple[bool, int, int]
"""Whether to swap the axes, and then the direction of the rows and of the columns."""

_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (411, 420, 422, 440, 444)}

_UPRIGHT = False, 1, 1

_CHROMA_NOISE = 4
"""How far from neutral the colour of grey footage strays through compression."""


def upright_pixels(frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[Any]:
    """(h, w) if the frame is grey, else (h, w, 3) RGB, in full range, turned and mirrored as a player would."""
    pixels = _pixels(frame, reformatter)
    if frame.interlaced_frame and len(pixels) > 2:
        pixels = _deinterlaced(pixels)
    return turned(pixels, turn_of(frame))


def upright_cells(frame: av.VideoFrame, reformatter: VideoReformatter, turn: Turn) -> Floats:
    """The cells of a frame's fingerprint, from its brightness alone where that is at hand."""
    pixels = _plane(frame, 0) if frame.format.name in _PLANAR_YUV else _pixels(frame, reformatter)
    return cells_of(turned(pixels, turn))


def turn_of(frame: av.VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return _UPRIGHT
    # It takes a pixel's (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if swapped := abs(b) > abs(a):
        a, d = c, b
    return swapped, -1 if d < 0 else 1, -1 if a < 0 else 1


def turned(pixels: NDArray[Any], turn: Turn) -> NDArray[Any]:
    if turn == _UPRIGHT:
        return pixels
    swapped, down, across = turn
    result: Any = cv2.transpose(pixels) if swapped else pixels
    return np.asarray(result if down == across == 1 else cv2.flip(result, 1 if down > 0 else min(across, 0)))


def _pixels(frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[Any]:
    name = frame.format.name
    if name in _PLANAR_YUV and _is_neutral(_plane(frame, 1)) and _is_neutral(_plane(frame, 2)):
        if frame.color_range == ColorRange.JPEG or name.startswith("yuvj"):
            return _plane(frame, 0).copy()
        return cv2.addWeighted(luma := _plane(frame, 0), 255 / 219, luma, 0, -16 * 255 / 219)
    if frame.format.components[0].bits <= 8:
        rgb = reformatter.reformat(frame, format="rgb24").to_ndarray()
        return rgb[..., 0] if (rgb == rgb[..., :1]).all() else rgb
    if name.startswith("gray"):
        return reformatter.reformat(frame, format="grayf32le" if "f" in name else "gray16le").to_ndarray()
    deep = np.asarray(reformatter.reformat(frame, format="rgb48le").to_ndarray(), np.uint16)
    # Deep colour is a picture to look at, not measurements.
    is_grey = np.ptp(deep[::4, ::4], axis=2).max() >> 8 <= 2 * _CHROMA_NOISE
    return deep[..., 1] if is_grey else (deep >> 8).astype(np.uint8)


def _deinterlaced(pixels: NDArray[Any]) -> NDArray[Any]:
    """Keep the top field, and clip the other's pixels to those above and below, so that still areas stay sharp."""
    result, above, below = pixels.copy(), pixels[:-2:2], pixels[2::2]
    result[1:-1:2] = pixels[1:-1:2].clip(np.minimum(above, below), np.maximum(above, below))
    if len(pixels) % 2 == 0:
        result[-1] = pixels[-2]
    return result


def bytes_of(plane: av.video.plane.VideoPlane) -> NDArray[np.uint8]:
    """A plane's rows, with their padding."""
    values: NDArray[np.uint8] = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
    rows = values.reshape(-1, abs(plane.line_size))[: plane.height]
    return rows if plane.line_size > 0 else rows[::-1]


def _plane(frame: av.VideoFrame, index: int) -> NDArray[np.uint8]:
    return bytes_of(plane := frame.planes[index])[:, : plane.width]


def _is_neutral(chroma: NDArray[np.uint8]) -> bool:
    return bool(chroma.min() >= 128 - _CHROMA_NOISE and chroma.max() <= 128 + _CHROMA_NOISE)
