"""Training runs: a record each, the labels that went in, and a folder."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thermdata.store.database import Database
from thermdata.store.frames import Frame

LEAKED = "leaked"
"""In place of the split, for a val or test frame whose footage was also on an earlier side when the run began."""
_NO_REVISION = 0

_LINEAGE = """
    WITH RECURSIVE lineage (name, start) AS (
        SELECT name, json_extract(record, '$.start_model_id') FROM runs WHERE model_id = ?
        UNION
        SELECT runs.name, json_extract(record, '$.start_model_id') FROM runs JOIN lineage ON model_id = start
    ),
    used AS (SELECT run_frames.* FROM lineage JOIN run_frames ON run = name),
    present AS (
        SELECT u.split AS used_as, f.id, f.recording_id, f.split, f.image
        FROM used u CROSS JOIN sources s USING (sha256)
        CROSS JOIN frames f ON f.source_id = s.id AND f.frame_index = u.frame_index
    )
"""


@dataclass(frozen=True)
class Run:
    name: str
    created: float
    record: dict[str, Any]
    """The start, settings and snapshot; once finished, also the versions, history and metrics."""
    model_id: int | None
    """Set when training has finished."""
    folder: Path

    @property
    def finished(self) -> bool:
        return self.model_id is not None

    @property
    def state(self) -> str:
        return "finished" if self.finished else "diverged" if "diverged" in self.record else "unfinished"

    @property
    def weights(self) -> Path:
        """The finished run's checkpoint."""
        return self.folder / str(self.record["weights"])


def labels_of(frames: Iterable[Frame]) -> list[tuple[int, int, str]]:
    """The frame, revision and split of each done frame."""
    return [(frame.id, frame.accepted_id or 0, frame.split or "") for frame in frames]


class Runs:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self.folder = folder

    def all(self) -> list[Run]:
        """Newest first."""
        return self._where("1")

    def get(self, name: str) -> Run | None:
        return next(iter(self._where("name = ?", name)), None)

    def add(
        self, name: str, record: dict[str, Any], labels: Iterable[tuple[int, int, str]], unlabelled: Iterable[int] = ()
    ) -> Run:
        """`unlabelled` are the frames to be pseudo-labelled. They count as trained on, like those with labels."""
        created = time.time()
        query = """
            INSERT INTO run_frames (run, frame_id, revision_id, split, sha256, frame_index)
            SELECT ?, ?2, ?, ?, sha256, frame_index FROM frames f JOIN sources s ON s.id = source_id WHERE f.id = ?2
        """
        with self._database.transaction():
            self._database.insert("runs", name=name, created=created, record=json.dumps(record))
            for label in (*labels, *((frame_id, _NO_REVISION, "train") for frame_id in unlabelled)):
                self._database.execute(query, [name, *label])
        return Run(name, created, record, None, self.folder / name)

    def update(self, run: Run) -> None:
        self._database.write(
            "UPDATE runs SET record = ?, model_id = ? WHERE name = ?", [json.dumps(run.record), run.model_id, run.name]
        )

    def labels(self, run: Run) -> list[tuple[int, int, str]]:
        """The frame, revision and split of each label as they were when the run began, less those removed since."""
        return [row for row in self._frames(run) if row[1] != _NO_REVISION]

    def unlabelled(self, run: Run) -> list[int]:
        """The frames that the run took to pseudo-label, less those removed since."""
        return [frame for frame, revision, _ in self._frames(run) if revision == _NO_REVISION]

    def trained_on(self, model_id: int) -> set[int]:
        """The frames that a model learned from, in its own run or in the runs that it started from."""
        query = f"{_LINEAGE} SELECT id FROM present WHERE used_as = 'train'"
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def trained_groups(self, model_id: int) -> dict[str, set[str | None]]:
        """The groups of those frames, removed ones too, each with the splits in which they lie now."""
        query = f"""{_LINEAGE}
            SELECT group_name, split FROM present JOIN recordings r ON r.id = recording_id WHERE used_as = 'train'
            UNION SELECT group_name, NULL FROM used JOIN sources USING (sha256) JOIN recordings r ON r.id = recording_id
                WHERE split = 'train'
            UNION SELECT former_group, NULL FROM used WHERE split = 'train' AND former_group IS NOT NULL
        """
        groups: dict[str, set[str | None]] = {}
        for group, split in self._database.execute(query, [model_id]):
            groups.setdefault(group, set()).add(split)
        return groups

    def leaked_to(self, model_id: int) -> set[int]:
        """The frames that leaked when those runs began, and the copies of those that they learned from."""
        query = f"""{_LINEAGE}
            SELECT id FROM present WHERE used_as = '{LEAKED}'
            UNION SELECT id FROM frames WHERE image IN (SELECT image FROM present WHERE used_as = 'train')
            UNION SELECT twin_id FROM present JOIN twins ON frame_id = id WHERE used_as = 'train'
        """
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def _frames(self, run: Run) -> list[tuple[int, int, str]]:
        query = (
            "SELECT frame_id, revision_id, split FROM run_frames WHERE run = ? AND frame_id IN (SELECT id FROM frames)"
        )
        return [(frame, revision, split) for frame, revision, split in self._database.execute(query, [run.name])]

    def _where(self, condition: str, *parameters: object) -> list[Run]:
        rows = self._database.execute(f"SELECT * FROM runs WHERE {condition} ORDER BY rowid DESC", parameters)
        return [
            Run(name, created, json.loads(record), model, self.folder / name) for name, created, record, model in rows
        ]
