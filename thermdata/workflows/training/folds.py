"""Out-of-fold scoring: a fair OKS for the frames that a run trained on."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from thermdata.store import LABELLED, Frame, Project, Run
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.train import Settings, fit, write_snapshot
from thermdata.train.snapshot import has_snapshot
from thermdata.workflows.exchange.export import labelled_images
from thermdata.workflows.scoring.score import Scores, predict_for_scoring, report
from thermdata.workflows.training.train import sole_use, start_of


def score_out_of_fold(project: Project, name: str, *, folds: int = 3, progress: Progress = silent) -> Scores:
    """Train a run again once a fold, each time without some of its groups, and score those with that model.

    Frames that the run didn't train on are scored with the run itself. The result is kept as the model
    "NAME out of fold". It takes about `folds` − 1 times as long as the run did, and resumes like one.
    """
    if folds < 2:
        raise ThermdataError("Scoring out of fold takes 2 folds or more.")
    with sole_use(project, name) as run:
        snapshot = [
            replace(project.frames[frame_id], accepted_id=revision_id, split=split)
            for frame_id, revision_id, split in project.runs.labels(run)
        ]
        parts = _divide(project, run, [frame for frame in snapshot if frame.split == "train"], folds)
        division = hashlib.sha256(repr((run.name, [sorted(part) for part in parts])).encode()).hexdigest()
        model = project.models.register(f"{run.name} out of fold", division, None)
        for number, groups in enumerate(parts, 1):
            folder = run.folder / "folds" / f"{division[:8]}-{number}"

            def of_fold(activity: str, done: int, total: int, number: int = number) -> None:
                progress(f"Fold {number} of {len(parts)}: {activity}", done, total)

            if not has_snapshot(folder):
                write_snapshot(folder, labelled_images(project, [f for f in snapshot if f.group not in groups]))
            trained = fit(folder, start=start_of(run), settings=Settings(**run.record["settings"]), progress=of_fold)
            held_out = [frame for frame in project.frames.find(states=LABELLED) if frame.group in groups]
            predict_for_scoring(project, model, trained.weights, held_out, of_fold)
        frames = list(project.frames.find(states=LABELLED))
        predict_for_scoring(project, model, run.weights, frames, progress)
    return report(project, model, frames, "all")


def _divide(project: Project, run: Run, frames: Sequence[Frame], folds: int) -> list[set[str]]:
    """The groups of each fold, of about equal size."""
    if not run.finished:
        raise ThermdataError(f"{run.name} hasn't finished. Resume it first.")
    start = run.record["start_model_id"]
    if start and project.runs.trained_on(start):
        raise ThermdataError(
            f"{run.name} started from {run.record['start']}, which has trained on this project's frames, so no fold "
            "would be fair. Score a run that started from pretrained weights."
        )
    sizes = Counter(frame.group for frame in frames)
    if len(sizes) < 2:
        raise ThermdataError(
            f"{run.name} trained on one group of recordings, so none can be left out. Label a second, and train again."
        )
    parts: list[set[str]] = [set() for _ in range(min(folds, len(sizes)))]
    for group, _ in sizes.most_common():
        min(parts, key=lambda part: sum(sizes[member] for member in part)).add(group)
    return parts
