"""Tracks: one person through a recording, known by a number that is never given out twice."""

from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np

from thermdata.pose import NO_TRACK, People, Predictions
from thermdata.store.database import Database
from thermdata.store.frames import Frame, Frames
from thermdata.store.labels import Labels
from thermdata.store.proposals import Proposals
from thermdata.support.errors import ThermdataError

Rows = TypeVar("Rows", People, Predictions)


class Tracks:
    """Changing a track appends a revision or a proposal to each frame that it is in. States stay as they are."""

    def __init__(self, database: Database, frames: Frames, labels: Labels, proposals: Proposals) -> None:
        self._database, self._frames, self._labels, self._proposals = database, frames, labels, proposals

    def new(self, recording_id: int, count: int = 1) -> int:
        """Add tracks with consecutive numbers; return the first."""
        query = "SELECT coalesce(max(number) + 1, 0) FROM tracks WHERE recording_id = ?"
        with self._database.transaction():
            first: int = self._database.value(query, [recording_id])
            for number in range(first, first + count):
                self._database.insert("tracks", recording_id=recording_id, number=number)
        return first

    def of(self, recording_id: int) -> dict[int, list[Frame]]:
        """The frames whose label, or else proposal, has each track."""
        found: dict[int, list[Frame]] = {}
        for frame in self._frames.find(recording_id=recording_id):
            proposal_id = frame.carried_id or frame.proposal_id
            label = self._labels[frame.head_id].people if frame.head_id else None
            shown = self._proposals[proposal_id].predictions if label is None and proposal_id else label
            for number in set(shown.tracks.tolist() if shown else ()) - {NO_TRACK}:
                found.setdefault(number, []).append(frame)
        return found

    def join(self, recording_id: int, number: int, into: int, *, author: str) -> None:
        with self._database.transaction():
            ours, theirs = self._frames_of(recording_id, number, into)
            if both := min(set(ours) & set(theirs), key=lambda frame: frame.position, default=None):
                raise ThermdataError(
                    f"Tracks {number} and {into} are both in frame {both.position + 1} of {both.recording}, so they "
                    "can't be one person. Delete one of them there first."
                )
            self._renumber(recording_id, 0, number, into, author, f"Joined track {number} to track {into}")

    def split(self, start: Frame, number: int, *, author: str) -> int:
        """Make a track a new one from this frame on; return the new number."""
        with self._database.transaction():
            [frames] = self._frames_of(start.recording_id, number)
            if not frames[0].position < start.position <= frames[-1].position:
                raise ThermdataError(f"Track {number} can be split only at a frame after its first, up to its last.")
            new = self.new(start.recording_id)
            self._renumber(start.recording_id, start.position, number, new, author, f"Split from track {number}")
        return new

    def delete(self, recording_id: int, number: int, *, author: str) -> None:
        """Take a track's person out of every frame. The frames' histories keep them."""
        with self._database.transaction():
            self._frames_of(recording_id, number)
            self._renumber(recording_id, 0, number, None, author, f"Deleted track {number}")

    def _frames_of(self, recording_id: int, *numbers: int) -> list[list[Frame]]:
        tracks = self.of(recording_id)
        if missing := set(numbers) - tracks.keys():
            raise ThermdataError(f"This recording has no track {min(missing)}.")
        return [tracks[number] for number in numbers]

    def _renumber(self, recording_id: int, start: int, old: int, new: int | None, author: str, note: str) -> None:
        """From the position `start` on. With no new number, the person goes."""

        def changed(rows: Rows) -> Rows:
            if new is None:
                return rows[rows.tracks != old]
            return replace(rows, tracks=np.where(rows.tracks == old, new, rows.tracks))

        for frame in self._frames.find(recording_id=recording_id, between=(start, len(self._frames))):
            for proposal in (self._proposals[one] for one in (frame.proposal_id, frame.carried_id) if one):
                if old in proposal.predictions.tracks:
                    flagged = proposal.flagged and changed(proposal.flagged)
                    self._proposals.amend(replace(proposal, predictions=changed(proposal.predictions), flagged=flagged))
            for label in (self._labels[one] for one in dict.fromkeys((frame.accepted_id, frame.head_id)) if one):
                if old in label.people.tracks:
                    kept = list(compress(label.provenance, (label.people.tracks != old) | (new is not None)))
                    people = changed(label.people)
                    self._labels.amend(replace(label, people=people, provenance=kept, author=author, note=note))
