"""NumPy's .npy files that hold a matrix of temperatures, or a stack of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thermdata.media import matrices, stacked
from thermdata.media.reader import MAX_PIXELS, Decoded, Reader, camera_name, too_large, unreadable

_BATCH_BYTES = 2**25


class NpyReader(Reader):
    suffixes = (".npy",)
    since = 2

    def accepts(self) -> bool:
        """Whether its header describes pictures. Keypoints and other arrays are passed over."""
        try:
            with self.path.open("rb") as file:
                is_first = np.lib.format.read_magic(file) == (1, 0)
                read = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
                shape, _, dtype = read(file)
        except Exception:  # The header is Python, and its parser fails in many ways.
            return False
        return dtype.kind in "fiu" and _time_axis(_squeezed(shape), dtype) is not None

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.decode_from(0, None, every)

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        frames, is_moved = self._frames()
        remark = "The frames were taken to lie along the array's last axis." * is_moved
        numbers, size = range(index + -index % every, len(frames), every), _BATCH_BYTES // frames[0].nbytes + 1
        is_spread = len(frames) > 1 and frames.strides[0] < max(frames.strides)
        for first in range(0, len(numbers), size if is_spread else 1):
            batch = numbers[first : first + (size if is_spread else 1)]
            for number, values in zip(batch, self._read(batch, is_spread), strict=True):
                frame = _frame(values)
                yield replace(frame, index=number, remark=f"{remark} {frame.remark}".strip())

    def count_frames(self) -> int:
        return len(self._frames()[0])

    def camera(self) -> str:
        return camera_name(None, self._frames()[0].shape[1:3], "matrices") if self.is_deep() else ""

    def is_deep(self) -> bool:
        return self._frames()[0].shape[3:] != (3,)

    def _frames(self) -> tuple[NDArray[Any], bool]:
        """The file mapped into memory with time as its first axis, and whether that was its last."""
        try:
            array = np.load(self.path, mmap_mode="r", allow_pickle=False)
        except (OSError, ValueError) as error:
            raise unreadable(self.path, getattr(error, "strerror", None) or "it is cut short or damaged") from error
        array = array.reshape(_squeezed(array.shape), order="A")
        axis = _time_axis(array.shape, array.dtype) or 0
        frames = array[None] if axis < 0 else np.moveaxis(array, axis, 0)
        if frames[0].size > MAX_PIXELS:
            raise too_large(self.path)
        return frames, axis > 0

    def _read(self, numbers: range, is_spread: bool) -> NDArray[Any]:
        """Copy these frames. What a map has touched stays in memory, so each part of the file gets a new one."""
        chosen = slice(numbers.start, numbers.stop, numbers.step)
        if not is_spread:
            return np.array(self._frames()[0][chosen])
        frames = self._frames()[0]
        axis = int(np.argmax(frames.strides))
        parts = [np.array(np.moveaxis(self._frames()[0][chosen], axis, 0)[at]) for at in range(frames.shape[axis])]
        return np.stack(parts, axis)


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(side for side in shape if side != 1)


def _time_axis(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int | None:
    """The axis that counts the frames: −1 for a single one, and None if the array holds no pictures."""
    if (
        dtype == np.uint8
        and len(shape) > 2
        and (shape[-1] == 3 or (shape[-1] == 2 and stacked.may_be_stacked(*shape[-3:-1])))
    ):
        shape = shape[:-1]
    if len(shape) == 2:
        return -1 if matrices.is_picture_sized(*shape) else None
    if len(shape) != 3 or not all(shape):
        return None
    if matrices.is_sensor_sized(*shape[:2]) and not matrices.is_sensor_sized(*shape[1:]):  # As MATLAB has them.
        return 2
    return 0 if matrices.is_picture_sized(*shape[1:]) else None


def _frame(values: NDArray[Any]) -> Decoded:
    if values.shape[2:] == (3,):
        return Decoded(
            np.ascontiguousarray(values), remark="The array's three channels were taken for red, green and blue."
        )
    if values.ndim == 3:
        values = np.ascontiguousarray(values).view("<u2")[..., 0]
    if values.dtype == np.uint16 and (halves := stacked.halves_of_words(values)):
        return Decoded(stacked.celsius(values[halves.raw]), remark=stacked.RAW_USED)
    return matrices.frame_of(values)
