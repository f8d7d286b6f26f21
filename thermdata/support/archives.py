"""Unpacking zip archives without trusting their names or their sizes."""

import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import NoReturn
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable

MAX_FILES = 1_000_000
MAX_EXPANSION = 100
"""How many times its own size an archive may unpack to, once that is more than `ALWAYS_ALLOWED` bytes."""
ALWAYS_ALLOWED = 10**9

_ENCRYPTED, _UTF_8 = 0x1, 0x800
_DOS = 0
_BY_HAND = "Unpack it yourself, and give the folder."


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _stop(problem: str) -> NoReturn:
    raise ThermdataError(problem)


@contextmanager
def unpacked(archive: Path, scratch: Path | None = None, *, on_damage: Callable[[str], None] = _stop) -> Iterator[Path]:
    """Yield a folder, named as the archive and made under `scratch`, that holds its files until the block ends.

    Every name and size is checked before anything is written. Links become plain files. A file that is damaged stops
    it, unless `on_damage` takes the sentence that says so.
    """
    if scratch:
        scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary, archive.stem.strip(".") or "archive")
        folder.mkdir()
        with _opened(archive) as zipped:
            members = [member for member in zipped.infolist() if not member.filename.endswith(("/", "\\"))]
            _check(archive, members, shutil.disk_usage(folder).free)
            for member, target in [(member, folder / _place(archive, member)) for member in members]:
                try:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with zipped.open(member) as source, target.open("xb") as copy:
                        shutil.copyfileobj(source, copy)
                except (BadZipFile, zlib.error, EOFError, UnicodeDecodeError):
                    target.unlink(missing_ok=True)
                    on_damage(f"{archive / member.filename} can't be read: it is damaged. Copy the archive again.")
                except OSError as error:
                    on_damage(f"{archive / member.filename} can't be unpacked: {error.strerror}. {_BY_HAND}")
        yield folder


def _opened(archive: Path) -> ZipFile:
    try:
        zipped = ZipFile(archive)
    except (BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise _refusal(archive, "it is cut short, damaged or not a zip archive", "Copy it again.") from error
    except OSError as error:
        raise _refusal(archive, str(error.strerror), "Check the path and its permissions.") from error
    for member in zipped.infolist():
        if not member.flag_bits & _UTF_8:
            # Most systems write their file names' bytes, and Windows the DOS code page that the format lays down.
            name = member.filename.encode("cp437", "replace").decode(errors="surrogateescape")
            if member.create_system != _DOS or readable(name) == name:
                member.filename = readable(name)
    return zipped


def _check(archive: Path, members: list[ZipInfo], free: int) -> None:
    size = sum(member.file_size for member in members)  # zipfile reads no further than a member's stated size.
    if len(members) > MAX_FILES:
        raise _refusal(archive, f"it holds more than {MAX_FILES:,} files")
    if size > max(ALWAYS_ALLOWED, MAX_EXPANSION * archive.stat().st_size):
        raise _refusal(archive, f"it would grow to {size / 1e9:,.1f} GB, more than {MAX_EXPANSION} times its size")
    if size > free:
        raise _refusal(archive, f"it needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free", "Make room.")
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise _refusal(archive, "it has a password")
    # zipfile bounds the memory of these two methods alone.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise _refusal(archive, "it is compressed with another method than Deflate")


def _place(archive: Path, member: ZipInfo) -> Path:
    name = PureWindowsPath(member.filename)  # It takes either slash, and knows drives.
    if name.anchor or not name.parts or any(not part.strip(". ") or PureWindowsPath(part).drive for part in name.parts):
        raise _refusal(archive, f"{member.filename!r} in it points outside it", "Zip the folder again from within.")
    return Path(*name.parts)


def _refusal(archive: Path, reason: str, remedy: str = _BY_HAND) -> ThermdataError:
    return ThermdataError(f"{archive} can't be unpacked: {reason}. {remedy}")
