"""Finding a port for a server, and knowing when the server is up."""

import socket
from contextlib import suppress

from thermdata.support.errors import ThermdataError

LOOPBACK = "127.0.0.1"


def free_port(wanted: int | None = None, host: str = LOOPBACK) -> int:
    """Check that the wanted port is free, or find one that is."""
    try:
        with socket.create_server(
            (host, wanted or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as one:
            return int(one.getsockname()[1])
    except OSError as error:
        raise ThermdataError(f"Can't serve on {host}, port {wanted}: {error.strerror}. Try another --port.") from error


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    with suppress(OSError), socket.create_connection(({"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), port), 1):
        return True
    return False
