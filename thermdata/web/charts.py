"""Charts, as Vega-Lite specifications: Streamlit's own chart functions take a second to import."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from thermdata.pose.skeleton import JOINTS
from thermdata.train.files import read_history

_ORANGE = "#e8681f"


def joint_chart(similarity: Mapping[str, float | None], counts: Mapping[str, int]) -> None:
    """Each joint's mean KS and number of people, from head to foot."""
    chart(
        [{"Joint": f"{joint.replace('_', ' ')} ({counts[joint]:,})", "Mean KS": similarity[joint]} for joint in JOINTS],
        {"type": "bar", "color": _ORANGE, "cornerRadiusEnd": 3},
        x={"field": "Joint", "sort": None, "title": None, "axis": {"labelAngle": -35, "labelOverlap": False}},
        y={"field": "Mean KS", "type": "quantitative", "scale": {"domain": [0, 1]}},
    )


def learning_curves(runs: Mapping[str, Path]) -> None:
    """Of each run's name and folder."""
    rows = [{"Run": name, **row} for name, folder in runs.items() for row in read_history(folder)]
    several: dict[str, Any] = {"color": {"field": "Run", "legend": {"orient": "bottom", "columns": 3, "title": None}}}
    for column, (key, title) in zip(
        st.columns(2), {"pose_loss": "Joint loss", "val_oks": "Val OKS"}.items(), strict=True
    ):
        if known := [row for row in rows if row[key] is not None]:
            with column:
                chart(
                    known,
                    {"type": "line", "color": _ORANGE, "point": {"color": _ORANGE}},
                    x={"field": "epoch", "title": "Epoch", "type": "quantitative", "axis": {"tickMinStep": 1}},
                    y={"field": key, "title": title, "type": "quantitative", "scale": {"zero": False}},
                    **(several if len(runs) > 1 else {}),
                )


def daily_chart(days: Sequence[tuple[str, str, int]]) -> None:
    """Of each day, annotator and number of frames."""
    chart(
        [{"Day": day, "Annotator": name, "Frames accepted": frames} for day, name, frames in days],
        {"type": "bar"},
        x={"field": "Day", "title": None},
        y={"field": "Frames accepted", "type": "quantitative"},
        color={"field": "Annotator"},
    )


def chart(rows: list[dict[str, Any]], mark: dict[str, Any], **encoding: dict[str, Any]) -> None:
    spec = {"data": {"values": rows}, "height": 260, "mark": mark | {"tooltip": True}, "encoding": encoding}
    st.vega_lite_chart(spec, width="stretch")
