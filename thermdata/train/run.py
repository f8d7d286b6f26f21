"""Training one run under a lock, from its snapshot to its weights and training.json."""

import gc
import json
import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
import ultralytics
from filelock import FileLock, Timeout
from ultralytics.utils import LOGGER

from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing
from thermdata.support.progress import Progress
from thermdata.train import models
from thermdata.train.files import DETAILS, LOG, STATE, WEIGHTS
from thermdata.train.settings import Loss, Settings, Trained
from thermdata.train.snapshot import PSEUDO_LABELS, Example, has_snapshot, read_pseudo_labels
from thermdata.train.teacher import pseudo_label
from thermdata.train.trainer import Trainer


def train(folder: Path, data: Path, start: Path | str, settings: Settings, progress: Progress) -> Trained:
    if not has_snapshot(data):
        raise ThermdataError(f"{data} holds no data to train on. Start a new run.")
    with _locked(folder), _logging_to(folder / LOG):
        if not (folder / DETAILS).exists():
            trainer = _train_all_epochs(folder, data, start, settings, progress)
            models.save(folder / WEIGHTS, trainer.saved.state["architecture"], trainer.saved.state["best"], settings)
            with replacing(folder / DETAILS) as file:
                file.write_text(json.dumps(_details(trainer, settings), indent=1), "utf-8")
        (folder / STATE).unlink(missing_ok=True)
        details = json.loads((folder / DETAILS).read_bytes())
    settings.check_same_as(details["settings"])
    return Trained(folder / WEIGHTS, details)


def _train_all_epochs(folder: Path, data: Path, start: Path | str, settings: Settings, progress: Progress) -> Trainer:
    trainer_of = partial(Trainer, folder, data, start, settings, progress)
    pseudo: list[Example] = []
    if settings.unlabelled:
        _go_on(trainer_of(until=settings.teacher_epochs), settings)
        gc.collect()  # That trainer's loaders and CUDA graph.
        if not (folder / PSEUDO_LABELS).exists():
            pseudo_label(folder, data, settings, progress)
        pseudo = read_pseudo_labels(folder, data)
    _go_on(trainer := trainer_of(until=settings.epochs, pseudo=pseudo), settings)
    return trainer


def _go_on(trainer: Trainer, settings: Settings) -> None:
    if len(trainer.saved.history) >= trainer.until:
        return
    try:
        trainer.train()
    except RuntimeError as error:
        if "out of memory" not in str(error):  # Apple's GPU has no exception class for it.
            raise
        raise ThermdataError(
            f"The GPU has too little free memory for batch {settings.batch} at imgsz {settings.imgsz}. "
            "Start a new run with less of either."
        ) from error


def _details(trainer: Trainer, settings: Settings) -> dict[str, Any]:
    examples = trainer.examples | ({"pseudo-labelled": list(trainer.pseudo)} if settings.unlabelled else {})
    return {
        "settings": asdict(settings),
        "loss_weights": asdict(Loss.parse(settings.loss)),
        "learning_rate": trainer.args.lr0,
        "optimizer": "Muon and AdamW" if trainer.saved.state["from_scratch"] else "AdamW",
        "weight_decay": trainer.args.weight_decay,
        "loss_units": Loss.parse(settings.loss).units,
        "versions": {
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "ultralytics": ultralytics.__version__,
        },
        "device": trainer.device.type,
        "precision": str(trainer.precision).removeprefix("torch."),
        "images": {split: len(some) for split, some in examples.items()},
        "people": {split: sum(int((~one.people.crowd).sum()) for one in some) for split, some in examples.items()},
        "best_epoch": trainer.saved.best_epoch,
        "history": trainer.saved.history,
    }


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "training.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise ThermdataError("This run is being trained already. Wait for it to finish, or cancel it.") from error
    try:
        for half_written in folder.glob("weights/.*.pt"):
            half_written.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handlers, level = LOGGER.handlers, LOGGER.level
    file = logging.FileHandler(path, encoding="utf-8")
    LOGGER.handlers = [file]
    LOGGER.setLevel(logging.WARNING)  # Any lower, and it draws progress bars.
    try:
        yield
    finally:
        LOGGER.handlers = handlers
        LOGGER.setLevel(level)
        file.close()
