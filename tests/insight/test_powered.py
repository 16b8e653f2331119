import numpy as np
import pytest
from scipy import stats

from evalledger.compute.correction import powered_mean
from evalledger.compute.resampling import Resampling
from evalledger.compute.sampling import in_drawn_order, lopsided_in
from evalledger.compute.scores.trials import Trials


def powered(judge, trusted, sampled, groups=None, limits=(1.0, 5.0)):
    groups = np.arange(len(judge)) if groups is None else groups
    sample = Trials(np.where(sampled, trusted, np.nan), groups, limits)
    alone = sample[sampled].mean(Resampling())
    return powered_mean(judge, sample, alone, Resampling()), alone


@pytest.fixture
def grades(cases):
    return cases.graded(cases.EVEN, 0.7)(np.random.RandomState(0), np.arange(2000))[:2]


def test_it_is_the_regression_estimate_with_its_textbook_error(grades):
    judge, trusted = grades
    found, _ = powered(judge, trusted, np.arange(2000) < 300)
    line = stats.linregress(judge[:300], trusted[:300])
    assert found.weight == pytest.approx(line.slope)
    assert found.estimate.value == pytest.approx(line.intercept + line.slope * judge.mean())
    explained = line.rvalue**2
    variance = trusted[:300].var() * ((1 - explained) / 300 + explained / 2000)
    assert found.estimate.standard_error == pytest.approx(variance**0.5, rel=0.03)


def test_the_judge_may_use_any_scale(grades):
    judge, trusted = grades
    sampled = np.arange(2000) < 60
    ours, other = (powered(j, trusted, sampled)[0].estimate for j in (judge, 25 * judge - 7))
    assert (ours.value, *ours.ci) == pytest.approx((other.value, *other.ci))


def test_the_trusted_scores_stand_alone_where_the_judge_cannot_help(grades):
    judge, trusted = grades
    some = np.arange(2000) < 60
    for found, alone in (
        powered(judge, trusted, np.arange(2000) < 5),
        powered(judge, trusted, np.ones(2000, dtype=bool)),
        powered(np.full(2000, 3.0), trusted, some),
        powered(np.full(2000, np.nan), trusted, some),
    ):
        assert (found.estimate, found.weight) == (alone, 0)


def test_a_judge_that_agrees_on_a_small_sample_is_not_taken_as_perfect():
    passes = np.arange(5000) % 2 * 1.0
    found, alone = powered(passes, passes, np.arange(5000) < 30, limits=(0.0, 1.0))
    assert 0.15 < np.ptp(found.estimate.ci) < np.ptp(alone.ci)


def test_an_accurate_judge_gives_little_more_than_the_textbook_width(cases):
    judge, trusted, limits, _ = cases.continuous(4, 3, 0.05)(np.random.RandomState(0), range(1600))
    found = powered(judge, trusted, np.arange(1600) < 100, limits=limits)[0].estimate
    variance = np.var((trusted - judge / 0.8)[:100]) / 100 + np.var(trusted) / 1600
    assert np.ptp(found.ci) < 1.15 * 2 * 1.96 * variance**0.5


@pytest.mark.parametrize(
    "name", ["grades, 84% top", "pass rate 0.9", "grades, 100 groups of 16", "no range, log-normal"]
)
def test_thirty_labels_cover(cases, name):
    found = cases.corrections(name, 30, 300)
    assert found["ours"][0] >= 0.94
    assert found["ours"][1] <= 1.05 * found["alone"][1]


def test_the_draw_is_pinned():
    ids = [f"q{n}" for n in range(100)]
    assert in_drawn_order(ids, 0) == in_drawn_order(ids[::-1], 0) != in_drawn_order(ids, 1)
    assert in_drawn_order(ids, 0)[:3] == ["q14", "q41", "q91"]
    assert in_drawn_order(ids[:50], 0) == [i for i in in_drawn_order(ids, 0) if i in ids[:50]]


def test_chosen_samples_are_noticed_and_random_ones_are_not(grades):
    traits = {"score": grades[0], "place": np.arange(2000.0)}
    items, state = np.arange(2000), np.random.RandomState(0)
    assert lopsided_in(traits, items < 30, items) == ["place"]
    assert lopsided_in(traits, abs(items - 1000) < 15, items) == ["place"]
    assert lopsided_in(traits, (grades[0] < 3) & (items % 20 == 0), items) == ["score"]
    by_item = [lopsided_in(traits, state.permutation(2000) < 50, items) for _ in range(200)]
    groups = items // 50
    by_group = [
        lopsided_in(traits, (state.permutation(40) < 9)[groups], groups) for _ in range(200)
    ]
    assert sum(map(bool, by_item + by_group)) <= 4
