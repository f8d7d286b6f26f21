"""Trains and tests one trial, or times it. Runs in a worker."""

import time
import traceback
from contextlib import suppress
from dataclasses import fields, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import thermdata.propose.ultralytics_setup  # noqa: F401
from thermdata.curate.precision import LOWEST_SCORE, ranked
from thermdata.media import load_image
from thermdata.pose import Predictions
from thermdata.propose import Yolo
from thermdata.propose.yolo.torch_runtime import TorchRuntime, find_gpu
from thermdata.support.errors import ThermdataError
from thermdata.train import DivergedError, fit, models
from thermdata.train.files import LOG
from thermdata.train.snapshot import read_snapshot
from thermdata.train.study.trial import TESTED, End, Task, Trial

_MOST_STEPS, _FEWEST_STEPS, _ENOUGH_SECONDS = 5, 2, 6
_FRAMES_TIMED = 15


class _TimedEnoughError(Exception):
    """Stops a run that is only being timed."""


def run_trial(trial: Trial) -> None:
    try:
        if trial.task is Task.TIME:
            trial.record(End.FINISHED, "", **_time_steps(trial), **_time_frames(trial))
        elif trial.task is Task.TEST:
            _test(trial, _untrained(trial))
            trial.record(End.FINISHED)
        else:
            _test(trial, fit(trial.folder, start=trial.start, settings=trial.settings, data=trial.data).weights)
            trial.record(End.FINISHED)
    except DivergedError as error:
        trial.record(End.DIVERGED, str(error))
    except (ThermdataError, OSError) as error:
        trial.record(End.FAILED, str(error))
    except Exception as error:  # One run's fault must not end the study.
        with (trial.folder / LOG).open("a", encoding="utf-8") as log:
            traceback.print_exc(file=log)
        trial.record(End.FAILED, f"thermdata hit an error that it didn't expect: {error!r}. Details are in its {LOG}.")


def _test(trial: Trial, weights: Path | Any) -> None:
    """Predict on the test split, in float32 on any device, so that arms from unlike machines can be compared."""
    yolo = Yolo(TorchRuntime(weights, find_gpu() or "cpu"))
    images = (load_image(one.path) for one in read_snapshot(trial.data, "test"))
    found = list(map(ranked, yolo.predict(images, min_score=LOWEST_SCORE)))
    everyone = Predictions.joined(found)
    arrays = {field.name: getattr(everyone, field.name) for field in fields(everyone)}
    np.savez(trial.folder / TESTED, counts=list(map(len, found)), **arrays)


def _untrained(trial: Trial) -> Any:
    """The start, to predict at the study's image size."""
    model = models.starting_model(trial.start).eval()
    model.args = {"imgsz": trial.settings.imgsz}
    return model


def _time_steps(trial: Trial) -> dict[str, float]:
    begun: dict[int, float] = {}

    def note(activity: str, done: int, total: int) -> None:
        if total:
            begun.setdefault(done, time.perf_counter())
            if done >= _MOST_STEPS or (done >= _FEWEST_STEPS and begun[done] - begun[0] > _ENOUGH_SECONDS):
                raise _TimedEnoughError

    with TemporaryDirectory() as scratch, suppress(_TimedEnoughError):
        settings = replace(trial.settings, epochs=1000)
        fit(Path(scratch), start=trial.start, settings=settings, data=trial.data, progress=note)
    steps = np.diff(list(begun.values()))
    return {"steps": len(steps), "seconds_per_step": float(np.median(steps[1:]))}


def _time_frames(trial: Trial) -> dict[str, float]:
    model = _untrained(trial)
    parameters = sum(one.numel() for one in model.parameters())
    yolo, times = Yolo(TorchRuntime(model, find_gpu() or "cpu")), []
    for example in islice(cycle(read_snapshot(trial.data, "test")), _FRAMES_TIMED):
        image, began = load_image(example.path), time.perf_counter()
        next(yolo.predict([image]))
        times.append(time.perf_counter() - began)
    return {"parameters": parameters, "ms_per_frame": 1000 * median(times)}
