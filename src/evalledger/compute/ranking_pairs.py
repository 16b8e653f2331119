"""The evidence that one run leads another, for every pair at once.

The moments of all pairs' differences come from products of the runs' own columns, so the cost is
a few matrix products, however many pairs there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalledger.compute.resampling.draws import BLOCK, Floats, Integers
from evalledger.compute.resampling.likeness import ORDINARY_VARIANCE
from evalledger.compute.resampling.means import corrected, robust_freedom
from evalledger.compute.scores.trials import Trials
from evalledger.compute.special import ndtri, stdtr

_TINY = 1e-100
_NARROWEST = 1024
_ON_ONE_SIDE = 0.25
"""The share of ordinary groups that count as varying to either side of the mean."""


@dataclass(frozen=True)
class Pairs:
    """Each pair sets its leader's worst case against its follower's best."""

    leader: Integers
    follower: Integers
    z: Floats
    """The one-sided p-value, as a normal score."""
    covariance: Floats
    """Of each run's mean at worst, and then of the mean at best of each that misses trials."""
    follower_at_best: Integers
    """The follower's place in `covariance`."""
    spread: Floats
    """The standard deviation that `covariance` gives the difference."""
    freedom: float


def weigh_pairs(runs: Sequence[Trials], by_item: Sequence[Floats] = ()) -> Pairs | None:
    """None if there is nothing to test with: one run, one group, or no score that differs.

    `by_item` has each run's worst case for every item, and is needed if their repetitions differ.
    """
    gaps = np.array([not run.complete for run in runs])
    cases = [run.worst().evidence() for run in runs]
    cases += [run.best().evidence() for run in runs if not run.complete]
    at_best = np.where(gaps, len(runs) - 1 + gaps.cumsum(), np.arange(len(runs)))
    shares, sign = cases[0].shares, -1 if runs[0].better == "lower" else 1
    means = sign * np.array([case.value for case in cases])
    down, up = np.array([(case.below.distance, case.above.distance) for case in cases]).T[::sign]
    scale = max((down + up).max(), np.ptp(means))
    if len(runs) < 2 or len(shares) < 2 or not scale:
        return None
    pulls = np.array([case.pulls for case in cases])
    pulls *= corrected(np.full(len(shares), sign / scale), shares)
    covariance, cubes = pulls @ pulls.T, np.square(pulls) @ pulls.T

    first, second = np.triu_indices(len(runs), 1)
    in_order = means[first] >= means[second]
    leader, follower = np.where(in_order, first, second), np.where(in_order, second, first)
    a, b = leader, at_best[follower]

    def larger(by_case: ArrayLike) -> Floats:
        return np.asarray(np.maximum(np.take(by_case, a), np.take(by_case, b)))

    lead = (means[a] - means[b]) / scale
    # Above 1 for a mean over tasks, where a group draws its own task's mean towards itself.
    errors = np.array([case.error for case in cases]) / scale + _TINY
    own = errors**2 / (np.diag(covariance) + _TINY)
    variance = _of_differences(covariance, a, b) * np.maximum(larger(own), 1)
    third = cubes[a, a] - 3 * cubes[a, b] + 3 * cubes[b, a] - cubes[b, b]
    extra = np.array([max(case.below.share, case.above.share) for case in cases])
    weight = larger(extra)
    if runs[0].bounded and len(shares) < len(runs[0]):
        by_item = by_item or [run.worst().scores for run in runs]
        scatter = _of_differences(_covariance(by_item), leader, follower) / scale**2
        weight = _design_effects(variance, scatter, weight, len(by_item[0]), shares)
    freedom = min([robust_freedom(shares), *(case.freedom for case in cases if case.freedom)])
    student = -ndtri(stdtr(freedom, -lead / np.sqrt(variance + _TINY)))
    fall = (down[a] + up[b]) / scale
    if not runs[0].bounded:  # the differences' tail is taken to be as long as either run's
        tail = np.maximum(down[a] / errors[a], up[b] / errors[b]) / scale
        fall = np.minimum(fall, tail * np.sqrt(variance))
    defeat = np.maximum(fall - lead, np.abs(lead))
    z = np.minimum(student, _with_a_defeat(lead, variance, third, weight, defeat))
    blank = np.array([run.missing.all() for run in runs])
    z[blank[leader] | blank[follower]] = 0
    # Runs that never differ here still could, each on its own.
    covariance += np.eye(len(cases)) * (extra.min() * (1 if runs[0].bounded else 1e-4)) ** 2 / 2
    spread = np.sqrt(_of_differences(covariance, a, b))
    return Pairs(leader, follower, z, covariance, b, spread, freedom)


def _covariance(rows: Sequence[Floats]) -> Floats:
    """A few columns at a time, so that the runs are never copied whole."""
    means, width = np.array([[row.mean()] for row in rows]), max(BLOCK // len(rows), _NARROWEST)
    products = np.zeros((len(rows), len(rows)))
    for at in range(0, len(rows[0]), width):
        block = np.array([row[at : at + width] for row in rows])
        block -= means
        products += block @ block.T
    return products / len(rows[0])


def _of_differences(products: Floats, a: Integers, b: Integers) -> Floats:
    return np.asarray(np.maximum(products[a, a] + products[b, b] - 2 * products[a, b], 0))


def _design_effects(
    variance: Floats, scatter: Floats, prior: Floats, items: int, shares: Floats
) -> Floats:
    """The share of the items that one independent observation of each difference is worth.

    As in `likeness`, differences that vary little leave it near the `prior`, which is their runs'.
    """
    seen = np.clip(variance / (scatter + _TINY), 1 / items, max(1 / items, float(shares @ shares)))
    varying = len(shares) * np.minimum(_ON_ONE_SIDE, scatter / ORDINARY_VARIANCE)
    return np.asarray(prior + (seen - prior) * varying / (varying + 1))


def _with_a_defeat(
    lead: Floats, variance: Floats, third: Floats, extra: Floats, defeat: Floats
) -> Floats:
    """The chance that no lead is left, once a `defeat` by so much is added with weight `extra`.

    This guards against rare failures that the sample missed. The mean under Dirichlet weights is
    taken to be a shifted gamma with its three moments (Wilson and Hilferty's cube root).
    """
    lead = (lead - extra * defeat) / (1 + extra)
    pull = extra * (-defeat - lead)
    spread = np.sqrt(variance + pull**2 + _TINY)
    skew = (third + pull**3) / spread**3
    # A gamma's short tail is too short, so skew that favours the leader counts half.
    skew = np.clip(np.where(skew < 0, 2 * skew, skew), -2, 2)
    x = lead * (1 + extra) / spread
    root = np.cbrt(np.maximum(1 - skew * x / 2, 0))
    return np.asarray(3 * x / (root**2 + root + 1) - skew / 6)
