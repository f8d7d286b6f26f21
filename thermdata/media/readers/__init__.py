"""A module for each kind of camera file. All are imported here, so each imports a slow library only on use."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from thermdata.media.reader import MANY_FILES, READERS, VERSION, Reader, once_per_file
from thermdata.support.errors import ThermdataError

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")


def find_reader(path: Path, suffix: str | None = None, version: int = VERSION) -> Reader | None:
    """The first reader that has the file's suffix and accepts its content."""
    suffix = suffix or path.suffix.lower()
    try:
        known = _found_for(path)
    except ThermdataError:  # Reading it will say what is wrong.
        known = {}
    if (suffix, version) not in known:
        kinds = (kind for kind in READERS if suffix in kind.suffixes and kind.since <= version)
        known[suffix, version] = next((kind for kind in kinds if _accepts(kind(path, version))), None)
    return kind(path, version) if (kind := known[suffix, version]) else None


def reader_for(path: Path, version: int = VERSION) -> Reader:
    """The file's reader; for a project's source, pass its tone's version. An unknown file is tried as a still."""
    reader = find_reader(path, None, version) or find_reader(path, ".png", version)
    assert reader
    return reader


@once_per_file(MANY_FILES)
def _found_for(path: Path) -> dict[tuple[str, int], type[Reader] | None]:
    """A place to remember a file's readers, since an ingest asks for them several times."""
    return {}


def _accepts(reader: Reader) -> bool:
    with suppress(OSError, ThermdataError):  # A more general reader will say what is wrong.
        return reader.accepts()
    return False
