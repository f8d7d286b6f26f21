import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermdata.support.axes import LEAST_SCORE_SPAN, loss_range, score_range


@given(st.lists(st.floats(0, 1), min_size=1))
def test_a_range_of_scores_holds_them_and_is_never_narrow(scores):
    low, high = score_range(scores)
    assert 0 <= low <= min(scores) + 1e-9
    assert max(scores) - 1e-9 <= high <= 1
    assert high - low >= LEAST_SCORE_SPAN - 1e-9


@pytest.mark.parametrize("losses", [[2.0, 2.00006], [0.01, 40], [3]])
def test_a_range_of_losses_suits_a_logarithmic_axis(losses):
    low, high = loss_range(losses)
    assert 0 < low < min(losses) <= max(losses) < high
    assert high / low > 1.25
