"""Frames as small pictures with skeletons drawn on them, each a link into the editor."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import streamlit as st

from thermdata.media.overlay import data_uri, drawn
from thermdata.pose import People, Predictions
from thermdata.store import Frame, Project
from thermdata.workflows.labelling.annotate import note_overlays


@dataclass(frozen=True)
class Tile:
    frame: Frame
    title: str
    label: People | None = None
    predictions: Predictions | None = None


def gallery(project: Project, tiles: Iterable[Tile], model_id: int | None = None) -> None:
    """A frame that somebody has yet to label blind is shown bare. `model_id` is whose people are drawn over labels."""
    hidden = project.blindness.waiting()
    tiles = [Tile(t.frame, "To be labelled blind") if _is_drawn_on(t) and t.frame.id in hidden else t for t in tiles]
    if drawn_on := [tile.frame for tile in tiles if _is_drawn_on(tile)]:
        note_overlays(project, drawn_on, st.session_state["visitor"].name, [model_id] if model_id else [])
    links = (
        f"<a href='/annotate?frame={tile.frame.id}'>"
        f"<img alt='' src='{data_uri(drawn(project.frames.path(tile.frame.image), tile.label, tile.predictions))}'>"
        f"<b>{escape(tile.title)}</b>{escape(tile.frame.source)}, frame {tile.frame.index}</a>"
        for tile in tiles
    )
    st.html(f"<div class='gallery'>{''.join(links)}</div>")


def _is_drawn_on(tile: Tile) -> bool:
    return tile.label is not None or tile.predictions is not None
