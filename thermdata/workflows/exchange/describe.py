"""The data set's name, version, licence, citation and camera, which are set once for all exports."""

import json
from dataclasses import replace

from thermdata.formats.release import Release
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable

LONGEST_CITATION, LONGEST_LINE = 5000, 300
_SETTING = "release"


def describe(
    project: Project,
    *,
    name: str | None = None,
    version: str | None = None,
    licence: str | None = None,
    citation: str | None = None,
    camera: str | None = None,
) -> Release:
    """Set the details that every export carries, and return them all. One that isn't given stays; "" clears it."""
    given = {"name": name, "version": version, "licence": licence, "citation": citation, "camera": camera}
    changes = {field: _tidy(field, str(text)) for field, text in given.items() if text is not None}
    if changes:
        with project.transaction():
            project.set(_SETTING, json.dumps(replace(describe(project), **changes).stated()))
    return Release(**json.loads(project.setting(_SETTING) or "{}"))


def _tidy(field: str, text: str) -> str:
    """A citation keeps its lines, as BibTeX has them."""
    is_citation = field == "citation"
    text = readable("\n".join(text.strip().splitlines()) if is_citation else " ".join(text.split()))
    if len(text) > (longest := LONGEST_CITATION if is_citation else LONGEST_LINE):
        raise ThermdataError(f"The {field} has {len(text):,} characters, and may have {longest:,}. Shorten it.")
    return text
