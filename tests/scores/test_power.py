import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.power import TTestPower


def test_widely_spread_scores_need_little_more_than_a_paired_t_test(ledger):
    expected = TTestPower().solve_power(effect_size=0.025, alpha=0.05, power=0.9)
    needed = ledger.power(difference=0.05, sd=2, span=9, power=0.9).groups_needed
    assert expected < needed < 1.04 * expected
    found = ledger.power(groups=needed, sd=2, span=9, power=0.9)
    assert found.detectable_difference == approx(0.05, rel=0.01)


@pytest.mark.parametrize(("rate", "gain"), [(0.05, 0.15), (0.5, 0.1), (0.9, 0.08)])
def test_one_pilot_run_asks_for_the_items_that_give_mcnemars_test_its_power(
    add_run, ledger, rate, gain
):
    add_run("pilot", [int(at < 100 * rate) for at in range(100)])
    items = ledger.power(baseline="pilot", difference=gain).items_needed
    win, loss = (rate + gain) * (1 - rate), rate * (1 - rate - gain)
    differing = np.arange(items + 1)
    too_few = stats.binom.ppf(0.975, differing, 0.5)
    found = stats.binom.sf(too_few, differing, win / (win + loss))
    assert 0.8 <= found @ stats.binom.pmf(differing, items, win + loss) <= 0.86


def test_a_metric_without_a_range_can_be_planned_for(add_run, cli):
    add_run("pilot", [0, 1] * 30, seconds=np.random.RandomState(0).normal(10, 1, 60).tolist())
    found = cli("power --baseline pilot --metric seconds --difference 0.2 --record --json").json
    assert 1 < found["items_needed"] / (2 * (2.8 / 0.2) ** 2) < 1.3
    assert found["wrong_items_needed"] is None
    cli("reproduce", found["event"], "--out again")


def test_identical_siblings_add_nothing(ledger):
    alone = ledger.power(difference=0.1, discordance=0.2, rate=0.75)
    grouped = ledger.power(difference=0.1, discordance=0.2, group_size=5, icc=1)
    assert (grouped.groups_needed, grouped.items_needed) == (
        alone.groups_needed,
        5 * alone.items_needed,
    )
    assert alone.wrong_items_needed == approx(alone.items_needed / 4, abs=1)


def test_a_pilot_gives_the_noise_and_its_correlation(add_run, ledger):
    old, new = np.random.RandomState(0).binomial(1, 0.6, (2, 50)).repeat(3, axis=1)
    add_run("old", old.tolist(), group=[f"g{at // 3}" for at in range(150)])
    add_run("new", new.tolist())
    found = ledger.power(baseline="old", candidate="new", difference=0.01)
    assert (found.groups, found.group_size, found.icc) == (50, 3, approx(1))
    assert found.sd == approx((new - old)[::3].std(ddof=1))


def test_planning_for_the_held_out_pool_does_not_use_it_up(release, ledger):
    commits = ledger.status().commits
    found = ledger.power(split="release", pool="hidden", sd=0.1)
    assert found.detectable_difference == ledger.power(groups=10, sd=0.1).detectable_difference > 0
    assert ledger.status().commits == commits


def test_five_groups_can_detect_nothing(cli):
    assert "too few" in cli("power --groups 5").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Say what to work out"),
        ("--difference 5", "five points"),
        ("--difference 0", "--difference is 0"),
        ("--difference nan", "--difference is nan"),
        ("--difference 0.1 --group-size 3", "--icc"),
        ("--difference 0.1 --span 9", "--span goes with --sd"),
        ("--difference 0.1 --record", "Leave out --record"),
        ("--difference 0.1 --icc 0.5", "Give --group-size"),
        ("--difference 0.1 --baseline pilot --rate 0.9", "Leave out --rate"),
        ("--fix-rate 0.3 --sd 0.2", "does not depend on"),
        ("--difference 0.1 --power 80", "--power is 80"),
    ],
)
def test_an_unanswerable_question_is_refused(cli, options, cause):
    assert cause in cli("power", options, code=2).err


@pytest.mark.parametrize("rate", [0, 0.05, 0.5, 0.85])
def test_the_groups_needed_for_a_gain_detect_just_that_gain(ledger, rate):
    needed = ledger.power(difference=0.1, rate=rate).groups_needed
    assert ledger.power(groups=needed, rate=rate).detectable_difference == approx(0.1, rel=0.02)


def test_percentage_points_are_not_taken_for_a_pilots_scale(add_run, cli):
    add_run("pilot", [0, 1] * 10)
    assert "five points" in cli("power --baseline pilot --difference 5", code=2).err
