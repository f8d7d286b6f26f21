"""The folder that all of a user's projects share: downloaded weights, compiled models, the database server."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def home(part: str) -> Path:
    """The subfolder `part` of THERMDATA_HOME, made if need be. Everything in it can be fetched or built again."""
    folder = Path(os.environ.get("THERMDATA_HOME") or user_cache_path("thermdata")).absolute() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder
