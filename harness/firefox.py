"""The system's Firefox, driven through WebDriver BiDi. Playwright can drive only its own build, or a nightly one."""

import json
import subprocess
from contextlib import contextmanager, suppress
from itertools import count

from websockets.sync.client import connect

from harness.serving import eventually, free_port

KEYS = {"Enter": "\ue006", "Tab": "\ue004", "Shift": "\ue008", "Control": "\ue009"}
_OFFLINE = 'user_pref("network.dns.disabled", true);\nuser_pref("network.trr.mode", 5);\n'
_FIND = """
const find = (selector, root = document) => root.querySelector(selector) ??
  [...root.querySelectorAll("*")].map((one) => one.shadowRoot && find(selector, one.shadowRoot)).find(Boolean);
"""


class Firefox:
    """One tab. `errors` holds the uncaught errors of its pages."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 800})

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def value(self, expression):
        """Of JavaScript, after the next paint. Its `find(selector)` looks in shadow roots too."""
        painted = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));"
        script = f"(async () => {{ {_FIND} {painted} return JSON.stringify(({expression}) ?? null); }})()"
        answer = self.send("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def shows(self, selector):
        eventually(lambda: self.value(f"!!find({selector!r})"), 60)

    def press(self, chord):
        keys = [KEYS.get(key, key) for key in chord.split("+")]
        self._act("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in keys])

    def drag(self, *points, button=0):
        """Press at the first point and let go at the last. One point is a click."""
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y), "duration": 40} for x, y in points)
        down, up = ({"type": kind, "button": button} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [first, down, *rest, up])

    def scroll(self, point, pixels):
        self._act(
            "wheel", [{"type": "scroll", "x": round(point[0]), "y": round(point[1]), "deltaX": 0, "deltaY": pixels}]
        )

    def _act(self, device, actions):
        self.send(
            "input.performActions", context=self.tab, actions=[{"type": device, "id": device, "actions": actions}]
        )


@contextmanager
def running_firefox(program, profile):
    """With a new profile, in which it can look up no host."""
    profile.mkdir()
    (profile / "user.js").write_text(_OFFLINE)
    port = free_port()

    def connected():
        with suppress(OSError):
            return connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, open_timeout=60)

    command = [program, "--headless", "--no-remote", "--profile", profile, f"--remote-debugging-port={port}"]
    with subprocess.Popen(command) as process:
        try:
            with eventually(connected) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
