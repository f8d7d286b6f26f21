"""Charts, as Vega-Lite specifications: Streamlit's own chart functions take a second to import."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from thermdata.pose.skeleton import JOINTS

ORANGE = "#e8681f"


def joint_chart(similarity: Mapping[str, float | None], counts: Mapping[str, int]) -> None:
    """Each joint's mean KS and number of people, from head to foot."""
    chart(
        [{"Joint": f"{joint.replace('_', ' ')} ({counts[joint]:,})", "Mean KS": similarity[joint]} for joint in JOINTS],
        {"type": "bar", "color": ORANGE, "cornerRadiusEnd": 3},
        x={"field": "Joint", "sort": None, "title": None, "axis": {"labelAngle": -35, "labelOverlap": False}},
        y={"field": "Mean KS", "type": "quantitative", "scale": {"domain": [0, 1]}},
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
