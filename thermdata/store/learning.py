"""The labelling model: its weights, its rounds of learning, and what it has learnt from."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from thermdata.pose import Predictions
from thermdata.store import codec
from thermdata.store.blindness import LISTED
from thermdata.store.database import Database
from thermdata.store.frames import Frame
from thermdata.store.models import Model
from thermdata.support.files import link_or_copy, sha256

PROPOSER = "proposer"
"""The setting that names the model which the project has adopted."""
LABELLING_MODEL = "labelling model"

_OPEN = f"""
    f.state != 'excluded' AND NOT (f.blind AND f.accepted_id IS NULL) AND f.id NOT IN ({LISTED})
    AND NOT EXISTS (SELECT 1 FROM revisions WHERE mode = 'blind' AND frame_id = f.id)
"""
"""A frame `f` that nobody has labelled blind, or is going to."""
_CORRECTED = f"""
    revisions r CROSS JOIN frames f ON f.id = r.frame_id AND f.accepted_id = r.id
    WHERE f.state IN ('done', 'approved') AND (r.untouched IS NOT 1 OR r.action = 'amend') AND {_OPEN}
"""
_TAUGHT = "teacher_predictions t JOIN frames f ON f.id = t.frame_id AND f.image = t.image WHERE t.model_id = ?"


class Stage(NamedTuple):
    """How far a recording has come."""

    length: int
    rejections: int
    """Rises whenever a track in it is marked as not a person, or that is undone."""


@dataclass(frozen=True)
class Round:
    adopted: str | None
    footage: str
    last_revision: int
    """These three say how the project stood when the round began."""
    start_id: int = 0
    model_id: int = 0
    labels: int = 0
    unlabelled: int = 0
    """The frames that the model has learnt from, with a label and without."""
    hidden: str | None = None


class Learning:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self.folder = database, folder

    def new_round(self) -> Round:
        """A round that begins now."""
        tones = list(map(tuple, self._database.execute("SELECT id, tone FROM recordings ORDER BY id")))
        paired = map(tuple, self._database.execute("SELECT offset, mapping FROM colour_streams ORDER BY source_id"))
        return Round(
            self._adopted(),
            hashlib.sha256(json.dumps([tones, self.stages(), *paired]).encode()).hexdigest(),
            self._database.value("SELECT coalesce(max(id), 0) FROM revisions"),
        )

    def last_round(self) -> Round | None:
        return next(iter(self._rounds("1", 1)), None)

    def current(self) -> Round | None:
        """The round that made the current labelling model. Adopting another proposer retires that model."""
        return next((one for one in self._rounds("model_id", 1) if one.adopted == self._adopted()), None)

    def starts(self) -> dict[int, int]:
        """The model that each labelling model descends from."""
        return dict(self._database.execute("SELECT model_id, start_id FROM learning_rounds WHERE model_id").fetchall())

    def hidden_coefficients(self) -> list[float] | None:
        """For `with_hidden`, once there is a labelling model."""
        return json.loads(current.hidden) if (current := self.current()) and current.hidden else None

    def weights(self, model: Model) -> Path:
        return self.folder / f"{model.sha256}.pt"

    def files(self) -> dict[Path, tuple[str, str]]:
        """The current labelling model's weights, with its name and hash."""
        query, current = "SELECT name, sha256 FROM models WHERE id = ?", self.current()
        rows = self._database.execute(query, [current and current.model_id])
        return {self.folder / f"{digest}.pt": (name, digest) for name, digest in rows}

    def superseded(self) -> list[Path]:
        """The files of all but the last two models; a worker may still be loading the one before the last."""
        query = "SELECT sha256 FROM models WHERE labelling ORDER BY id DESC LIMIT 2"
        kept = {f"{digest}.pt" for (digest,) in self._database.execute(query)}
        return [path for path in self.folder.glob("*") if path.name not in kept]

    def add_attempt(self, begun: Round) -> None:
        """Record a round that made no new model."""
        self._database.insert("learning_rounds", **vars(begun) | {"start_id": None, "model_id": None})

    def take_over(
        self, begun: Round, weights: Path, labelled: Iterable[Frame], taught: Mapping[int, Stage], *, afresh: bool
    ) -> Round:
        """Make these weights the labelling model. `afresh` if it doesn't go on from the last.

        `taught` gives each unlabelled frame that it has learnt, with its recording's stage when it was chosen.
        """
        digest, write, value = sha256(weights), self._database.write, self._database.value
        link_or_copy(weights, self.folder / f"{digest}.pt")
        with self._database.transaction():
            name = f"{LABELLING_MODEL} {value('SELECT count(*) + 1 FROM models WHERE labelling')}"
            model_id = self._database.insert("models", name=name, sha256=digest, labelling=True)
            if afresh:
                write("UPDATE learnt_labels SET revision_id = NULL")
                write("UPDATE teacher_predictions SET learnt = 0")
            write(
                "INSERT INTO learnt_labels SELECT f.id, ?, value ->> 1, value ->> 2 "
                "FROM json_each(?) JOIN frames f ON f.id = value ->> 0 WHERE 1 "
                "ON CONFLICT DO UPDATE SET revision_id = excluded.revision_id, image = excluded.image",
                [model_id, json.dumps([(frame.id, frame.accepted_id, frame.image) for frame in labelled])],
            )
            for frame_id, stage in taught.items():
                write(
                    "UPDATE teacher_predictions SET learnt = ?, rejections = ? WHERE frame_id = ?", [*stage, frame_id]
                )
            row: dict[str, Any] = vars(begun) | {
                "model_id": model_id,
                "labels": value("SELECT count(revision_id) FROM learnt_labels"),
                "unlabelled": value(
                    "SELECT count(*) FROM teacher_predictions WHERE learnt "
                    "AND frame_id NOT IN (SELECT frame_id FROM learnt_labels WHERE revision_id)"
                ),
            }
            self._database.insert("learning_rounds", **row)
        return Round(**row)

    # Labels

    def corrected(self, *, after: int = 0, limit: int = -1) -> list[int]:
        """The done frames that may be learnt from, but for those accepted as proposed; the last accepted first."""
        query = f"SELECT f.id FROM {_CORRECTED} AND r.id > ? ORDER BY r.id DESC LIMIT ?"
        return [frame_id for (frame_id,) in self._database.execute(query, [after, limit])]

    def up_to_date(self) -> set[int]:
        """The frames whose present label and image the current labelling model has learnt from."""
        query = "SELECT id FROM learnt_labels l JOIN frames f ON id = frame_id WHERE revision_id = accepted_id"
        return {frame_id for (frame_id,) in self._database.execute(f"{query} AND l.image = f.image")}

    def has_learnt(self, model_id: int) -> set[int]:
        """The frames whose label this model may have learnt from. Only a labelling model has any."""
        query = "SELECT frame_id FROM learnt_by WHERE model_id = ?"
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def knows_labels_of(self, recording_id: int) -> bool:
        """Whether the current labelling model has learnt from labels of this recording."""
        query = "SELECT 1 FROM learnt_labels JOIN frames ON id = frame_id WHERE revision_id AND recording_id = ?"
        return bool(self._database.value(query, [recording_id]))

    def drags(self, *, latest: bool, frames: int) -> tuple[int, int]:
        """The drags and the people in the first frames begun from another model, or the latest begun from this one."""
        query = f"""
            SELECT total(drags), total(poses) FROM (
                SELECT drags, poses FROM revisions r CROSS JOIN proposals p ON p.id = r.proposal_id
                    CROSS JOIN models m ON m.id = p.model_id
                WHERE action = 'accept' AND outcome = 'applied' AND labelling = ? AND r.id IN (
                    SELECT id FROM revisions ORDER BY id {"DESC" if latest else "ASC"} LIMIT 5000
                ) ORDER BY r.id {"DESC" if latest else "ASC"} LIMIT ?
            )
        """
        drags, people = self._database.execute(query, [latest, frames]).fetchone()
        return int(drags), int(people)

    # Footage

    def open_frames(self, recording_id: int) -> list[int]:
        """The frames of a recording that may be learnt from and show something new, in order."""
        query = f"SELECT id FROM frames f WHERE recording_id = ? AND repeat IS NULL AND {_OPEN} ORDER BY position"
        return [frame_id for (frame_id,) in self._database.execute(query, [recording_id])]

    def open_among(self, frame_ids: Sequence[int]) -> list[int]:
        query = f"SELECT f.id FROM json_each(?) j CROSS JOIN frames f ON f.id = j.value WHERE {_OPEN}"
        return [frame_id for (frame_id,) in self._database.execute(query, [json.dumps(frame_ids)])]

    def stages(self) -> dict[int, Stage]:
        """Of each recording."""
        query = "SELECT recording_id, sum(1 + undone) FROM track_changes WHERE change ->> 'verb' = 'reject'"
        rejections = dict(self._database.execute(f"{query} GROUP BY 1").fetchall())
        lengths = self._database.execute("SELECT recording_id, sum(frames) FROM tallies GROUP BY 1")
        return {recording: Stage(length, rejections.get(recording, 0)) for recording, length in lengths}

    def learnt_footage(self, teacher_id: int) -> list[tuple[int, int, Stage]]:
        """Each frame learnt from this teacher in its present tone, with its recording and that one's stage then."""
        query = f"SELECT f.id, recording_id, learnt, rejections FROM {_TAUGHT} AND learnt AND {_OPEN} ORDER BY f.id"
        return [(row[0], row[1], Stage(*row[2:])) for row in self._database.execute(query, [teacher_id])]

    def teacher_predictions(self, teacher_id: int, frame_ids: Sequence[int]) -> dict[int, Predictions]:
        """For those of these frames that have any, in their present tone."""
        query = f"SELECT f.id, predictions FROM {_TAUGHT} AND f.id IN (SELECT value FROM json_each(?))"
        rows = self._database.execute(query, [teacher_id, json.dumps(frame_ids)])
        return {frame_id: codec.unpack_predictions(data) for frame_id, data in rows}

    def add_teacher_predictions(self, teacher_id: int, frame: Frame, predictions: Predictions) -> None:
        query = "REPLACE INTO teacher_predictions SELECT id, ?, ?, 0, 0, ? FROM frames WHERE id = ?"
        self._database.write(query, [teacher_id, frame.image, codec.pack(predictions), frame.id])

    def _adopted(self) -> str | None:
        name: str | None = self._database.value("SELECT value FROM settings WHERE name = ?", [PROPOSER])
        return name

    def _rounds(self, condition: str, limit: int) -> list[Round]:
        query = f"SELECT * FROM learning_rounds WHERE {condition} ORDER BY id DESC LIMIT ?"
        return [Round(*row[1:]) for row in self._database.execute(query, [limit])]
