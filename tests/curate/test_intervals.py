import numpy as np
import pytest
from scipy import stats

from thermdata.curate.intervals import NO_CLEAR_DIFFERENCE, estimate, resampled_mean, units_of


def test_with_equal_groups_and_one_model_it_is_students_interval_on_their_means():
    means = np.array([0.1, 0.3, 0.2, 0.6])
    found = estimate(resampled_mean(np.repeat(means, 5), np.repeat(range(4), 5))[None], over_seeds=False)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


def test_unknown_values_and_their_units_are_left_out():
    values = np.array([1, np.nan, 3, 5, np.nan])
    assert resampled_mean(values, np.array([0, 1, 2, 2, 3])).tolist() == [3, 4, 1]


@pytest.mark.parametrize(("groups", "by_seed", "by_group"), [(3, 0.01, 0.01), (4, 0, 0.02), (8, 0.02, 0.002)])
def test_arms_that_differ_only_by_chance_are_rarely_told_apart_and_others_mostly(groups, by_seed, by_group):
    random, units = np.random.default_rng(0), np.repeat(range(groups), 20)
    verdicts = {0: [], 0.1: []}
    for _ in range(400):
        noise = random.normal(0, by_seed, (3, 1)) + random.normal(0, by_group, groups)[units]
        noise = noise + random.normal(0, 0.02, noise.shape)
        for effect, seen in verdicts.items():
            seen.append(estimate(np.array([resampled_mean(seed + effect, units) for seed in noise])).verdict)
    assert verdicts[0].count(NO_CLEAR_DIFFERENCE) >= 0.93 * 400
    assert verdicts[0.1].count("better") >= 0.9 * 400


def test_trying_more_arms_finds_no_more_winners_by_chance():
    studies = np.random.default_rng(0).normal(size=(400, 4, 5))
    verdicts = [
        {estimate(resampled_mean(arm, np.arange(5))[None], over_seeds=False, comparisons=4).verdict for arm in arms}
        for arms in studies
    ]
    assert verdicts.count({NO_CLEAR_DIFFERENCE}) >= 0.93 * 400


def test_one_seed_or_one_unit_shows_no_difference():
    assert estimate(np.array([[0.5, 0.5, 0.5, 0.51]])).verdict == NO_CLEAR_DIFFERENCE
    assert estimate(np.array([[0.5, np.nan], [0.5, np.nan]])).verdict == NO_CLEAR_DIFFERENCE


def test_too_few_groups_are_cut_into_stretches():
    assert units_of(list("abcab")).tolist() == [0, 1, 2, 0, 1]
    assert units_of(["a"] * 12).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_an_interval_ends_where_the_figure_does():
    wide = estimate(resampled_mean(np.array([0.0, 0.1, 0.9]), np.arange(3))[None], over_seeds=False)
    assert wide.low < 0 < 1 < wide.high
    assert (wide.within(0, 1).low, wide.within(0, 1).high, wide.within(-1, 2).low) == (0, 1, wide.low)
