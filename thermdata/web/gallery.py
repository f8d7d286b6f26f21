"""Frames as small pictures with skeletons drawn on them, each a link into the editor."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import streamlit as st
from PIL import Image, ImageDraw

from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import LIMBS
from thermdata.store import Frame, Project

_SIZE = 560
_LABEL_COLOURS = "#3ddc84", "#ff9f1c"
_PREDICTION_COLOURS = "#4da3ff", "#ff4d4d"


@dataclass(frozen=True)
class Tile:
    frame: Frame
    title: str
    label: People | None = None
    predictions: Predictions | None = None


def gallery(project: Project, tiles: Iterable[Tile]) -> None:
    links = (
        f"<a href='/annotate?frame={tile.frame.id}'><img alt='' src='{_picture(project, tile)}'>"
        f"<b>{escape(tile.title)}</b>{escape(tile.frame.source)}, frame {tile.frame.index}</a>"
        for tile in tiles
    )
    st.html(f"<div class='gallery'>{''.join(links)}</div>")


def _picture(project: Project, tile: Tile) -> str:
    frame = tile.frame
    scale = _SIZE / max(frame.width, frame.height)
    with Image.open(project.frames.path(frame.image)) as stored:
        image = stored.convert("RGB").resize((max(1, round(frame.width * scale)), max(1, round(frame.height * scale))))
    if tile.predictions:
        _draw(image, tile.predictions.as_draft(frame.width, frame.height), scale, *_PREDICTION_COLOURS)
    if tile.label:
        _draw(image, tile.label, scale, *_LABEL_COLOURS)
    data = io.BytesIO()
    image.save(data, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def _draw(image: Image.Image, people: People, scale: float, limb_colour: str, joint_colour: str) -> None:
    pen = ImageDraw.Draw(image)
    for joints, labelled in zip(people.joints * scale, people.labelled, strict=True):
        for limb in np.array(LIMBS):
            if labelled[limb].all():
                pen.line(joints[limb].ravel().tolist(), limb_colour, 3)
        for joint in joints[labelled]:
            pen.circle(joint.tolist(), 3, joint_colour)
