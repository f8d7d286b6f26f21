"""A study's figures as rows of numbers, and as tables to read."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from thermdata.curate.intervals import NO_CLEAR_DIFFERENCE, Estimate
from thermdata.pose.skeleton import JOINTS
from thermdata.train.files import read_history
from thermdata.train.study.plan import Arm
from thermdata.train.study.results import METRICS, Figure, Results

Rows = list[dict[str, Any]]


def arm_rows(results: Results) -> Rows:
    return [
        {
            "arm": arm.label,
            "model": arm.model,
            **{name: getattr(arm.settings, name) for name in ("loss", "augmentation", "batch")},
            "seeds": sum(trial in results.tested for trial in arm.trials),
            **{key: value for name in METRICS for key, value in _numbers(name, results.metric(arm, name)).items()},
            "baseline": results.plan.baseline(arm).label,
            "verdict": results.verdict(arm),
            **{name: arm.timing.outcome[name] for name in ("parameters", "ms_per_frame")},
        }
        for arm in results.plan.arms
    ]


def run_rows(results: Results) -> Rows:
    return [
        {
            "run": trial.folder.name,
            "arm": arm.label,
            "seed": trial.settings.seed,
            "end": trial.end,
            "epochs": len(read_history(trial.folder)),
            **{name: results.tested[trial].figures[name][0] if trial in results.tested else None for name in METRICS},
            "message": trial.outcome["message"],
        }
        for arm in results.plan.arms
        for trial in arm.trials
    ]


def tables(results: Results) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Each table by its name, as rows of numbers and as text."""
    labelled = np.concatenate([example.people.labelled for example in results.examples]).sum(axis=0)
    joints = dict(zip(JOINTS, labelled.tolist(), strict=True))
    slices = {name: int(members.sum()) for name, members in results.slices.items()}
    runs = pd.DataFrame(run_rows(results))
    shown = runs.assign(**{name: runs[name].map(_decimal) for name in METRICS}).drop(columns="message")
    return {
        "arms": (pd.DataFrame(arm_rows(results)), _arms(results)),
        "slices": _parts(results, "slice", slices, results.slice, "oks"),
        "joints": _parts(results, "joint", joints, results.joint, "ks"),
        "runs": (runs, shown.rename(columns=lambda name: METRICS.get(name, name.capitalize()))),
    }


def _arms(results: Results) -> pd.DataFrame:
    rows = []
    for arm in results.plan.arms:
        row, speed = {"Arm": arm.label}, arm.timing.outcome
        for name, title in METRICS.items():
            figure = results.metric(arm, name)
            row[title] = _decimal(figure.estimate.value if figure else None)
            row[f"{title} change"] = _change(figure.change if figure else None)
        row |= {"Parameters, M": f"{speed['parameters'] / 1e6:.1f}", "Batch": str(arm.settings.batch)}
        rows.append(row | {"ms per frame": f"{speed['ms_per_frame']:.1f}", "Verdict": results.verdict(arm)})
    return pd.DataFrame(rows)


def _parts(
    results: Results, kind: str, people: Mapping[str, int], figure_of: Callable[[Arm, str], Figure | None], measure: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    numbers, shown = [], []
    for name, count in people.items():
        row = {kind.capitalize(): name.replace("_", " ") if kind == "joint" else name, "People": f"{count:,}"}
        for arm in results.plan.arms:
            figure = figure_of(arm, name)
            numbers.append({kind: name, "people": count, "arm": arm.label, **_numbers(measure, figure)})
            row[arm.label] = _decimal(figure.estimate.value if figure else None)
            if figure and figure.change and figure.change.verdict != NO_CLEAR_DIFFERENCE:
                row[arm.label] += f" ({figure.change.value:+.3f})"
        shown.append(row)
    return pd.DataFrame(numbers), pd.DataFrame(shown)


def _numbers(name: str, figure: Figure | None) -> dict[str, float | None]:
    estimates = {name: figure and figure.estimate, f"{name}_change": figure and figure.change}
    return {
        key + suffix: getattr(one, part, None)
        for key, one in estimates.items()
        for part, suffix in (("value", ""), ("low", "_low"), ("high", "_high"))
    }


def _change(change: Estimate | None) -> str:
    if change is None:
        return ""
    return f"{change.value:+.3f}" + ("" if change.low is None else f" [{change.low:+.3f}, {change.high:+.3f}]")


def _decimal(value: float | None) -> str:
    return "–" if value is None or np.isnan(value) else f"{value:.3f}"
