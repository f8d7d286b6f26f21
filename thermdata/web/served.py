"""Which project this server shows."""

import os
from functools import cache
from pathlib import Path

from thermdata.store import Project
from thermdata.support.home import DEFAULT_PROJECT

_shown: list[Project] = []


@cache
def own_project() -> Project:
    """The project that the server was started on."""
    return Project.create(Path(os.environ.get("THERMDATA_PROJECT") or DEFAULT_PROJECT))


def project() -> Project:
    """The server's own project, or the sample while that is being tried."""
    return _shown[0] if _shown else own_project()


def leave_sample() -> None:
    """Show the user's own project, which under `thermdata demo` is the default one beside the sample."""
    own = own_project()
    show(Project.create(own.folder.with_name(DEFAULT_PROJECT.name)) if own.is_sample else own)


def show(other: Project) -> None:
    _shown[:] = [other]
