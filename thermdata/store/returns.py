"""Whom a sent-back frame returns to."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from thermdata.store.blindness import ASKED
from thermdata.store.database import Database

KEPT_DAYS = 7
"""A sent-back frame waits this long for its author. Then anybody is handed it."""

_LAST = "(SELECT max(id) FROM revisions WHERE frame_id = f.id AND action = '{}' AND outcome = 'applied')".format
_BOTH = "revisions sent CROSS JOIN revisions accepted"
_OF_FRAME = f"sent.id = {_LAST('send_back')} AND accepted.id = {_LAST('accept')}"
_KEPT = f"""
    accepted.mode != 'import' AND sent.created > strftime('%s', 'now', '-{KEPT_DAYS} days') + 0
    AND sent.id NOT IN handed_over
    AND (accepted.author IN (SELECT name FROM members) OR NOT EXISTS (SELECT 1 FROM members))
"""
KEPT_FOR_ANOTHER = f"""(f.state = 'sent_back' AND EXISTS (
    SELECT 1 FROM {_BOTH} WHERE {_OF_FRAME} AND accepted.author != :annotator AND {_KEPT}
))"""
"""The condition on a frame `f` that it was sent back, and waits for somebody other than `:annotator`."""


@dataclass(frozen=True)
class Return:
    frame_id: int
    revision_id: int
    reviewer: str
    note: str
    author: str | None
    """Who last accepted the label; None if it was imported."""
    kept: bool
    """Whether only the author is handed it."""


class Returns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Return]:
        """The frames that stand sent back, oldest first. Those that are hidden from anybody are left out."""
        return self._where("1", None)

    def to(self, annotator: str) -> list[Return]:
        """Those of them that this annotator made, and somebody else sent back."""
        theirs = "accepted.author = :annotator AND accepted.mode != 'import' AND sent.author != :annotator"
        return self._where(theirs, annotator)

    def hand_over(self, returns: Sequence[Return]) -> None:
        """Let anybody be handed these frames."""
        query = (
            "INSERT OR IGNORE INTO handed_over SELECT id FROM revisions WHERE id IN (SELECT value FROM json_each(?))"
        )
        self._database.write(query, [json.dumps([one.revision_id for one in returns])])

    def _where(self, condition: str, annotator: str | None) -> list[Return]:
        query = f"""
            SELECT f.id, sent.id, sent.author, sent.note, iif(accepted.mode = 'import', NULL, accepted.author), {_KEPT}
            FROM frames f CROSS JOIN {_BOTH}
            WHERE f.state = 'sent_back' AND {_OF_FRAME} AND {condition} AND NOT {ASKED} ORDER BY sent.id
        """
        rows = self._database.execute(query, {"annotator": annotator})
        return [Return(frame, sent, by, note, author, bool(kept)) for frame, sent, by, note, author, kept in rows]
