"""The editor's messages about tracks, and what answers them."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import Field

from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, VISIBLE
from thermdata.store import Project
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.store.tracks import MadeChange
from thermdata.support.errors import ThermdataError
from thermdata.web.messages import Change, Id, Look, Word
from thermdata.workflows.labelling import tracks


class ChangeTrack(Change):
    key: Word
    frame: Id
    """Any frame of the recording."""
    first: Id | None = None
    last: Id | None = None
    """The frames at the range's ends; without them, the recording's."""
    force: bool = False
    verb: Verb
    track: Id
    other: Id | None = None
    part: Literal["head", "arms", "legs"] | None = None
    joint: Annotated[int, Field(ge=0, lt=JOINT_COUNT)] = 0
    visibility: Annotated[int, Field(ge=ABSENT, le=VISIBLE)] = ABSENT
    activity: Word | None = None


class UndoChange(Change):
    key: Word


class RenameTrack(Change):
    frame: Id
    track: Id
    name: Word | None


def lanes(project: Project, look: Look) -> dict[str, Any]:
    found = tracks.lanes(project, project.frames[look.id], annotator=look.annotator)
    return vars(found) | {"lanes": [vars(lane) for lane in found.lanes]}


def change(project: Project, sent: ChangeTrack) -> dict[str, Any]:
    frame, first, last = (one and project.frames[one] for one in (sent.frame, sent.first, sent.last))
    if not frame or any(end and end.recording_id != frame.recording_id for end in (first, last)):
        raise ThermdataError("A range must lie within one recording.")
    what = TrackChange(**sent.model_dump(include={"verb", "track", "other", "part", "joint", "visibility", "activity"}))
    between = first.position if first else 0, last.position if last else len(project.frames)
    how = sent.model_dump(include={"force", "key"})
    return change_json(project.tracks.change(frame.recording_id, what, author=sent.annotator, between=between, **how))


def undo(project: Project, sent: UndoChange) -> dict[str, Any]:
    made, edited = project.tracks.undo(sent.key, author=sent.annotator)
    return change_json(made) | {"edited": edited}


def rename(project: Project, sent: RenameTrack) -> None:
    project.tracks.rename(project.frames[sent.frame].recording_id, sent.track, sent.name)


def change_json(made: MadeChange) -> dict[str, Any]:
    return asdict(made) | {"renumbers": made.change.renumbers}
