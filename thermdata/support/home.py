"""The default folders for projects and for the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

DEFAULT_PROJECT = Path("thermdata-project")
SAMPLE_PROJECT = Path("thermdata-sample")


def home(part: str) -> Path:
    """A subfolder of THERMDATA_HOME, which all projects share. Everything in it can be fetched or built again."""
    folder = Path(os.environ.get("THERMDATA_HOME") or user_cache_path("thermdata")).absolute() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder
