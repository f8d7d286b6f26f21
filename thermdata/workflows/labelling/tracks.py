"""People through time, as an annotator sees them: their lanes, likely joins, and tracks for people who are added."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import permutations

import numpy as np

from thermdata.pose import NO_TRACK, Floats, People
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import centres, extents
from thermdata.pose.matching import likeness
from thermdata.pose.skeleton import BODY
from thermdata.store import LABELLED, Edit, Frame, Project, State

WINDOW = 240
"""The most frames that lanes show at a time."""

_SHIFT = 80
"""The window moves in steps of this many frames, so that it stands still while somebody works."""
_DOUBTFUL_BELOW = 0.5
_DOUBTFUL_JOINTS = 3
_LONGEST_JOIN = 25
"""Frames between one track's end and another's start."""
_FURTHEST_JOIN = 1.5
"""Body lengths between them."""
_SAME_PERSON = 0.3
_NEIGHBOURS = 3


class Mark(IntEnum):
    """How a person stands in one frame."""

    PROPOSED = 0
    DOUBTFUL = 1
    ACCEPTED = 2
    KEYFRAME = 3
    """Somebody has touched their joints."""


@dataclass(frozen=True)
class Lane:
    track: int
    name: str
    positions: list[int]
    marks: list[Mark]


@dataclass(frozen=True)
class Lanes:
    first: int
    last: int
    """The positions that they cover."""
    lanes: list[Lane]
    """In the order in which they begin."""
    joins: list[tuple[int, int]]
    """A track that ends, and one that begins soon after and nearby. The likeliest come first."""


def lanes(project: Project, frame: Frame, *, annotator: str) -> Lanes:
    """Of the people in the frames around this one. Frames that are hidden from the annotator show nobody."""
    first = max(frame.position // _SHIFT * _SHIFT - (WINDOW - _SHIFT) // 2, 0)
    frames = list(project.frames.find(recording_id=frame.recording_id, between=(first - WINDOW, first + WINDOW - 1)))
    frames = frames[-WINDOW:]
    found: dict[int, Lane] = {}
    boxes: dict[int, list[Floats]] = {}
    for one, people, marks in _marked(project, frames, annotator):
        for track, box, mark in zip(people.tracks.tolist(), people.boxes, marks, strict=True):
            if track != NO_TRACK:
                lane = found.get(track) or Lane(track, project.tracks.name(frame.recording_id, track), [], [])
                found[track] = lane
                lane.positions.append(one.position)
                lane.marks.append(mark)
                boxes.setdefault(track, []).append(box)
    return Lanes(frames[0].position, frames[-1].position, list(found.values()), _likely_joins(found, boxes))


def with_tracks(project: Project, edit: Edit) -> Edit:
    """Give each person whom an edit adds the track of who stands there in the frames nearby, or a new one."""
    people = edit.people
    lacking = (people.tracks == NO_TRACK) & ~people.crowd
    if not lacking.any():
        return edit
    frame, tracks = project.frames[edit.frame_id], people.tracks.copy()
    nearby = [*project.frames.beside(frame, -_NEIGHBOURS), *project.frames.beside(frame, _NEIGHBOURS)]
    nearby = [one for one in nearby if one.timestamp is not None or one.source == frame.source]
    nearby.sort(key=lambda one: abs(one.position - frame.position))
    # The editor learns of a new track only later, so the frame's own last save comes first.
    for one, others, _ in _marked(project, [frame, *nearby], edit.author, own=frame):
        others = others[~np.isin(others.tracks, tracks[tracks != NO_TRACK])]
        others = others if one is frame else others[others.tracks != NO_TRACK]
        rows = np.flatnonzero(lacking)
        ours, theirs = assign(likeness(people[rows], others), _SAME_PERSON)
        tracks[rows[ours]], lacking[rows[ours]] = others.tracks[theirs], False
    if lacking.any():
        tracks[lacking] = project.tracks.new(frame.recording_id, int(lacking.sum())) + np.arange(lacking.sum())
    return replace(edit, people=replace(people, tracks=tracks))


def _marked(
    project: Project, frames: Sequence[Frame], annotator: str, own: Frame | None = None
) -> Iterator[tuple[Frame, People, list[Mark]]]:
    """The people that each frame shows the annotator. Of the hidden frames, `own` shows their own label."""
    hidden = project.blindness.waiting(annotator)
    for frame in frames:
        if frame.id in hidden:
            if frame is own and (label := project.labels.latest_blind(frame.id, annotator)):
                yield frame, label.people, []
        elif frame.head_id and (frame.state is not State.EXCLUDED or frame is own):
            label, done = project.labels[frame.head_id], frame.state in LABELLED
            marks = [
                Mark.KEYFRAME if one.touched else Mark.ACCEPTED if done or one.accepted else Mark.PROPOSED
                for one in label.provenance
            ]
            yield frame, label.people, marks
        elif frame.state is State.UNLABELLED and (proposal_id := project.blindness.offered(frame, annotator)):
            proposal = project.proposals[proposal_id]
            doubts = (proposal.predictions.confidence[:, BODY] < _DOUBTFUL_BELOW).sum(axis=1)
            yield frame, proposal.draft(frame), [Mark(int(n >= _DOUBTFUL_JOINTS)) for n in doubts]


def _likely_joins(lanes: dict[int, Lane], boxes: dict[int, list[Floats]]) -> list[tuple[int, int]]:
    costs = {}
    for ending, beginning in permutations(lanes, 2):
        gap = lanes[beginning].positions[0] - lanes[ending].positions[-1]
        if 0 < gap <= _LONGEST_JOIN:
            end, start = boxes[ending][-1], boxes[beginning][0]
            length = max(min(extents(end).max(), extents(start).max()), 1)
            apart = (np.linalg.norm(centres(end) - centres(start)) + abs(extents(end) - extents(start)).max()) / length
            if apart <= _FURTHEST_JOIN:
                costs[ending, beginning] = apart / _FURTHEST_JOIN + gap / _LONGEST_JOIN
    return sorted(costs, key=costs.__getitem__)
