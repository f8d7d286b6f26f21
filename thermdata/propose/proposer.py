"""A pose checkpoint, run on the fastest device at hand."""

import ctypes
import platform
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from thermdata.errors import ThermdataError
from thermdata.pose import CONFIDENT, Predictions
from thermdata.propose.decode import decode, lowest_logit
from thermdata.propose.letterbox import Placement, letterbox
from thermdata.propose.runtime import Pixels, Runtime


class Proposer:
    """Finds what `YOLO.predict` finds, except that joints beyond the frame stay there."""

    def __init__(self, weights: Path, *, min_score: float = CONFIDENT) -> None:
        if not 0 < min_score < 1:
            raise ThermdataError(f"The lowest score to propose must lie between 0 and 1, not at {min_score}.")
        if not weights.is_file():
            raise ThermdataError(f"There is no file {weights}. Give the path of a pose checkpoint.")
        self._min_score = min_score
        self._runtime = _fastest_runtime(weights)

    @property
    def device(self) -> str:
        """What the model runs on, in words for the user."""
        return self._runtime.device

    def predict(self, images: Iterable[Pixels]) -> Iterator[Predictions]:
        """The people in each (h, w) grey or (h, w, 3) RGB image, best first. Reads only a few images ahead."""
        layout = self._runtime.layout
        placements: deque[Placement] = deque()

        def canvases() -> Iterator[Pixels]:
            for image in images:
                canvas, placement = letterbox(image, layout.image_size, max(layout.strides))
                placements.append(placement)
                yield canvas

        for candidates in self._runtime.run(canvases(), lowest_logit(self._min_score)):
            yield placements.popleft().undo(decode(candidates, layout, self._min_score))


def _fastest_runtime(weights: Path) -> Runtime:
    if _may_have_gpu():
        from thermdata.propose.torch_runtime import TorchRuntime, find_gpu

        if gpu := find_gpu():
            return TorchRuntime(weights, gpu)
    from thermdata.propose.openvino_runtime import OpenVinoRuntime

    return OpenVinoRuntime(weights)


def _may_have_gpu() -> bool:
    """Asks the driver, as importing torch to ask takes seconds."""
    if platform.system() == "Darwin":
        return platform.machine() == "arm64"
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
