"""Many frames' accepted labels and latest proposals, with their neighbours', read at once into flat arrays."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, People, Predictions
from thermdata.store import codec
from thermdata.store.database import Database

_STEP = "(SELECT id FROM frames WHERE recording_id = f.recording_id AND id {} f.id ORDER BY id {} LIMIT 1 OFFSET {})"
# A later proposal than the frame's latest was carried over from that one.
_LABELLED = """
    SELECT f.id, s.name, frame_index, timestamp, width, height, mode = 'blind',
           coalesce(r.proposal_id >= f.proposal_id, 0), r.people, coalesce(predictions, x'')
    FROM json_each(?) j CROSS JOIN frames f ON f.id = j.value
        JOIN sources s ON s.id = f.source_id
        JOIN revisions r ON r.id = f.accepted_id
        LEFT JOIN proposals p ON p.id = f.proposal_id
    WHERE f.state IN ('done', 'approved') ORDER BY f.id
"""


@dataclass(frozen=True)
class Surroundings:
    """Of f frames that are done or approved, in order. Arrays are (f,) unless they say otherwise."""

    ids: NDArray[np.int64]
    neighbours: NDArray[np.intp]
    """(f, 2, reach): the rows of the frames before and after one that was asked for, nearest first; else -1."""
    sources: NDArray[np.str_]
    indices: NDArray[np.int64]
    timestamps: Floats
    """NaN for a still."""
    sizes: NDArray[np.int64]
    """(f, 2): width, height."""
    blind: NDArray[np.bool_]
    """Whether the label was made with proposals hidden."""
    assisted: NDArray[np.bool_]
    """Whether the label began from the latest proposal."""
    people: People
    """Everyone, frame after frame."""
    people_counts: NDArray[np.intp]
    proposed: Predictions
    proposed_counts: NDArray[np.intp]


class SurroundingsReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, frame_ids: Sequence[int], reach: int) -> Surroundings | None:
        """These frames and those within `reach` of them in their recordings; None if none of them is labelled."""
        steps = [_STEP.format(*way, skipped) for way in (("<", "DESC"), (">", "ASC")) for skipped in range(reach)]
        query = f"SELECT id, {', '.join(f'coalesce({step}, 0)' for step in steps)} FROM frames f "
        query += "WHERE id IN (SELECT value FROM json_each(?))"
        around = np.array([*map(tuple, self._database.execute(query, [json.dumps(frame_ids)]))], np.int64)
        rows = self._database.execute(_LABELLED, [json.dumps(np.unique(around).tolist())]).fetchall()
        if not rows:
            return None
        ids, sources, indices, timestamps, widths, heights, blind, assisted, people, proposed = zip(*rows, strict=True)
        places = np.where(np.isin(around, ids), np.searchsorted(ids, around), -1)
        places = places[places[:, 0] >= 0]
        neighbours = np.full((len(ids), 2, reach), -1)
        neighbours[places[:, 0]] = places[:, 1:].reshape(-1, 2, reach)
        return Surroundings(
            ids=np.array(ids),
            neighbours=neighbours,
            sources=np.array(sources),
            indices=np.array(indices),
            timestamps=np.array(timestamps, np.float64),
            sizes=np.column_stack([widths, heights]),
            blind=np.array(blind, np.bool_),
            assisted=np.array(assisted, np.bool_),
            people=codec.unpack_people(b"".join(people)),
            people_counts=np.array([*map(len, people)]) // codec.PERSON_BYTES,
            proposed=codec.unpack_predictions(b"".join(proposed)),
            proposed_counts=np.array([*map(len, proposed)]) // codec.PREDICTION_BYTES,
        )
