"""The names of the files in a run's folder."""

import json
from pathlib import Path
from typing import Any

START = "start.pt"
WEIGHTS = "weights/best.pt"
STATE = "weights/resume.pt"
"""The checkpoint to resume from."""
HISTORY = "history.json"
DETAILS = "training.json"
"""Written last: if it exists, the weights are complete."""
LOG = "training.log"


def read_history(folder: Path) -> list[dict[str, Any]]:
    """The figures of each epoch that is finished."""
    return list(json.loads((folder / HISTORY).read_bytes())) if (folder / HISTORY).exists() else []


def read_details(folder: Path) -> dict[str, Any]:
    """Empty until the run has finished training."""
    return dict(json.loads((folder / DETAILS).read_bytes())) if (folder / DETAILS).exists() else {}
