"""What a trusted scorer would say of all items, from a judge's scores and a trusted sample.

This is prediction-powered inference with the tuned weight of PPI++ (Angelopoulos, Duchi and Zrnic
2023): the sample's trusted mean, moved by how far the judge rates the sample from the whole.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalledger.compute.codes import renumber
from evalledger.compute.estimate import UNBOUNDED, Estimate, Interval
from evalledger.compute.resampling import Resampling, effective_groups
from evalledger.compute.resampling.draws import Floats
from evalledger.compute.resampling.tails import normal_quantile, t_quantile
from evalledger.compute.scores.trials import Trials

FEWEST_GROUPS = 10
"""With fewer in the sample, a weight cannot be tuned, and the trusted scores stand alone."""
_MOST_WEIGHT = 2.0
"""In trusted ranges for each range of the judge's. It stops a few odd scores from taking over."""
_FOR_UNSEEN = 0.85
"""The part of the error rate that goes to samples which hold none of the judge's gross errors."""
_SHARES_TRIED = 64


@dataclass(frozen=True)
class Powered:
    estimate: Estimate
    weight: float
    """How far the estimate moves with the judge's score. 0 if the judge is no help."""


def powered_mean(
    judge: Floats, trusted: Trials, alone: Estimate, resampling: Resampling
) -> Powered:
    """One entry for each item. `trusted` is NaN outside the sample, and `alone` is its own mean.

    Any guess may stand in for a score that the judge did not give, as the sample corrects it too.
    """
    sampled, groups = ~trusted.missing, renumber(trusted.groups)[1]
    counts = np.bincount(groups, sampled)
    known = judge[~np.isnan(judge)]
    if alone.ci is None or sampled.all() or np.count_nonzero(counts) < FEWEST_GROUPS:
        return Powered(alone, 0.0)
    if not len(known) or not np.ptp(known):
        return Powered(alone, 0.0)
    judge = np.nan_to_num(judge - known.mean())
    scores = np.nan_to_num(trusted.scores)
    low, high = trusted.limits
    span = high - low if math.isfinite(high - low) else float(np.ptp(scores[sampled]))
    most = _MOST_WEIGHT * span / float(np.ptp(known))

    chosen = judge * sampled
    columns = None, judge, sampled, chosen, scores, chosen * judge, chosen * scores
    table = np.array([np.bincount(groups, column) for column in columns])
    totals = table.sum(axis=1, keepdims=True)
    value, weight = (float(each[0]) for each in _estimate(totals, most))
    value = min(max(value, low), high)
    without = _estimate(totals - table, most)[0]
    sizes = counts[counts > 0]
    pulls = (without.mean() - without) * math.sqrt(1 - 1 / len(sizes))
    error = math.sqrt(np.square(pulls).sum())
    reach = _seen_reach(pulls, error, effective_groups(sizes), resampling)

    expected = np.clip(value + weight * judge, low, high)
    unseen = _unseen_reach(expected, trusted.limits, effective_groups(sizes), error, resampling)
    if not trusted.bounded:
        # No range limits an unseen error, so the errors that were seen must suggest one.
        errors = replace(trusted, scores=trusted.scores - weight * judge, limits=UNBOUNDED)
        if ends := errors.scored().mean(resampling).ci:
            unseen = np.maximum(unseen, np.abs(np.subtract(ends, value)))
    own = np.abs(np.subtract(alone.ci, alone.value or 0.0))
    below, above = np.maximum(reach, np.minimum(unseen, own)).tolist()
    if not below + above:
        return Powered(alone, 0.0)
    ci = max(low, value - below), min(high, value + above)
    return Powered(replace(alone, value=value, ci=ci, standard_error=error or None), weight)


def _estimate(totals: Floats, most: float) -> tuple[Floats, Floats]:
    """The estimate and the judge's weight, for each column of totals."""
    whole = totals[1] / totals[0]
    judge, trusted, squares, products = totals[3:] / totals[2]
    variance = squares - judge**2
    varies = variance > 1e-9 * squares
    slope = (products - judge * trusted) / np.where(varies, variance, np.inf)
    weight = np.clip(slope, 0, most)
    return trusted + weight * (whole - judge), weight


def _seen_reach(pulls: Floats, spread: float, groups: float, resampling: Resampling) -> Floats:
    """Below and above, by the jackknife over groups, which tunes the weight anew each time."""
    if not spread:
        return np.zeros(2)
    tail = 1 - resampling.alpha / 2
    skew = np.sum((pulls / spread) ** 3) * np.array([-1.0, 1.0])
    # Cornish and Fisher's term for a studentised mean, only where it widens.
    lean = np.maximum(skew, 0) * (2 * normal_quantile(tail) ** 2 + 1) / 6
    return np.asarray(spread * (t_quantile(tail, max(groups - 2, 1)) + lean))


def _unseen_reach(
    expected: Floats, limits: Interval, groups: float, error: float, resampling: Resampling
) -> Floats:
    """Enough, if the judge is wholly wrong on a share of the items that the sample may miss.

    Those items go to either end of the range, the likelier the further they are expected from it.
    Whatever the share, the truth lies beyond this only if the sample both misses them all and is
    unlucky in its noise, which together happens no more often than the level allows.
    """
    rooms = [np.abs(expected - end) if math.isfinite(end) else np.zeros(1) for end in limits]
    falls = np.array([np.square(room).sum() / (room.sum() or 1) for room in rooms])
    allowed = _FOR_UNSEEN * resampling.alpha
    missed = allowed ** np.linspace(0, 1, _SHARES_TRIED, endpoint=False)
    unlucky = [normal_quantile(1 - allowed / chance) for chance in missed]
    shares = 1 - missed ** (1 / groups)
    return np.asarray((np.outer(falls, shares) + error * np.array(unlucky)).max(axis=1))
