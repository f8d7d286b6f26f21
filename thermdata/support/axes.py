"""The range of a chart's axis, so that a negligible difference doesn't fill the chart."""

from collections.abc import Iterable

LEAST_SCORE_SPAN = 0.05
"""For OKS and other scores from 0 to 1."""
LEAST_LOSS_SPAN = 0.25
"""As a share of the largest loss."""


def score_range(scores: Iterable[float]) -> tuple[float, float]:
    """A range within 0 to 1 that holds these scores."""
    low, high = widened(scores, LEAST_SCORE_SPAN)
    shift = max(-low, 0) - max(high - 1, 0)
    return max(low + shift, 0), min(high + shift, 1)


def loss_range(losses: Iterable[float]) -> tuple[float, float]:
    values = list(losses) or [1]
    low, high = widened(values, LEAST_LOSS_SPAN * max(values) or 1, margin=0)
    return max(0.95 * low, 0), 1.05 * high


def widened(values: Iterable[float], least: float, margin: float = 0.06) -> tuple[float, float]:
    """A range around the values, with a margin at both ends, that is at least `least` long."""
    known = list(values) or [0]
    middle, reach = (min(known) + max(known)) / 2, max((max(known) - min(known)) * (1 + 2 * margin), least) / 2
    return middle - reach, middle + reach
