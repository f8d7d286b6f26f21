"""A frame's history for the editor, a page at a time."""

from itertools import accumulate
from typing import Any

from thermdata.store import Project
from thermdata.store.labels import Outline
from thermdata.store.tracks import MadeChange
from thermdata.web import messages, tracks
from thermdata.workflows.labelling import annotate

PAGE_ENTRIES = 50
PAGE_PEOPLE = 2000
"""A page ends before it has more people than this, which keeps it near 2 MB."""


class Look(messages.Look):
    before: messages.Word | None = None
    """The key of the oldest entry that the editor has."""


def page(project: Project, look: Look) -> list[dict[str, Any]]:
    """The latest entries, oldest first. The first has `earlier`: how many more there are.

    A change to a track is one entry, in place of the revisions that it made.
    """
    view = annotate.open_frame(project, look.id, annotator=look.annotator, blind=look.blind)
    made = project.tracks.revisions_made(look.id)
    saves = [one for one in annotate.outlines(project, view, annotator=look.annotator) if one.id not in made]
    entries: list[Outline | MadeChange] = [*saves, *([] if view.blind else project.tracks.history(look.id))]
    entries.sort(key=lambda one: one.created)
    if look.before:
        entries = entries[: next((place for place, one in enumerate(entries) if one.key == look.before), 0)]
    totals = accumulate(one.people if isinstance(one, Outline) else 0 for one in entries[: -PAGE_ENTRIES - 1 : -1])
    earlier = len(entries) - sum(total <= PAGE_PEOPLE for total in totals)
    shown = {one.id for one in entries[earlier:] if isinstance(one, Outline)}
    revisions = {one.id: one for one in annotate.history(project, view, annotator=look.annotator, only=shown)}
    sent = [
        messages.revision_json(revisions[one.id]) if isinstance(one, Outline) else tracks.change_json(one)
        for one in entries[earlier:]
    ]
    return [sent[0] | {"earlier": earlier}, *sent[1:]] if sent else []
