"""An export's data card: what it holds, where its labels came from, and a hash to cite it by."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from textwrap import indent
from typing import Any

from thermdata.curate.leaks import Leaks
from thermdata.curate.scored import beginnings
from thermdata.curate.scores import AREA
from thermdata.curate.slices import slice_people
from thermdata.curate.splits import WEAKER_SPLIT, divided_groups
from thermdata.formats import LabelledImage
from thermdata.formats.export import Files, shown_people
from thermdata.formats.labels import UNSPLIT
from thermdata.formats.release import Release
from thermdata.media import Tone
from thermdata.store import Frame, Project, codec
from thermdata.support.words import count, some
from thermdata.workflows.exchange.changes import KINDS, Changes


def data_card(
    project: Project,
    frames: Sequence[Frame],
    images: Sequence[LabelledImage],
    *,
    chosen: Mapping[str, Any],
    leaks: Leaks,
    release: Release,
    changes: Changes | None,
) -> Files:
    """For people and for programs."""
    card = release.stated() | _facts(project, frames, images)
    card |= {"filter": chosen, "written_by": f"thermdata {version('thermdata')}"}
    if changes:
        card["changes"] = asdict(changes)
    if leaks:
        card |= {"leaking_frames": len(leaks.frame_ids), "notes": [_leak_note(leaks), *card["notes"]]}
    return {"datacard.json": json.dumps(card, indent=1).encode(), "datacard.md": _page(card, release, changes).encode()}


def _facts(project: Project, frames: Sequence[Frame], images: Sequence[LabelledImage]) -> dict[str, Any]:
    proposals, shown = images[0].people is None, list(map(shown_people, images))
    splits: dict[str, Counter[str]] = {}
    for image, people in zip(images, shown, strict=True):
        counts = splits.setdefault(image.split or UNSPLIT, Counter())
        counts["frames"] += 1
        counts["people"] += people.headcount
    sliced = slice_people(
        [one.people or one.predictions or shown[row] for row, one in enumerate(images)],
        [(f.width, f.height) for f in frames],
    )
    per_recording = Counter(frame.recording_id for frame in frames)
    if proposals:
        began = [
            f"model-labelled by {project.models[project.proposals[f.proposal_id or 0].model_id].name}" for f in frames
        ]
    else:
        began = beginnings(project, frames)
    rows = (
        hashlib.sha256(f"{frame.image} {image.split}".encode() + codec.pack(people)).digest()
        for frame, image, people in zip(frames, images, shown, strict=True)
    )
    notes = [WEAKER_SPLIT] if set(divided_groups(project)) & {frame.group for frame in frames} else []
    return {
        "content": "proposals" if proposals else "labels",
        "frames": len(frames),
        "people": sum(people.headcount for people in shown),
        "splits": splits,
        "slices": dict(
            Counter(name for people in sliced for person in people for name in person.names()).most_common()
        ),
        "activities": Counter(frame.activity for frame in frames if frame.activity),
        "provenance": Counter(began),
        "states": Counter(frame.state for frame in frames),
        "recordings": [
            {"name": one.name, "group": one.group, "frames": per_recording[one.id], "tone": _tone(one.tone)}
            for one in project.recordings.all()
            if one.id in per_recording
        ],
        "sha256": hashlib.sha256(b"".join(sorted(rows))).hexdigest(),
        "notes": notes + ["The footage is simulated."] * project.is_sample,
    }


def _leak_note(leaks: Leaks) -> str:
    return f"The splits leak in {count(len(leaks.frame_ids), 'frame')}, where scores measure memory: {leaks.example}."


def _tone(text: str) -> str:
    return str(Tone.from_json(text))


def _page(card: Mapping[str, Any], release: Release, changes: Changes | None) -> str:
    about = [(field.capitalize(), text) for field, text in release.stated().items() if field != "citation"]
    parts = [
        f"# Data card: {_as_text(release.title)}" if release.title else "# Data card",
        f"{card['frames']:,} frames with {card['people']:,} people, as {card['content']}. It was written by "
        f"{card['written_by']}. People have COCO's 17 joints, in pixels from the top left corner; {AREA}.",
        *map(_as_text, card["notes"]),
        f"SHA-256 of the images, people and splits, in any format: `{card['sha256']}`",
        _table("About", ["Detail", "Value"], about),
        release.citation and f"## Citation\n\n{indent(release.citation, '    ')}",
        _changes(changes) if changes else "",
        _table(
            "Splits", ["Split", "Frames", "People"], ([s, c["frames"], c["people"]] for s, c in card["splits"].items())
        ),
        _table("Provenance", ["Label", "Frames"], card["provenance"].items()),
        _table("Review", ["State", "Frames"], card["states"].items()),
        _table("Slices", ["Slice", "People"], card["slices"].items()),
        _table("Activities", ["Activity", "Frames"], card["activities"].items()),
        _table("Recordings", ["Name", "Group", "Frames", "Tone"], (one.values() for one in card["recordings"])),
        _table("Filter", ["Only", "Values"], ((name, ", ".join(values)) for name, values in card["filter"].items())),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _changes(changes: Changes) -> str:
    rows = [(kind.capitalize(), len(names), some(names)) for kind in KINDS if (names := getattr(changes, kind))]
    table = _table("Changes", ["Change", "Frames", "Such as"], rows)
    return f"{table or '## Changes'}\n\n{_as_text(changes)}" + " datacard.json names every frame." * bool(rows)


def _table(title: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["| " + " | ".join(map(_as_text, row)) + " |" for row in rows]
    return (
        "\n".join([f"## {title}\n", f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""
    )


def _as_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~!$]", r"\\\g<0>", " ".join(str(value).split()))
