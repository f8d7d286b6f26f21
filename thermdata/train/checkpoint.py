"""The state that a run saves after each epoch, and resumes from."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch

from thermdata.support.files import replacing
from thermdata.train import models
from thermdata.train.files import HISTORY, STATE


class Checkpoint:
    """Unlike Ultralytics' last.pt, it is in full precision and written atomically."""

    def __init__(self, folder: Path, initial: dict[str, Any]) -> None:
        self._folder = folder
        self.state: dict[str, Any] = initial | {"history": []}
        if (folder / STATE).exists():
            self.state = torch.load(folder / STATE, "cpu", weights_only=True)
        self.history: list[dict[str, Any]] = self.state["history"]

    @property
    def best_epoch(self) -> int:
        """The latest epoch with the highest score, and so the last where there is no val split."""
        return int(max(reversed(self.history), key=lambda row: row["val_score"] or 0)["epoch"])

    def save_epoch(self, figures: dict[str, Any], parts: dict[str, Any]) -> None:
        """Save an epoch's figures and its state dicts, of which "ema" is kept if the epoch is the best so far."""
        self.history.append(figures)
        if self.best_epoch == figures["epoch"]:
            self.state["best"] = deepcopy(parts["ema"])
        models.write(self._folder / STATE, self.state | {"parts": parts})
        with replacing(self._folder / HISTORY) as partial:
            partial.write_text(json.dumps(self.history), "utf-8")
