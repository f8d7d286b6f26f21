"""Frames as the documents that FiftyOne keeps. Making them through its own classes is some fifty times slower."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from bson import ObjectId

from thermdata.browse.database import Document
from thermdata.browse.schema import prefixes
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import FrameScore
from thermdata.curate.slices import Slices, slice_people
from thermdata.pose import NO_TRACK, People, Predictions
from thermdata.pose.oks import UNMATCHED
from thermdata.store import LABELLED, Frame, Model, Project, Revision


def sample_id(frame_id: int) -> ObjectId:
    """The same in every build, so that a link to a frame lasts, and in the frames' order."""
    return _object_id("", frame_id, 0)


def documents(project: Project, models: Sequence[Model], frames: Sequence[Frame]) -> list[Document]:
    """Without tags, and without the fields that have no value."""
    scorers = {prefix: Scorer(project, model) for prefix, model in zip(prefixes(models), models, strict=True)}
    labels = [project.labels[f.accepted_id] if f.accepted_id and f.state in LABELLED else None for f in frames]
    shown = [label.people if label else _proposed(project, f) for f, label in zip(frames, labels, strict=True)]
    slices = slice_people(shown, [(frame.width, frame.height) for frame in frames])
    return [_document(project, scorers, *parts) for parts in zip(frames, labels, shown, slices, strict=True)]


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
        "source": frame.source,
        "source_frame": frame.index,
        "seconds": frame.timestamp,
    }
    people = [person._asdict() for person in slices]
    if label:
        for prefix, scorer in scorers.items():
            if score := scorer.score(label):
                of_frame, of_people = _scores(score, scorer.basis(label).value)
                document |= {prefix + name: value for name, value in of_frame.items()}
                document |= _bodies(f"{prefix}prediction", frame, score.predictions, _rows(false=score.false.tolist()))
                for person, scores in zip(people, of_people, strict=True):
                    person |= {prefix + name: value for name, value in scores.items()}
    if label or people:
        document |= _bodies("label" if label else "proposal", frame, shown, people)
        document |= {"people": len(people), "slices": _slice_names(slices), "estimated": not label}
    return {name: value for name, value in document.items() if value is not None}


def _scores(score: FrameScore, basis: str) -> tuple[Document, list[Document]]:
    """The frame's and each person's."""
    missed = score.missed.tolist()
    worst = np.where(score.partners != UNMATCHED, np.fmin.reduce(score.similarity, axis=1), np.nan)
    of_people = _rows(
        oks=_known(score.person_oks),
        body_oks=_known(score.person_body_oks),
        worst_joint=score.person_worst_joints,
        worst_joint_ks=_known(worst),
        missed=missed,
        basis=[basis] * len(missed),
    )
    of_frame = {
        "oks": score.oks,
        "body_oks": score.body_oks,
        "worst_joint": score.worst_joint,
        "worst_joint_ks": min((ks for ks in _known(worst) if ks is not None), default=None),
        "missed_people": sum(missed),
        "false_people": int(score.false.sum()),
        "basis": basis,
    }
    return of_frame, of_people


def _slice_names(slices: list[Slices]) -> list[str]:
    names = {name for person in slices for name, value in person._asdict().items() if value is True} - {"estimated"}
    names |= {value for person in slices for value in person if isinstance(value, str)}
    return sorted(name.replace("_", " ") for name in names)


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
    return {
        field: {"_cls": "Keypoints", "keypoints": skeletons},
        f"{field}_boxes": {"_cls": "Detections", "detections": boxes},
    }


def _label(kind: str, field: str, frame: Frame, number: int) -> Document:
    return {"_id": _object_id(field, frame.id, number), "_cls": kind, "attributes": {}, "tags": []}


def _object_id(field: str, frame_id: int, number: int) -> ObjectId:
    return ObjectId(zlib.crc32(field.encode(), 0xFA000000).to_bytes(4) + frame_id.to_bytes(5) + number.to_bytes(3))


def _rows(**columns: Sequence[Any]) -> list[Document]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _known(values: Any) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
