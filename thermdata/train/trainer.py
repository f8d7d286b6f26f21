"""A run from its first epoch to its last, able to go on after a kill at any moment.

The network, its loss and the augmentations are Ultralytics'. The loop is not, since theirs changes a run by itself
(optimiser, batch size, early stop), takes few steps on small data, and resumes inexactly from a file that a kill can
leave half written.
"""

import json
import logging
import math
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
import ultralytics
from filelock import FileLock, Timeout
from ultralytics.utils import LOGGER
from ultralytics.utils.torch_utils import init_seeds

from thermdata.errors import ThermdataError
from thermdata.files import replacing
from thermdata.progress import Progress
from thermdata.train import losses, models
from thermdata.train.images import Images
from thermdata.train.learner import Learner
from thermdata.train.settings import Loss, Settings, Trained
from thermdata.train.snapshot import SPLITS, has_snapshot, read_snapshot
from thermdata.train.validation import validate

WEIGHTS, DETAILS, STATE, LOG = "weights.pt", "training.json", "resume.pt", "training.log"


def train(folder: Path, start: Path | str, settings: Settings, progress: Progress) -> Trained:
    if not has_snapshot(folder):
        raise ThermdataError(f"{folder} holds no data to train on. Start a new run.")
    with _alone_in(folder), _logging_to(folder / LOG):
        if not (folder / DETAILS).exists():
            try:
                _Run(folder, start, settings, progress).finish()
            except torch.OutOfMemoryError as error:
                raise ThermdataError(
                    f"The GPU has too little free memory for batch {settings.batch} at imgsz {settings.imgsz}. "
                    "Start a new run with less of either."
                ) from error
        (folder / STATE).unlink(missing_ok=True)
        details = json.loads((folder / DETAILS).read_bytes())
    _check_unchanged(details["settings"], settings)
    return Trained(folder / WEIGHTS, details)


class _Run:
    def __init__(self, folder: Path, start: Path | str, settings: Settings, progress: Progress) -> None:
        self.folder, self.settings, self.progress = folder, settings, progress
        self.state: dict[str, Any] = {
            "settings": asdict(settings),
            "from_scratch": models.is_architecture(start),
            "history": [],
        }
        if (folder / STATE).exists():
            self.state = torch.load(folder / STATE, "cpu", weights_only=True)
            _check_unchanged(self.state["settings"], settings)
        self._seed(0)
        model = models.build(self.state["architecture"]) if self.state["history"] else models.starting_model(start)
        self.state["architecture"] = model.yaml
        self.learner = Learner(model, settings, from_scratch=self.state["from_scratch"])
        if self.state["history"]:
            self.learner.load_state_dict(self.state.pop("learner"))
        stride = int(model.stride.max())
        self.images = {
            split: Images(read_snapshot(folder, split), settings.imgsz, stride, progress) for split in SPLITS
        }

    def finish(self) -> None:
        history = self.state["history"]
        for epoch in range(len(history) + 1, self.settings.epochs + 1):
            history.append(self._epoch(epoch))
            LOGGER.info(json.dumps(history[-1]))
            if _best(history) == epoch:
                self.state["best"] = {name: value.clone() for name, value in self.learner.model.state_dict().items()}
            with replacing(self.folder / STATE) as partial:
                torch.save(self.state | {"learner": self.learner.state_dict()}, partial)
        models.save(self.folder / WEIGHTS, self.state["architecture"], self.state["best"], self.settings)
        with replacing(self.folder / DETAILS) as partial:
            partial.write_text(json.dumps(self._details(), indent=1), "utf-8")

    def _epoch(self, epoch: int) -> dict[str, Any]:
        self._seed(epoch)
        settings, train, val = self.settings, self.images["train"], self.images["val"]
        steps = math.ceil(len(train) / settings.batch)
        activity = f"Training, epoch {epoch} of {settings.epochs}"
        done, total = (epoch - 1) * steps, settings.epochs * steps
        rows = []
        for batch in train.batches(settings.batch):
            self.progress(activity, done, total)
            rows.append(self.learner.step(batch, (done + 0.5) / total))
            done += 1
            if not math.isfinite(rows[-1]["loss"]):
                break
        if not (math.isfinite(rows[-1]["loss"]) and all(p.isfinite().all() for p in self.learner.model.parameters())):
            raise ThermdataError(
                f"Training diverged in epoch {epoch}: the loss or the weights are no longer finite. "
                f"Start a new run with a lower learning rate, or a loss other than {settings.loss}."
            )
        row = {"epoch": epoch, "val_oks": None, "val_score": None} | {k: fmean(r[k] for r in rows) for k in rows[0]}
        if any(people.posed.any() for people in val.people):
            row |= validate(self.learner.model, val, settings.batch, lambda *_: self.progress(activity, done, total))
        return row

    def _seed(self, epoch: int) -> None:
        """Each epoch has its own seed, so a resumed run draws what an unbroken one would."""
        init_seeds(int(np.random.SeedSequence([self.settings.seed, epoch]).generate_state(1)[0]))

    def _details(self) -> dict[str, Any]:
        return {
            "settings": self.state["settings"],
            "loss_weights": asdict(Loss.parse(self.settings.loss)),
            "learning_rate": self.learner.rate,
            "loss_unit": losses.UNIT,
            "versions": {
                "python": platform.python_version(),
                "torch": str(torch.__version__),
                "ultralytics": ultralytics.__version__,
            },
            "device": self.learner.device.type,
            "precision": str(self.learner.precision).removeprefix("torch."),
            "images": {split: len(images) for split, images in self.images.items()},
            "people": {
                split: sum(int((~people.crowd).sum()) for people in images.people)
                for split, images in self.images.items()
            },
            "best_epoch": _best(self.state["history"]),
            "history": self.state["history"],
        }


def _best(history: list[dict[str, Any]]) -> int:
    """The latest epoch with the highest score, and so the last where there is no val split."""
    return int(max(reversed(history), key=lambda row: row["val_score"] or 0)["epoch"])


def _check_unchanged(begun: dict[str, Any], settings: Settings) -> None:
    if changed := [f"{name} {value}" for name, value in begun.items() if value != getattr(settings, name)]:
        raise ThermdataError(f"This run began with {', '.join(changed)}. Start a new run to change that.")


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "training.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise ThermdataError("This run is being trained already. Wait for it to finish, or cancel it.") from error
    try:
        for half_written in folder.glob(".*.pt"):
            half_written.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handlers, level = LOGGER.handlers, LOGGER.level
    file = logging.FileHandler(path, encoding="utf-8")
    LOGGER.handlers = [file]
    LOGGER.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOGGER.handlers = handlers
        LOGGER.setLevel(level)
        file.close()
