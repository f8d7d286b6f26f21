"""People as stored: one packed little-endian record a person. The layouts are part of the project format."""

import numpy as np

from thermdata.pose import People, Predictions

_PERSON = np.dtype(
    [("boxes", "<f8", 4), ("joints", "<f8", (17, 2)), ("tracks", "<i8"), ("visibility", "u1", 17), ("crowd", "?")]
)
_PREDICTION = np.dtype(
    [("boxes", "<f4", 4), ("joints", "<f4", (17, 2)), ("tracks", "<i8"), ("confidence", "<f4", 17), ("scores", "<f4")]
)
PERSON_BYTES, PREDICTION_BYTES = _PERSON.itemsize, _PREDICTION.itemsize


def pack(bodies: People | Predictions) -> bytes:
    records = np.empty(len(bodies), _PERSON if isinstance(bodies, People) else _PREDICTION)
    for name in records.dtype.names or ():
        records[name] = getattr(bodies, name)
    return records.tobytes()


def unpack_people(data: bytes) -> People:
    records = np.frombuffer(data, _PERSON)
    return People(**{name: records[name].copy() for name in _PERSON.names or ()})


def pack_hidden(predictions: Predictions) -> bytes | None:
    """A byte a joint, or None if no joint is hidden. `pack` leaves these estimates out."""
    return predictions.hidden.tobytes() if predictions.hidden.any() else None


def unpack_predictions(data: bytes, hidden: bytes | None = None) -> Predictions:
    records = np.frombuffer(data, _PREDICTION)
    estimates = np.frombuffer(hidden, np.bool_).reshape(-1, 17) if hidden else False
    return Predictions.of(**{name: records[name] for name in _PREDICTION.names or ()}, hidden=estimates)
