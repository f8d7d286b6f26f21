"""Frames as small pictures with skeletons drawn on them, each a link into the editor."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import streamlit as st

from thermdata.media.overlay import data_uri, drawn
from thermdata.pose import People, Predictions
from thermdata.store import Frame, Project


@dataclass(frozen=True)
class Tile:
    frame: Frame
    title: str
    label: People | None = None
    predictions: Predictions | None = None


def gallery(project: Project, tiles: Iterable[Tile]) -> None:
    links = (
        f"<a href='/annotate?frame={tile.frame.id}'>"
        f"<img alt='' src='{data_uri(drawn(project.frames.path(tile.frame.image), tile.label, tile.predictions))}'>"
        f"<b>{escape(tile.title)}</b>{escape(tile.frame.source)}, frame {tile.frame.index}</a>"
        for tile in tiles
    )
    st.html(f"<div class='gallery'>{''.join(links)}</div>")
