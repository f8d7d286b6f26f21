"""Out-of-fold scoring: a fair OKS for the frames that a run trained on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from thermdata.curate.memory import Memory
from thermdata.store import LABELLED, Frame, Model, Project, Run
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.train import Settings, fit, write_snapshot
from thermdata.train.snapshot import has_snapshot, snapshot_hash
from thermdata.workflows.exchange.export import labelled_images
from thermdata.workflows.scoring.score import Scores, predict_for_scoring, report
from thermdata.workflows.training.train import sole_use, start_of
from thermdata.workflows.training.unlabelled import unlabelled_images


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
        trained, settings = [], Settings(**run.record["settings"])
        unlabelled = sorted(
            project.frames.each(project.runs.unlabelled(run)), key=lambda f: (f.recording_id, f.position)
        )
        for number, groups in enumerate(parts, 1):

            def of_fold(activity: str, done: int, total: int, number: int = number) -> None:
                progress(f"Fold {number} of {len(parts)}: {activity}", done, total)

            images = labelled_images(project, [frame for frame in snapshot if frame.group not in groups])
            more = unlabelled_images(project, [frame for frame in unlabelled if frame.group not in groups])
            folder = run.folder / "folds" / f"{number}-{snapshot_hash(images, unlabelled=more)[:12]}"
            if not has_snapshot(folder):
                write_snapshot(folder, images, unlabelled=more)
            trained.append(fit(folder, start=start_of(run), settings=settings, progress=of_fold).weights)
        model, memory = _model_of_folds(project, run), Memory(project, run.model_id or 0)
        project.scores.forget_predictions(model.id)  # Folds of other groups or pixels may have made them.
        done, in_a_fold = list(project.frames.find(states=LABELLED)), set().union(*parts)
        for groups, weights in zip(parts, trained, strict=True):
            predict_for_scoring(project, model, weights, [frame for frame in done if frame.group in groups], progress)
        fair = [frame for frame in done if frame.group in in_a_fold or not memory.basis(frame.id)]
        predict_for_scoring(project, model, run.weights, fair, progress)
    left_out = len(done) - len(fair)
    notes = [f"Left out {count(left_out, 'frame')} whose footage every fold has trained on."] if left_out else []
    return report(project, model, done, "all", notes)


def _model_of_folds(project: Project, run: Run) -> Model:
    name = f"{run.name} out of fold"
    known = (model for model in project.models.all() if model.name == name)
    return next(known, None) or project.models.register(name, name, None)


def _divide(project: Project, run: Run, frames: Sequence[Frame], folds: int) -> list[set[str]]:
    """The groups of each fold, of about equal size."""
    if not run.finished:
        raise ThermdataError(f"{run.name} hasn't finished. Resume it first.")
    start = run.record["start_model_id"]
    if start and project.runs.trained_groups(start):
        raise ThermdataError(
            f"{run.name} started from {run.record['start']}, which has trained on this project's frames, so no fold "
            "would be fair. Score a run that started from pretrained weights."
        )
    sizes, scenes = Counter(frame.group for frame in frames), _sharing_footage(project, frames)
    if len(scenes) < 2:
        raise ThermdataError(
            f"The project holds fewer than two separate groups of the recordings that {run.name} trained on, so none "
            "can be left out. Label a second, and train again."
        )

    def size(groups: set[str]) -> int:
        return sum(sizes[group] for group in groups)

    parts: list[set[str]] = [set() for _ in range(min(folds, len(scenes)))]
    for scene in sorted(scenes, key=lambda scene: (-size(scene), min(scene))):
        min(parts, key=size).update(scene)
    return parts


def _sharing_footage(project: Project, frames: Sequence[Frame]) -> list[set[str]]:
    """These frames' groups, with those that have footage in common as one."""
    showing: dict[str, set[str]] = defaultdict(set)
    for frame in frames:
        showing[frame.image].add(frame.group)
    group_of = {frame.recording_id: frame.group for frame in frames}
    overlapping = ({group_of[one] for one in pair if one in group_of} for pair in project.overlaps.recordings())
    scenes: list[set[str]] = []
    for groups in {frozenset(groups) for groups in (*showing.values(), *overlapping) if groups}:
        joined = set(groups).union(*(scene for scene in scenes if scene & groups))
        scenes = [scene for scene in scenes if not scene & groups] + [joined]
    return scenes
