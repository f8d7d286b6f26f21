"""The skeleton, people as arrays, and how alike two poses are."""

from thermdata.pose.batch import Batch
from thermdata.pose.people import CONFIDENT, NO_TRACK, Floats, Mask, People, Predictions, Rows
