"""FiftyOne in a process of its own.

Importing FiftyOne takes seconds, and ties a process to one database and to the user's settings for good. So it is
imported only in a child, which has our settings and ends with its parent, however that ends.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from thermdata.browse.database import Database
from thermdata.support.bulk import in_bulk
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home


class Child:
    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        self.process = process
        self._log = log

    def failure(self) -> ThermdataError:
        """What to raise when it has ended too soon."""
        self._log.seek(0)
        *_, cause = "it was stopped from outside", *self._log.read().decode(errors="replace").strip().splitlines()
        return ThermdataError(f"FiftyOne failed: {cause.rstrip('.')}. Put that right and try again.")


@contextmanager
def in_fiftyone(database: Database, module: str, **arguments: Any) -> Iterator[Child]:
    """Run a module's `main(**arguments)` for no longer than the block lasts."""
    pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, env=_environment(database), stdin=pipe, stdout=log, stderr=log, start_new_session=True
        ) as process,
    ):
        assert process.stdin
        process.stdin.write(json.dumps([module, arguments]).encode() + b"\n")
        process.stdin.flush()
        yield Child(process, log)


def _environment(database: Database) -> dict[str, str]:
    settings = {
        "DATABASE_URI": database.uri,
        "DATABASE_NAME": database.mongo.name,
        "DATABASE_ADMIN": "false",  # An admin would migrate the user's database.
        "DO_NOT_TRACK": "true",
        "CONFIG_PATH": str(home("fiftyone") / "config.json"),
        "APP_CONFIG_PATH": str(home("fiftyone") / "app_config.json"),
        "APP_ENABLE_QUERY_PERFORMANCE": "false",  # It hides counts, and sorts only by fields with an index.
        "PLUGINS_DIR": str(Path(__file__).parents[1] / "plugin"),
        "PLUGINS_CACHE_ENABLED": "true",
        "EXECUTION_STORE_NOTIFICATION_SERVICE_DISABLED": "true",
        "SHOW_PROGRESS_BARS": "false",
        "LOGGING_LEVEL": "ERROR",
        "SERVER": "1",
    }
    others = {name: value for name, value in os.environ.items() if not name.startswith("FIFTYONE_")}
    return others | {f"FIFTYONE_{name}": value for name, value in settings.items()}


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    # Never a normal exit: FiftyOne would then delete the data sets that the user hasn't marked as persistent.
    try:
        module, arguments = json.loads(sys.stdin.readline())
        threading.Thread(target=_end_with_parent, daemon=True).start()
        with in_bulk():
            import fiftyone.constants

            gc.freeze()
        fiftyone.constants.FIFTYONE_CONFIG_DIR = str(home("fiftyone"))  # The App writes a user id there.
        import_module(module).main(**arguments)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
