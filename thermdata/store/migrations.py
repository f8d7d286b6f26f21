"""Bringing a database from an earlier format, or from nothing, to the current schema.

A step only reshapes the data of the format before it, and never changes once it is released. After the last step,
every table is rebuilt as `schema/` declares it, so a migrated project has just the schema of a new one.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import compress
from pathlib import Path

import numpy as np

from thermdata.pose import People, Predictions
from thermdata.pose.validity import fault, mended
from thermdata.store import codec, provenance
from thermdata.store.provenance import Origin, Provenance

_OBJECTS = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'"


def migrate(database: sqlite3.Connection, found: int) -> None:
    """Call it in a transaction, with foreign keys off."""
    for kind, name, _ in database.execute(f"{_OBJECTS} AND type != 'table'").fetchall():
        database.execute(f"DROP {kind} {name}")
    for step in STEPS[found - 1 :] if found else ():
        step(database)
    _rebuild(database)
    database.execute("INSERT OR IGNORE INTO settings VALUES ('id', lower(hex(randomblob(16))))")
    database.execute(f"PRAGMA user_version = {current_format()}")


def current_format() -> int:
    return len(STEPS) + 1


def _rebuild(database: sqlite3.Connection) -> None:
    with closing(sqlite3.connect(":memory:")) as fresh:
        for script in sorted(Path(__file__).with_name("schema").glob("*.sql")):
            fresh.executescript(script.read_text("utf-8"))
        schema = fresh.execute(f"{_OBJECTS} ORDER BY type != 'table'").fetchall()
    tables = [name for _, name, _ in database.execute(_OBJECTS)]
    for table in tables:
        database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for _, name, declaration in schema:
        database.execute(declaration)
        if name in tables:
            shared = "SELECT name FROM pragma_table_info(?) INTERSECT SELECT name FROM pragma_table_info(?)"
            columns = ", ".join(column for (column,) in database.execute(shared, [name, f"old_{name}"]))
            database.execute("UPDATE sqlite_sequence SET name = ? WHERE name = ?", [name, f"old_{name}"])
            database.execute(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
            database.execute(f"DROP TABLE old_{name}")


_TO_FORMAT_2 = """
    ALTER TABLE revisions RENAME origin TO mode;
    ALTER TABLE revisions ADD provenance;
    ALTER TABLE frames ADD position;
    UPDATE frames SET position = place FROM (
        SELECT id, row_number() OVER (PARTITION BY recording_id ORDER BY frame_index, id) - 1 AS place FROM frames
    ) ranked WHERE ranked.id = frames.id;
    ALTER TABLE run_frames ADD sha256;
    ALTER TABLE run_frames ADD frame_index;
    UPDATE run_frames SET (sha256, frame_index) = (
        SELECT sha256, frame_index FROM frames f JOIN sources s ON s.id = source_id WHERE f.id = frame_id
    );
    CREATE TABLE tracks AS SELECT DISTINCT recording_id, j.value AS number FROM (
        SELECT frame_id, tracks_in(people, 1) AS numbers FROM revisions
        UNION ALL SELECT frame_id, tracks_in(predictions, 0) FROM proposals
    ) JOIN frames f ON f.id = frame_id, json_each(numbers) j WHERE j.value >= 0
"""


def _to_format_2(database: sqlite3.Connection) -> None:
    """Add the frames' order in time, the tracks, and each person's provenance."""
    unpack = codec.unpack_predictions, codec.unpack_people
    database.create_function("tracks_in", 2, lambda data, is_label: str(unpack[is_label](data).tracks.tolist()))
    for statement in _TO_FORMAT_2.split(";"):
        database.execute(statement)
    query = """
        SELECT r.mode, r.people, r.touched, b.people, b.provenance, p.predictions, p.draft, p.method, p.model_id
        FROM revisions r LEFT JOIN revisions b ON b.key = r.base LEFT JOIN proposals p ON p.id = r.proposal_id
        WHERE r.id = ?
    """
    for (row,) in database.execute("SELECT id FROM revisions ORDER BY id").fetchall():
        found = _provenance_in_format_1(*database.execute(query, [row]).fetchone())
        database.execute("UPDATE revisions SET provenance = ? WHERE id = ?", [provenance.to_json(found), row])
    _mend_labels(database)


def _mend_labels(database: sqlite3.Connection) -> None:
    """Format 1 took labels that can't be exported or trained on. Put a mended revision in the place of each."""
    query = """
        SELECT r.id, f.id, width, height, r.people, provenance FROM frames f
        JOIN revisions r ON r.id IN (head_id, accepted_id) ORDER BY r.id
    """
    copy = """
        INSERT INTO revisions (
            key, frame_id, base, action, author, mode, created, seconds, note, proposal_id, outcome, state, poses,
            provenance, people
        ) SELECT
            key || ' mended', frame_id, key, 'amend', author, mode, created, 0, :note, proposal_id, outcome, state,
            :poses, :provenance, :people
        FROM revisions WHERE id = :old
    """
    for old, frame, width, height, label, origins in database.execute(query).fetchall():
        if wrong := fault(people := codec.unpack_people(label), width, height):
            people, kept = mended(people, width, height)
            values = {"old": old, "frame": frame, "count": len(people), "people": codec.pack(people)}
            values |= {"note": f"Mended, as {wrong}", "poses": int(people.posed.sum())}
            values["provenance"] = provenance.to_json(compress(provenance.from_json(origins), kept))
            values["new"] = database.execute(copy, values).lastrowid
            for update in (
                "UPDATE frames SET head_id = :new WHERE id = :frame AND head_id = :old",
                "UPDATE tallies SET people = people + :count - (SELECT people FROM frames WHERE id = :frame) "
                "WHERE (recording_id, split, state, blind, repeat) = (SELECT recording_id, coalesce(split, ''), state, "
                "blind, repeat IS NOT NULL FROM frames WHERE id = :frame AND accepted_id = :old)",
                "UPDATE frames SET accepted_id = :new, people = :count WHERE id = :frame AND accepted_id = :old",
                "UPDATE queue_frames SET queued_at_id = :new WHERE frame_id = :frame AND queued_at_id = :old",
            ):
                database.execute(update, values)


def _provenance_in_format_1(
    mode: str,
    label: bytes,
    touched: bytes | None,
    base: bytes | None,
    base_provenance: str | None,
    predictions: bytes | None,
    draft: bytes | None,
    method: str | None,
    model_id: int | None,
) -> list[Provenance]:
    """Trace people to the revision before, or to the proposal, by a box or a joint that has stayed just where it was.

    The rest may have been drawn, or asked of the model with a double click, which left no record.
    """
    people = codec.unpack_people(label)
    if mode == "import":
        return [Provenance(Origin.IMPORTED)] * len(people)
    if mode == "blind":
        return [Provenance(Origin.MANUAL, None, tuple(np.flatnonzero(row).tolist())) for row in people.labelled]
    before = codec.unpack_people(base or b"")
    proposed: People | Predictions = (
        codec.unpack_people(draft) if draft else codec.unpack_predictions(predictions or b"")
    )
    from_proposal = Provenance(Origin.PROPAGATED if method == "carried" else Origin.MODEL, model_id)
    known = [*provenance.from_json(base_provenance or "[]"), *[from_proposal] * len(proposed), Provenance()]
    joints, boxes = (np.concatenate([getattr(before, x), getattr(proposed, x)]) for x in ("joints", "boxes"))
    stayed = (people.joints[:, None] == joints).all(axis=3) & people.joints[:, None].any(axis=3)
    same = stayed.any(axis=2) | (people.boxes[:, None] == boxes).all(axis=2)
    result = []
    for row, earlier in enumerate(np.c_[same, np.ones(len(people))].argmax(axis=1)):
        moved = set(known[earlier].touched)
        if touched and known[earlier].model_id:
            moved = set(np.flatnonzero(np.frombuffer(touched, np.bool_).reshape(len(people), -1)[row]).tolist())
        elif earlier < len(before):
            changed = (people.joints[row] != joints[earlier]).any(axis=1)
            moved |= set(np.flatnonzero(changed | (people.visibility[row] != before.visibility[earlier])).tolist())
        result.append(known[earlier]._replace(touched=tuple(sorted(moved))))
    return result


_TO_FORMAT_3 = """
    UPDATE frames SET people = headcount(r.people) FROM revisions r WHERE r.id = accepted_id AND frames.people;
    UPDATE tallies SET people = counted FROM (
        SELECT recording_id AS r, coalesce(split, '') AS p, state AS s, blind AS b, repeat IS NOT NULL AS t,
            sum(people) AS counted
        FROM frames GROUP BY 1, 2, 3, 4, 5
    ) WHERE (recording_id, split, state, blind, repeat) = (r, p, s, b, t)
"""


def _to_format_3(database: sqlite3.Connection) -> None:
    """Count each frame's people again, without its crowd regions."""
    database.create_function("headcount", 1, lambda data: codec.unpack_people(data).headcount)
    for statement in _TO_FORMAT_3.split(";"):
        database.execute(statement)


STEPS: list[Callable[[sqlite3.Connection], None]] = [_to_format_2, _to_format_3]
