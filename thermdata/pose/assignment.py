"""One-to-one assignment of the rows of a similarity matrix to its columns."""

import numpy as np

from thermdata.pose.people import Floats, Rows


def assign(similarity: Floats, at_least: float) -> tuple[Rows, Rows]:
    """The rows, ascending, and the columns of the best one-to-one pairs that are at least this similar.

    The sum of the squared similarities is maximised, so that two poor pairs don't displace a good one. NaN and 0 never
    pair.
    """
    gains = np.where(similarity >= at_least, np.square(similarity), 0)
    rows, columns = np.nonzero(gains)
    # Where all rows prefer different columns, or the reverse, that is the answer, and SciPy takes 0.3 s to import.
    for axis in (1, 0):
        best = (gains == gains.max(axis=axis, keepdims=True, initial=0))[rows, columns]
        if len(set(rows[best].tolist())) == len(set(columns[best].tolist())) == best.sum():
            return rows[best], columns[best]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(gains, maximize=True)
    paired = gains[rows, columns] > 0
    return rows[paired], columns[paired]
