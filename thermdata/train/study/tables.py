"""A study's figures as rows of numbers, and as tables to read."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from thermdata.curate.intervals import NO_CLEAR_DIFFERENCE, Estimate
from thermdata.pose.skeleton import JOINTS
from thermdata.support.words import figure as written
from thermdata.train.files import read_details, read_history
from thermdata.train.study.plan import Arm
from thermdata.train.study.results import METRICS, Figure, Reference, Results, Row

Rows = list[dict[str, Any]]


def arm_rows(results: Results) -> Rows:
    return [_row(results, arm) for arm in results.plan.arms]


def reference_rows(results: Results) -> Rows:
    """Of the untrained starts and the other models, with the columns of `arm_rows`."""
    return [_row(results, row) for row in results.rows if isinstance(row, Reference)]


def run_rows(results: Results) -> Rows:
    return [
        {
            "run": trial.folder.name,
            "arm": arm.label,
            "seed": trial.settings.seed,
            "end": trial.end,
            "epochs": len(read_history(trial.folder)),
            **{name: results.tested[trial].figures[name][0] if trial in results.tested else None for name in METRICS},
            "false_detections": results.tested[trial].false_detections if trial in results.tested else None,
            "pseudo_labelled_frames": read_details(trial.folder).get("images", {}).get("pseudo-labelled"),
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
    shown = runs.assign(**{name: runs[name].map(_decimal) for name in METRICS})
    shown["false detections"] = runs.false_detections.map(lambda count: "–" if pd.isna(count) else f"{count:,.0f}")
    shown = shown.drop(columns=["false_detections", "pseudo_labelled_frames", "message"])
    counts = dict.fromkeys(("batch", "seeds", "parameters"), "Int64")  # An empty cell would turn 4 into 4.0.
    return {
        "arms": (pd.DataFrame(arm_rows(results) + reference_rows(results)).astype(counts), _arms(results)),
        **({"untrained": _gains(results)} if results.untrained else {}),
        "slices": _parts(
            results, "slice", slices, {"oks": results.slice, "body_oks": partial(results.slice, body=True)}
        ),
        "joints": _parts(results, "joint", joints, {"ks": results.joint}),
        "runs": (runs, shown.rename(columns=lambda name: METRICS.get(name, name.capitalize()))),
    }


def _row(results: Results, row: Row) -> dict[str, Any]:
    arm, baseline = row if isinstance(row, Arm) else None, results.baseline(row)
    return {
        "arm": row.label,
        "model": row.model,
        **{name: arm and getattr(arm.settings, name) for name in ("loss", "augmentation", "batch", "unlabelled")},
        "seeds": arm and sum(trial in results.tested for trial in arm.trials),
        **{key: value for name in METRICS for key, value in _numbers(name, results.metric(row, name)).items()},
        "baseline": baseline and baseline.label,
        "verdict": results.verdict(row),
        "verdict_against_untrained": results.verdict_on_training(row),
        **{name: row.speed.get(name) for name in ("parameters", "ms_per_frame")},
        "kind": row.kind if isinstance(row, Reference) else "arm",
        "frames_without_predictions": row.missing if isinstance(row, Reference) else 0,
    }


def _arms(results: Results) -> pd.DataFrame:
    lines = []
    for row in results.rows:
        line, parameters = {"Arm": row.label}, row.speed.get("parameters")
        for name, title in METRICS.items():
            figure = results.metric(row, name)
            line[title] = _decimal(figure.estimate.value if figure else None)
            line[f"{title} change"] = _change(figure.change if figure else None)
        figure = results.metric(row, "oks")
        line["OKS against untrained"] = _change(figure.gain if figure else None)
        line["Parameters, M"] = written(parameters and parameters / 1e6, ".1f")
        line["Batch"] = str(row.settings.batch) if isinstance(row, Arm) else "–"
        lines.append(
            line | {"ms per frame": written(row.speed.get("ms_per_frame"), ".1f"), "Verdict": results.verdict(row)}
        )
    return pd.DataFrame(lines).drop(columns=[] if results.untrained else "OKS against untrained")


def _gains(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each arm's change against its start."""
    arms = [arm for arm in results.plan.arms if arm in results.untrained]
    numbers = pd.DataFrame([_row(results, arm) for arm in arms]).filter(regex="^arm$|^model$|untrained")
    shown = [
        {"Arm": arm.label, "Verdict": results.verdict_on_training(arm) or "–"}
        | {title: _change(found.gain if (found := results.metric(arm, n)) else None) for n, title in METRICS.items()}
        for arm in arms
    ]
    return numbers, pd.DataFrame(shown)


def _parts(
    results: Results, kind: str, people: Mapping[str, int], measures: Mapping[str, Callable[[Row, str], Figure | None]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table to read has the first of the measures. The numbers have the arms first, as `arms.csv` does."""
    numbers, shown = [], []
    for name, count in people.items():
        line = {kind.capitalize(): name.replace("_", " ") if kind == "joint" else name, "People": f"{count:,}"}
        figures = {row: {measure: of(row, name) for measure, of in measures.items()} for row in results.rows}
        for row, (figure, *_) in ((row, own.values()) for row, own in figures.items()):
            line[row.label] = _decimal(figure.estimate.value if figure else None)
            if figure and figure.change and figure.change.verdict != NO_CLEAR_DIFFERENCE:
                line[row.label] += f" ({figure.change.value:+z.3f})"
        shown.append(line)
        for row in sorted(figures, key=lambda row: isinstance(row, Reference)):
            values = {key: value for pair in figures[row].items() for key, value in _numbers(*pair).items()}
            numbers.append({kind: name, "people": count, "arm": row.label, **values})
    return pd.DataFrame(numbers), pd.DataFrame(shown)


def _numbers(name: str, figure: Figure | None) -> dict[str, float | None]:
    estimates = {
        name: figure and figure.estimate,
        f"{name}_change": figure and figure.change,
        f"{name}_against_untrained": figure and figure.gain,
    }
    return {
        key + suffix: getattr(one, part, None)
        for key, one in estimates.items()
        for part, suffix in (("value", ""), ("low", "_low"), ("high", "_high"))
    }


def _change(change: Estimate | None) -> str:
    if change is None:
        return ""
    return f"{change.value:+z.3f}" + ("" if change.low is None else f" [{change.low:+z.3f}, {change.high:+z.3f}]")


def _decimal(value: float | None) -> str:
    return "–" if value is None or np.isnan(value) else f"{value:.3f}"
