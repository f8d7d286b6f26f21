"""The network on the CPU. Torch is needed only the first time that a checkpoint is used."""

import hashlib
import json
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from io import BytesIO
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock

from thermdata.propose.views import Pixels
from thermdata.propose.yolo.cache import folder_of
from thermdata.propose.yolo.decode import Candidates, Layout
from thermdata.support.files import replacing

CACHE_VERSION = 1
"""Raise this when `Network` or `Layout` changes."""

_MOST_STREAMS = 4
_SHAPES_IN_MEMORY = 12
_ONE_THREAD = threading.Lock()
"""OpenVINO's bindings deadlock if two threads hand them their first arrays at once."""


class OpenVinoRuntime:
    """Works on several canvases at once, in `precision`: by default "bf16" where the CPU has it, else "f32"."""

    on_gpu = False

    def __init__(self, weights: Path, precision: str | None = None) -> None:
        self._core = ov.Core()
        self._streams = min(self._core.get_property("CPU", "RANGE_FOR_STREAMS")[1], _MOST_STREAMS)
        self._precision = precision or self._core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
        self.device = f"CPU (OpenVINO, {self._precision})"
        self._folder = folder_of(weights, f"{CACHE_VERSION}-{ov.__version__.split('-')[0]}")
        self.layout = _converted(weights, self._folder)
        files = self._folder / "network.xml", self._folder / "network.bin"
        # A labelling model's files are deleted once it is superseded, which may be while it is still at work.
        self._network = [file.read_bytes() if self.layout.labelling else file for file in files]
        self._compiled: Any = lru_cache(_SHAPES_IN_MEMORY)(lambda shape: (self._compile(shape), []))
        """For each shape, the network and its idle requests, which take a millisecond to make."""

    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator[Candidates]:
        """Several threads may call this at once."""
        threshold = np.array(lowest_logit, np.float32)
        running: deque[tuple[Any, list[Any]]] = deque()
        for canvas in canvases:
            with _ONE_THREAD:
                network, idle = self._compiled(canvas.shape)
                request = idle.pop() if idle else network.create_infer_request()
                request.start_async([canvas[None], threshold])
            running.append((request, idle))
            if len(running) > 2 * self._streams:
                yield _result(*running.popleft())
        yield from starmap(_result, running)

    def _compile(self, shape: tuple[int, ...]) -> Any:
        """Compile for one canvas shape, which runs a quarter faster than a network that takes any."""
        settings = {"NUM_STREAMS": self._streams, "INFERENCE_PRECISION_HINT": self._precision}
        settings["ENABLE_CPU_PINNING"] = False
        # Unlike machines can share a home folder, as on a cluster.
        facts = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES", "RANGE_FOR_STREAMS")
        machine = hashlib.sha256(repr([self._core.get_property("CPU", fact) for fact in facts]).encode()).hexdigest()
        path = self._folder / f"{shape[1]}x{shape[0]}-{self._precision}-{machine[:8]}.blob"
        with suppress(FileNotFoundError, RuntimeError):
            return self._core.import_model(BytesIO(path.read_bytes()), "CPU", settings)
        model = self._core.read_model(*self._network)
        model.reshape({0: [1, *shape]})
        if self._precision == "bf16":
            _round_first_filters(model)
        compiled = self._core.compile_model(model, "CPU", settings)
        if not self._folder.exists():
            return compiled
        with replacing(path) as partial:
            partial.write_bytes(compiled.export_model().getvalue())
        return compiled


def _result(request: Any, idle: list[Any]) -> Candidates:
    request.wait()
    with _ONE_THREAD:
        idle.append(request)
        return Candidates(*(output.data.copy() for output in request.output_tensors[1:]))


def _round_first_filters(model: Any) -> None:
    """Round the first convolution to bfloat16 so that the errors of its three colours cancel on grey.

    Its filters take small differences of large values, so plain rounding there moves joints and invents people.
    """
    convolution = next(node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution")
    filters = convolution.input_value(1).get_node().data.copy()
    owed = np.float32(0)
    for colour in np.split(np.argsort(-np.abs(filters), axis=1), 3, axis=1):
        wanted = np.take_along_axis(filters, colour, axis=1) + owed
        rounded = ((wanted.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
        np.put_along_axis(filters, colour, rounded, axis=1)
        owed = wanted - rounded
    convolution.input(1).replace_source_output(ov.op.Constant(filters).output(0))


def _converted(weights: Path, folder: Path) -> Layout:
    """Convert the checkpoint into `folder`, once. The layout is written last, and marks it as complete."""
    layout_file = folder / "layout.json"
    with FileLock(f"{folder}.lock"):
        if not layout_file.exists():
            model, layout = _convert(weights)
            folder.mkdir(exist_ok=True)
            ov.save_model(model, folder / "network.xml", compress_to_fp16=False)
            with replacing(layout_file) as partial:
                partial.write_text(json.dumps(asdict(layout)))
    return Layout(**json.loads(layout_file.read_text()))


def _convert(weights: Path) -> tuple[Any, Layout]:
    import torch

    from thermdata.propose.ultralytics_setup import load_model
    from thermdata.propose.yolo.network import Network

    network = Network(load_model(weights))
    stride = max(network.layout.strides)
    example = torch.zeros(1, 2 * stride, 3 * stride, 3, dtype=torch.uint8), torch.tensor(-100.0)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(network, example, check_trace=False)  # type: ignore[no-untyped-call]
        inputs = [([1, -1, -1, 3], ov.Type.u8), ([], ov.Type.f32)]
        return ov.convert_model(traced, example_input=example, input=inputs), network.layout
