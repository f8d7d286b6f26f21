"""Label files as text and as JSON, with errors that name the file."""

import json
from pathlib import Path
from typing import Any

from thermdata.support.errors import ThermdataError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ThermdataError(f"{path} isn't UTF-8 text. Save it as UTF-8.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ThermdataError(f"{path} isn't valid JSON in UTF-8: {error}. Correct it, or export it again.") from error
