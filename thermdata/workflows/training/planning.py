"""Finding the study that a recipe means, or fixing the data and the starting weights of a new one."""

import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import count as numbers

from thermdata.curate.leaks import find_leaks
from thermdata.curate.memory import Memory
from thermdata.curate.scored import beginnings
from thermdata.curate.splits import SPLITS, WEAKER_SPLIT, divided
from thermdata.store import LABELLED, Frame, Project
from thermdata.store.runs import labels_of
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import keep
from thermdata.support.progress import Progress
from thermdata.support.words import count, frame_name
from thermdata.train import write_snapshot
from thermdata.train.snapshot import snapshot_hash
from thermdata.train.study.plan import PLAN, REPORT, Plan
from thermdata.train.study.recipe import Recipe
from thermdata.workflows.exchange.export import labelled_images
from thermdata.workflows.proposing.models import find_start
from thermdata.workflows.training.unlabelled import check_teacher, choose_unlabelled, unlabelled_images


def studies(project: Project) -> list[Plan]:
    """Newest first."""
    plans = [Plan.load(path.parent, project.runs.folder) for path in project.folder.glob(f"studies/*/{PLAN}")]
    return sorted(plans, key=lambda plan: -plan.created)


def is_finished(plan: Plan) -> bool:
    return all(trial.settled for trial in plan.trials) and (plan.folder / REPORT).exists()


def plan_study(project: Project, recipe: Recipe, progress: Progress) -> Plan:
    """A study that is under way keeps its snapshot. Otherwise one is used again only if nothing has changed since."""
    last = next((plan for plan in studies(project) if recipe.trains_as(Recipe(**plan.recipe))), None)
    if last and last.recipe.get("others", []) != recipe.others:
        (last := replace(last, recipe=recipe.model_dump())).save()
    begun = last is not None and any(trial.folder.exists() for trial in last.trials)
    if last and begun and not is_finished(last):
        return last
    frames = [frame for frame in project.frames.find(states=LABELLED) if frame.split in SPLITS]
    progress("Finding the weights", 0, 0)
    found = {model: find_start(project, model) for model in recipe.models}
    starts = {name: (start.name, start.model_id) for name, start in found.items()}
    images = labelled_images(project, frames)
    taught = next((settings for _, settings in recipe.arms() if settings.unlabelled), None)
    unlabelled = choose_unlabelled(project, frames, taught) if taught else []
    more = unlabelled_images(project, unlabelled)
    now = [labels_of(frames), starts, snapshot_hash(images, SPLITS, more)]  # Compared as JSON, as a plan is stored.
    if last and json.dumps([last.labels, last.starts, last.snapshot], sort_keys=True) == json.dumps(
        now, sort_keys=True
    ):
        return last
    progress("Checking the splits", 0, 0)
    _check_splits(project, frames)
    for start in found.values():
        _check_start(project, frames, start.name, start.model_id)
        if taught:
            check_teacher(project, start)
    progress("Taking a snapshot of the labels", 0, 0)
    folder = last.folder if last and not begun else project.folder / "studies" / _free_name(project, recipe.name)
    shutil.rmtree(folder, ignore_errors=True)  # Of a study that was only estimated, or killed in its snapshot.
    about = [
        {"frame": frame.id, "order": order, "group": frame.group, "activity": frame.activity, "began": start}
        | {"name": frame_name(frame)}
        for order, (frame, start) in enumerate(zip(frames, beginnings(project, frames), strict=True))
    ]
    snapshot = write_snapshot(folder, images, SPLITS, about, more)
    notes = [WEAKER_SPLIT] if divided((frame.group, frame.split) for frame in frames + unlabelled) else []
    ids = [frame.id for frame in unlabelled]
    plan = Plan(
        folder, project.runs.folder, recipe.model_dump(), time.time(), starts, snapshot, labels_of(frames), notes, ids
    )
    for start in found.values():
        if start.model_id and start.file:
            keep(start.file, plan.start_file(start.model_id))
    plan.save()
    return plan


def _check_splits(project: Project, frames: Sequence[Frame]) -> None:
    for split in SPLITS:
        if not any(project.labels[f.accepted_id or 0].people.posed.any() for f in frames if f.split == split):
            raise ThermdataError(
                f"No done frame in the {split} split has a person with joints. A study learns on train, chooses "
                "checkpoints on val and reports on test, so label some in each. "
                + remedy(command="`thermdata split` shows them.", app="The Ingest page shows the splits.")
            )
    if leaks := find_leaks(project):
        raise ThermdataError(
            f"The splits leak in {count(len(leaks), 'place')}, so scores would measure memory: {leaks[0]}. "
            + remedy(
                command="Put recordings of one scene in one group with `thermdata split --group RECORDING=GROUP`, draw "
                "the splits anew with `thermdata split --redraw`, or exclude the copies.",
                app="On the Ingest page, put recordings of one scene in one group or draw the splits anew. Or exclude "
                "the copies.",
            )
        )


def _check_start(project: Project, frames: Sequence[Frame], name: str, model_id: int | None) -> None:
    if model_id is None:
        return
    memory = Memory(project, model_id)
    if seen := sum(frame.split != "train" and memory.basis(frame.id) is not None for frame in frames):
        raise ThermdataError(
            f"{name} trained on or near {count(seen, 'frame')} of val or test, so scores would measure memory. "
            "Start from pretrained weights."
        )


def _free_name(project: Project, name: str) -> str:
    taken = {plan.name.lower() for plan in studies(project)}
    taken |= {run.name.lower().rpartition("-arm")[0] for run in project.runs.all()}
    names = (name if number == 1 else f"{name}-{number}" for number in numbers(1))
    return next(one for one in names if one.lower() not in taken)
