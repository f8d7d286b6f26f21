"""The predictions of models that ran elsewhere, and the exports that they may have run on."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from thermdata.pose import Predictions
from thermdata.store import codec
from thermdata.store.database import Database


class ExportedImage(NamedTuple):
    frame_id: int
    split: str | None
    stem: str


class ImportedPredictions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def named(self, name: str) -> int | None:
        """The id of the imported model with this name."""
        model_id: int | None = self._database.value("SELECT id FROM models WHERE imported AND name = ?", [name])
        return model_id

    def register(self, name: str) -> int:
        """The id of the model, added if it is new. Labels from another project may have named it already."""
        query = (
            "INSERT INTO models (name, sha256, weights, imported) VALUES (?1, ?2, ?1, 1) "
            "ON CONFLICT (sha256) DO UPDATE SET name = ?1, weights = ?1, imported = 1"
        )
        self._database.write(query, [name, digest_of(name)])
        return self.named(name) or 0

    def get(self, model_id: int, frame_id: int) -> Predictions | None:
        """None if the model wasn't run on the frame."""
        query = "SELECT coalesce(predictions, x'') FROM imported_predictions WHERE model_id = ? AND frame_id = ?"
        data = self._database.value(query, [model_id, frame_id])
        return None if data is None else codec.unpack_predictions(data)

    def frames(self, model_id: int) -> set[int]:
        return self._frames(model_id, "1")

    def without_entry(self, model_id: int) -> set[int]:
        """The frames where it is taken to have found nobody, as its files don't mention them."""
        return self._frames(model_id, "predictions IS NULL")

    def retoned(self, model_id: int) -> set[int]:
        """The frames whose pixels have changed since the import."""
        return self._frames(model_id, "image != (SELECT image FROM frames WHERE id = frame_id)")

    def differing(self, model_id: int, by_frame: Mapping[int, Predictions]) -> list[int]:
        """Those of these frames for which an earlier import said something else."""
        query = "SELECT frame_id, predictions FROM imported_predictions WHERE model_id = ? AND predictions IS NOT NULL"
        rows = self._database.execute(query, [model_id])
        return [frame_id for frame_id, data in rows if frame_id in by_frame and codec.pack(by_frame[frame_id]) != data]

    def add(self, model_id: int, by_frame: Mapping[int, Predictions], without_entry: Iterable[int] = ()) -> None:
        """Frames that have an entry keep it, and those that have been removed are passed over."""
        query = """
            INSERT INTO imported_predictions SELECT ?, id, image, ? FROM frames WHERE id = ?
            ON CONFLICT DO UPDATE SET predictions = excluded.predictions, image = excluded.image
            WHERE predictions IS NULL AND excluded.predictions IS NOT NULL
        """
        with self._database.transaction():
            self._outdate(model_id, self.without_entry(model_id) & by_frame.keys())
            for frame_id, predictions in by_frame.items():
                self._database.execute(query, [model_id, codec.pack(predictions), frame_id])
            for frame_id in without_entry:
                self._database.execute(query, [model_id, None, frame_id])

    def forget(self, model_id: int) -> None:
        """Drop all of a model's predictions. Its proposals stay, as labels may have begun from them."""
        with self._database.transaction():
            self._outdate(model_id, self.frames(model_id))
            self._database.write("DELETE FROM imported_predictions WHERE model_id = ?", [model_id])

    def note_export(self, images: Iterable[ExportedImage]) -> None:
        data = json.dumps(list(images)).encode()
        row = [hashlib.sha256(data).hexdigest(), zlib.compress(data, 1)]
        self._database.write("REPLACE INTO exports VALUES (NULL, ?, ?)", row)

    def exports(self) -> Iterator[list[ExportedImage]]:
        """The images of each distinct export, in its order; the latest export first."""
        for (data,) in self._database.execute("SELECT images FROM exports ORDER BY id DESC").fetchall():
            yield [ExportedImage(*image) for image in json.loads(zlib.decompress(data))]

    def _frames(self, model_id: int, condition: str) -> set[int]:
        query = f"SELECT frame_id FROM imported_predictions WHERE model_id = ? AND {condition}"
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def _outdate(self, model_id: int, frame_ids: set[int]) -> None:
        """Withdraw its figures, and what was derived from its predictions on these frames."""
        self._database.write("DELETE FROM reports WHERE model_id = ?", [model_id])
        theirs = "model_id = ? AND frame_id IN (SELECT value FROM json_each(?))"
        for statement in (
            f"UPDATE frames SET changed = changed WHERE id IN (SELECT frame_id FROM predictions WHERE {theirs})",
            f"DELETE FROM predictions WHERE {theirs}",
            f"UPDATE proposals SET method = 'outdated' WHERE method != 'carried' AND {theirs}",
        ):
            self._database.write(statement, [model_id, json.dumps(list(frame_ids))])


def digest_of(name: str) -> str:
    """What stands for the hash of an imported model's weights."""
    return f"imported {name}"
