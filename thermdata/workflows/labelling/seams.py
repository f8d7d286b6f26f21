"""Joins the tracks of one person where two stretches of labels meet."""

import numpy as np

from thermdata.pose import NO_TRACK, People
from thermdata.pose.matching import likeness
from thermdata.store import LABELLED, Action, Frame, Outcome, Project, Revision, State
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.store.tracks import MadeChange
from thermdata.support.errors import ThermdataError

_REACH = 3
"""Frames. Blind frames and repeats may lie between two stretches."""
_SAME_PERSON = 0.3


def join_at_seam(project: Project, saved: Revision) -> list[MadeChange]:
    """After a frame's first accept, give its people the numbers that they have in the other stretch beside it.

    Whoever can't be told for sure is left, for the editor to offer as a likely join.
    """
    if saved.action is not Action.ACCEPT or [one.id for one in _accepts(project, saved.frame_id)] != [saved.id]:
        return []
    frame, made = project.frames[saved.frame_id], list[MadeChange]()
    for direction in (-1, 1):
        near = project.frames.beside(frame, direction * _REACH)
        other = next((one for one in near if not _is_passed_over(project, one, saved.author)), None)
        if not other or other.state not in LABELLED or (other.timestamp is None and other.source != frame.source):
            continue
        # One's own label just before is of the same stretch. One just after is of another, as from a second tab.
        if direction > 0 or _accepts(project, other.id)[-1].author != saved.author:
            made += _join(project, project.frames[frame.id], other, saved.author)
    return made


def _is_passed_over(project: Project, frame: Frame, annotator: str) -> bool:
    left_out = frame.state is State.EXCLUDED or (frame.repeat is not None and frame.state is State.UNLABELLED)
    return left_out or project.blindness.hides(frame.id, annotator)


def _join(project: Project, frame: Frame, other: Frame, author: str) -> list[MadeChange]:
    recording, made = frame.recording_id, []
    # What somebody has split, or taken back, stays apart.
    decided = [{one.change.track, one.change.other} for f in (frame, other) for one in project.tracks.history(f.id)]
    for pair in _same_people(*project.labels.accepted([frame, other])):
        unnamed = [track for track in pair if project.tracks.name(recording, track) == str(track + 1)]
        if unnamed and set(pair) not in decided:
            change = TrackChange(Verb.JOIN, unnamed[0], sum(pair) - unnamed[0])
            try:
                made.append(project.tracks.change(recording, change, author=author))
            except ThermdataError:  # They are both in some frame.
                continue
    return made


def _same_people(ours: People, theirs: People) -> list[tuple[int, int]]:
    """Pairs of different tracks whose people are like each other, and like nobody else."""
    ours, theirs = ours[~ours.crowd], theirs[~theirs.crowd]
    alike = likeness(ours, theirs) >= _SAME_PERSON
    rows, columns = np.nonzero(alike & (alike.sum(axis=0) == 1) & (alike.sum(axis=1, keepdims=True) == 1))
    pairs = zip(ours.tracks[rows].tolist(), theirs.tracks[columns].tolist(), strict=True)
    return [
        pair for pair in pairs if NO_TRACK not in pair and pair[0] not in theirs.tracks and pair[1] not in ours.tracks
    ]


def _accepts(project: Project, frame_id: int) -> list[Revision]:
    applied = [one for one in project.labels.history(frame_id) if one.outcome is Outcome.APPLIED]
    return [one for one in applied if one.action in (Action.ACCEPT, Action.APPROVE)]
