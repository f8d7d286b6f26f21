"""Who may sign in when the app is served beyond this computer. Only the hashes of their tokens are kept."""

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass

from thermdata.store.database import Database
from thermdata.support.errors import ThermdataError, remedy


@dataclass(frozen=True)
class Member:
    name: str
    owner: bool


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Member]:
        return [Member(name, bool(owner)) for name, owner in self._database.execute("SELECT name, owner FROM members")]

    def called(self, name: str) -> Member | None:
        """Names that differ only in case or spacing would be taken for one person's."""
        return next((member for member in self.all() if _plain(member.name) == _plain(name)), None)

    def invite(self, member: Member, *, replace: bool = False) -> str:
        """Return a new token for this member. Only with `replace` does it end their earlier one, in the same role."""
        token = secrets.token_urlsafe(24)
        with self._database.transaction():
            known = self.called(member.name)
            if known and known.owner != member.owner:
                role = "an owner" if known.owner else "an annotator"
                raise ThermdataError(
                    f"{known.name} is {role}, and a new link must keep that role. Choose another name for another "
                    "person. To change the role, revoke their link first."
                )
            if known and not replace:
                renew = remedy(command="add --replace", app="press “New link” on the Team page")
                raise ThermdataError(
                    f"{known.name} has a link already. Choose another name for another person. To end that link and "
                    f"make a new one, {renew}."
                )
            name = (known or member).name
            self._database.write("REPLACE INTO members VALUES (?, ?, ?)", [name, _hash(token), member.owner])
        return token

    def revoke(self, name: str) -> None:
        member = next((member for member in self.all() if member.name == name), self.called(name))
        if member is None:
            raise ThermdataError(f"Nobody called {name!r} has a link. The Team page lists those who have.")
        self._database.write("DELETE FROM members WHERE name = ?", [member.name])

    def with_token(self, token: str) -> Member | None:
        row = self._database.execute(
            "SELECT name, owner FROM members WHERE token_sha256 = ?", [_hash(token)]
        ).fetchone()
        return row and Member(row["name"], bool(row["owner"]))


def _plain(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
