"""Personal links to an app that is served beyond this computer."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from thermdata.store import Member, Project
from thermdata.support.errors import ThermdataError

_LONGEST_NAME = 100


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def app_url(host: str, port: int, public_url: str | None = None) -> str:
    """The address at which people reach the app."""
    if public_url:
        parts = urlsplit(public_url)
        if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
            raise ThermdataError(f"{public_url} can't be the public URL. Give one like https://pose.example.org.")
        return f"{parts.scheme}://{parts.netloc}"
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{name}]' if ':' in name else name}:{port}"


def invite(project: Project, name: str, *, owner: bool = False, replace: bool = False, url: str | None = None) -> str:
    """A new link for this person, by default to where the project was last shared.

    A name that has a link is refused, unless that link is to be replaced.
    """
    if not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise ThermdataError(f"An annotator needs a name of 1 to {_LONGEST_NAME} characters.")
    token = project.members.invite(Member(name.strip(), owner), replace=replace)
    return f"{url or project.setting('url') or 'http://HOST:PORT'}/join?token={token}"
