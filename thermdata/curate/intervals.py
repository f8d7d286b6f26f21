"""How far a figure could move with other seeds and other recordings.

Frames of one recording aren't independent, so whole groups are left out in turn: the jackknife. With the handful of
groups that a test split has, the bootstrap's intervals are far too narrow, and these keep their level.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermdata.pose import Floats, Rows

LEVEL = 0.95
NO_CLEAR_DIFFERENCE = "no clear difference"
FEWEST_GROUPS = 3
FEW_GROUPS = (
    f"These frames are of fewer than {FEWEST_GROUPS} groups, so stretches of time were resampled in their place. The "
    "intervals say nothing of other people and scenes."
)

_STRETCHES = 6
_MOST_UNITS = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    @property
    def verdict(self) -> str:
        """Of a difference."""
        if self.low is None or self.high is None or self.low <= 0 <= self.high:
            return NO_CLEAR_DIFFERENCE
        return "better" if self.low > 0 else "worse"

    def within(self, least: float, most: float) -> "Estimate":
        """Without the part of the interval that the figure can't reach. With few units that can be most of it."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def units_of(groups: Sequence[str]) -> Rows:
    """Each frame's jackknife unit: its group or, where there are too few groups, its stretch of time."""
    _, numbers = np.unique(groups, return_inverse=True)
    if numbers.max() + 1 >= FEWEST_GROUPS:
        return numbers % _MOST_UNITS
    return np.arange(len(groups)) * min(_STRETCHES, len(groups)) // len(groups)


def resampled_mean(values: Floats, units: Rows) -> Floats:
    """(1 + u,): the mean of the known values, then the same without each of the u units that have any."""
    known = ~np.isnan(values)
    counts, sums = np.bincount(units[known]), np.bincount(units[known], values[known])
    counts, sums = np.append(0, counts[counts > 0]), np.append(0, sums[counts > 0])
    with np.errstate(invalid="ignore"):
        return np.asarray((sums.sum() - sums) / (counts.sum() - counts))


def estimate(resampled: Floats, *, over_seeds: bool = True, comparisons: int = 1) -> Estimate:
    """From (seeds, 1 + units): each seed's figure on everything, then without each unit.

    The two variances are added, and their t values averaged with them as weights (Cochran and Cox). One seed gives no
    interval, unless the question is about that very model. The intervals of this many `comparisons` all hold together
    at `LEVEL` (Bonferroni), so that trying more arms doesn't find a winner by chance.
    """
    from scipy.special import stdtrit

    by_seed, without = resampled[:, 0], resampled[:, 1:].mean(axis=0)
    value = float(by_seed.mean())
    if len(without) < 2 or np.isnan(resampled).any() or (over_seeds and len(by_seed) < 2):
        return Estimate(value)
    parts = [(without.var() * (len(without) - 1), len(without) - 1)]
    if over_seeds:
        parts.append((by_seed.var(ddof=1) / len(by_seed), len(by_seed) - 1))
    variance = sum(part for part, _ in parts)
    if variance < 1e-24:
        return Estimate(value, value, value)
    quantile = 1 - (1 - LEVEL) / comparisons / 2
    reach = float(sum(part * stdtrit(degrees, quantile) for part, degrees in parts) / np.sqrt(variance))
    return Estimate(value, value - reach, value + reach)
