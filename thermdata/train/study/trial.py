"""One run of a study. Its driver and its worker share its state through the files in its folder."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from thermdata.support.files import replacing
from thermdata.train.files import START, read_history
from thermdata.train.settings import Settings

OUTCOME = "outcome.json"
"""Says how the trial ended. It is written last."""
TESTED = "test.npz"
"""The predictions on the snapshot's test split."""


class End(StrEnum):
    FINISHED = "finished"
    DIVERGED = "diverged"
    FAILED = "failed"


class Task(StrEnum):
    TRAIN = "train"
    TIME = "time"
    """Time a few steps and predictions."""
    TEST = "test"
    """Predict on the test split with the start as it is."""


@dataclass(frozen=True)
class Trial:
    folder: Path
    data: Path
    """The folder with the snapshot."""
    architecture: str | None
    """What to train from scratch, if the folder holds no starting weights."""
    settings: Settings
    task: Task = Task.TRAIN

    @property
    def start(self) -> Path | str:
        return self.architecture or self.folder / START

    @property
    def outcome(self) -> dict[str, Any]:
        """Its `end` and `message`, and a timed trial's figures. Empty until it ends."""
        return dict(json.loads((self.folder / OUTCOME).read_bytes())) if (self.folder / OUTCOME).exists() else {}

    @property
    def end(self) -> End | None:
        return End(outcome["end"]) if (outcome := self.outcome) else None

    @property
    def settled(self) -> bool:
        """Whether it needs no more work. A run that diverged has its result, and one that failed is tried again."""
        return self.end in (End.FINISHED, End.DIVERGED)

    @property
    def epochs_done(self) -> int:
        return self.settings.epochs if self.settled else len(read_history(self.folder))

    def record(self, end: End, message: str = "", **figures: float) -> None:
        with replacing(self.folder / OUTCOME) as partial:
            partial.write_text(json.dumps({"end": end, "message": message, **figures}), "utf-8")
