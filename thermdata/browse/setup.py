"""The settings of a process that imports FiftyOne, and the import itself."""

import gc
import os
from pathlib import Path

from thermdata.support.bulk import in_bulk
from thermdata.support.home import home


def environment(uri: str, database: str) -> dict[str, str]:
    settings = {
        "DATABASE_URI": uri,
        "DATABASE_NAME": database,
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


def import_fiftyone() -> None:
    with in_bulk():
        import fiftyone.constants

        gc.freeze()
    fiftyone.constants.FIFTYONE_CONFIG_DIR = str(home("fiftyone"))  # The App writes a user id there.
