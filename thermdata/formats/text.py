"""Label files as text and as JSON, with errors that name the file."""

import json
import reprlib
from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

from thermdata.support.errors import ThermdataError

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
"""What reading parsed content raises where a key is missing or a value is of the wrong kind."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ThermdataError(f"{path} isn't UTF-8 text. Save it as UTF-8.") from error


def read_json(path: Path, each_object: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """`each_object` replaces each object as soon as it has been parsed."""
    try:
        return json.loads(path.read_bytes(), object_hook=each_object)
    except (ValueError, RecursionError) as error:
        raise ThermdataError(
            f"{path} isn't valid JSON in UTF-8: {why(error)}. Correct it, or export it again."
        ) from error


def number(value: Any, name: str) -> float:
    """A finite number, also one that is written as text. Otherwise a ValueError that says what `name` is instead."""
    try:
        if isfinite(found := float(value)):
            return found
    except MALFORMED:
        pass
    raise ValueError(f"`{name}` is missing" if value in (None, "") else f"`{name}` is {shown(value)}, not a number")


def stated_size(width: Any, height: Any) -> tuple[int | None, int | None]:
    """An image's size as a label file gives it. It only serves as a check, so one that can't be read is no fault."""
    try:
        return int(float(width)), int(float(height))
    except MALFORMED:
        return None, None


def shown(value: object) -> str:
    """Short, however long or deep the value is."""
    return reprlib.repr(value)


def why(error: Exception) -> str:
    """One of `MALFORMED` as a clause."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, TypeError | AttributeError | IndexError):  # Their words are about Python, not the file.
        return "a value is missing or of the wrong kind"
    return f"{error!s:.120}"
