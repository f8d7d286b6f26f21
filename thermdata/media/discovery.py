"""Finding the footage that a user names, also inside zip archives, and saying what was passed over."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from thermdata.media.footage import WHAT_IS_READ, Footage, find_footage
from thermdata.support.archives import unpacked
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable
from thermdata.support.words import count, some


def discover(
    named: Sequence[Path], is_own: Callable[[Path], bool], problems: list[str], notes: list[str]
) -> list[Footage]:
    """The footage at these paths. A file that thermdata made itself counts only where it is named, not in a folder."""
    found, others = find_footage(named)
    if not found:
        what = (
            f"There is no footage in {named[0]}"
            if named and named[0].is_dir()
            else f"{some(list(map(str, named)))} isn't footage"
        )
        raise ThermdataError(readable(f"{what}. {WHAT_IS_READ}"))
    problems += [f"{path} isn't footage. {WHAT_IS_READ}" for path in others if path in named]
    if unread := [path.name for path in others if path not in named and not is_own(path)]:
        notes.append(f"Passed over {count(len(unread), 'file')} of other kinds: {some(unread)}.")
    wanted = (replace(one, files=tuple(f for f in one.files if f in named or not is_own(f))) for one in found)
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
