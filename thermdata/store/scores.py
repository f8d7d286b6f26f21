"""Models' predictions on labelled frames, kept so that scoring again needs no model, and the reports made of them."""

import json
from collections.abc import Iterable
from typing import Any

from thermdata.pose import Predictions
from thermdata.store import codec
from thermdata.store.database import Database


class Scores:
    def __init__(self, database: Database) -> None:
        self._database = database

    def predictions(self, model_id: int, frame_id: int) -> Predictions | None:
        query = "SELECT predictions FROM predictions WHERE model_id = ? AND frame_id = ?"
        data = self._database.value(query, [model_id, frame_id])
        return None if data is None else codec.unpack_predictions(data)

    def predicted_frames(self, model_id: int) -> set[int]:
        query = "SELECT frame_id FROM predictions WHERE model_id = ?"
        return {frame_id for (frame_id,) in self._database.execute(query, [model_id])}

    def unscored(self, model_id: int) -> int:
        """How many done frames lack the model's predictions."""
        query = """
            SELECT count(*) FROM frames f WHERE state IN ('done', 'approved')
            AND NOT EXISTS (SELECT 1 FROM predictions WHERE model_id = ? AND frame_id = f.id)
        """
        return int(self._database.value(query, [model_id]))

    def add_predictions(self, model_id: int, by_frame: Iterable[tuple[int, Predictions]]) -> None:
        """Frames that have been removed meanwhile are passed over."""
        query = "REPLACE INTO predictions SELECT ?, id, ?, 0 FROM frames WHERE id = ?"
        with self._database.transaction():
            for frame_id, predictions in by_frame:
                self._database.write(query, [model_id, codec.pack(predictions), frame_id])

    def has_rounded(self, model_id: int) -> bool:
        """Whether the model's predictions date from format 1, which made them in bfloat16 where it could."""
        return bool(self._database.value("SELECT 1 FROM predictions WHERE model_id = ? AND rounded", [model_id]))

    def forget_predictions(self, model_id: int) -> None:
        """Their frames count as changed, so that FiftyOne drops the scores too."""
        touch = "UPDATE frames SET changed = changed WHERE id IN (SELECT frame_id FROM predictions WHERE model_id = ?)"
        with self._database.transaction():
            self._database.write(touch, [model_id])
            self._database.write("DELETE FROM predictions WHERE model_id = ?", [model_id])

    def reports(self) -> dict[int, dict[str, Any]]:
        """The latest report of each scored model, by the model's id, the newest first."""
        rows = self._database.execute("SELECT model_id, report FROM reports ORDER BY id DESC")
        return {model_id: json.loads(report) for model_id, report in rows}

    def set_report(self, model_id: int, report: dict[str, Any]) -> None:
        self._database.write("REPLACE INTO reports VALUES (NULL, ?, ?)", [model_id, json.dumps(report)])
