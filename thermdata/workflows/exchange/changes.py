"""The list of frames that goes with an export, and what has changed since an earlier one."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from thermdata.formats import LabelledImage
from thermdata.formats.export import shown_people
from thermdata.formats.labels import UNSPLIT
from thermdata.formats.origins import table_of
from thermdata.formats.release import Release
from thermdata.store import Frame, Project
from thermdata.support.archives import is_archive
from thermdata.support.errors import ThermdataError
from thermdata.support.words import count

CONTENTS = "datacard-frames.json"
_LARGEST = 10**9

KINDS = {
    "added": "added",
    "removed": "removed",
    "relabelled": "with other people, joints or tracks",
    "moved": "in another split",
    "redrawn": "with another picture",
}


class Contents(BaseModel):
    """An export's frames, in a form that is the same in every format."""

    project: str
    title: str
    proposals: bool
    filter: dict[str, list[str]]
    frames: dict[str, tuple[int, str, str, str]]
    """By the name that the export gives it: each frame's id and split, and digests of its picture and its people."""

    @classmethod
    def of(
        cls,
        project: Project,
        frames: Sequence[Frame],
        images: Mapping[str, LabelledImage],
        release: Release,
        only: Mapping[str, Sequence[str]],
    ) -> "Contents":
        rows = {
            stem: (frame.id, image.split or UNSPLIT, frame.image[:16], _digest(image))
            for frame, (stem, image) in zip(frames, images.items(), strict=True)
        }
        proposals, chosen = next(iter(images.values())).people is None, {k: sorted(v) for k, v in only.items()}
        return cls.model_construct(
            project=project.id, title=release.title, proposals=proposals, filter=chosen, frames=rows
        )

    @classmethod
    def read(cls, export: Path) -> "Contents":
        """From an export's folder or zip, or from a file at the top of that folder."""
        if not export.exists():
            raise ThermdataError(f"There is no earlier export {export}. Check the path.")
        try:
            return cls.model_validate_json(_from_archive(export) if is_archive(export) else _from_folder(export))
        except (FileNotFoundError, KeyError) as error:
            raise ThermdataError(
                f"{export} has no {CONTENTS}, so its frames are unknown. Name the folder or the zip of an export by "
                "thermdata 0.3 or later."
            ) from error
        except (ValidationError, BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise ThermdataError(f"The {CONTENTS} in {export} can't be read. Copy that export again.") from error

    def to_json(self) -> bytes:
        return json.dumps(vars(self), separators=(",", ":")).encode()


@dataclass(frozen=True)
class Changes:
    """How an export differs from an earlier one. Frames go by the names that the exports give them."""

    since: str
    """The earlier export's name and version, or else its file's name."""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    relabelled: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    redrawn: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> list[str]:
        return [f"{count(len(names), 'frame')} {text}" for kind, text in KINDS.items() if (names := vars(self)[kind])]

    def __str__(self) -> str:
        return " ".join([f"Since {self.since}: {', '.join(self.counts) or 'no frame has changed'}.", *self.notes])


def changes_since(earlier: Contents, now: Contents) -> Changes:
    """Within one project frames are told apart by id, since a filter can change which of them gets a name."""
    by_id, changes = earlier.project == now.project, Changes(earlier.title)
    before = {row[0] if by_id else stem: (stem, row) for stem, row in earlier.frames.items()}
    for stem, (frame_id, *facts) in now.frames.items():
        if not (old := before.pop(frame_id if by_id else stem, None)):
            changes.added.append(stem)
            continue
        for names, was, fact in zip(
            (changes.moved, changes.redrawn, changes.relabelled), old[1][1:], facts, strict=True
        ):
            if was != fact:
                names.append(stem)
    changes.removed.extend(stem for stem, _ in before.values())
    remarks = {
        "That export is of another project, so frames were matched by name.": not by_id,
        "One of the two holds labels, and the other proposals.": earlier.proposals != now.proposals,
        "The two were filtered differently.": earlier.filter != now.filter,
        "Both have the same name and version.": now.title and now.title == earlier.title and changes.counts,
    }
    changes.notes.extend(remark for remark, holds in remarks.items() if holds)
    return changes


def _digest(image: LabelledImage) -> str:
    people = shown_people(image)
    return hashlib.sha256(table_of(people).tobytes() + people.tracks.tobytes()).hexdigest()[:16]


def _from_folder(path: Path) -> bytes:
    return ((path if path.is_dir() else path.parent) / CONTENTS).read_bytes()


def _from_archive(path: Path) -> bytes:
    """Also one that was made by zipping an export's folder."""
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.rpartition("/")[2] == CONTENTS]
        with archive.open(min(names, key=len, default=CONTENTS)) as file:
            return file.read(_LARGEST)
