"""A worker's process: runs calls in its main thread, while another thread receives them and watches the starter."""

import multiprocessing.connection
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import psutil

from thermdata.jobs.processes import GRACE_SECONDS
from thermdata.jobs.worker import Ending
from thermdata.support import syncing
from thermdata.support.errors import ThermdataError


def main(handle: str, ending: str, niceness: str, name: str, details: str) -> None:
    connection = getattr(multiprocessing.connection, "PipeConnection" if psutil.WINDOWS else "Connection")(int(handle))
    calls: SimpleQueue[tuple[int, bytes] | None] = SimpleQueue()
    sending = threading.Lock()

    def receive() -> None:
        with suppress(EOFError, OSError):
            while True:
                calls.put(connection.recv())
        if ending == Ending.OUTLIVE:
            calls.put(None)
        else:
            psutil.Process().terminate()
            time.sleep(GRACE_SECONDS)
            os._exit(1)

    def answer(ticket: int, work: Callable[[], Any]) -> None:
        try:
            result = work()
            if isinstance(result, Future):
                result.add_done_callback(lambda done: answer(ticket, done.result))
                return
            syncing.flush()  # The starter may enter this call's files in the database.
            reply = pickle.dumps((ticket, result, None))
        except (ThermdataError, OSError) as error:
            reply = pickle.dumps((ticket, None, str(error)))
        except Exception as error:
            traceback.print_exc()
            reason = f"{name} hit an error that thermdata didn't expect: {error!r}. Details are in {details}."
            reply = pickle.dumps((ticket, None, reason))
        with sending, suppress(OSError):
            connection.send_bytes(reply)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl+C ends is for the starter to decide.
    if ending == Ending.UNWIND:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if int(niceness):
        with suppress(psutil.AccessDenied):  # It is lower already.
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", int(niceness)))
    threading.Thread(target=receive, daemon=True).start()
    try:
        for ticket, call in iter(calls.get, None):
            answer(ticket, partial(_run, call))
    finally:
        if ending == Ending.AT_ONCE:
            os._exit(1)


def _run(call: bytes) -> Any:
    function, arguments, keywords = pickle.loads(call)
    return (pkgutil.resolve_name(function) if isinstance(function, str) else function)(*arguments, **keywords)


if __name__ == "__main__":
    main(*sys.argv[1:])
