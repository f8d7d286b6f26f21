"""What a run's folder holds."""

import json
from pathlib import Path
from typing import Any

START = "start.pt"
WEIGHTS = "weights/best.pt"
STATE = "weights/resume.pt"
"""All that it takes to go on after the last finished epoch."""
HISTORY = "history.json"
DETAILS = "training.json"
"""Written last, so it vouches for the weights."""
LOG = "training.log"


def read_history(folder: Path) -> list[dict[str, Any]]:
    """The figures of each epoch that is finished."""
    return list(json.loads((folder / HISTORY).read_bytes())) if (folder / HISTORY).exists() else []
