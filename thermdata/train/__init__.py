"""Training a pose model with a chosen loss. torch and Ultralytics are imported only once a run starts."""

from pathlib import Path

from thermdata.progress import Progress, silent
from thermdata.train.settings import LOSSES, Loss, Settings, Trained
from thermdata.train.snapshot import write_snapshot

__all__ = ["LOSSES", "Loss", "Settings", "Trained", "fit", "write_snapshot"]


def fit(folder: Path, *, start: Path | str, settings: Settings, progress: Progress = silent) -> Trained:
    """Train on the snapshot in `folder`, or go on from the last epoch that was finished there.

    `start` is a checkpoint, or an architecture such as "yolov8n-pose.yaml" to train from scratch.
    """
    import thermdata.propose.ultralytics_setup  # noqa: F401
    from thermdata.train.run import train

    return train(folder, start, settings, progress)
