"""A YOLO pose checkpoint, run on the fastest device at hand."""

import ctypes
import platform
import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Protocol

import numpy as np

from thermdata.pose import CONFIDENT, Predictions
from thermdata.pose.matching import likeness
from thermdata.propose.fusion import consensus, non_max_suppression
from thermdata.propose.model import Boxes
from thermdata.propose.views import Pixels, cut_to, letterbox, size_of
from thermdata.propose.yolo.decode import Candidates, Layout, decode, lowest_logit
from thermdata.support.errors import ThermdataError

_SAME_BODY = 0.55


class Runtime(Protocol):
    device: str
    on_gpu: bool
    layout: Layout

    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator[Candidates]:
        """The candidates on each (h, w, 3) RGB canvas, in order."""


class Yolo:
    """A `Predictor` that finds what `YOLO.predict` finds, except that joints beyond the frame stay there."""

    name = "YOLO"

    def __init__(self, weights: Path | Runtime, *, exact: bool = False) -> None:
        """`weights` is a checkpoint, or a runtime that holds one. `exact` forgoes bfloat16, which moves scores."""
        self._runtime = runtime = _fastest_runtime(weights, exact) if isinstance(weights, Path) else weights
        self.device, self.image_size = runtime.device, runtime.layout.image_size
        self.cheap_crops = not runtime.on_gpu  # There, a batch of whole frames costs less than working out the crops.

    def predict(
        self, images: Iterable[Pixels], boxes: Boxes = None, *, min_score: float = CONFIDENT, resize: bool = True
    ) -> Iterator[Predictions]:
        """Given `boxes`, it keeps its overlapping guesses, as NMS might drop the one that fits best."""
        layout, side = self._runtime.layout, self.image_size if resize else None
        inputs, placed = tee((*letterbox(image, side, max(layout.strides)), size_of(image)) for image in images)
        outputs = self._runtime.run((canvas for canvas, *_ in inputs), lowest_logit(min_score))
        for output, (_, view, size) in zip(outputs, placed, strict=True):
            cells = decode(output, layout)
            select = _merged if layout.labelling else non_max_suppression
            yield cut_to(view.undo(select(cells, min_score) if boxes is None else cells), size)


def _merged(cells: Predictions, min_score: float) -> Predictions:
    """NMS that also drops a second box around one body, and averages each person over the cells that agree."""
    best = non_max_suppression(cells, min_score)
    best = best[np.tril(likeness(best, best), -1).max(axis=1, initial=0) <= _SAME_BODY]
    rows = ((cells.boxes == box).all(axis=1).argmax() for box in best.boxes)
    return Predictions.joined([Predictions.of(), *(consensus(cells, row) for row in rows)])


def _fastest_runtime(weights: Path, exact: bool) -> Runtime:
    if not weights.is_file():
        raise ThermdataError(f"There is no file {weights}. Give the path of a pose checkpoint.")
    if cuda_devices() or (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        from thermdata.propose.yolo.torch_runtime import TorchRuntime, find_gpu

        if gpu := find_gpu():
            return TorchRuntime(weights, gpu)
    from thermdata.propose.yolo.openvino_runtime import OpenVinoRuntime

    return OpenVinoRuntime(weights, "f32" if exact else None)


def cuda_devices() -> int:
    """The number of CUDA GPUs. It asks the driver, as importing torch to ask takes seconds."""
    try:
        driver, count = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"), ctypes.c_int(0)
    except OSError:
        return 0
    return 0 if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) else count.value
