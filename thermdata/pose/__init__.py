"""The skeleton, people as arrays, and how alike two poses are. NumPy only."""

from thermdata.pose.people import CONFIDENT, NO_TRACK, Floats, People, Predictions

__all__ = ["CONFIDENT", "NO_TRACK", "Floats", "People", "Predictions"]
