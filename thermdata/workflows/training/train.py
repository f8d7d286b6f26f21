"""Training a model on the done frames, as a run, and scoring it."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count as numbers
from pathlib import Path
from typing import Any

from thermdata.curate.memory import all_leaks
from thermdata.store import LABELLED, Frame, Project, Run
from thermdata.store.runs import LEAKED, labels_of
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import keep, sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, figure
from thermdata.train import Settings, Trained, fit, write_snapshot
from thermdata.train.files import START
from thermdata.train.snapshot import snapshot_hash
from thermdata.workflows.exchange.export import labelled_images
from thermdata.workflows.proposing.models import Weights, default_start, find_start
from thermdata.workflows.scoring.score import Scores, oks_beside, score
from thermdata.workflows.training.unlabelled import check_teacher, choose_unlabelled, unlabelled_images

_DEFAULTS = Settings()


@dataclass(frozen=True)
class Retrained:
    name: str
    """Pass it as `weights` to propose or score with this run."""
    weights: Path
    record: dict[str, Any]
    scores: Scores

    def __str__(self) -> str:
        settings, before = self.record["settings"], self.record["start_oks"]
        trained = (
            f"Trained {self.name} from {self.record['start']} with {settings['loss']} for "
            f"{count(settings['epochs'], 'epoch')}." + remedy(command=f" Its weights are {self.weights}.", app="")
        )
        start = [] if before is None else [f"{self.record['start']} has OKS {figure(before)} on the same frames."]
        if self.scores.model != self.name:
            trained += f" They came out identical to those of {self.scores.model}, and go by that name."
        return "\n".join([trained, *filter(None, [pseudo_label_note(self.record)]), str(self.scores), *start])


def pseudo_label_note(record: dict[str, Any]) -> str | None:
    """What a run with this record learnt from unlabelled frames. None if it had none, or hasn't finished."""
    if (frames := record.get("images", {}).get("pseudo-labelled")) is None:
        return None
    teacher = Settings(**record["settings"]).teacher_epochs
    if not frames:
        return f"After epoch {teacher} it was sure of nobody in the unlabelled frames, so it learnt from labels alone."
    people = count(record["people"]["pseudo-labelled"], "person", "people")
    early = f" Its best epoch, {record['best_epoch']}, came before that." * (record["best_epoch"] <= teacher)
    return (
        f"After epoch {teacher} it also learnt from its own pseudo-labels, of {people} in "
        f"{count(frames, 'unlabelled frame')} of the train split.{early}"
    )


def retrain(
    project: Project,
    *,
    loss: str = _DEFAULTS.loss,
    augmentation: str = _DEFAULTS.augmentation,
    model: Weights = None,
    epochs: int = _DEFAULTS.epochs,
    imgsz: int | None = None,
    batch: int = _DEFAULTS.batch,
    seed: int = _DEFAULTS.seed,
    learning_rate: float | None = None,
    unlabelled: bool = _DEFAULTS.unlabelled,
    name: str | None = None,
    again: bool = True,
    key: str | None = None,
    progress: Progress = silent,
) -> Retrained:
    """Train on the done frames of the train split, choose the checkpoint on val, and score it.

    `model` is what to start from: weights as for proposing, or an architecture such as `yolov8n-pose.yaml` to train
    from scratch. `imgsz` is 640, or that of the run started from. A run that was stopped goes on, if it has the same
    start, settings, labels and pixels; without `again`, a complete one is used too. A call that repeats an earlier
    call's `key` goes on with that very run, whatever has been labelled since.

    With `unlabelled`, the model pseudo-labels frames of the train split after a third of the epochs, and then learns
    from those too, in as many steps as it would have taken without.
    """
    if begun := next((run for run in project.runs.all() if key in run.record.get("keys", [])), None):
        return resume(project, begun.name, progress=progress)
    start = str(model or default_start(project))
    earlier = project.runs.get(start)
    if imgsz is None:
        imgsz = earlier.record["settings"]["imgsz"] if earlier else _DEFAULTS.imgsz
    settings = Settings(loss, augmentation, epochs, imgsz, batch, seed, learning_rate, unlabelled)
    frames = list(project.frames.find(states=LABELLED))
    if not any(frame.split == "train" for frame in frames):
        raise ThermdataError("No frame in the train split is done, so there is nothing to train on. Label some first.")
    progress("Finding the weights", 0, 0)
    found = find_start(project, start)
    progress("Checking the splits", 0, 0)
    leaked = all_leaks(project).frame_ids
    frames = [replace(frame, split=LEAKED) if frame.id in leaked else frame for frame in frames]
    if unlabelled:
        check_teacher(project, found)
    more = choose_unlabelled(project, frames, settings) if unlabelled else []
    progress("Taking a snapshot of the labels", 0, 0)
    plan = {
        "start": found.name,
        "start_model_id": found.model_id,
        "settings": asdict(settings),
        "snapshot": snapshot_hash(labelled_images(project, frames), unlabelled=unlabelled_images(project, more)),
    }
    keys = [key] if key else []
    with project.lock("runs"):
        if run := next((run for run in project.runs.all() if _serves(run, plan, name, again)), None):
            _note(project, run.name, lambda record: {"keys": record.get("keys", []) + keys})
        else:
            run = _new_run(project, name, plan | {"keys": keys}, frames, more, found.file)
    return resume(project, run.name, progress=progress)


def resume(project: Project, name: str, *, progress: Progress = silent) -> Retrained:
    """Go on with a run from its last finished epoch, on the labels that it began with."""
    with sole_use(project, name) as run:
        if not run.finished and "study" in run.record:
            raise ThermdataError(f"{name} is part of the study {run.record['study']}. Run that study again to go on.")
        if not run.finished:
            settings = Settings(**run.record["settings"])
            run = finish(project, run, fit(run.folder, start=start_of(run), settings=settings, progress=progress))
        afresh = project.scores.has_rounded  # The run and its start must be measured the same way.
        if start_id := run.record["start_model_id"]:  # For the Score page and FiftyOne to show beside the run.
            score(project, weights=start_of(run), afresh=afresh(start_id), progress=progress)
        scores = score(project, weights=run.name, afresh=afresh(run.model_id or 0), progress=progress)
        before = oks_beside(project, start_of(run), scores, progress) if start_id else None
        metrics = {key: getattr(scores, key) for key in ("split", "frames", "oks", "body_oks", "map50_95", "notes")}
        run = _note(project, name, lambda _: {"metrics": metrics, "start_oks": before})
    return Retrained(run.name, run.weights, run.record, scores)


def start_of(run: Run) -> Path | str:
    """The run's own copy of the weights that it started from, or the architecture that it trains from scratch."""
    return run.folder / START if run.record["start_model_id"] else str(run.record["start"])


def finish(project: Project, run: Run, trained: Trained) -> Run:
    """Make a trained run one of the project's models."""
    details = trained.details | {"weights": trained.weights.relative_to(run.folder).as_posix()}
    digest = sha256(trained.weights)
    with project.transaction():
        run = _note(project, run.name, lambda _: details)
        run = replace(run, model_id=project.models.register(run.name, digest, run.name).id)
        project.runs.update(run)
    return run


def _note(project: Project, name: str, more: Callable[[dict[str, Any]], dict[str, Any]]) -> Run:
    """Add to a run's record as it is now, since another process may have changed it."""
    with project.transaction():
        [run] = [run for run in project.runs.all() if run.name == name]
        project.runs.update(run := replace(run, record=run.record | more(run.record)))
    return run


def _serves(run: Run, plan: dict[str, Any], name: str | None, again: bool) -> bool:
    """Whether this run is the one that is asked for. It is complete only once it has been scored."""
    complete = "metrics" in run.record
    own = "study" not in run.record and name in (None, run.name)
    record = run.record | {"settings": {"unlabelled": False} | run.record.get("settings", {})}
    return own and not (complete and again) and plan.items() <= record.items()


def _new_run(
    project: Project,
    name: str | None,
    plan: dict[str, Any],
    frames: Sequence[Frame],
    unlabelled: Sequence[Frame],
    start: Path | None,
) -> Run:
    taken = {run.name.lower() for run in project.runs.all()}
    name = name or next(f"run-{number}" for number in numbers(1) if f"run-{number}" not in taken)
    if not re.fullmatch(r"\w[\w+-]{0,59}", name):
        raise ThermdataError(f"A run can't be called {name!r}. Use up to 60 letters, digits, _, + and -.")
    if project.models.imported.named(name):
        raise ThermdataError(f"{name} is the name of an imported model. Choose another name for the run.")
    if name.lower() in taken:
        go_on = remedy(command=f"by `--resume {name}`", app="by “Resume” on the Train page")
        raise ThermdataError(f"There is a run called {name} already. Choose another name, or go on with it {go_on}.")
    folder = project.runs.folder / name
    if folder.exists():  # A snapshot that was killed before its run was recorded.
        shutil.move(folder, folder.with_name(f".{name}.{folder.stat().st_mtime_ns}"))
    snapshot = write_snapshot(
        folder, labelled_images(project, frames), unlabelled=unlabelled_images(project, unlabelled)
    )
    if start:
        keep(start, folder / START)
    return project.runs.add(name, plan | {"snapshot": snapshot}, labels_of(frames), [frame.id for frame in unlabelled])


@contextmanager
def sole_use(project: Project, name: str) -> Iterator[Run]:
    run = project.runs.get(name)
    if run is None or "snapshot" not in run.record:
        raise ThermdataError(
            f"There is no run called {name} that trained on this project. "
            + remedy(command="`thermdata status` lists the runs.", app="The Train page lists the runs.")
        )
    with project.alone(f"run {name}", f"{name} is being trained by another process. Wait for it, or stop it."):
        yield run
