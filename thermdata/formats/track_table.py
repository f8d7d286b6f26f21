"""Tracked people as a CSV table that grows frame by frame: a row for each, or one with no person for nobody."""

import csv
from typing import TextIO

import numpy as np

from thermdata.pose import Predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.support.tables import as_text

COLUMNS = (
    *("source", "frame_index", "time", "track", "score", "left", "top", "right", "bottom"),
    *(f"{joint}_{field}" for joint in JOINTS for field in ("x", "y", "confidence")),
)


class TrackTable:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow(COLUMNS)

    def add(self, source: str, index: int, time: float | None, people: Predictions) -> None:
        frame = [as_text(source), index, None if time is None else round(time, 4)]
        joints = np.dstack([people.joints.round(2), people.confidence.round(3)]).reshape(len(people), 3 * len(JOINTS))
        values = np.column_stack([people.scores.round(3), people.boxes.round(2), joints]).tolist()
        rows = [[*frame, track, *own] for track, own in zip(people.tracks.tolist(), values, strict=True)]
        self._writer.writerows(rows or [frame + [None] * (len(COLUMNS) - len(frame))])
