"""Changing the groups and splits on purpose."""

import secrets
from collections.abc import Mapping

from thermdata.curate.splits import assign_splits
from thermdata.store import Project
from thermdata.support.errors import ThermdataError


def regroup(project: Project, groups: Mapping[str, str]) -> None:
    """Put recordings, by name, into groups. They move to their group's split; other recordings stay."""
    recordings = {recording.name: recording for recording in project.recordings.all()}
    with project.transaction():
        for name, group in groups.items():
            if name not in recordings:
                raise ThermdataError(f"There is no recording called {name!r}. `thermdata split` lists them.")
            if not group.strip():
                raise ThermdataError(f"The group of {name} needs a name.")
            if group.strip() != recordings[name].group:
                project.recordings.regroup(recordings[name].id, group.strip())
        assign_splits(project)


def redraw(project: Project, *, seed: int | None = None) -> None:
    """Draw every split anew. Runs keep the record of their own, and their scores mark what they trained on."""
    assign_splits(project, redraw=True, seed=secrets.randbits(32) if seed is None else seed)
