"""Models' opinions of frames. Earlier ones stay, since labels name the proposal that they began from."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from thermdata.pose import Mask, People, Predictions
from thermdata.pose.boxes import iou
from thermdata.store import codec
from thermdata.store.database import Database
from thermdata.store.frames import Frame, enter_tracks
from thermdata.store.provenance import Origin, Provenance
from thermdata.support.errors import ThermdataError

_SAME_BOX = 0.5


class Method(StrEnum):
    FAST = "fast"
    THOROUGH = "thorough"
    CARRIED = "carried"
    """A model's proposal joined with the labels of neighbouring frames."""
    OUTDATED = "outdated"
    """Made before the frame's tone changed."""


class Options(NamedTuple):
    """What the user chose for a proposal; None for the default."""

    imgsz: int | None = None
    min_score: float | None = None


DEFAULTS = Options()


@dataclass(frozen=True)
class Proposal:
    id: int
    frame_id: int
    model_id: int
    predictions: Predictions
    method: Method
    flagged: People | None
    options: Options = DEFAULTS

    def draft(self, frame: Frame) -> People:
        """Where a label starts from."""
        return self.predictions.as_draft(frame.width, frame.height) if self.flagged is None else self.flagged

    @property
    def provenance(self) -> list[Provenance]:
        origin = Origin.PROPAGATED if self.method is Method.CARRIED else Origin.MODEL
        return [Provenance(origin, self.model_id)] * len(self.predictions)


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, proposal_id: int) -> Proposal:
        row = self._database.execute("SELECT * FROM proposals WHERE id = ?", [proposal_id]).fetchone()
        if row is None:
            raise ThermdataError(f"This project has no proposal {proposal_id}.")
        flagged = None if row["draft"] is None else codec.unpack_people(row["draft"])
        predictions = codec.unpack_predictions(row["predictions"], row["hidden"])
        method, options = Method(row["method"]), Options(row["imgsz"], row["min_score"])
        return Proposal(row["id"], row["frame_id"], row["model_id"], predictions, method, flagged, options)

    def add(
        self,
        model_id: int,
        by_frame: Iterable[tuple[int, Predictions]],
        method: Method = Method.FAST,
        options: Options = DEFAULTS,
    ) -> None:
        """Store proposals, each as the latest of its frame."""
        with self._database.transaction():
            for frame_id, predictions in by_frame:
                kept = predictions[self._undeleted(frame_id, predictions)]
                self._insert(Proposal(0, frame_id, model_id, kept, method, None, options), ", carried_id = NULL")

    def carry(self, frame_id: int, model_id: int, predictions: Predictions, draft: People) -> None:
        """Offer this in the editor. The model's own proposal stays the latest, as an opinion apart from the labels."""
        with self._database.transaction():
            kept = self._undeleted(frame_id, predictions)
            self._insert(Proposal(0, frame_id, model_id, predictions[kept], Method.CARRIED, draft[kept]))

    def amend(self, proposal: Proposal) -> None:
        """Store a changed copy of a frame's latest or carried proposal in its place."""
        with self._database.transaction():
            self._insert(proposal)

    def drop_carried(self, frame_ids: Iterable[int]) -> None:
        with self._database.transaction():
            for frame_id in frame_ids:
                self._database.write("UPDATE frames SET carried_id = NULL WHERE id = ? AND carried_id", [frame_id])

    def of_frame(self, frame_id: int) -> list[Proposal]:
        """All that models have proposed for a frame, the latest first."""
        query = "SELECT id FROM proposals WHERE frame_id = ? AND method != 'carried' ORDER BY id DESC"
        return [self[proposal_id] for (proposal_id,) in self._database.execute(query, [frame_id]).fetchall()]

    def frames_of(self, model_id: int, methods: Sequence[Method], options: Options = DEFAULTS) -> set[int]:
        """The frames whose latest proposal is this model's, by one of these methods and with these options."""
        query = """
            SELECT f.id, method FROM frames f JOIN proposals p ON p.id = f.proposal_id
            WHERE model_id = ? AND imgsz IS ? AND min_score IS ?
        """
        rows = self._database.execute(query, [model_id, *options])
        return {frame_id for frame_id, method in rows if method in methods}

    def unflipped(self) -> dict[int, int]:
        """The model of each frame's latest proposal that has no flipped pass, by the proposal's id."""
        query = "SELECT p.id, model_id FROM frames f JOIN proposals p ON p.id = f.proposal_id "
        return dict(self._database.execute(query + "WHERE p.id NOT IN (SELECT proposal_id FROM flips)").fetchall())

    def add_flips(self, by_proposal: Iterable[tuple[int, Predictions]]) -> None:
        with self._database.transaction():
            for proposal_id, predictions in by_proposal:
                self._database.write("REPLACE INTO flips VALUES (?, ?)", [proposal_id, codec.pack(predictions)])

    def last_model_id(self, among: Iterable[int] | None = None) -> int | None:
        """The model that proposed last, apart from the labelling models."""
        query = """
            SELECT model_id FROM proposals
            WHERE method != 'carried' AND (?1 IS NULL OR model_id IN (SELECT value FROM json_each(?1)))
                AND model_id NOT IN (SELECT id FROM models WHERE labelling)
            ORDER BY id DESC LIMIT 1
        """
        model_id: int | None = self._database.value(query, [None if among is None else str(list(among))])
        return model_id

    def _undeleted(self, frame_id: int, predictions: Predictions) -> Mask | slice:
        """Those who don't stand where a deleted track did."""
        query = "SELECT deleted_box FROM changed_frames JOIN track_changes ON id = change_id WHERE frame_id = ? "
        rows = self._database.execute(query + "AND NOT undone AND deleted_box IS NOT NULL", [frame_id]).fetchall()
        if not rows:
            return slice(None)
        deleted = np.array([json.loads(box) for (box,) in rows])
        return np.asarray((iou(predictions.boxes[:, None], deleted) <= _SAME_BOX).all(axis=1))

    def _insert(self, proposal: Proposal, also: str = "") -> None:
        row = self._database.insert(
            "proposals",
            **{name: getattr(proposal, name) for name in ("frame_id", "model_id", "method")},
            **proposal.options._asdict(),
            predictions=codec.pack(proposal.predictions),
            hidden=codec.pack_hidden(proposal.predictions),
            draft=None if proposal.flagged is None else codec.pack(proposal.flagged),
        )
        pointer = "carried_id" if proposal.method is Method.CARRIED else "proposal_id"
        self._database.write(f"UPDATE frames SET {pointer} = ?{also} WHERE id = ?", [row, proposal.frame_id])
        enter_tracks(self._database, proposal.frame_id, proposal.predictions)
