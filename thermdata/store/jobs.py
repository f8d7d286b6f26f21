"""The record of background jobs, with their progress and their results."""

import json
import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from thermdata.store.database import Database


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    arguments: dict[str, Any]
    created: float
    state: JobState
    pid: int | None
    pid_created: float | None
    """When that process began: the system reuses process ids."""
    activity: str
    done: int
    total: int
    message: str
    """What came of it, or why it failed."""

    @property
    def url(self) -> str | None:
        """A job that serves something reports its address as its activity."""
        return self.activity if self.state is JobState.RUNNING and self.activity.startswith("http://") else None


class Jobs:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def __getitem__(self, job_id: int) -> Job:
        return self._where("id = ?", job_id)[0]

    def latest(self) -> list[Job]:
        """The last job of each kind, newest first."""
        return self._where("id IN (SELECT max(id) FROM jobs GROUP BY kind)")

    def with_uploads(self) -> dict[str, Job]:
        """The last job that was given each folder of uploads, by that folder's name."""
        return {job.arguments["uploads"]: job for job in self._where("arguments ->> 'uploads' IS NOT NULL")[::-1]}

    def log(self, job_id: int) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self._folder / f"{job_id}.log"

    def add(self, kind: str, arguments: dict[str, Any]) -> int:
        return self._database.insert("jobs", kind=kind, arguments=json.dumps(arguments), created=time.time())

    def set_process(self, job_id: int, pid: int, created: float) -> None:
        self._database.write("UPDATE jobs SET pid = ?, pid_created = ? WHERE id = ?", [pid, created, job_id])

    def report(self, job_id: int, activity: str, done: int, total: int) -> None:
        query = "UPDATE jobs SET activity = ?, done = ?, total = ? WHERE id = ?"
        self._database.write(query, [activity, done, total, job_id])

    def end(self, job_id: int, state: JobState, message: str = "") -> None:
        """Record how a job ended, unless that is known already."""
        query = "UPDATE jobs SET state = ?, message = ? WHERE id = ? AND state = 'running'"
        self._database.write(query, [state, message, job_id])

    def _where(self, condition: str, *parameters: object) -> list[Job]:
        rows = self._database.execute(f"SELECT * FROM jobs WHERE {condition} ORDER BY id DESC", parameters)
        return [
            Job(**{**row, "arguments": json.loads(row["arguments"]), "state": JobState(row["state"])}) for row in rows
        ]
