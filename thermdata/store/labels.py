"""Labels as append-only revisions, and the rules by which a revision changes its frame."""

import json
import sqlite3
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from thermdata.pose import People
from thermdata.pose.validity import fault
from thermdata.store import codec, provenance
from thermdata.store.blindness import UNAIDED, Blindness
from thermdata.store.database import Database
from thermdata.store.frames import Frame, State, enter_tracks, no_frame
from thermdata.store.provenance import Aid, Origin, Provenance, aids_from_json, aids_in, aids_to_json
from thermdata.support.errors import ThermdataError


class Action(StrEnum):
    EDIT = "edit"
    ACCEPT = "accept"
    APPROVE = "approve"
    SEND_BACK = "send_back"
    EXCLUDE = "exclude"
    INCLUDE = "include"
    AMEND = "amend"
    """Part of a change to many frames, such as joining two tracks."""


class Mode(StrEnum):
    """How a save was made."""

    EDITOR = "editor"
    BLIND = "blind"
    """Made with proposals and other people's labels hidden."""
    IMPORT = "import"


class Outcome(StrEnum):
    APPLIED = "applied"
    """It became the frame's head."""
    CONFLICT = "conflict"
    """Somebody else saved first. Theirs is the head, and this one is kept beside it."""
    SECOND_OPINION = "second_opinion"
    """A blind label of a frame that has a label already, kept to measure agreement."""
    UNDONE = "undone"
    """Part of a change to a track that was taken back."""


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A save: all the people of a frame, and what is to become of it."""

    frame_id: int
    people: People
    action: Action
    author: str
    base: str | None
    """The key of the revision that this one builds on."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Chosen by whoever saves, so that a retry is harmless and later edits can name it before it is stored."""
    mode: Mode = Mode.EDITOR
    seconds: float = 0
    """Time spent on the frame since the base."""
    note: str = ""
    proposal_id: int | None = None
    """The proposal that the label began from."""
    provenance: Sequence[Provenance] = ()
    """One for each person. A blind save or an import needs none; otherwise the origins are then unknown."""
    aids: frozenset[Aid] = frozenset()
    """All that may have shaped the label. The store adds those that it knows of; see `Labels._aids_of_edit`."""


@dataclass(frozen=True)
class Effort:
    """How a label differs from the proposal that it began from."""

    drags: int
    untouched: bool


@dataclass(frozen=True, kw_only=True)
class Revision(Edit):
    id: int
    created: float
    outcome: Outcome
    state: State
    """The frame's state after it."""
    effort: Effort | None


class Outline(NamedTuple):
    """A revision without its people, who take far longer to read than all the rest."""

    id: int
    key: str
    created: float
    author: str
    action: Action
    mode: Mode
    outcome: Outcome
    people: int


_STATE_AFTER = {
    Action.ACCEPT: State.DONE,
    Action.APPROVE: State.APPROVED,
    Action.SEND_BACK: State.SENT_BACK,
    Action.EXCLUDE: State.EXCLUDED,
}
_ABOUT_THE_FRAME = (Action.EXCLUDE, Action.INCLUDE)
"""These hold whoever's label the frame has."""


class Labels:
    def __init__(self, database: Database) -> None:
        self._database, self._blindness = database, Blindness(database)

    def __getitem__(self, revision_id: int) -> Revision:
        return self._where("id = ?", revision_id)[0]

    def accepted(self, frames: Sequence[Frame]) -> list[People]:
        """Of each of these done frames."""
        return [codec.unpack_people(people) for (people,) in self._of_each("people", [f.accepted_id for f in frames])]

    def provenance(self, revision_ids: Sequence[int | None]) -> list[tuple[Provenance, ...]]:
        return [provenance.from_json(people) for (people,) in self._of_each("provenance", revision_ids)]

    def aids(self, revision_ids: Sequence[int | None]) -> list[frozenset[Aid]]:
        """All that may have shaped each label. Format 1 kept only where its people and the frame's label began."""
        columns = """
            aids, provenance, (SELECT model_id FROM proposals WHERE id = r.proposal_id),
            aids IS NULL AND mode != 'blind' AND EXISTS (
                SELECT 1 FROM revisions WHERE frame_id = r.frame_id AND mode = 'import' AND outcome = 'applied'
            )
        """
        found = []
        for stored, people, proposer, imported in self._of_each(columns, revision_ids):
            began = [Aid(Origin.MODEL, proposer)] * bool(proposer) + [Aid(Origin.IMPORTED)] * bool(imported)
            found.append(aids_from_json(stored) if stored else aids_in(provenance.from_json(people)).union(began))
        return found

    def beginnings(self, revision_ids: Sequence[int | None]) -> list[tuple[set[int], set[Origin]]]:
        """The models and the origins of each label's aids. A blind label has no model, and no origin but manual."""
        return [
            ({aid.model_id for aid in aids if aid.model_id}, {aid.origin for aid in aids})
            for aids in self.aids(revision_ids)
        ]

    def history(self, frame_id: int) -> list[Revision]:
        """Every revision of a frame, oldest first."""
        return self._where("frame_id = ?", frame_id)

    def outlines(self, frame_id: int) -> list[Outline]:
        """Of every revision of a frame, oldest first."""
        columns = f"id, key, created, author, action, mode, outcome, length(people) / {codec.PERSON_BYTES}"
        rows = self._database.execute(f"SELECT {columns} FROM revisions WHERE frame_id = ? ORDER BY id", [frame_id])
        return [Outline(r[0], r[1], r[2], r[3], Action(r[4]), Mode(r[5]), Outcome(r[6]), r[7]) for r in rows]

    def doubt(self, frame_id: int) -> str | None:
        """Why an import left the frame as a draft, until somebody accepts it."""
        query = (
            "SELECT iif(action = 'edit', note, NULL) FROM revisions WHERE frame_id = ? AND outcome = 'applied' "
            "AND (action IN ('accept', 'approve') OR (action = 'edit' AND mode = 'import')) ORDER BY id DESC LIMIT 1"
        )
        note: str | None = self._database.value(query, [frame_id])
        return note

    def latest_blind(self, frame_id: int, author: str) -> Revision | None:
        condition = "mode = 'blind' AND frame_id = ? AND author = ? AND outcome != 'conflict' AND action != 'amend'"
        return next(
            iter(self._where(f"id = (SELECT max(id) FROM revisions WHERE {condition})", frame_id, author)), None
        )

    def has_counted_blind(self, frame_id: int, author: str) -> bool:
        """Whether a blind label of theirs has been the frame's accepted one."""
        condition = "mode = 'blind' AND frame_id = ? AND author = ? AND outcome = 'applied' AND action = 'accept'"
        return bool(self._database.value(f"SELECT 1 FROM revisions WHERE {condition}", [frame_id, author]))

    def accepted_blind(self) -> list[Revision]:
        """Each annotator's last accepted blind label of each frame, made before they saw any other or a proposal."""
        return self._where(
            "id IN (SELECT max(id) FROM revisions WHERE mode = 'blind' AND action = 'accept' "
            f"AND outcome != 'conflict' AND {UNAIDED} GROUP BY frame_id, author)"
        )

    def conflicts(self) -> list[Revision]:
        """Saves that lost to another one, on frames that nobody has worked on since."""
        return self._where(
            "id IN (SELECT max(r.id) FROM revisions r JOIN frames f ON f.id = r.frame_id "
            "WHERE outcome = 'conflict' AND r.id > f.head_id GROUP BY frame_id)"
        )

    def save(self, edit: Edit, effort: Effort | None = None) -> Revision:
        """Append a revision, whatever it is based on: nobody's work is dropped. See its `outcome`."""
        with self._database.transaction():
            if stored := self._where("key = ?", edit.key):
                return stored[0]
            frame = self._database.execute("SELECT * FROM frames WHERE id = ?", [edit.frame_id]).fetchone()
            if frame is None:
                raise no_frame(self._database, edit.frame_id)
            if wrong := fault(edit.people, frame["width"], frame["height"]):
                raise ThermdataError(f"In this frame, {wrong}. Correct or delete them.")
            head = self[frame["head_id"]] if frame["head_id"] else None
            outcome = self._outcome(edit, frame, head)
            state = self._state_after(edit, State(frame["state"])) if outcome is Outcome.APPLIED else frame["state"]
            given: dict[str, Any] = vars(edit) | {"provenance": _provenance(edit), "aids": self._aids_of_edit(edit)}
            stamps: dict[str, Any] = {"id": 0, "created": 0, "outcome": outcome, "state": State(state)}
            revision = self._append(Revision(**given, **stamps, effort=effort))
            if outcome is Outcome.APPLIED:
                counts = edit.action in (Action.ACCEPT, Action.APPROVE)
                accepted = (revision.id, edit.people.headcount) if counts else (frame["accepted_id"], frame["people"])
                self._database.write(
                    "UPDATE frames SET state = ?, head_id = ?, accepted_id = ?, people = ? WHERE id = ?",
                    [state, None if state is State.UNLABELLED else revision.id, *accepted, edit.frame_id],
                )
            elif outcome is Outcome.SECOND_OPINION:
                # Its author's view of the frame has changed, though the frame hasn't.
                self._database.write("UPDATE frames SET changed = changed WHERE id = ?", [edit.frame_id])
                if head and edit.action in _ABOUT_THE_FRAME:
                    self.save_unchanged(head, edit.action, edit.author)
            return revision

    def save_unchanged(self, head: Revision, action: Action, author: str) -> Revision:
        """Exclude or include a frame, and leave its label as it is, without the author's having seen it."""
        kept = {name: getattr(head, name) for name in ("frame_id", "people", "proposal_id", "provenance")}
        return self.save(Edit(**kept, action=action, author=author, base=head.key))

    def amend(self, changed: Revision) -> None:
        """Append a changed copy of a frame's head or accepted revision, which takes its place. The state stays."""
        with self._database.transaction():
            state = State(self._database.value("SELECT state FROM frames WHERE id = ?", [changed.frame_id]))
            copy = replace(changed, key=uuid.uuid4().hex, base=changed.key, action=Action.AMEND, seconds=0, state=state)
            copy = replace(copy, aids=self.aids([changed.id])[0] | changed.aids)
            ids = {"old": changed.id, "new": self._append(copy).id}
            ids |= {"frame": copy.frame_id, "people": copy.people.headcount}
            for query in (
                "UPDATE frames SET head_id = :new WHERE id = :frame AND head_id = :old",
                "UPDATE frames SET accepted_id = :new, people = :people WHERE id = :frame AND accepted_id = :old",
                "UPDATE queue_frames SET queued_at_id = :new WHERE frame_id = :frame AND queued_at_id = :old",
            ):
                self._database.write(query, ids)

    def _append(self, revision: Revision) -> Revision:
        row: dict[str, Any] = vars(revision) | {
            "id": None,
            "created": time.time(),
            "people": codec.pack(revision.people),
            "provenance": provenance.to_json(revision.provenance),
            "aids": aids_to_json(revision.aids),
            "poses": int(revision.people.posed.sum()),
        }
        effort = row.pop("effort")
        revision_id = self._database.insert("revisions", **row, **(vars(effort) if effort else {}))
        enter_tracks(self._database, revision.frame_id, revision.people)
        return replace(revision, id=revision_id, created=row["created"])

    def _aids_of_edit(self, edit: Edit) -> frozenset[Aid]:
        """A label keeps the aids of the one that it builds on. A change adds all that its author has seen of the frame.

        So help counts even if the person whom it gave was deleted, and approving a label as it is adds none.
        """
        own = edit.aids | aids_in(_provenance(edit))
        own |= {Aid(one.origin, one.model_id) for one in edit.provenance if one.model_id}
        if proposer := self._database.value("SELECT model_id FROM proposals WHERE id = ?", [edit.proposal_id]):
            own |= {Aid(Origin.MODEL, proposer)}
        base = next(iter(self._where("key = ? AND frame_id = ?", edit.base, edit.frame_id)), None)
        inherited = self.aids([base.id])[0] if base else frozenset()
        if edit.mode is Mode.IMPORT:
            own |= set() if edit.provenance or edit.aids else {Aid(Origin.IMPORTED)}
            # One that is vouched for as a whole owes nothing to the label that it replaces.
            return inherited | own if Aid(Origin.IMPORTED) in own else own
        if base and base.people == edit.people:
            return inherited | own
        self._blindness.note(edit.frame_id, edit.author, own)
        shown = self._blindness.shown(edit.frame_id, edit.author)
        # To review a label is no help. To label a frame anew after seeing its label is.
        relabelled = edit.mode is Mode.BLIND and not base and Aid(Origin.MANUAL) in shown
        return inherited | shown | ({Aid(Origin.UNKNOWN)} if relabelled else set())

    def _outcome(self, edit: Edit, frame: sqlite3.Row, head: Revision | None) -> Outcome:
        if head is None or head.key == edit.base or self._was_only_sent_back(head, edit):
            return Outcome.APPLIED
        if edit.mode is not Mode.BLIND:
            return Outcome.CONFLICT
        if edit.action in _ABOUT_THE_FRAME:
            return Outcome.SECOND_OPINION
        # Only a label that its author made beside another can be a second opinion, never a fix to their own.
        own_head = head.mode is Mode.BLIND and head.author == edit.author and head.action is not Action.AMEND
        if own_head or self.has_counted_blind(edit.frame_id, edit.author):
            return Outcome.CONFLICT
        # A blind label counts if it is the first to be finished, or if a blind list asked for one in this one's place.
        wanted = frame["state"] == State.DRAFT or self._blindness.wants_label(edit.frame_id, edit.author)
        return Outcome.APPLIED if edit.action is Action.ACCEPT and wanted else Outcome.SECOND_OPINION

    def _was_only_sent_back(self, head: Revision, edit: Edit) -> bool:
        """Whether an edit's base was sent back meanwhile, unchanged. An accept would skip the note, so it conflicts."""
        if (head.action, edit.action, head.base) != (Action.SEND_BACK, Action.EDIT, edit.base):
            return False
        return any(base.people == head.people for base in self._where("key = ?", edit.base))

    def state_if_included(self, frame_id: int) -> State:
        """A frame's state, were it not excluded."""
        applied = "FROM revisions WHERE frame_id = ? AND outcome = 'applied'"
        last = self._database.value(f"SELECT state {applied} AND state != 'excluded' ORDER BY id DESC", [frame_id])
        if last not in (None, State.UNLABELLED):
            return State(last)
        edited = self._database.value(f"SELECT 1 {applied} AND action = 'edit'", [frame_id])
        return State.DRAFT if edited else State.UNLABELLED

    def _state_after(self, edit: Edit, state: State) -> State:
        """The editor applies the same rule before the server answers, in sync/local-frame.js."""
        if edit.action is Action.INCLUDE:
            return self.state_if_included(edit.frame_id)
        return _STATE_AFTER.get(edit.action, State.DRAFT if state is State.UNLABELLED else state)

    def _of_each(self, columns: str, revision_ids: Sequence[int | None]) -> list[sqlite3.Row]:
        query = f"SELECT {columns} FROM json_each(?) j CROSS JOIN revisions r ON r.id = j.value"
        return self._database.execute(query, [json.dumps(revision_ids)]).fetchall()

    def _where(self, condition: str, *parameters: object) -> list[Revision]:
        rows = self._database.execute(f"SELECT * FROM revisions WHERE {condition} ORDER BY id", parameters)
        return [_revision(row) for row in rows]


def _provenance(edit: Edit) -> tuple[Provenance, ...]:
    """A blind save is all manual, and every joint of a manual person counts as touched."""
    origin = {Mode.BLIND: Origin.MANUAL, Mode.IMPORT: Origin.IMPORTED}.get(edit.mode, Origin.UNKNOWN)
    given = (
        edit.provenance if edit.provenance and edit.mode is not Mode.BLIND else [Provenance(origin)] * len(edit.people)
    )
    return tuple(
        one._replace(touched=tuple(np.flatnonzero(joints).tolist())) if one.origin is Origin.MANUAL else one
        for one, joints in zip(given, edit.people.labelled, strict=True)
    )


def _revision(row: sqlite3.Row) -> Revision:
    plain = ("id", "key", "frame_id", "base", "author", "created", "seconds", "note", "proposal_id")
    return Revision(
        **{name: row[name] for name in plain},
        action=Action(row["action"]),
        mode=Mode(row["mode"]),
        outcome=Outcome(row["outcome"]),
        state=State(row["state"]),
        people=codec.unpack_people(row["people"]),
        provenance=provenance.from_json(row["provenance"]),
        aids=aids_from_json(row["aids"] or "[]"),
        effort=None if row["drags"] is None else Effort(row["drags"], bool(row["untouched"])),
    )
