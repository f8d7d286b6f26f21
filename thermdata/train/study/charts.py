"""The report's figures. Each is written as SVG, PDF and PNG."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator

from thermdata.curate.intervals import Estimate
from thermdata.support.axes import LEAST_SCORE_SPAN, loss_range, score_range, widened
from thermdata.support.files import replacing
from thermdata.train.files import read_history
from thermdata.train.study.pictures import Pictured
from thermdata.train.study.plan import Arm
from thermdata.train.study.results import METRICS, Results, Row

FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
"""Each with the metadata that keeps the date out of its files."""

_STYLE: Any = {
    "text.parse_math": False,  # Arms are named after users' files.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Matplotlib's usual Type 3 fonts.
    "savefig.dpi": 200,
    "font.size": 10,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
}
_GREY = "#555555"
_DASHES = "--", ":", "-."


def write_figures(results: Results, pictured: Pictured | None, folder: Path) -> list[str]:
    """Write the figures that have something to show, and return their names."""
    # A name in a script that Matplotlib's font lacks is no reason to fail, and in the SVG the browser draws it.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figures = {
            "changes": _changes(results, "its baseline", lambda found: found.change),
            "untrained": _changes(results, "the untrained model", lambda found: found.gain),
            "curves": _curves(results),
            "speed": _speed(results),
            "frames": pictured and _frames(pictured),
        }
        for name, figure in figures.items():
            for kind, metadata in FORMATS.items():
                if figure:
                    with replacing(folder / f"{name}.{kind}") as partial:
                        figure.savefig(partial, format=kind, metadata=metadata)
                else:
                    (folder / f"{name}.{kind}").unlink(missing_ok=True)
    return [name for name, figure in figures.items() if figure]


def _changes(results: Results, against: str, change_of: Callable[[Any], Estimate | None]) -> Figure | None:
    rows = [row for row in results.rows if (found := results.metric(row, "oks")) and change_of(found)]
    if not rows:
        return None
    figure = Figure((10, 1.1 + 0.35 * len(rows)), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(METRICS), sharey=True), METRICS.items(), strict=True):
        axes.axvline(0, color=_GREY, linewidth=1)
        ends = [0.0]
        for place, row in enumerate(rows):
            if (found := results.metric(row, name)) and (change := change_of(found)):
                reach = None if change.high is None else change.high - change.value
                axes.errorbar(change.value, place, xerr=reach, fmt="o", color=_colour(row), capsize=3)
                ends += change.value - (reach or 0), change.value + (reach or 0)
        axes.set_yticks(range(len(rows)), [row.label for row in rows])
        axes.set(xlabel=title, xlim=widened(ends, LEAST_SCORE_SPAN), ylim=(len(rows) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    figure.supxlabel(f"Change against {against}", fontsize="medium")
    return figure


def _curves(results: Results) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    scores, losses = figure.subplots(1, 2)
    losses.set_yscale("log")
    for axes, key, title, range_of in (
        (scores, "val_oks", "Val OKS", score_range),
        (losses, "pose_loss", "Joint loss", loss_range),
    ):
        everything = []
        for arm in results.plan.arms:
            for trial in arm.trials:
                values = [row[key] for row in read_history(trial.folder)]
                line = ".-" if len(values) < 20 else "-"
                axes.plot(np.arange(len(values)) + 1, values, line, color=_colour(arm), linewidth=1, alpha=0.8)
                everything += values
        axes.set(xlabel="Epoch", ylabel=title, ylim=range_of(everything))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    losses.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    losses.yaxis.set_major_formatter("{x:g}")
    losses.yaxis.set_minor_formatter("")
    _legend(figure, results.plan.arms)
    return figure


def _speed(results: Results) -> Figure:
    """A model that wasn't timed is a line at its OKS."""
    figure = Figure((10, 3.4), layout="constrained")
    axes = figure.subplots()
    keys: list[Line2D] = []
    scores = {row: found.estimate.value for row in results.rows if (found := results.metric(row, "oks"))}
    for row, score in scores.items():
        if row.speed:
            face = _colour(row) if isinstance(row, Arm) else "none"
            keys += axes.plot(row.speed["ms_per_frame"], score, "o", color=_colour(row), markersize=8, mfc=face)
        else:
            keys.append(axes.axhline(score, color=_GREY, linewidth=1, linestyle=_DASHES[len(keys) % len(_DASHES)]))
    axes.set(xlabel="ms per frame", xlim=(0, 1.1 * axes.get_xlim()[1]))
    axes.set(ylabel="Test OKS", ylim=score_range(scores.values()))
    figure.legend(keys, [row.label for row in scores], loc="outside right upper", frameon=False)
    return figure


def _frames(pictured: Pictured) -> Figure:
    """The best frames above the worst."""
    columns, (width, height) = len(pictured.best), pictured.best[0].image.size
    figure = Figure((2.5 * columns, 2 * (2.5 * height / width + 0.3)), layout="constrained")
    for axes, tile in zip(figure.subplots(2, columns, squeeze=False).flat, pictured.best + pictured.worst, strict=True):
        axes.imshow(tile.image)
        axes.set_title(f"OKS {tile.oks:.3f}", fontsize="medium")
        axes.set_axis_off()
    return figure


def _colour(row: Row) -> str:
    return f"C{row.number - 1}" if isinstance(row, Arm) else _GREY


def _legend(figure: Figure, rows: Sequence[Row]) -> None:
    keys = [figure.axes[0].plot([], [], "o", color=_colour(row))[0] for row in rows]
    figure.legend(keys, [row.label for row in rows], loc="outside right upper", frameon=False)
