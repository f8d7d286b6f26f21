"""Where the project stands."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from thermdata.curate.splits import SPLITS, WEAKER_SPLIT, divided_groups
from thermdata.store import LABELLED, Project, State
from thermdata.support.words import count

_EMPTY = "The {} split has no frames. Add footage, or redraw the splits."


@dataclass(frozen=True)
class RecordingStatus:
    id: int
    name: str
    kind: str
    group: str
    frames: int
    proposed: int
    labelled: int
    splits: dict[str, int]

    @property
    def split(self) -> str:
        return "time blocks" if len(self.splits) > 1 else "".join(self.splits)


@dataclass(frozen=True)
class Status:
    folder: Path
    frames: int
    proposed: int
    labelled: int
    """Frames that are done or approved."""
    people: int
    """In those frames, counting boxes alone and crowd regions."""
    repeats: int
    """Unlabelled frames that the queues leave out, as calibration freezes or near-duplicates."""
    states: dict[str, int]
    splits: dict[str, dict[str, int]]
    """The `frames` and `labelled` frames of each split."""
    recordings: list[RecordingStatus]
    runs: dict[str, str]
    """Each run is `finished`, `unfinished` or `diverged`."""
    notes: list[str]

    @property
    def to_do(self) -> int:
        return self.frames - self.labelled - self.repeats - self.states[State.EXCLUDED]

    def __str__(self) -> str:
        states = ", ".join(f"{frames:,} {state.replace('_', ' ')}" for state, frames in self.states.items() if frames)
        runs = ", ".join(name if state == "finished" else f"{name} ({state})" for name, state in self.runs.items())
        lines = [
            f"{self.folder}: {count(self.frames, 'frame')} in {count(len(self.recordings), 'recording')}",
            f"Proposed: {count(self.proposed, 'frame')}",
            f"Labelled: {count(self.labelled, 'frame')}, {count(self.people, 'person', 'people')}",
            f"States:   {states or 'none'}",
            f"Runs:     {runs or 'none'}",
        ]
        return "\n".join(lines + self.notes)


def status(project: Project) -> Status:
    """Counts of frames, labels and people, overall and by state, split and recording."""
    states = Counter(dict.fromkeys(map(str, State), 0))
    splits: dict[str, Counter[str]] = {}
    recordings = project.recordings.all()
    totals: dict[int, Counter[str]] = {recording.id: Counter() for recording in recordings}
    own_splits: dict[int, Counter[str]] = {recording.id: Counter() for recording in recordings}
    tally = project.frames.tally()
    for row in tally:
        counts = {"frames": row.frames, "labelled": row.frames if row.state in LABELLED else 0}
        states[row.state.value] += row.frames
        splits.setdefault(row.split or "none", Counter()).update(counts)
        totals.setdefault(row.recording_id, Counter()).update(counts, proposed=row.proposed)
        own_splits.setdefault(row.recording_id, Counter())[row.split or "none"] += row.frames
    overall = sum(totals.values(), Counter[str]())
    empty = [name for name in SPLITS if name not in splits and overall["frames"]]
    return Status(
        folder=project.folder,
        frames=overall["frames"],
        proposed=overall["proposed"],
        labelled=overall["labelled"],
        people=sum(row.people for row in tally if row.state in LABELLED),
        repeats=sum(row.repeats for row in tally if row.state is State.UNLABELLED),
        states=dict(states),
        splits={split: dict(counts) for split, counts in splits.items()},
        recordings=[
            RecordingStatus(r.id, r.name, r.kind, r.group, **totals[r.id], splits=dict(own_splits[r.id]))
            for r in recordings
        ],
        runs={run.name: run.state for run in project.runs.all()},
        notes=[WEAKER_SPLIT] * bool(divided_groups(project)) + [_EMPTY.format(name) for name in empty],
    )
