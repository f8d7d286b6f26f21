"""The report's charts, as SVG in data URIs."""

import base64
import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from thermdata.train.files import read_history
from thermdata.train.study.results import METRICS, Results

_STYLE: Any = {
    "text.parse_math": False,  # Arms are named after users' files.
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
}


def charts(results: Results) -> dict[str, str]:
    # The browser draws the text, so it doesn't matter that Matplotlib's font lacks a script.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        return {draw.__name__.strip("_"): _uri(draw(results)) for draw in (_changes, _curves, _speed)}


def _changes(results: Results) -> Figure:
    arms = [arm for arm in results.plan.arms if results.plan.baseline(arm) is not arm]
    figure = Figure((10, 1 + 0.35 * len(arms)), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(METRICS), sharey=True), METRICS.items(), strict=True):
        axes.axvline(0, color="#555", linewidth=1)
        for row, arm in enumerate(arms):
            if (found := results.metric(arm, name)) and (change := found.change):
                reach = None if change.high is None else change.high - change.value
                axes.errorbar(change.value, row, xerr=reach, fmt="o", color=f"C{arm.number - 1}", capsize=3)
        axes.set_yticks(range(len(arms)), [arm.label for arm in arms])
        axes.set(xlabel=f"{title} change", ylim=(len(arms) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def _curves(results: Results) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, (key, title) in zip(panels, {"val_oks": "Val OKS", "pose_loss": "Joint loss"}.items(), strict=True):
        for arm in results.plan.arms:
            for trial in arm.trials:
                values = [row[key] for row in read_history(trial.folder)]
                marker = "." if len(values) < 20 else ""
                axes.plot(np.arange(len(values)) + 1, values, f"C{arm.number - 1}{marker}-", linewidth=1, alpha=0.8)
        axes.set(xlabel="Epoch", ylabel=title, yscale="log" if key == "pose_loss" else "linear")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[1].yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    panels[1].yaxis.set_major_formatter("{x:g}")
    panels[1].yaxis.set_minor_formatter("")
    _legend(figure, results)
    return figure


def _speed(results: Results) -> Figure:
    figure = Figure((10, 3.4), layout="constrained")
    axes = figure.subplots()
    for arm in results.plan.arms:
        if found := results.metric(arm, "oks"):
            axes.plot(arm.timing.outcome["ms_per_frame"], found.estimate.value, f"C{arm.number - 1}o", markersize=8)
    axes.set(xlabel="ms per frame", ylabel="Test OKS", xlim=(0, 1.1 * axes.get_xlim()[1]))
    _legend(figure, results)
    return figure


def _legend(figure: Figure, results: Results) -> None:
    arms = results.plan.arms
    keys = [figure.axes[0].plot([], [], f"C{arm.number - 1}o")[0] for arm in arms]
    figure.legend(keys, [arm.label for arm in arms], loc="outside right upper", frameon=False)


def _uri(figure: Figure) -> str:
    data = io.BytesIO()
    figure.savefig(data, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(data.getvalue()).decode()
