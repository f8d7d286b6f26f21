"""Frames as pictures with skeletons drawn on them, each a link into the editor."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from thermdata.media.overlay import data_uri, drawn
from thermdata.pose import Floats, People, Predictions
from thermdata.store import Frame, Project
from thermdata.support.words import frame_name
from thermdata.workflows.labelling.annotate import note_overlays

Item = TypeVar("Item")

ACROSS = 4
LEGEND = "<span class='label'>Label</span> <span class='prediction'>Prediction</span> <span>L: left shoulder</span>"


@dataclass(frozen=True)
class Tile:
    frame: Frame
    title: str
    label: People | None = None
    predictions: Predictions | None = None
    around: Floats | None = None
    """A box, for a close-up."""
    text: str = ""
    outlined: bool = False


def gallery(project: Project, tiles: Iterable[Tile], model_id: int | None = None) -> None:
    """A frame that somebody has yet to label blind is shown bare. `model_id` is whose people are drawn over labels."""
    hidden = project.blindness.waiting()
    tiles = [Tile(t.frame, "To be labelled blind") if _is_drawn_on(t) and t.frame.id in hidden else t for t in tiles]
    if drawn_on := [tile.frame for tile in tiles if _is_drawn_on(tile)]:
        note_overlays(project, drawn_on, st.session_state["visitor"].name, [model_id] if model_id else [])
    st.html(f"<div class='gallery'>{''.join(_link(project, tile) for tile in tiles)}</div>")


def cards(items: Sequence[Item]) -> Iterator[tuple[Item, DeltaGenerator]]:
    """Each item with its place in a grid, for a tile with buttons under it."""
    for start in range(0, len(items), ACROSS):
        row = st.container(key=f"cards-{start}").columns(ACROSS)
        yield from zip(items[start : start + ACROSS], row, strict=False)


def _link(project: Project, tile: Tile) -> str:
    path = project.frames.path(tile.frame.image)
    picture = drawn(path, tile.label, tile.predictions, around=tile.around, outlined=tile.outlined)
    return (
        f"<a href='/annotate?frame={tile.frame.id}' class='{'close-up' * (tile.around is not None)}'>"
        f"<img alt='' src='{data_uri(picture)}'><b>{escape(tile.title)}</b>"
        f"<span>{escape(tile.text)}</span>{escape(frame_name(tile.frame))}</a>"
    )


def _is_drawn_on(tile: Tile) -> bool:
    return tile.label is not None or tile.predictions is not None
