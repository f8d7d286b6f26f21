"""Labels as append-only revisions, and the rules by which a revision changes its frame."""

import json
import sqlite3
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from thermdata.pose import People
from thermdata.store import codec, provenance
from thermdata.store.database import Database
from thermdata.store.frames import Frame, State, enter_tracks
from thermdata.store.provenance import Origin, Provenance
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


_STATE_AFTER = {
    Action.ACCEPT: State.DONE,
    Action.APPROVE: State.APPROVED,
    Action.SEND_BACK: State.SENT_BACK,
    Action.EXCLUDE: State.EXCLUDED,
}


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, revision_id: int) -> Revision:
        return self._where("id = ?", revision_id)[0]

    def accepted(self, frames: Sequence[Frame]) -> list[People]:
        """Of each of these done frames."""
        return [codec.unpack_people(people) for (people,) in self._of_each("people", [f.accepted_id for f in frames])]

    def beginnings(self, revision_ids: Sequence[int | None]) -> list[tuple[set[int], set[Origin]]]:
        """The models that each label began from, and the origins of its people and of whatever it replaced."""
        # Approving or correcting an imported label doesn't make it blind, even if it has nobody.
        columns = """
            provenance, (SELECT model_id FROM proposals WHERE id = r.proposal_id),
            mode != 'blind' AND EXISTS (
                SELECT 1 FROM revisions WHERE frame_id = r.frame_id AND mode = 'import' AND outcome = 'applied'
            )
        """
        found = []
        for text, proposer, imported in self._of_each(columns, revision_ids):
            people = provenance.from_json(text)
            models = {model for model in (proposer, *(person.model_id for person in people)) if model}
            found.append((models, {person.origin for person in people} | ({Origin.IMPORTED} if imported else set())))
        return found

    def history(self, frame_id: int) -> list[Revision]:
        """Every revision of a frame, oldest first."""
        return self._where("frame_id = ?", frame_id)

    def latest_blind(self, frame_id: int, author: str) -> Revision | None:
        condition = "mode = 'blind' AND frame_id = ? AND author = ? AND outcome != 'conflict'"
        revisions = self._where(condition, frame_id, author)
        return revisions[-1] if revisions else None

    def accepted_blind(self) -> list[Revision]:
        """Each annotator's last accepted blind label of each frame."""
        return self._where(
            "id IN (SELECT max(id) FROM revisions WHERE mode = 'blind' AND action = 'accept' "
            "AND outcome != 'conflict' GROUP BY frame_id, author)"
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
                raise ThermdataError(f"This project has no frame {edit.frame_id}.")
            outcome = self._outcome(edit, frame)
            state = self._state_after(edit, State(frame["state"])) if outcome is Outcome.APPLIED else frame["state"]
            stamps = {"id": 0, "created": 0, "outcome": outcome, "state": State(state), "effort": effort}
            revision = self._append(Revision(**vars(edit) | {"provenance": _provenance(edit)}, **stamps))
            if outcome is Outcome.APPLIED:
                counts = edit.action in (Action.ACCEPT, Action.APPROVE)
                accepted = (revision.id, len(edit.people)) if counts else (frame["accepted_id"], frame["people"])
                self._database.write(
                    "UPDATE frames SET state = ?, head_id = ?, accepted_id = ?, people = ? WHERE id = ?",
                    [state, None if state is State.UNLABELLED else revision.id, *accepted, edit.frame_id],
                )
            return revision

    def amend(self, changed: Revision) -> None:
        """Append a changed copy of a frame's head or accepted revision, which takes its place. The state stays."""
        with self._database.transaction():
            state = State(self._database.value("SELECT state FROM frames WHERE id = ?", [changed.frame_id]))
            copy = replace(changed, key=uuid.uuid4().hex, base=changed.key, action=Action.AMEND, seconds=0, state=state)
            ids = {"old": changed.id, "new": self._append(copy).id, "frame": copy.frame_id, "people": len(copy.people)}
            for query in (
                "UPDATE frames SET head_id = :new WHERE id = :frame AND head_id = :old",
                "UPDATE frames SET accepted_id = :new, people = :people WHERE id = :frame AND accepted_id = :old",
                "UPDATE queue_frames SET queued_at_id = :new WHERE frame_id = :frame AND queued_at_id = :old",
            ):
                self._database.write(query, ids)

    def _append(self, revision: Revision) -> Revision:
        row = vars(revision) | {
            "id": None,
            "created": time.time(),
            "people": codec.pack(revision.people),
            "provenance": provenance.to_json(revision.provenance),
            "poses": int(revision.people.posed.sum()),
        }
        effort = row.pop("effort")
        revision_id = self._database.insert("revisions", **row, **(vars(effort) if effort else {}))
        enter_tracks(self._database, revision.frame_id, revision.people)
        return replace(revision, id=revision_id, created=row["created"])

    def _outcome(self, edit: Edit, frame: sqlite3.Row) -> Outcome:
        head = self[frame["head_id"]] if frame["head_id"] else None
        if head is None or head.key == edit.base:
            return Outcome.APPLIED
        if edit.mode is not Mode.BLIND:
            return Outcome.CONFLICT
        if head.mode is Mode.BLIND and head.author == edit.author:
            return Outcome.CONFLICT
        # A blind label counts if it is the first to be finished, or if a blind list asked for one in this one's place.
        wanted = frame["state"] == State.DRAFT or (head.mode is not Mode.BLIND and self._in_blind_list(frame))
        return Outcome.APPLIED if edit.action is Action.ACCEPT and wanted else Outcome.SECOND_OPINION

    def _in_blind_list(self, frame: sqlite3.Row) -> bool:
        query = "SELECT 1 FROM queues JOIN queue_frames ON queue_id = id WHERE purpose = 'blind' AND frame_id = ?"
        return frame["state"] != State.EXCLUDED and bool(self._database.value(query, [frame["id"]]))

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
        effort=None if row["drags"] is None else Effort(row["drags"], bool(row["untouched"])),
    )
