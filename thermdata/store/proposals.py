"""Models' opinions of frames. Earlier ones stay, since labels name the proposal that they began from."""

from collections.abc import Iterable
from dataclasses import dataclass

from thermdata.errors import ThermdataError
from thermdata.pose import Predictions
from thermdata.store import codec
from thermdata.store.database import Database


@dataclass(frozen=True)
class Proposal:
    id: int
    frame_id: int
    model_id: int
    predictions: Predictions


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, proposal_id: int) -> Proposal:
        row = self._database.execute("SELECT * FROM proposals WHERE id = ?", [proposal_id]).fetchone()
        if row is None:
            raise ThermdataError(f"This project has no proposal {proposal_id}.")
        return Proposal(row["id"], row["frame_id"], row["model_id"], codec.unpack_predictions(row["predictions"]))

    def add(self, model_id: int, by_frame: Iterable[tuple[int, Predictions]]) -> None:
        """Store proposals, each as the latest of its frame."""
        with self._database.transaction():
            for frame_id, predictions in by_frame:
                row = self._database.insert(
                    "proposals", frame_id=frame_id, model_id=model_id, predictions=codec.pack(predictions)
                )
                self._database.write("UPDATE frames SET proposal_id = ? WHERE id = ?", [row, frame_id])

    def frames_of(self, model_id: int) -> set[int]:
        """The frames whose latest proposal is this model's."""
        query = "SELECT f.id FROM frames f JOIN proposals p ON p.id = f.proposal_id WHERE model_id = ?"
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def last_model_id(self) -> int | None:
        model_id: int | None = self._database.value("SELECT model_id FROM proposals ORDER BY id DESC LIMIT 1")
        return model_id
