"""Listing, renaming and removing recordings."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from thermdata.store import LABELLED, Project, Recording, State
from thermdata.store.removal import Work
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable
from thermdata.support.words import count, frame_name, size, some
from thermdata.workflows.footage.leftovers import BUSY

LONGEST_NAME = 200
_NAMED = 5
"""The labelled frames that the question before a removal lists."""


@dataclass(frozen=True)
class Listed:
    """A recording, and how far the work on it has come."""

    id: int
    name: str
    kind: str
    group: str
    splits: dict[str, int]
    """Its frames in each split."""
    frames: int = 0
    proposed: int = 0
    labelled: int = 0
    """The frames that are done or approved."""
    wanted: int = 0
    """The frames to label in all: not the excluded ones, nor freezes and near-duplicates that nobody has begun."""

    @property
    def split(self) -> str:
        used = [name for name in self.splits if name != "gap"]
        return "time blocks" if len(used) > 1 else "".join(used or self.splits)


@dataclass(frozen=True)
class RemovalPlan:
    """What removing a recording would delete. As text, it is the question to ask first."""

    recording_id: int
    recording: str
    work: Work
    labelled: list[str]
    """The names of the frames that have a label or a draft."""
    bytes: int
    """The space that it frees. Images that a run's snapshot or another recording shares don't count."""
    runs: list[str]
    """Those that keep some of its frames in their snapshots."""
    annotators: list[str]
    """Those who have it open."""

    def __str__(self) -> str:
        lines = [f"Removing {self.recording} deletes {count(self.work.frames, 'frame')} and frees {size(self.bytes)}."]
        if authors := [f"{name} ({count(frames, 'frame')})" for name, frames in self.work.authors.items()]:
            lines.append(f"Its labels go too, for good: {_labels(self.work)}, saved by {', '.join(authors)}.")
            lines += [f"They are on {some(list(self.labelled), _NAMED)}."] * bool(self.labelled)
        else:
            lines.append("It has no labels.")
        if self.annotators:
            lines.append(f"It is open in the editor of {some(self.annotators)}, whose unsaved work would be lost.")
        if self.runs:
            lines.append(f"Runs keep their own copy of the labels and images that they used: {some(self.runs)}.")
        return "\n".join(lines)


@dataclass(frozen=True)
class Removed:
    recording: str
    work: Work
    bytes: int

    def __str__(self) -> str:
        labels = f" With them went {_labels(self.work)}." * bool(self.work.labelled or self.work.drafts)
        return f"Removed {self.recording}: {count(self.work.frames, 'frame')}, {size(self.bytes)}.{labels}"


class OutdatedPlanError(ThermdataError):
    """Labels or frames were added to a recording after its removal was planned."""


def list_recordings(project: Project) -> list[Listed]:
    """Every recording, the oldest first. It takes no longer for long ones."""
    recordings = project.recordings.all()
    counts = {recording.id: (Counter[str](), Counter[str]()) for recording in recordings}
    for row in project.frames.tally():
        totals, splits = counts.get(row.recording_id, (Counter(), Counter()))
        skipped = {State.EXCLUDED: row.frames, State.UNLABELLED: row.repeats}.get(row.state, 0)
        labelled = row.frames * (row.state in LABELLED)
        totals.update(frames=row.frames, proposed=row.proposed, labelled=labelled, wanted=row.frames - skipped)
        splits[row.split or "none"] += row.frames
    return [Listed(r.id, r.name, r.kind, r.group, dict(counts[r.id][1]), **counts[r.id][0]) for r in recordings]


def size_on_disk(project: Project, recording_id: int, *, sample: int | None = None) -> int:
    """The bytes of a recording's source files and images. With `sample`, it is judged by that many of its frames."""
    sources = project.recordings.files_of(recording_id)
    if not sample:
        return _bytes([*sources, *map(project.frames.path, project.frames.images_of(recording_id))])
    frames, measured = project.frames.spread(recording_id, sample), sources[:: max(len(sources) // sample, 1)]
    of_images = _bytes([project.frames.path(frame.image) for frame in frames]) / len(frames)
    return round(
        of_images * project.frames.count_images(recording_id) + _bytes(measured) * len(sources) / len(measured)
    )


def rename_recording(project: Project, recording: str, name: str) -> Recording:
    """Give a recording another name. It keeps its group and split, and exports still name its frames by their files."""
    name = readable(name).strip()
    if not name or len(name) > LONGEST_NAME or len(name.splitlines()) > 1 or "\0" in name:
        raise ThermdataError(f"A recording's name is one line of 1 to {LONGEST_NAME} characters.")
    with project.transaction():
        found = project.recordings.named(recording)
        if any(other.name == name for other in project.recordings.all() if other != found):
            raise ThermdataError(f"There is a recording called {name} already. Choose another name.")
        if name != found.name:
            project.recordings.set_name(found.id, name)
        return project.recordings[found.id]


def plan_removal(project: Project, recording: str) -> RemovalPlan:
    """Say what `remove_recording` would delete, and change nothing."""
    found = project.recordings.named(recording)
    removal = project.removal(found.id)
    work, runs = removal.work(), removal.runs()
    freed = _bytes(removal.own_files(), linked=not runs)
    begun = project.frames.find(recording_id=found.id, states=(*LABELLED, State.DRAFT, State.SENT_BACK))
    return RemovalPlan(
        found.id, found.name, work, list(map(frame_name, begun)), freed, runs, removal.annotators(time.time())
    )


def remove_recording(project: Project, recording: str | RemovalPlan) -> Removed:
    """Delete a recording with its frames, labels and files, for good. Runs keep their snapshots.

    Given a name, it doesn't ask. Given the plan that somebody agreed to, it refuses if labels or frames came since.
    """
    plan = plan_removal(project, recording) if isinstance(recording, str) else recording

    def confirm() -> None:
        project.recordings[plan.recording_id]  # Somebody else may have removed it.
        if plan is recording and project.removal(plan.recording_id).work() != plan.work:
            raise OutdatedPlanError(f"{plan.recording} has been worked on meanwhile, so nothing was removed.")

    project.remove_recording(plan.recording_id, refusal=BUSY, confirm=confirm)
    return Removed(plan.recording, plan.work, plan.bytes)


def _labels(work: Work) -> str:
    kinds = {"labelled frame": work.labelled, "draft": work.drafts}
    return (
        " and ".join(count(number, kind) for kind, number in kinds.items() if number) or "the edits of excluded frames"
    )


def _bytes(files: Sequence[Path], *, linked: bool = True) -> int:
    """Without `linked`, files that have another hard link don't count."""
    total = 0
    for file in files:
        with suppress(OSError):
            total += (found := file.stat()).st_size * (linked or found.st_nlink == 1)
    return total
