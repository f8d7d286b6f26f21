"""The filmstrip's routes. Its saves are the editor's ordinary ones."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, Field

from thermdata.pose.people import MAX_PEOPLE
from thermdata.store import Project
from thermdata.web import messages
from thermdata.web.messages import Id
from thermdata.workflows.proposing import keyframes
from thermdata.workflows.proposing.keyframes import MOST_FRAMES


class Stretch(messages.Who):
    id: Id
    count: Annotated[int, Field(ge=1, le=MOST_FRAMES)]


class Shown(BaseModel):
    id: Id
    people: Annotated[list[messages.Person], Field(max_length=MAX_PEOPLE)]
    proposal: Id | None
    done: bool


class Fill(messages.Change):
    frames: Annotated[list[Shown], Field(min_length=1, max_length=MOST_FRAMES)]
    seed: tuple[Id, Id]
    absent: Annotated[frozenset[Id], Field(max_length=MOST_FRAMES)] = frozenset()


def stretch(project: Project, asked: Stretch, *, frame_json: Callable[..., dict[str, Any]]) -> dict[str, Any]:
    """A screen of frames, and where the screens before and after it begin."""
    frames = keyframes.stretch(project, asked.id, asked.count + 1)
    frames, later = frames[: asked.count], frames[asked.count :]
    earlier = keyframes.stretch(project, asked.id, -asked.count)
    withheld = keyframes.withheld(project, frames, asked.annotator)
    are_stills = project.recordings[frames[0].recording_id].kind == "stills"
    with project.transaction():  # What is shown is noted, frame by frame.
        shown = {f.id: frame_json(project, f.id, asked.annotator, blind=False) for f in frames if f.id not in withheld}
    return {
        "cells": [
            {"id": f.id, "number": f.position + 1 if are_stills else f.index}
            | {"frame": shown.get(f.id), "withheld": withheld.get(f.id, "")}
            for f in frames
        ],
        "earlier": earlier[0].id if earlier else None,
        "later": later[0].id if later else None,
    }


def images(project: Project, asked: Stretch) -> list[str]:
    """The names of a screen's images, to fetch ahead. It tells nothing of labels, so nothing is noted as seen."""
    return [frame.image for frame in keyframes.stretch(project, asked.id, asked.count)]


def fill(project: Project, asked: Fill) -> dict[int, Any]:
    """One person's pose in each frame that has them."""
    shown = [
        keyframes.Shown(f.id, messages.to_people(f.people), [p.provenance for p in f.people], f.proposal, f.done)
        for f in asked.frames
    ]
    poses = keyframes.fill_person(project, shown, asked.seed, annotator=asked.annotator, absent=asked.absent)
    return {
        frame_id: {
            "person": messages.people_json(pose.person, [pose.provenance])[0],
            "row": None if pose.row is None else int(pose.row),
            "keyframe": pose.keyframe,
            "doubt": pose.doubt.round(2).tolist(),
            "benefit": round(float(pose.benefit), 2),
        }
        for frame_id, pose in poses.items()
    }
