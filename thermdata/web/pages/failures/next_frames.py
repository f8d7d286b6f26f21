"""The audit's findings."""

from thermdata.store import Project


def show(project: Project) -> None:
    pass
