"""Frames as the documents that FiftyOne keeps. Its own classes are far too slow at making them."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from bson import ObjectId, encode
from bson.raw_bson import RawBSONDocument

from thermdata.browse.schema import Document, prefixes
from thermdata.curate import audit, uncertainty
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import FrameScore
from thermdata.curate.slices import Slices, slice_people
from thermdata.pose import NO_TRACK, Floats, People, Predictions
from thermdata.pose.oks import UNMATCHED
from thermdata.pose.skeleton import JOINTS
from thermdata.store import LABELLED, Frame, Project, Revision, State


def sample_id(frame_id: int) -> ObjectId:
    """A frame's id in FiftyOne. It is the same in every build, so that a link to the frame lasts."""
    return _object_id("", frame_id, 0)


def documents(project: Project, by_model: Sequence[Scorer], frames: Sequence[Frame]) -> list[Document]:
    """Make each frame's document, without its tags and the fields that have no value.

    Anybody may be looking, so a frame that somebody has yet to label blind has only its picture and its state.
    """
    hidden = project.blindness.waiting()
    frames = [replace(f, accepted_id=None, proposal_id=None, blind=True) if f.id in hidden else f for f in frames]
    scorers = dict(zip(prefixes([scorer.model for scorer in by_model]), by_model, strict=True))
    labels = [project.labels[f.accepted_id] if f.accepted_id and f.state in LABELLED else None for f in frames]
    shown = [label.people if label else _proposed(project, f) for f, label in zip(frames, labels, strict=True)]
    slices = slice_people(shown, [(frame.width, frame.height) for frame in frames])
    doubts = _doubts(project, frames, hidden)
    return [
        _document(project, scorers, frame, label, bodies, sliced) | doubts.get(frame.id, {})
        for frame, label, bodies, sliced in zip(frames, labels, shown, slices, strict=True)
    ]


def with_neighbours(project: Project, frames: Sequence[Frame]) -> list[Frame]:
    """All the frames whose documents a change to these can alter."""
    known = {frame.id: frame for frame in frames}
    near = {i for frame in frames for i, _ in project.frames.around(frame, max(audit.REACH, uncertainty.REACH))}
    return [known.get(frame_id) or project.frames[frame_id] for frame_id in sorted(near)]


def _doubts(project: Project, frames: Sequence[Frame], hidden: set[int]) -> dict[int, Document]:
    """The audit's findings on labelled frames, and the uncertainty of the others, by frame."""
    doubts: dict[int, Document] = {}
    for finding in audit.audit_frames(project, frames, hidden=hidden):
        worst = {"suspicion": finding.suspicion, "suspected_because": finding.reason, "suspected": []}
        doubts.setdefault(finding.frame_id, worst)["suspected"].append(finding.kind.replace("_", " "))
    shown = [frame for frame in frames if not frame.blind and frame.state is not State.EXCLUDED]
    for frame_id, doubt in uncertainty.uncertainties(project, shown).items():
        doubts[frame_id] = {
            "uncertainty": doubt.value,
            "uncertain_because": doubt.reason,
            **({} if doubt.flip is None else {"flip_doubt": doubt.flip}),
            "jump_doubt": doubt.jump,
            "limb_doubt": doubt.limbs,
            "vanished_doubt": doubt.vanished,
        }
    return doubts


def _proposed(project: Project, frame: Frame) -> Predictions:
    if frame.blind or frame.proposal_id is None:
        return Predictions.of()
    return project.proposals[frame.proposal_id].predictions


def _document(
    project: Project,
    scorers: dict[str, Scorer],
    frame: Frame,
    label: Revision | None,
    shown: People | Predictions,
    slices: list[Slices],
) -> Document:
    document = {
        "_id": sample_id(frame.id),
        "_media_type": "image",
        "_rand": 0.999 + frame.id * 0.6180339887498949 % 1 / 1000,  # What FiftyOne shuffles by.
        "filepath": str(project.frames.path(frame.image)),
        "metadata": {"_cls": "ImageMetadata", "width": frame.width, "height": frame.height},
        "frame": frame.id,
        "state": frame.state.value,
        "split": frame.split,
        "recording": frame.recording,
        "activity": frame.activity,
        "repeat": frame.repeat and frame.repeat.value,
        "source": frame.source,
        "source_frame": frame.index,
        "seconds": frame.timestamp,
        "position": frame.position,
    }
    people = [person._asdict() | {"slices": person.names()} for person in slices]
    if label:
        for row, person in enumerate(people):
            person["row"] = row
        for prefix, scorer in scorers.items():
            if score := scorer.score(label):
                of_frame, of_people = _scores(score, scorer.basis(label).value)
                document |= {prefix + name: value for name, value in of_frame.items()}
                if not prefix:
                    document["model"] = scorer.model.name
                document |= _bodies(f"{prefix}prediction", frame, score.predictions, _rows(false=score.false.tolist()))
                for person, scores in zip(people, of_people, strict=True):
                    person |= {prefix + name: value for name, value in scores.items()}
        document |= _changes(document, list(scorers))
    if label or people:
        document |= _bodies("label" if label else "proposal", frame, shown, people)
        document |= {
            "people": len(people),
            "slices": sorted({name for person in people for name in person["slices"]}),
            "estimated": not label,
        }
    return {name: value for name, value in document.items() if value is not None}


def _scores(score: FrameScore, basis: str) -> tuple[Document, list[Document]]:
    """The scores of the frame and of each person. The frame's come from its people's: NumPy is slow on so few."""
    missed, joints, similarity = score.missed.tolist(), score.person_worst_joints, score.similarity.tolist()
    oks, body_oks = _known(score.person_oks), _known(score.person_body_oks)
    worst = [row[JOINTS.index(joint)] if joint else None for joint, row in zip(joints, similarity, strict=True)]
    of_people = _rows(
        oks=oks,
        body_oks=body_oks,
        worst_joint=joints,
        worst_joint_ks=worst,
        missed=missed,
        basis=[basis] * len(oks),
        partner=[None if row == UNMATCHED else row for row in score.partners.tolist()],
    )
    lowest = min((pair for pair in zip(worst, joints, strict=True) if pair[1]), key=itemgetter(0), default=(None, None))
    of_frame = {
        "oks": _mean(oks),
        "body_oks": _mean(body_oks),
        "worst_joint_ks": lowest[0],
        "worst_joint": lowest[1],
        "missed_people": sum(missed),
        "false_people": sum(score.false.tolist()),
        "basis": basis,
    }
    return of_frame, of_people


def _changes(document: Document, prefixes: list[str]) -> Document:
    """The newest model's OKS less each earlier one's. Under the plain name, less that of the one just before it."""
    newest, earlier = (
        document.get("oks"),
        [prefix for prefix in prefixes[1:] if document.get(prefix + "oks") is not None],
    )
    changes = {} if newest is None else {p + "oks_change": newest - document[p + "oks"] for p in earlier}
    return changes and changes | {"oks_change": changes.get(prefixes[1] + "oks_change")}


def _bodies(field: str, frame: Frame, bodies: People | Predictions, per_person: list[Document]) -> Document:
    """A field of skeletons and one of boxes, which carry each person's values."""
    size = (frame.width, frame.height)
    if isinstance(bodies, People):
        joints = np.where(bodies.labelled[..., None], bodies.joints, np.nan)
        own = [{"label": "crowd" if crowd else "person"} for crowd in bodies.crowd.tolist()]
    else:
        joints = bodies.joints
        own = [{"label": "person", "confidence": score} for score in bodies.scores.tolist()]
    skeletons, boxes = [], []
    rows = zip((joints / size).tolist(), (bodies.boxes / (size * 2)).tolist(), bodies.tracks.tolist(), strict=True)
    for n, (points, (left, top, right, bottom), track) in enumerate(rows):
        skeletons.append(_label("Keypoint", field, frame, n) | {"label": own[n]["label"], "points": points})
        box = {"bounding_box": [left, top, right - left, bottom - top], "index": None if track == NO_TRACK else track}
        boxes.append(_label("Detection", f"{field}_boxes", frame, n) | own[n] | box | per_person[n])
    # Encoded at once: so many small lists, waiting to be stored, would keep the garbage collector busy.
    return {
        field: RawBSONDocument(encode({"_cls": "Keypoints", "keypoints": skeletons})),
        f"{field}_boxes": RawBSONDocument(encode({"_cls": "Detections", "detections": boxes})),
    }


def _label(kind: str, field: str, frame: Frame, number: int) -> Document:
    return {"_id": _object_id(field, frame.id, number), "_cls": kind, "attributes": {}, "tags": []}


def _object_id(field: str, frame_id: int, number: int) -> ObjectId:
    return ObjectId(zlib.crc32(field.encode(), 0xFA000000).to_bytes(4) + frame_id.to_bytes(5) + number.to_bytes(3))


def _rows(**columns: Sequence[Any]) -> list[Document]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _known(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
