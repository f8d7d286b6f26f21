"""The next step through the loop."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from thermdata.store import Project, Purpose, Run
from thermdata.support.words import count, figure
from thermdata.workflows.background import jobs
from thermdata.workflows.scoring.select import open_selection
from thermdata.workflows.upkeep.status import Status

TRAINING = "train", "resume", "round", "study"

_TO_TRY = 3
"""Frames that a newcomer corrects in the sample, whose other labels are given."""
_TO_SCORE = 20
_TO_TRAIN = {"train": 50, "val": 10, "test": 10}
_USES = {"train": "learns from", "val": "picks its best epoch on", "test": "is judged on"}


@dataclass(frozen=True)
class Step:
    action: str
    reason: str
    page: str
    query: Mapping[str, str] = field(default_factory=dict)
    key: str = ""
    """By which it is remembered as skipped. A step without one can't be skipped."""


def next_step(project: Project, standing: Status, viewer: str) -> Step:
    passed = skipped(project)
    return next(step for step in _steps(project, standing, viewer) if step.key not in passed)


def skipped(project: Project) -> set[str]:
    return set(json.loads(project.setting("skipped") or "[]"))


def skip(project: Project, key: str) -> None:
    with project.transaction():
        project.set("skipped", json.dumps(sorted(skipped(project) | {key})))


def own_runs(project: Project) -> list[Run]:
    """Those that trained on this project's labels, the newest first."""
    return [run for run in project.runs.all() if "snapshot" in run.record]


def _steps(project: Project, standing: Status, viewer: str) -> Iterator[Step]:
    """Every step that is due, the most pressing first."""
    if not standing.frames:
        yield _first_footage(project)
    yield from _proposing(project, standing)
    runs = own_runs(project)
    if not runs and not jobs.is_running(project, *TRAINING):
        yield from _first_round(project, standing, viewer)
    elif jobs.is_running(project, *TRAINING):
        yield Step("Watch the run", "A model is training. You can go on correcting meanwhile.", "train")
    elif finished := [run for run in runs if run.finished]:
        yield from _later_round(project, standing, finished[0])
    else:
        yield Step("Train a model", "No run has finished yet.", "train", key=f"finish {runs[0].name}")
    if standing.to_do:
        yield _correcting(project, viewer, f"{count(standing.to_do, 'frame')} still to be accepted.")
    if standing.labelled:
        yield Step("Export the data set", "Every frame is done.", "exchange")
    yield Step("Add footage", "Every frame is excluded, or repeats another.", "ingest")


def _first_footage(project: Project) -> Step:
    if jobs.is_running(project, "ingest"):
        return Step("Watch the ingest", "Your footage is being added.", "ingest")
    return Step(
        "Add footage", "Add thermal videos or stills. With none at hand, try every step on the sample.", "ingest"
    )


def _proposing(project: Project, standing: Status) -> Iterator[Step]:
    without, outdated = project.queues.lacking_proposals()
    if jobs.is_running(project, "propose", "sample", "round"):
        return
    if without:
        why = f"{count(without, 'frame')} still to be proposed. A model places the joints, and you only correct them."
        yield Step("Propose people", why, "propose", key=f"propose {standing.frames}")
    if outdated:
        why = f"{count(outdated, 'proposal')} out of date."
        change = max((job.id for job in jobs.latest(project) if job.kind in ("tone", "pair")), default=0)
        yield Step("Propose again", why, "propose", key=f"outdated {change}")


def _first_round(project: Project, standing: Status, viewer: str) -> Iterator[Step]:
    if project.is_sample:
        short = _TO_TRY - sum(work.frames for work in project.pace.by_author())
        why = "Drag any joint that is wrong, and press Enter to accept the frame."
    else:
        short = _TO_SCORE - standing.labelled
        why = "Drag what is wrong, and press Enter. These are enough for a first look at where the model fails."
    if (short := min(short, standing.to_do)) > 0:
        yield _correcting(project, viewer, why, f"Correct {count(short, 'frame')}", key="first frames")
    if not standing.labelled:
        return
    if not project.scores.reports():
        why = f"See how well it does on the {count(standing.labelled, 'frame')} with labels."
        yield Step("Score the model", why, "score", key="score")
    elif not any(job.kind == "browse" for job in jobs.latest(project)):
        why = "See which poses the model gets wrong, and then press “Browse them in FiftyOne”."
        yield Step("See the failures in FiftyOne", why, "failures", key="browse")
    if not project.is_sample:
        yield from _filling_splits(project, standing, viewer)
    if trainable := _labelled(standing, "train"):
        yield Step(
            "Train a model", f"It learns from the train split's {count(trainable, 'done frame')}.", "train", key="train"
        )


def _filling_splits(project: Project, standing: Status, viewer: str) -> Iterator[Step]:
    """The blind frames come before their neighbours, whose proposals would give them away."""
    for split, wanted in _TO_TRAIN.items():
        if split == "test" and project.queues.left(project.queues["blind"], viewer):
            yield _blind(project, viewer, key="blind")
        if (short := wanted - _labelled(standing, split)) > 0 and (first := project.queues.first_to_correct(split)):
            why = f"A run {_USES[split]} these. It should have {wanted}, so {short} more."
            where = {"queue": "all", "frame": str(first)}
            yield Step(f"Correct frames of the {split} split", why, "annotate", where, f"split {split}")


def _later_round(project: Project, standing: Status, run: Run) -> Iterator[Step]:
    before, after = run.record.get("start_oks"), run.record.get("metrics", {}).get("oks")
    improved = before is not None and after is not None and after > before
    if improved and standing.to_do and project.proposals.last_model_id() != run.model_id:
        why = f"It has OKS {figure(after)}, where the model that it started from has {figure(before)}."
        if not jobs.is_running(project, "propose"):
            yield Step(f"Propose with {run.name}", why, "propose", {"model": run.name}, f"propose with {run.name}")
    new = _labelled(standing, "train") - sum(split == "train" for _, _, split in project.runs.labels(run))
    unlabelled = project.queues.first_to_correct("train") is not None
    if new >= (_TO_TRAIN["train"] if unlabelled else 1):
        why = f"The train split has gained {count(new, 'done frame')} since {run.name}."
        yield Step("Train again", why, "train", key=f"train after {run.name}")
    if selection := open_selection(project):
        why = f"They wait in “{selection.name}”."
        yield Step("Correct the selected frames", why, "annotate", {"queue": selection.id}, selection.id)
    elif unlabelled:
        why = "The frames that the model is unsure of teach it most."
        yield Step("Choose what to label", why, "failures", {"tab": "What to label next"}, f"select after {run.name}")


def _correcting(project: Project, viewer: str, why: str, action: str = "Correct frames", key: str = "") -> Step:
    """Into a queue that has frames for this viewer."""
    queues = (queue for queue in project.queues.all() if queue.purpose is not Purpose.REVIEW)
    match next((queue for queue in queues if project.queues.left(queue, viewer)), None):
        case None:
            return Step("See the queues", "The frames that are left wait for others.", "team", {"tab": "Queues"}, key)
        case queue if queue.id == "all":
            return Step(action, why, "annotate", key=key)
        case queue if queue.id == "blind":
            return _blind(project, viewer, key)
        case queue:
            return Step(action, f"They wait in “{queue.name}”.", "annotate", {"queue": queue.id}, key)


def _blind(project: Project, viewer: str, key: str) -> Step:
    left = project.queues.left(project.queues["blind"], viewer)
    why = f"{count(left, 'test frame')} to label by hand, with no proposal, so that models can be scored fairly."
    return Step("Label the blind frames", why, "annotate", {"queue": "blind"}, key)


def _labelled(standing: Status, split: str) -> int:
    return standing.splits.get(split, {}).get("labelled", 0)
