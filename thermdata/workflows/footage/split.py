"""Changing the groups and splits on purpose."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from thermdata.curate.splits import assign_splits, sharing_footage
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.workflows.footage.copies import find_twins, fingerprint_older


def regroup(project: Project, groups: Mapping[str, str], *, progress: Progress = silent) -> list[str]:
    """Put recordings, by name, into groups. They move to their group's split, with those that share their footage.

    Returns notes on what else moved.
    """
    with _changing(project, progress):
        shared = {recording.id: together for together in sharing_footage(project) for recording in together}
        moving: dict[str, str] = {}
        notes = []
        for name, group in ((name, group.strip()) for name, group in groups.items()):
            recording = project.recordings.named(name)
            if not group:
                raise ThermdataError(f"The group of {name} needs a name.")
            for other in shared.get(recording.id, [recording]) if group != recording.group else ():
                if moving.setdefault(other.name, group) != group:
                    raise ThermdataError(
                        f"{name} shares footage with a recording put in {moving[other.name]}. Give both one group."
                    )
                if other != recording and groups.get(other.name, "").strip() != group:
                    notes.append(f"{other.name} shares footage with {name}, so it moved to the group {group} too.")
        for name, group in moving.items():
            recording = project.recordings.named(name)
            project.recordings.set_group(recording.id, group)
            frames = list(project.frames.find(recording_id=recording.id))
            project.frames.set_splits([frame.id for frame in frames], None, blind=[f.id for f in frames if f.blind])
        return notes + assign_splits(project)


def redraw(project: Project, *, seed: int | None = None, progress: Progress = silent) -> None:
    """Draw every split anew. Runs keep the record of their own, and their scores mark what they trained on."""
    with _changing(project, progress):
        assign_splits(project, redraw=True, seed=secrets.randbits(32) if seed is None else seed)


@contextmanager
def _changing(project: Project, progress: Progress) -> Iterator[None]:
    """One transaction, with all copies known. What is chosen on purpose is no longer provisional."""
    with project.alone("footage", "Footage is being added or changed. Change the splits when that has finished."):
        fingerprint_older(project, progress)
        find_twins(project, progress)
        with project.transaction():
            yield
            project.recordings.settle(recording.id for recording in project.recordings.all())
