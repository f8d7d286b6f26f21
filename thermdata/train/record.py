"""What happens after an epoch: validating it, and keeping what it takes to go on from there."""

import json
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from thermdata.support.files import replacing
from thermdata.train import models
from thermdata.train.files import HISTORY, STATE

Validate = Callable[[dict[str, torch.Tensor]], dict[str, float]]


class Record:
    """A run's state as of its last finished epoch, in full precision and written all at once, which last.pt isn't."""

    def __init__(self, folder: Path, fresh: dict[str, Any]) -> None:
        """`fresh` is the state to begin with if the folder holds none."""
        self._folder = folder
        self.state: dict[str, Any] = fresh | {"history": []}
        if (folder / STATE).exists():
            self.state = torch.load(folder / STATE, "cpu", weights_only=True)
        self.history: list[dict[str, Any]] = self.state["history"]
        self._pending: Future[None] | None = None

    @property
    def best_epoch(self) -> int:
        """The latest epoch with the highest score, and so the last where there is no val split."""
        return int(max(reversed(self.history), key=lambda row: row["val_score"] or 0)["epoch"])

    def add(self, row: dict[str, Any], parts: dict[str, Any], validate: Validate | None, device: torch.device) -> None:
        """Finish an epoch. `parts` are state dicts, among them "ema". On CUDA, the next epoch runs meanwhile."""
        self.wait()
        parts = tree_map_only(torch.Tensor, torch.clone, parts)
        if device.type != "cuda":
            self._finish(row, parts, validate)
            return

        def aside() -> None:
            with torch.cuda.stream(self._stream):
                self._finish(row, parts, validate)

        if self._pending is None:
            self._stream, self._thread = torch.cuda.Stream(), ThreadPoolExecutor(1)  # type: ignore[no-untyped-call]
        self._stream.wait_stream(torch.cuda.current_stream())
        self._pending = self._thread.submit(aside)

    def wait(self) -> None:
        """Until every epoch is on disk."""
        if self._pending:
            self._pending.result()

    def _finish(self, row: dict[str, Any], parts: dict[str, Any], validate: Validate | None) -> None:
        self.history.append(row | {"val_oks": None, "val_score": None} | (validate(parts["ema"]) if validate else {}))
        if self.best_epoch == row["epoch"]:
            self.state["best"] = parts["ema"]
        models.write(self._folder / STATE, self.state | {"parts": parts})
        with replacing(self._folder / HISTORY) as partial:
            partial.write_text(json.dumps(self.history), "utf-8")
