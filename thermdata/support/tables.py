"""Writing CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: "pd.DataFrame", path: Path | BinaryIO) -> None:
    """Write UTF-8 with a BOM, for Excel. Text that would run as a formula gets an apostrophe in front."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: column.map(as_text) for name, column in text.items()})
    safe.rename(columns=as_text).to_csv(path, index=False, encoding="utf-8-sig")


def as_text(value: Any) -> Any:
    """A cell that a spreadsheet won't run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
