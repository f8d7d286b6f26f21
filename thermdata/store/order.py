"""Moving a recording's new frames into their places in time, and keeping right what depends on those places."""

import json
from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np

from thermdata.store.database import Database


def reorder(database: Database, recording_id: int, places: Sequence[int]) -> None:
    """`places` has the new position of the frame at each present position."""
    if not (moves := [(old, new) for old, new in enumerate(places) if old != new]):
        return
    query = "SELECT id FROM frames WHERE recording_id = ? ORDER BY position"
    ids = [frame_id for (frame_id,) in database.execute(query, [recording_id])]
    query = "UPDATE frames SET position = value ->> 1 FROM json_each(?) WHERE frames.id = value ->> 0"
    database.write(query, [json.dumps([(ids[old], new) for old, new in moves])])
    _move_stretches(database, recording_id, places)


def inherit(database: Database, recording_id: int, first_new: int) -> None:
    """Give new frames what the older ones on both sides of them share: an activity, and people who were deleted."""
    query = "SELECT id, activity FROM frames WHERE recording_id = ? ORDER BY position"
    rows = database.execute(query, [recording_id]).fetchall()
    runs = [list(run) for _, run in groupby(rows, lambda row: row["id"] >= first_new)]
    for (*_, before), new, (after, *_) in zip(runs, runs[1:], runs[2:], strict=False):
        if new[0]["id"] >= first_new:
            ids = [row["id"] for row in new]
            if before["activity"] and before["activity"] == after["activity"]:
                query = "UPDATE frames SET activity = ? WHERE id IN (SELECT value FROM json_each(?))"
                database.write(query, [before["activity"], json.dumps(ids)])
            _inherit_deletions(database, before["id"], ids, after["id"])


def _move_stretches(database: Database, recording_id: int, places: Sequence[int]) -> None:
    """An editor's stretch keeps its frames, and gains the new ones among and after them."""
    # New frames come last in `places`, and a stretch may reach past the recording's end.
    rising: list[int] = list(accumulate(places, lambda before, place: max(before + 1, place)))

    def moved(position: int) -> int:
        known = min(position, len(rising) - 1)
        return rising[known] + position - known

    query = "SELECT id, first, last FROM stretches WHERE recording_id = ?"
    for row, first, last in database.execute(query, [recording_id]).fetchall():
        database.write(
            "UPDATE stretches SET first = ?, last = ? WHERE id = ?", [moved(first), moved(last + 1) - 1, row]
        )


def _inherit_deletions(database: Database, before: int, new: Sequence[int], after: int) -> None:
    """So that proposals don't bring back a deleted track between the frames that it was deleted from."""
    query = """
        SELECT change_id, a.earlier, a.deleted_box, b.deleted_box
        FROM changed_frames a JOIN changed_frames b USING (change_id)
        WHERE a.frame_id = ? AND b.frame_id = ? AND a.deleted_box IS NOT NULL AND b.deleted_box IS NOT NULL
    """
    for change_id, columns, first, last in database.execute(query, [before, after]).fetchall():
        unchanged = json.dumps(dict.fromkeys(json.loads(columns)))
        boxes = np.linspace(json.loads(first), json.loads(last), len(new) + 2)[1:-1]
        for frame_id, box in zip(new, boxes.tolist(), strict=True):
            values = [frame_id, change_id, unchanged, unchanged, json.dumps(box)]
            database.write("INSERT INTO changed_frames VALUES (?, ?, ?, ?, ?)", values)
