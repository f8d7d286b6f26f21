"""Which project this server shows."""

import os
from functools import cache
from pathlib import Path

from thermdata.home import DEFAULT_PROJECT
from thermdata.store import Project

_shown: list[Project] = []


@cache
def own_project() -> Project:
    """The project that the server was started on."""
    return Project.create(Path(os.environ.get("THERMDATA_PROJECT") or DEFAULT_PROJECT))


def project() -> Project:
    """The server's own project, or the sample while that is being tried."""
    return _shown[0] if _shown else own_project()


def show(other: Project) -> None:
    _shown[:] = [other]
