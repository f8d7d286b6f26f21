"""Where converted networks are kept, by the hash of their checkpoint."""

import shutil
from pathlib import Path

from thermdata.support.files import sha256
from thermdata.support.home import home


def folder_of(weights: Path, version: str) -> Path:
    return home("models") / f"{sha256(weights)[:32]}-{version}"


def forget(weights: Path) -> None:
    """Delete every conversion of a checkpoint, and the locks beside them."""
    for path in home("models").glob(folder_of(weights, "*").name):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
