"""A study: a grid of runs on one snapshot, and a report that says which differences are clear."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from thermdata.store import Project
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import link_or_copy
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, duration, figure
from thermdata.train import Trained
from thermdata.train.files import START, WEIGHTS, read_details
from thermdata.train.study.plan import Other, Plan
from thermdata.train.study.recipe import Recipe
from thermdata.train.study.trial import End, Trial
from thermdata.workflows.proposing.models import find_any_model
from thermdata.workflows.training.cluster import cluster_workers
from thermdata.workflows.training.others import predict_others
from thermdata.workflows.training.planning import plan_study
from thermdata.workflows.training.train import finish
from thermdata.workflows.training.workers import TrialWorker, local_workers, run_trials

RecipeSource = str | os.PathLike[str] | Mapping[str, Any]
"""A TOML file, or what it would hold."""

_REPORT_EVERY_SECONDS = 1


@dataclass(frozen=True)
class Forecast:
    name: str
    runs: int
    runs_left: int
    at_a_time: int
    seconds: float
    notes: list[str]

    def __str__(self) -> str:
        left = f"{self.name} has {self.runs_left:,} of {count(self.runs, 'run')} to go, {self.at_a_time} at a time"
        return "\n".join([f"{left}: about {duration(self.seconds)}.", *self.notes])


@dataclass(frozen=True)
class Studied:
    name: str
    report: Path
    """The HTML page. The tables, as CSV and LaTeX, and the figures, as PDF, PNG and SVG, lie beside it."""
    arms: list[dict[str, Any]]
    """The arms' rows of arms.csv."""
    notes: list[str]
    problems: list[str]
    """The runs that failed. Running the study again tries them again."""
    references: list[dict[str, Any]]
    """Its other rows: each start, untrained, and the recipe's other models."""

    def __str__(self) -> str:
        arms = [
            f"{arm['arm']}: OKS {figure(arm['oks'])}, body OKS {figure(arm['body_oks'])}, "
            f"mAP50-95 {figure(arm['map50_95'])}"
            + ("" if arm["kind"] == "untrained" else f"; {arm['verdict']}")
            + ("" if arm["oks_change"] is None else f" ({arm['oks_change']:+z.3f} against {arm['baseline']})")
            + ("" if (gain := arm["oks_against_untrained"]) is None else f"; {gain:+z.3f} against untrained")
            for arm in sorted(self.references + self.arms, key=lambda arm: arm["kind"] == "other model")
        ]
        rest = "\n".join([*self.notes, f"The report is {self.report}"])  # The app shows the report, with its notes.
        return "\n".join([*arms, *self.problems, remedy(command=rest, app="The report is below.")])


def estimate_study(
    project: Project, recipe: RecipeSource, *, ray: str | None = None, parallel: int = 1, progress: Progress = silent
) -> Forecast:
    """Estimate how long the rest of a study will take, from a few real steps of each model."""
    with _prepared(project, recipe, ray, parallel, progress) as (plan, workers):
        return _forecast(plan, len(workers))


def study(
    project: Project,
    recipe: RecipeSource,
    *,
    ray: str | None = None,
    parallel: int = 1,
    announce: Callable[[str], object] | None = None,
    progress: Progress = silent,
) -> Studied:
    """Train every arm with every seed, and write the report. An unfinished study with this recipe goes on.

    Runs spread over the local GPUs, or over the Ray cluster at the address `ray`, `parallel` on each. `announce` is
    given the time estimate before the first begins.
    """
    with _prepared(project, recipe, ray, parallel, progress) as (plan, workers):
        if announce:
            announce(str(_forecast(plan, len(workers))))
        others = predict_others(project, plan, plan.recipe.get("others", []), progress)
        _test_starts(plan, workers, progress)
        _enter_runs(project, plan)
        run_trials(plan.trials, workers, _Watcher(project, plan, len(workers), progress))
        _finish_runs(project, plan)
        progress("Writing the report", 0, 0)
        return _report(project, plan, others)


@contextmanager
def _prepared(
    project: Project, source: RecipeSource, ray: str | None, parallel: int, progress: Progress
) -> Iterator[tuple[Plan, Sequence[TrialWorker]]]:
    recipe = Recipe.of(source) if isinstance(source, Mapping) else Recipe.read(Path(source).expanduser())
    if parallel < 1:
        raise ThermdataError(f"Can't train {parallel} runs at a time. Give 1 or more.")
    for name in recipe.others:  # So that a slip in a name is found before the snapshot is taken.
        find_any_model(project, name)
    with project.alone(f"study {recipe.name}", f"The study {recipe.name} is running. Wait for it, or stop it."):
        plan = plan_study(project, recipe, progress)
        with cluster_workers(ray, plan.folder, parallel) if ray else local_workers(parallel) as workers:
            for arm in plan.arms:
                _lay_out(plan, arm.timing, arm.model_id)
                # One at a time, or they would slow each other.
                run_trials([arm.timing], workers, lambda _: progress("Timing a few steps of each model", 0, 0))
                if arm.timing.end is not End.FINISHED:
                    raise ThermdataError(f"{arm.model} can't be trained. {arm.timing.outcome['message']}")
            yield plan, workers


def _test_starts(plan: Plan, workers: Sequence[TrialWorker], progress: Progress) -> None:
    starts = {arm.untrained: arm for arm in plan.arms if arm.untrained}
    for trial, arm in starts.items():
        _lay_out(plan, trial, arm.model_id)
    run_trials(starts, workers, lambda _: progress("Testing the untrained model", 0, 0))
    for trial, arm in starts.items():
        if trial.end is not End.FINISHED:
            raise ThermdataError(f"{arm.model} can't be tested. {trial.outcome['message']}")


def _forecast(plan: Plan, workers: int) -> Forecast:
    left = sum(not trial.settled for trial in plan.trials)
    return Forecast(plan.name, len(plan.trials), left, workers, plan.seconds_left(workers), plan.notes)


def _lay_out(plan: Plan, trial: Trial, model_id: int | None) -> None:
    trial.folder.mkdir(parents=True, exist_ok=True)
    if model_id and not (trial.folder / START).exists():
        link_or_copy(plan.start_file(model_id), trial.folder / START)


def _enter_runs(project: Project, plan: Plan) -> None:
    """Record each trial as a run of the project, so that it can propose and its scores know what it trained on."""
    known = {run.name for run in project.runs.all()}
    for arm in plan.arms:
        for trial in arm.trials:
            _lay_out(plan, trial, arm.model_id)
            if trial.folder.name not in known:
                start = {"start": arm.model, "start_model_id": arm.model_id, "settings": asdict(trial.settings)}
                record = start | {"study": plan.name, "snapshot": plan.snapshot}
                project.runs.add(trial.folder.name, record, plan.labels, plan.unlabelled * arm.settings.unlabelled)


def _finish_runs(project: Project, plan: Plan) -> None:
    for run in project.runs.all():
        trial = next((one for one in plan.trials if one.folder == run.folder), None)
        if trial and not run.finished and trial.end is End.FINISHED:
            finish(project, run, Trained(run.folder / WEIGHTS, read_details(run.folder)))
        elif trial and trial.end is End.DIVERGED and "diverged" not in run.record:
            project.runs.update(replace(run, record=run.record | {"diverged": trial.outcome["message"]}))


class _Watcher:
    def __init__(self, project: Project, plan: Plan, workers: int, progress: Progress) -> None:
        self._project, self._plan, self._workers, self._progress = project, plan, workers, progress
        self._running: Sequence[Trial] | None = None
        self._activity, self._due = "", 0.0

    def __call__(self, running: Sequence[Trial]) -> None:
        plan = self._plan
        if running != self._running:
            _finish_runs(self._project, plan)
            ended = sum(trial.end is not None for trial in plan.trials)
            doing = "Training" if running or ended == len(plan.trials) else "Waiting for a worker"
            left = duration(plan.seconds_left(self._workers))
            self._activity = f"{doing}: {ended} of {count(len(plan.trials), 'run')} done, about {left} to go"
            self._running, self._due = running, 0
        if time.monotonic() > self._due:
            done = sum(trial.epochs_done for trial in plan.trials)
            self._progress(self._activity, done, sum(trial.settings.epochs for trial in plan.trials))
            self._due = time.monotonic() + _REPORT_EVERY_SECONDS


def _report(project: Project, plan: Plan, others: Sequence[Other]) -> Studied:
    from thermdata.train.study.report import write_report
    from thermdata.train.study.results import METRICS, Results
    from thermdata.train.study.tables import arm_rows, reference_rows

    results = Results(plan, others)
    before = {
        trial: float(start.tested.figures["oks"][0])
        for arm in plan.arms
        if (start := results.untrained.get(arm))
        for trial in arm.trials
    }
    for trial, tested in results.tested.items():
        figures = {name: float(tested.figures[name][0]) for name in METRICS}
        if run := project.runs.get(trial.folder.name):
            metrics = {"split": "test", "frames": plan.frames["test"], "notes": plan.notes, **figures}
            project.runs.update(replace(run, record=run.record | {"metrics": metrics, "start_oks": before.get(trial)}))
    failed = [f"{one.folder.name} failed. {one.outcome['message']}" for one in plan.trials if one.end is End.FAILED]
    return Studied(plan.name, write_report(results), arm_rows(results), results.notes, failed, reference_rows(results))
