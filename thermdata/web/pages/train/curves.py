"""Learning curves of runs, finished or under way."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from thermdata.store import Project
from thermdata.support.axes import loss_range, score_range
from thermdata.train.files import read_history
from thermdata.web.charts import ORANGE, chart

_PANELS = {"pose_loss": ("Joint loss", loss_range), "val_oks": ("Val OKS", score_range)}
_WHOLE_NUMBERS = {"tickMinStep": 1, "format": "d"}


def learning_curves(runs: Mapping[str, Path]) -> None:
    """Of each run's name and folder."""
    rows = [{"Run": name, **row} for name, folder in runs.items() for row in read_history(folder)]
    several: dict[str, Any] = {"color": {"field": "Run", "legend": {"orient": "bottom", "columns": 3, "title": None}}}
    for column, (key, (title, range_of)) in zip(st.columns(2), _PANELS.items(), strict=True):
        if known := [row for row in rows if row[key] is not None]:
            scale = {"domain": range_of(row[key] for row in known), "zero": False}
            with column:
                chart(
                    known,
                    {"type": "line", "color": ORANGE, "point": {"color": ORANGE}},
                    x={"field": "epoch", "title": "Epoch", "type": "quantitative", "axis": _WHOLE_NUMBERS},
                    y={"field": key, "title": title, "type": "quantitative", "scale": scale},
                    **(several if len(runs) > 1 else {}),
                )


@st.fragment(run_every=5)
def follow_curves(project: Project, study: str | None) -> None:
    """Of the study's runs so far or, without one, of the newest run that is under way."""
    runs = [run for run in project.runs.all() if run.record.get("study") == study and (study or not run.finished)]
    learning_curves({run.name: run.folder for run in (runs if study else runs[:1])})
