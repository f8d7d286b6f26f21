"""Who may sign in when the app is served beyond this computer. Only the hashes of their tokens are kept."""

import hashlib
import secrets
from dataclasses import dataclass

from thermdata.store.database import Database
from thermdata.support.errors import ThermdataError


@dataclass(frozen=True)
class Member:
    name: str
    owner: bool


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Member]:
        return [Member(name, bool(owner)) for name, owner in self._database.execute("SELECT name, owner FROM members")]

    def invite(self, member: Member) -> str:
        """Return a new token for this member; their earlier one stops working."""
        token = secrets.token_urlsafe(24)
        self._database.write("REPLACE INTO members VALUES (?, ?, ?)", [member.name, _hash(token), member.owner])
        return token

    def revoke(self, name: str) -> None:
        if not self._database.value("SELECT 1 FROM members WHERE name = ?", [name]):
            raise ThermdataError(f"Nobody called {name!r} has a link. The Team page lists those who have.")
        self._database.write("DELETE FROM members WHERE name = ?", [name])

    def with_token(self, token: str) -> Member | None:
        row = self._database.execute(
            "SELECT name, owner FROM members WHERE token_sha256 = ?", [_hash(token)]
        ).fetchone()
        return row and Member(row["name"], bool(row["owner"]))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
