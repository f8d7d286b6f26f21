"""Tracks: one person through a recording, known by a number that is never given out twice."""

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from thermdata.store import codec
from thermdata.store.blindness import Blindness
from thermdata.store.database import Database
from thermdata.store.frames import Frame, Frames, State
from thermdata.store.labels import Action, Edit, Labels, Mode, Outcome
from thermdata.store.proposals import Proposals
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.support.errors import ThermdataError

_LABEL = ("head_id", "accepted_id", "state", "people")
_COLUMNS = (*_LABEL, "proposal_id", "carried_id", "activity")
"""Those of a frame that a change may set."""

_EVERYWHERE = 0, 2**62
_IN_RANGE = """
    SELECT f.id, head.people, accepted.people, latest.predictions, carried.predictions FROM frames f
    LEFT JOIN revisions head ON head.id = head_id LEFT JOIN revisions accepted ON accepted.id = accepted_id
    LEFT JOIN proposals latest ON latest.id = f.proposal_id LEFT JOIN proposals carried ON carried.id = carried_id
    WHERE recording_id = ? AND position BETWEEN ? AND ? ORDER BY position
"""


@dataclass(frozen=True)
class MadeChange:
    id: int
    key: str
    author: str
    created: float
    change: TrackChange
    description: str
    frames: int
    """How many it changed."""
    theirs: int
    """The frames that others had labelled or open. Unless forced, it changed no more than track numbers in them."""
    blind: int
    """The blind frames whose labels it left alone."""
    undone: bool


class Tracks:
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

    def name(self, recording_id: int, number: int) -> str:
        """What somebody has called a track, or else its number, counted from 1."""
        query = "SELECT name FROM tracks WHERE recording_id = ? AND number = ?"
        return str(self._database.value(query, [recording_id, number]) or number + 1)

    def rename(self, recording_id: int, number: int, name: str | None) -> None:
        query = "UPDATE tracks SET name = ? WHERE recording_id = ? AND number = ?"
        with self._database.transaction():
            self._database.write(query, [name, recording_id, number])
            for frame in self._frames_with(recording_id, [number], _EVERYWHERE):  # So that open editors hear of it.
                self._database.write("UPDATE frames SET changed = changed WHERE id = ?", [frame.id])

    def change(
        self,
        recording_id: int,
        change: TrackChange,
        *,
        author: str,
        between: tuple[int, int] = _EVERYWHERE,
        force: bool = False,
        key: str | None = None,
    ) -> MadeChange:
        """Change a track in the frames between two positions, as one step that can be undone.

        Labels get a new revision and keep their state. A blind label only ever gets new track numbers, and so does one
        that somebody else has made or has open, unless `force` is given. Repeating a `key` changes nothing.
        """
        with self._database.transaction():
            if made := self._made("key = ?", key):
                return made[0]
            frames = self._frames_with(recording_id, change.tracks, between)
            change = self._checked(recording_id, change, frames, between)
            description = change.describe(*(self.name(recording_id, one or 0) for one in (change.track, change.other)))
            facts = {"recording_id": recording_id, "change": json.dumps(asdict(change)), "description": description}
            row = self._database.insert(
                "track_changes", **facts, key=key or uuid.uuid4().hex, author=author, created=time.time()
            )
            hidden, theirs, blind = Blindness(self._database).waiting(author), 0, 0
            for frame in frames:
                is_blind = frame.id in hidden or bool(frame.head_id and self._labels[frame.head_id].mode is Mode.BLIND)
                is_theirs = not is_blind and self._is_others(frame, author)
                may_edit = change.renumbers or not (is_blind or (is_theirs and not force))
                theirs, blind = theirs + is_theirs, blind + (is_blind and not may_edit)
                if may_edit or (change.deletes and not frame.head_id):
                    self._change_frame(row, frame, change, author, description)
            self._database.write("UPDATE track_changes SET theirs = ?, blind = ? WHERE id = ?", [theirs, blind, row])
            return self._made("id = ?", row)[0]

    def undo(self, key: str, *, author: str) -> tuple[MadeChange, int]:
        """Take a change back. Also returns how many frames keep their label, as it has been edited since."""
        with self._database.transaction():
            made = next(iter(self._made("key = ?", key)), None)
            if made is None or made.author != author:
                raise ThermdataError("You have made no such change, so you can't undo it.")
            shared = "SELECT change_id FROM changed_frames WHERE frame_id IN "
            shared += "(SELECT frame_id FROM changed_frames WHERE change_id = ?1)"
            if made.undone:
                return made, 0
            if later := self._made(f"id > ?1 AND NOT undone AND id IN ({shared})", made.id):
                raise ThermdataError(f"A later change must be undone first: {later[-1].description}.")
            query = "SELECT frame_id, earlier, later FROM changed_frames WHERE change_id = ?"
            rows = self._database.execute(query, [made.id]).fetchall()
            edited = sum(not self._restore(frame_id, *map(json.loads, columns)) for frame_id, *columns in rows)
            self._database.write("UPDATE track_changes SET undone = 1 WHERE id = ?", [made.id])
            return replace(made, undone=True), edited

    def history(self, frame_id: int) -> list[MadeChange]:
        """The changes that reached a frame, oldest first."""
        return self._made("id IN (SELECT change_id FROM changed_frames WHERE frame_id = ?)", frame_id)

    def revisions_made(self, frame_id: int) -> set[int]:
        """The frame's revisions that are part of a change."""
        rows = self._database.execute("SELECT earlier, later FROM changed_frames WHERE frame_id = ?", [frame_id])
        return {one for row in rows for one in _appended(*map(json.loads, row))}

    def last_change(self, frame_id: int) -> int:
        """The id of the last change that holds in a frame, or 0."""
        return max((change_id for change_id, *_ in self._holding(frame_id)), default=0)

    def rebased(self, edit: Edit, seen: int) -> Edit:
        """An edit as it would be had its author seen the changes after the one with the id `seen`."""
        for change_id, earlier, later in self._holding(edit.frame_id):
            if change_id > seen:
                frame, [made] = self._frames[edit.frame_id], self._made("id = ?", change_id)
                people, provenance = made.change.on_label(edit.people, edit.provenance, (frame.width, frame.height))
                old, new = (one["head_id"] and self._labels[one["head_id"]].key for one in (earlier, later))
                edit = replace(edit, people=people, provenance=provenance, base=new if edit.base == old else edit.base)
        return edit

    def not_people(self) -> dict[int, list[list[float]]]:
        """By frame, the boxes that were marked as not a person."""
        query = """
            SELECT frame_id, json_group_array(json(deleted_box))
            FROM track_changes JOIN changed_frames ON change_id = id
            WHERE json_extract(change, '$.verb') = 'reject' AND NOT undone AND deleted_box IS NOT NULL GROUP BY 1
        """
        return {frame_id: json.loads(boxes) for frame_id, boxes in self._database.execute(query)}

    def _frames_with(self, recording_id: int, tracks: list[int], between: tuple[int, int]) -> list[Frame]:
        rows = self._database.execute(_IN_RANGE, [recording_id, *between]).fetchall()
        found = np.zeros(len(rows), np.bool_)
        for column, unpack in enumerate([codec.unpack_people] * 2 + [codec.unpack_predictions] * 2, 1):
            blobs = [row[column] or b"" for row in rows]
            counts = np.array([*map(len, blobs)], int) // (codec.PERSON_BYTES if column < 3 else codec.PREDICTION_BYTES)
            found[np.repeat(np.arange(len(rows)), counts)[np.isin(unpack(b"".join(blobs)).tracks, tracks)]] = True
        return list(self._frames.each([rows[place][0] for place in np.flatnonzero(found)]))

    def _checked(
        self, recording_id: int, change: TrackChange, frames: list[Frame], between: tuple[int, int]
    ) -> TrackChange:
        name = self.name(recording_id, change.track)
        if not frames or change.track < 0:
            raise ThermdataError(f"Person {name} is in none of these frames.")
        if change.verb is Verb.SPLIT:
            if not self._frames_with(recording_id, [change.track], (0, between[0] - 1)):
                raise ThermdataError(f"Person {name} begins here, so there is nothing to split off.")
            return replace(change, other=self.new(recording_id))
        query = "SELECT 1 FROM tracks WHERE recording_id = ? AND number = ? AND number != ?"
        if change.renumbers and not self._database.value(query, [recording_id, change.other, change.track]):
            raise ThermdataError("Choose another person of this recording.")
        for frame in frames if change.verb is Verb.JOIN else ():
            if {change.track, change.other} <= set(self._shown_tracks(frame)):
                raise ThermdataError(
                    f"People {name} and {self.name(recording_id, change.other or 0)} are both in {frame.source}, "
                    f"frame {frame.index}, so they can't be one. Delete one of them there first."
                )
        return change

    def _shown_tracks(self, frame: Frame) -> list[int]:
        proposal_id = frame.carried_id or frame.proposal_id or 0
        shown = self._labels[frame.head_id].people if frame.head_id else self._proposals[proposal_id].predictions
        return [int(track) for track in shown.tracks]

    def _is_others(self, frame: Frame, author: str) -> bool:
        query = "SELECT 1 FROM leases WHERE frame_id = ? AND annotator != ? AND expires > ?"
        own = [r for r in self._labels.history(frame.id) if r.outcome is Outcome.APPLIED] if frame.head_id else []
        accepts = [r for r in own if r.action in (Action.ACCEPT, Action.APPROVE)]
        last = [*accepts[-1:], *[r for r in own if r.action is Action.EDIT][-1:]]
        mine = all(r.author == author for r in last if not accepts or r.id >= accepts[-1].id)
        return not mine or bool(self._database.value(query, [frame.id, author, time.time()]))

    def _change_frame(self, change_id: int, frame: Frame, change: TrackChange, author: str, note: str) -> None:
        earlier, boxes, size = self._columns(frame.id), [], (frame.width, frame.height)
        proposals = [self._proposals[one] for one in (frame.proposal_id, frame.carried_id) if one]
        for label in (self._labels[one] for one in dict.fromkeys((frame.accepted_id, frame.head_id)) if one):
            boxes += label.people.boxes[label.people.tracks == change.track].tolist()
            people, provenance = change.on_label(label.people, label.provenance, size)
            if people != label.people:
                self._labels.amend(replace(label, people=people, provenance=provenance, author=author, note=note))
        for proposal in proposals:
            boxes += proposal.predictions.boxes[proposal.predictions.tracks == change.track].tolist()
            if (predictions := change.on_identities(proposal.predictions)) != proposal.predictions:
                flagged = None if proposal.flagged is None else change.on_identities(proposal.flagged)
                self._proposals.amend(replace(proposal, predictions=predictions, flagged=flagged))
        if change.verb is Verb.TAG and change.track in self._shown_tracks(frame):
            self._frames.set_activity(frame, frame, change.activity)
        offered = frame.state is State.UNLABELLED and Blindness(self._database).offered(frame, author)
        if offered and not (change.renumbers or change.deletes):
            shown = self._proposals[offered]
            people, provenance = change.on_label(shown.draft(frame), shown.provenance, size)
            if people != shown.draft(frame):  # A corrected pose is a person's work, which no proposal may replace.
                draft: dict[str, Any] = {"people": people, "provenance": provenance, "proposal_id": shown.id}
                self._labels.save(Edit(frame_id=frame.id, action=Action.EDIT, author=author, base=None, **draft))
        if (later := self._columns(frame.id)) != earlier:
            box = json.dumps(boxes[0]) if change.deletes else None
            row = [frame.id, change_id, json.dumps(earlier), json.dumps(later), box]
            self._database.write("INSERT INTO changed_frames VALUES (?, ?, ?, ?, ?)", row)

    def _restore(self, frame_id: int, earlier: dict[str, Any], later: dict[str, Any]) -> bool:
        """Set back what a change set. Returns False if the label has been edited since, and so stays."""
        unedited = self._columns(frame_id)["head_id"] == later["head_id"]
        changed = {name for name in _COLUMNS if earlier[name] != later[name] and (unedited or name not in _LABEL)}
        changed |= {"carried_id"} if "proposal_id" in changed else set()  # One carried since has the change in it.
        values = ", ".join([*(f"{name} = :{name}" for name in changed), "changed = changed"])
        self._database.write(f"UPDATE frames SET {values} WHERE id = :id", earlier | {"id": frame_id})
        if unedited:
            for revision_id in _appended(earlier, later):
                self._database.write("UPDATE revisions SET outcome = ? WHERE id = ?", [Outcome.UNDONE, revision_id])
            query = "UPDATE queue_frames SET queued_at_id = ? WHERE frame_id = ? AND queued_at_id = ?"
            self._database.write(query, [earlier["accepted_id"], frame_id, later["accepted_id"]])
        return bool(unedited or earlier["activity"] != later["activity"])

    def _columns(self, frame_id: int) -> dict[str, Any]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM frames WHERE id = ?"
        return dict(self._database.execute(query, [frame_id]).fetchone())

    def _holding(self, frame_id: int) -> Iterator[tuple[int, dict[str, Any], dict[str, Any]]]:
        query = """
            SELECT id, earlier, later FROM changed_frames JOIN track_changes ON id = change_id
            WHERE frame_id = ? AND NOT undone ORDER BY id
        """
        for change_id, earlier, later in self._database.execute(query, [frame_id]).fetchall():
            yield change_id, json.loads(earlier), json.loads(later)

    def _made(self, condition: str, *parameters: object) -> list[MadeChange]:
        query = f"""
            SELECT id, key, author, created, change, description,
                   (SELECT count(*) FROM changed_frames WHERE change_id = id) AS frames, theirs, blind, undone
            FROM track_changes WHERE {condition} ORDER BY id
        """
        rows = self._database.execute(query, parameters)
        return [MadeChange(**{**row, "change": _change(row["change"]), "undone": bool(row["undone"])}) for row in rows]


def _change(text: str) -> TrackChange:
    fields = json.loads(text)
    return TrackChange(**fields | {"verb": Verb(fields["verb"])})


def _appended(earlier: dict[str, Any], later: dict[str, Any]) -> set[int]:
    return {later[name] for name in ("head_id", "accepted_id") if later[name] != earlier[name]}
