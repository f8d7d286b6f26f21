"""A pose checkpoint, run on the fastest device at hand."""

import ctypes
import platform
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from thermdata.pose import CONFIDENT, Predictions
from thermdata.propose.decode import best_of_each, decode, lowest_logit
from thermdata.propose.letterbox import letterbox
from thermdata.propose.runtime import Layout, Pixels, Runtime
from thermdata.propose.views import View
from thermdata.support.errors import ThermdataError

_Place = TypeVar("_Place")


class Proposer:
    """Finds what `YOLO.predict` finds, except that joints beyond the frame stay there."""

    def __init__(self, weights: Path | Runtime, *, min_score: float = CONFIDENT) -> None:
        """`weights` is a checkpoint, or a runtime that holds one."""
        if not 0 < min_score < 1:
            raise ThermdataError(f"The lowest score to propose must lie between 0 and 1, not at {min_score}.")
        self._min_score = min_score
        self._runtime = _fastest_runtime(weights) if isinstance(weights, Path) else weights

    @property
    def device(self) -> str:
        """What the model runs on, in words for the user."""
        return self._runtime.device

    @property
    def on_gpu(self) -> bool:
        return self._runtime.on_gpu

    @property
    def layout(self) -> Layout:
        return self._runtime.layout

    def predict(self, images: Iterable[Pixels], min_score: float | None = None) -> Iterator[Predictions]:
        """The people in each (h, w) grey or (h, w, 3) RGB image, best first. Reads only a few images ahead."""
        placed = (letterbox(image, self.layout.image_size, max(self.layout.strides)) for image in images)
        min_score = min_score or self._min_score
        for votes, placement in self._run(placed, min_score):
            yield placement.undo(best_of_each(votes, min_score))

    def votes(self, looks: Iterable[tuple[Pixels, View]], min_score: float) -> Iterator[Predictions]:
        """What each cell of each view says, in the pixels of its image."""
        for votes, view in self._run(((view.draw(image), view) for image, view in looks), min_score):
            yield view.undo(votes)

    def _run(self, placed: Iterable[tuple[Pixels, _Place]], min_score: float) -> Iterator[tuple[Predictions, _Place]]:
        places: deque[_Place] = deque()

        def canvases() -> Iterator[Pixels]:
            for canvas, place in placed:
                places.append(place)
                yield canvas

        for candidates in self._runtime.run(canvases(), lowest_logit(min_score)):
            yield decode(candidates, self.layout), places.popleft()


def _fastest_runtime(weights: Path) -> Runtime:
    if not weights.is_file():
        raise ThermdataError(f"There is no file {weights}. Give the path of a pose checkpoint.")
    if cuda_devices() or (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        from thermdata.propose.torch_runtime import TorchRuntime, find_gpu

        if gpu := find_gpu():
            return TorchRuntime(weights, gpu)
    from thermdata.propose.openvino_runtime import OpenVinoRuntime

    return OpenVinoRuntime(weights)


def cuda_devices() -> int:
    """How many. Asks the driver, as importing torch to ask takes seconds."""
    try:
        driver, count = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"), ctypes.c_int(0)
    except OSError:
        return 0
    return 0 if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) else count.value
