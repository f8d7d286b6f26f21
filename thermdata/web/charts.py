"""Charts, as Vega-Lite specifications: Streamlit's own chart functions take a second to import."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from thermdata.pose.skeleton import JOINTS

_ORANGE = "#e8681f"


def joint_chart(similarity: Mapping[str, float | None], counts: Mapping[str, int]) -> None:
    """Each joint's mean KS and number of people, from head to foot."""
    _chart(
        [{"Joint": f"{joint.replace('_', ' ')} ({counts[joint]:,})", "Mean KS": similarity[joint]} for joint in JOINTS],
        {"type": "bar", "color": _ORANGE, "cornerRadiusEnd": 3},
        x={"field": "Joint", "sort": None, "title": None, "axis": {"labelAngle": -35, "labelOverlap": False}},
        y={"field": "Mean KS", "type": "quantitative", "scale": {"domain": [0, 1]}},
    )


def curve(name: str, by_epoch: Mapping[int, float]) -> None:
    _chart(
        [{"Epoch": epoch, name: value} for epoch, value in by_epoch.items()],
        {"type": "line", "color": _ORANGE, "point": {"color": _ORANGE}},
        x={"field": "Epoch", "type": "quantitative", "axis": {"tickMinStep": 1}},
        y={"field": name, "type": "quantitative", "scale": {"zero": False}},
    )


def daily_chart(days: Sequence[tuple[str, str, int]]) -> None:
    """Of each day, annotator and number of frames."""
    _chart(
        [{"Day": day, "Annotator": name, "Frames accepted": frames} for day, name, frames in days],
        {"type": "bar"},
        x={"field": "Day", "title": None},
        y={"field": "Frames accepted", "type": "quantitative"},
        color={"field": "Annotator"},
    )


def _chart(rows: list[dict[str, Any]], mark: dict[str, Any], **encoding: dict[str, Any]) -> None:
    spec = {"data": {"values": rows}, "height": 260, "mark": mark | {"tooltip": True}, "encoding": encoding}
    st.vega_lite_chart(spec, width="stretch")
