"""Models' opinions of frames. Earlier ones stay, since labels name the proposal that they began from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from thermdata.pose import People, Predictions
from thermdata.store import codec
from thermdata.store.database import Database
from thermdata.store.frames import Frame
from thermdata.support.errors import ThermdataError


class Method(StrEnum):
    FAST = "fast"
    THOROUGH = "thorough"
    CARRIED = "carried"
    """A model's proposal joined with the labels of neighbouring frames."""
    OUTDATED = "outdated"
    """Made before the frame's tone changed."""


@dataclass(frozen=True)
class Proposal:
    id: int
    frame_id: int
    model_id: int
    predictions: Predictions
    method: Method
    flagged: People | None

    def draft(self, frame: Frame) -> People:
        """Where a label starts from."""
        return self.predictions.as_draft(frame.width, frame.height) if self.flagged is None else self.flagged


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, proposal_id: int) -> Proposal:
        row = self._database.execute("SELECT * FROM proposals WHERE id = ?", [proposal_id]).fetchone()
        if row is None:
            raise ThermdataError(f"This project has no proposal {proposal_id}.")
        flagged = None if row["draft"] is None else codec.unpack_people(row["draft"])
        predictions = codec.unpack_predictions(row["predictions"])
        return Proposal(row["id"], row["frame_id"], row["model_id"], predictions, Method(row["method"]), flagged)

    def add(self, model_id: int, by_frame: Iterable[tuple[int, Predictions]], method: Method = Method.FAST) -> None:
        """Store proposals, each as the latest of its frame."""
        with self._database.transaction():
            for frame_id, predictions in by_frame:
                row = self._insert(frame_id, model_id, method, predictions)
                self._database.write(
                    "UPDATE frames SET proposal_id = ?, carried_id = NULL WHERE id = ?", [row, frame_id]
                )

    def carry(self, frame_id: int, model_id: int, predictions: Predictions, draft: People) -> None:
        """Offer this in the editor. The model's own proposal stays the latest, as an opinion apart from the labels."""
        with self._database.transaction():
            row = self._insert(frame_id, model_id, Method.CARRIED, predictions, draft=codec.pack(draft))
            self._database.write("UPDATE frames SET carried_id = ? WHERE id = ?", [row, frame_id])

    def drop_carried(self, frame_ids: Iterable[int]) -> None:
        with self._database.transaction():
            for frame_id in frame_ids:
                self._database.write("UPDATE frames SET carried_id = NULL WHERE id = ? AND carried_id", [frame_id])

    def frames_of(self, model_id: int, methods: Sequence[Method]) -> set[int]:
        """The frames whose latest proposal is this model's, by one of these methods."""
        query = "SELECT f.id, method FROM frames f JOIN proposals p ON p.id = f.proposal_id WHERE model_id = ?"
        return {frame_id for frame_id, method in self._database.execute(query, [model_id]) if method in methods}

    def last_model_id(self) -> int | None:
        query = "SELECT model_id FROM proposals WHERE method != 'carried' ORDER BY id DESC LIMIT 1"
        model_id: int | None = self._database.value(query)
        return model_id

    def _insert(self, frame_id: int, model_id: int, method: Method, predictions: Predictions, **more: bytes) -> int:
        return self._database.insert(
            "proposals",
            frame_id=frame_id,
            model_id=model_id,
            method=method,
            predictions=codec.pack(predictions),
            **more,
        )
