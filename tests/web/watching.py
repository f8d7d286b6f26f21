"""Watching the app and all that it starts for outside connections, and for changes to the user's home."""

import os
import threading
from contextlib import contextmanager, suppress

import psutil

# Every Python process imports this. It stops an attempt before it is made.
HOOK = """
import os, sys

def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.bind") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    inside = host in ("localhost", "::1", None) or str(host).startswith("127.")
    with open(os.environ["WATCH_LOG"], "a") as log:
        print("inside" if inside else f"{event} {host} by {sys.orig_argv}", file=log)
    if not inside:
        raise PermissionError(host)

sys.addaudithook(_watch)
"""


class Watch:
    def __init__(self, folder):
        self._home, self._log, hooks = folder / "home", folder / "connections.log", folder / "hooks"
        self._home.mkdir()
        hooks.mkdir()
        (hooks / "sitecustomize.py").write_text(HOOK)
        paths = os.pathsep.join(filter(None, [str(hooks), os.environ.get("PYTHONPATH")]))
        self.env = {"PYTHONPATH": paths, "WATCH_LOG": str(self._log), "HOME": str(self._home)}
        self.env |= {name: "" for name in os.environ if name.startswith("XDG_")}

    @contextmanager
    def on(self, server):
        """Native code, such as mongod, passes the hook by, so the processes' sockets are looked at too."""
        ended, names, addresses = threading.Event(), set(), set()

        def look():
            while not ended.wait(0.25):
                for process in [app := psutil.Process(server.pid), *app.children(recursive=True)]:
                    with suppress(psutil.Error):
                        names.add(process.name())
                        addresses.update(
                            end.ip for one in process.net_connections() for end in (one.laddr, one.raddr) if end
                        )

        looker = threading.Thread(target=look)
        looker.start()
        try:
            yield
        finally:
            ended.set()
            looker.join()
        assert "mongod" in names
        assert addresses <= {"127.0.0.1", "::1"}
        assert set(self._log.read_text().splitlines()) == {"inside"}
        written = [path.relative_to(self._home) for path in self._home.rglob("*") if path.is_file()]
        assert not [path for path in written if path.parts[0] != ".cache"]
