"""Audit findings that somebody has judged to be no error. Each holds for as long as the label's poses stay the same."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from thermdata.pose import People
from thermdata.store import codec
from thermdata.store.database import Database

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Dismissal:
    kind: str
    joints: tuple[int, ...]
    box: Box
    """Of the person concerned, who may be missing from the label."""
    author: str


class Dismissals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, frame_id: int, label: People, dismissal: Dismissal, *, dismissed: bool = True) -> None:
        """Dismiss a finding on this label, or restore it. The label need not be the frame's accepted one yet."""
        key = [frame_id, _digest(label), dismissal.kind, json.dumps(dismissal.joints)]
        key.append(json.dumps([side + 0.0 for side in dismissal.box]))
        with self._database.transaction():
            if dismissed:
                self._database.write(
                    "INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?, ?, ?, ?)", [*key, dismissal.author]
                )
            else:
                same = "(frame_id, label, kind, joints, box) = (?, ?, ?, ?, ?)"
                self._database.write(f"DELETE FROM dismissals WHERE {same}", key)
            # Open editors and FiftyOne then fetch the frame again.
            self._database.write("UPDATE frames SET changed = changed WHERE id = ?", [frame_id])

    def holding(self, frame_ids: Collection[int]) -> dict[int, list[Dismissal]]:
        """By frame, those that were made on the label that is accepted now."""
        query = """
            SELECT d.*, r.people FROM dismissals d JOIN frames f ON f.id = d.frame_id
            JOIN revisions r ON r.id = accepted_id WHERE d.frame_id IN (SELECT value FROM json_each(?))
        """
        rows, found = self._database.execute(query, [json.dumps(list(frame_ids))]), defaultdict(list)
        for frame_id, label, kind, joints, box, author, people in rows:
            if label == _digest(codec.unpack_people(people)):
                found[frame_id].append(Dismissal(kind, tuple(json.loads(joints)), tuple(json.loads(box)), author))
        return found


def _digest(label: People) -> str:
    """Track numbers are left out. Adding 0 turns -0.0 into 0.0, as a browser does."""
    poses = replace(label, boxes=label.boxes + 0.0, joints=label.joints + 0.0, tracks=np.zeros_like(label.tracks))
    return hashlib.sha256(codec.pack(poses)).hexdigest()
