"""Finding the footage that a user names, also inside zip archives, and saying what was passed over."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from thermdata.media.footage import WHAT_IS_READ, Footage, absolute, find_footage
from thermdata.support.archives import unpacked
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable
from thermdata.support.words import count, some


def discover(
    named: Sequence[Path], is_own: Callable[[Path], bool], problems: list[str], notes: list[str]
) -> list[Footage]:
    """The footage at these paths. A file that thermdata made itself counts only where it is named, not in a folder."""
    found, others = find_footage(named)
    if not found and named and named[0].is_dir():
        raise ThermdataError(readable(f"There is no footage in {named[0]}. {WHAT_IS_READ}"))
    if not found:
        raise ThermdataError(_not_footage(list(map(str, named))))
    direct = set(map(absolute, named))  # A shell's `*` may name many thousands.
    if refused := [str(path) for path in others if path in direct]:
        problems.append(_not_footage(refused))
    if unread := [path.name for path in others if path not in direct and not is_own(path)]:
        notes.append(f"Passed over {count(len(unread), 'file')} of other kinds: {some(unread)}.")
    wanted = (replace(one, files=tuple(f for f in one.files if f in direct or not is_own(f))) for one in found)
    return [one for one in wanted if one.files]


@contextmanager
def footage_in(archive: Path, problems: list[str], scratch: Path | None = None) -> Iterator[list[Footage]]:
    """Yield an archive's footage, which is unpacked until the block ends. New `problems` then name the archive."""
    with unpacked(archive, scratch, on_damage=problems.append) as folder:
        inside = [one for one in find_footage([folder])[0] if one.kind != "archive"]
        yield inside
        problems[:] = [problem.replace(str(folder), str(archive)) for problem in problems]
    if not inside:
        problems.append(f"There is no footage in {archive}. Archives inside it aren't opened.")


def _not_footage(paths: list[str]) -> str:
    verb = "aren't" if len(paths) > 1 else "isn't"
    return readable(f"{some(paths)} {verb} footage. {WHAT_IS_READ}")
