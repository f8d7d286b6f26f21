"""The network in PyTorch, in batches: on a GPU, or where converting it would take longer than the work."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from thermdata.propose.network import Network
from thermdata.propose.runtime import Candidates, Pixels
from thermdata.propose.ultralytics_setup import load_model

BATCH = 8


def find_gpu() -> str | None:
    """Torch's name for it."""
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class TorchRuntime:
    def __init__(self, model: Path | Any, device: str, precision: torch.dtype = torch.float32) -> None:
        """`model` is a checkpoint, or a `PoseModel` to take over. Only the CPU heeds `precision`."""
        self._device, self._narrow = torch.device(device), precision == torch.bfloat16
        self._network = Network(load_model(model) if isinstance(model, Path) else model).to(self._device)
        self.layout = self._network.layout
        name = torch.cuda.get_device_name() if device == "cuda" else "Apple GPU" if device == "mps" else "CPU"
        self.device = f"{name} (PyTorch)"

    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator[Candidates]:
        threshold = torch.tensor(lowest_logit, device=self._device)
        for _, alike in groupby(canvases, np.shape):
            yield from self._in_batches(alike, threshold)

    def _in_batches(self, canvases: Iterator[Pixels], threshold: torch.Tensor) -> Iterator[Candidates]:
        while batch := list(islice(canvases, BATCH)):
            with torch.inference_mode(), torch.autocast("cpu", enabled=self._narrow):
                outputs = self._network(torch.from_numpy(np.stack(batch)).to(self._device), threshold)
            owners, *fields = ((x.float() if x.is_floating_point() else x).cpu().numpy() for x in outputs)
            for canvas in range(len(batch)):
                yield Candidates(*(field[owners == canvas] for field in fields))
