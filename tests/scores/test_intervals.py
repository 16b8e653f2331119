"""The default interval and test. benchmarks/interval_coverage.py has the whole grid."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from evalledger.compute.agreement import Ratings, measure
from evalledger.compute.estimate import UNBOUNDED
from evalledger.compute.resampling import Resampling
from evalledger.compute.scores.aggregate import weighted_mean
from evalledger.compute.scores.gap import measure_gap
from evalledger.compute.scores.paired import compare_all
from evalledger.compute.scores.quantiles import quantile, quantile_difference
from evalledger.compute.scores.strata import contrast
from evalledger.compute.scores.trials import Trials

DEFAULT = Resampling()
GIANT = np.arange(41).repeat([200] + [5] * 40)


def trials(scores, size=1, start=0, **more):
    return Trials(np.array(scores, dtype=float), start + np.arange(len(scores)) // size, **more)


def compare(candidate, baseline):
    return compare_all([(candidate, baseline)], DEFAULT)[0]


def clustered(state, groups, size, rate, icc):
    rates = state.beta(rate * (1 / icc - 1), (1 - rate) * (1 / icc - 1), groups).repeat(size)
    return trials(state.binomial(1, rates), size)


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(
    ("right", "count"), [(0, 2), (1, 2), (29, 30), (300, 300), (7, 9000), (30_000, 100_000)]
)
def test_single_passes_get_clopper_and_pearsons_interval(right, count, confidence):
    found = trials(np.arange(count) < right).mean(Resampling(confidence=confidence))
    assert found.ci == approx(stats.binomtest(right, count).proportion_ci(confidence), abs=1e-7)


@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (0, 6), (6, 5), (30, 16), (5200, 5000)])
def test_single_pairs_get_mcnemars_test_and_an_interval_that_agrees(wins, losses):
    changes = np.repeat([1, -1, 0], [wins, losses, 40])
    found = compare(trials(changes > 0), trials(changes < 0))
    assert found.p_value == approx(mcnemar([[0, wins], [losses, 0]]).pvalue, rel=1e-4)
    assert (found.p_value <= 0.05) == (not found.ci[0] <= 0 <= found.ci[1]) == found.significant


@pytest.mark.parametrize(("shape", "unseen"), [((2, 3), 0.6), ((0.05, 0.1), 1)])
def test_the_closed_form_is_near_the_reweighting_that_it_stands_for(shape, unseen):
    state = np.random.RandomState(0)
    scores, weights = state.beta(*shape, 60), state.dirichlet([1] * 60 + [unseen], 20_000)
    low, high = (np.quantile(weights @ [*scores, end], q) for end, q in ((0, 0.025), (1, 0.975)))
    assert trials(scores).mean(DEFAULT).ci == approx((low, high), abs=0.003)


def test_ordinary_groups_get_little_more_than_the_cluster_robust_interval():
    run = clustered(np.random.RandomState(0), 30, 20, 0.7, 0.2)
    usual = stats.ttest_1samp(run.scores.reshape(30, 20).mean(axis=1), 0).confidence_interval()
    assert 1 <= np.ptp(run.mean(DEFAULT).ci) / np.ptp(usual) < 1.1


@pytest.mark.parametrize(("groups", "size", "rate"), [(2, 100, 0.7), (4, 100, 0.9), (30, 20, 0.97)])
def test_few_groups_and_rare_failures_are_covered(groups, size, rate):
    state = np.random.RandomState(0)
    ends = [clustered(state, groups, size, rate, 0.3).mean(DEFAULT).ci for _ in range(300)]
    assert np.mean([low <= rate <= high for low, high in ends]) >= 0.94


def test_a_gain_that_one_unseen_zero_in_twenty_would_undo_is_not_significant():
    scores = np.linspace(0.88, 0.92, 30)
    found = compare(trials(scores), trials(scores - 0.045))
    assert (found.wins, found.verdict) == (30, "inconclusive")
    assert found.p_value > 0.05


@pytest.mark.parametrize("groups", [np.arange(300) // 10, np.arange(400) // 100, GIANT])
def test_no_failure_raises_the_low_end_above_a_perfect_runs(groups):
    order = np.random.RandomState(0).permutation(len(groups))
    lows = [Trials(1.0 * (order >= k), groups).mean(DEFAULT).ci[0] for k in range(40)]
    assert max(lows[1:]) < lows[0]


def test_an_identical_candidate_is_not_inferior_on_mmlu_pro(data):
    rows = np.loadtxt(data / "mmlu-pro/llama-3.1-8b.csv", str, delimiter=",", skiprows=1)
    run = Trials(1.0 * (rows[:, 3] == rows[:, 4]), np.unique(rows[:, 2], return_inverse=True)[1])
    worse = replace(run, scores=run.scores * (run.scores.cumsum() % 265 != 0))
    assert compare(worse, run).losses == 20
    assert -0.02 < compare(worse, run).ci[0] < compare(run, run).ci[0] < -0.005


def test_a_giant_group_does_not_hide_a_gain():
    state, found = np.random.RandomState(0), []
    for _ in range(200):
        runs = (Trials(1.0 * state.binomial(1, rate, 400), GIANT) for rate in (0.76, 0.62))
        found.append(compare(*runs).verdict == "better")
    assert np.mean(found) > 0.83


def test_passes_against_grades_with_equal_means_are_seldom_told_apart():
    state, alarms = np.random.RandomState(0), 0
    for _ in range(300):
        strata = {
            "a": trials(state.rand(30) < 0.7),
            "b": trials(state.uniform(0.6, 0.8, 300), 1, 30),
        }
        alarms += contrast({"type": strata}, DEFAULT)[0].p_value <= 0.05
    assert alarms <= 16


def test_strata_that_do_not_overlap_are_all_told_apart():
    spread = np.linspace(0, 1, 100, endpoint=False)
    strata = {str(at): trials((at + spread) / 15, start=100 * at) for at in range(15)}
    assert [pair.significant for pair in contrast({"type": strata}, DEFAULT)] == [True] * 105


@pytest.mark.parametrize(("public", "leaks"), [(75, False), (95, True)])
def test_only_a_gap_that_the_interval_supports_suggests_leakage(public, leaks):
    pools = trials(np.arange(100) < public), trials(np.arange(100) < 70, start=100)
    assert measure_gap(*pools, None, DEFAULT).suggests_leakage == leaks


def test_the_interval_over_the_plan_spans_both_extremes():
    low, high = (stats.binomtest(right, 100).proportion_ci() for right in (70, 75))
    run = trials([1] * 70 + [0] * 25 + [np.nan] * 5)
    assert run.planned_ci(DEFAULT) == approx((low.low, high.high))


def test_perfect_agreement_has_an_interval_that_rests_on_the_rare_label():
    even, rare = (
        measure(Ratings.from_table(np.c_[labels, labels]), "nominal", None, DEFAULT)
        for labels in (np.arange(200) < 100, np.arange(200) < 4)
    )
    # Kappa is 2p - 1 with even labels, and near Dice's coefficient with a rare one.
    assert even.kappa.ci == approx((2 * 0.025 ** (1 / 200) - 1, 1), abs=1e-3)
    matched = 0.025 ** (1 / 4)
    assert rare.alpha.ci == approx((2 * matched / (1 + matched), 1), abs=0.02)


def test_an_unbounded_metric_leaves_missing_trials_out_and_follows_its_direction():
    old = trials([*range(10, 50), np.nan], limits=UNBOUNDED, better="lower")
    assert (old.mean(DEFAULT).value, old.bounds()) == (29.5, approx((1190 / 41, 1229 / 41)))
    new = replace(old, scores=old.scores / 2)
    assert (compare(new, old).verdict, compare(new, old).wins) == ("better", 40)
    assert compare(replace(new, better=None), old).verdict == "lower"


def test_a_constant_unbounded_difference_gets_the_sign_test():
    old = trials(range(8), limits=UNBOUNDED)
    assert compare(replace(old, scores=old.scores + 3), old).p_value == approx(2 / 2**8)
    assert compare(old, old).ci_reason


def test_four_unbounded_pairs_decide_nothing():
    old, new = (trials(run, limits=UNBOUNDED) for run in ([2.3, 3, 4, 1], [6.1, 7, 8, 5]))
    assert compare(new, old).p_value == approx(0.125, abs=0.001)


def test_weighted_tasks_give_the_weighted_mean_of_their_strata():
    tasks = np.repeat([0, 1], [20, 200])
    run = trials(np.arange(220) % 4 > tasks, tasks=tasks, weights=(3, 1))
    parts = [Trials(run.scores[tasks == at], run.groups[tasks == at]) for at in (0, 1)]
    assert run.mean(DEFAULT) == weighted_mean(parts, [3, 1], DEFAULT)[0]
    assert compare(run, replace(run, scores=0 * run.scores)).mean_difference == approx(0.6875)
    assert quantile(replace(run, scores=tasks + np.arange(220) / 1e3), 0.5, DEFAULT).value < 1


@pytest.mark.parametrize("share", [0.5, 0.95])
def test_a_quantile_of_single_trials_gets_the_exact_interval(share):
    values = np.random.RandomState(0).lognormal(size=150)
    exact = stats.quantile_test(values, p=share).confidence_interval()
    assert quantile(trials(values, limits=UNBOUNDED), share, DEFAULT).ci == approx(exact)
    repeated = trials(values.repeat(5), 5, limits=UNBOUNDED)
    assert quantile(repeated, share, DEFAULT).ci == approx(exact, rel=0.05)


def test_a_quantile_says_when_too_few_lie_beyond_it():
    assert "too few" in quantile(trials(range(50), limits=UNBOUNDED), 0.95, DEFAULT).ci_reason


def test_medians_of_whole_numbers_can_be_told_apart():
    old = trials(np.repeat([4, 5, 6], [100, 800, 100]), limits=UNBOUNDED, better="lower")
    found = quantile_difference(replace(old, scores=old.scores + 1), old, 0.5, DEFAULT)
    assert (found.difference.value, found.verdict) == (1, "worse")


def test_counting_equal_groups_changes_nothing():
    run = clustered(np.random.RandomState(0), 5000, 4, 0.9, 0.2)
    assert len(run.summary.pulls) == 5
    assert run.mean(DEFAULT).ci == approx(run.evidence().estimate(DEFAULT).ci, abs=1e-10)


def test_many_groups_need_no_scipy():
    code = (
        "import sys, numpy as np; from evalledger.compute.scores.trials import *;"
        "n = np.arange(60_000); Trials(1.0 * (n % 7 < 4), n // 3).mean(Resampling());"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_graded_scores_in_thirty_groups_are_nearly_as_narrow_as_students_interval():
    state, ratios = np.random.RandomState(3), []
    for _ in range(50):
        scores = np.clip(state.normal(0.6, 0.1, (30, 1)) + state.normal(0, 0.2, (30, 10)), 0, 1)
        low, high = trials(scores.ravel(), 10).mean(DEFAULT).ci
        ratios.append((high - low) / (2 * stats.t.ppf(0.975, 29) * stats.sem(scores.mean(1))))
    assert min(ratios) >= 1 - 1e-6
    assert np.mean(ratios) < 1.1
