"""Keeping what users write out of a project's own folders."""

from pathlib import Path

from thermdata.store.project import DATABASE, KEPT_FOLDERS
from thermdata.support.errors import ThermdataError

_OWN = {*KEPT_FOLDERS, "jobs", "locks", "uploads"}
"""`exports` isn't one: it is there to be written to."""


def refuse_project_folder(target: Path) -> None:
    """Refuse to write at the top of any project or backup, or anywhere in the folders that it manages."""
    place = target.expanduser().resolve()
    for project in (place, *place.parents):
        inside = [part.casefold() for part in place.relative_to(project).parts[:1]]
        if (not inside or inside[0] in _OWN or inside[0].startswith(DATABASE)) and (project / DATABASE).is_file():
            raise ThermdataError(
                f"{target} is one of the project's own folders, which only thermdata may change. Choose a folder "
                f"outside the project, or one in {project / 'exports'}."
            )
