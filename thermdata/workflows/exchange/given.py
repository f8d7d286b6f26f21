"""What an import was given, with its archives unpacked, and known in messages by the names that the user gave it."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from os import sep
from pathlib import Path

from thermdata.formats.finder import files_under
from thermdata.store import Project
from thermdata.support.archives import is_archive, unpacked
from thermdata.support.files import link_or_copy
from thermdata.support.names import readable

_LABELS = (".json", ".ndjson", ".xml", ".zip", ".yaml", ".txt")


@dataclass
class Given:
    """Its archives stay unpacked, under `scratch`, until `stack` is closed."""

    project: Project
    scratch: Path
    stack: ExitStack
    _names: list[tuple[str, str]] = field(default_factory=list)
    """Each temporary path, and what the user calls it."""

    def open(self, path: Path) -> tuple[Path, str]:
        """A file or folder to read, and its name. Files that were uploaded together become one folder."""
        uploads = (self.project.folder / "uploads").resolve()
        if not (path.is_dir() and path.resolve().parent == uploads):
            return self._unpacked(path), readable(path.name)
        files = list(files_under(path))
        self._names += ((f"{folder}{sep}", "") for folder in {file.parent for file in files})
        if len(files) == 1 and is_archive(files[0]):
            return self._unpacked(files[0]), readable(files[0].name)
        together = self.scratch / "Upload"
        together.mkdir()
        for file in files:
            # Only two files of one name come in two folders.
            place = together / file.name if not (together / file.name).exists() else together / file.relative_to(path)
            if not is_archive(file):
                link_or_copy(file, place, durable=False)
                continue
            place = place if place.with_suffix("").exists() else place.with_suffix("")
            place.parent.mkdir(exist_ok=True)
            self.stack.enter_context(unpacked(file, self.scratch)).rename(place)
            self._names.insert(0, (f"{place}{sep}", f"{file.name}{sep}"))
        self._names += [(f"{together}{sep}", ""), (str(together), "the upload")]
        named = [file.name for suffix in _LABELS for file in files if file.suffix.lower() == suffix]
        return together / files[0].name if len(files) == 1 else together, readable(next(iter(named), "an upload"))

    def shown(self, message: str) -> str:
        message = readable(message)
        for temporary, name in self._names:
            message = message.replace(readable(temporary), readable(name))
        return message.replace("the upload", "The upload", 1) if message.startswith("the upload") else message

    def _unpacked(self, path: Path) -> Path:
        if not is_archive(path):
            return path
        folder = self.stack.enter_context(unpacked(path, self.scratch)).resolve()
        self._names.insert(0, (str(folder), str(path)))
        return folder
