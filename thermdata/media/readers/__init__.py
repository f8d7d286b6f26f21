"""A module for each kind of camera file. All are imported here, so each imports a slow library only on use."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from thermdata.media.reader import READERS, VERSION, Reader
from thermdata.support.errors import ThermdataError

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")


def find_reader(path: Path, suffix: str | None = None, version: int = VERSION) -> Reader | None:
    """The first reader that has the file's suffix and accepts its content."""
    suffix = suffix or path.suffix.lower()
    for reader in (kind(path, version) for kind in READERS if suffix in kind.suffixes and kind.since <= version):
        with suppress(OSError, ThermdataError):  # A more general reader will say what is wrong.
            if reader.accepts():
                return reader
    return None


def reader_for(path: Path, version: int = VERSION) -> Reader:
    """The file's reader; for a project's source, pass its tone's version. An unknown file is tried as a still."""
    reader = find_reader(path, None, version) or find_reader(path, ".png", version)
    assert reader
    return reader
