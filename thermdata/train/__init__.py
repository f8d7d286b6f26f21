"""Training a pose model with a chosen loss. torch and Ultralytics are imported only once a run starts."""

from pathlib import Path

from thermdata.support.progress import Progress, silent
from thermdata.train.settings import AUGMENTATIONS, LOSSES, DivergedError, Loss, Settings, Trained
from thermdata.train.snapshot import write_snapshot


def fit(
    folder: Path, *, start: Path | str, settings: Settings, data: Path | None = None, progress: Progress = silent
) -> Trained:
    """Train in `folder`, or go on from the last epoch that was finished there.

    `start` is a checkpoint, or an architecture such as "yolov8n-pose.yaml" to train from scratch. `data` is the
    folder with the snapshot, if not the run's own.
    """
    import thermdata.propose.ultralytics_setup
    from thermdata.train.run import train

    return train(folder, data or folder, start, settings, progress)
