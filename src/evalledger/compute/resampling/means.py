"""The mean of grouped values, with its interval."""

import math

import numpy as np

from evalledger.compute.estimate import Estimate, Interval
from evalledger.compute.resampling.draws import Floats, resampled_totals
from evalledger.compute.resampling.evidence import Evidence, Unseen
from evalledger.compute.resampling.intervals import ROUNDING, from_draws
from evalledger.compute.resampling.settings import Resampling
from evalledger.compute.resampling.totals import Totals, squared, total

_GIANT = 7
"""Times the mean size. A larger group is no guide to unseen ones, and is reweighted in pieces."""
_UNEVEN_MARGIN = 0.04
"""CR2 runs low where groups are uneven and alike within. This much, at most, makes up for it."""
_FEW_FOR_A_TAIL = 12
"""Fewer groups than about this say little of how far an unbounded value can lie."""


def mean_of_groups(
    sums: Floats, sizes: Floats, resampling: Resampling, *, limits: Interval, icc: float = 1.0
) -> Estimate:
    """Total of `sums` over total of `sizes`, for values that can range over `limits`.

    With `icc` left out, a group's values are taken to move as one, which is safe.
    """
    if not sizes.all():
        sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    if not len(sizes):
        return Estimate.undefined("there is nothing to average")
    if resampling.interval == "percentile":
        totals = resampled_totals(np.column_stack([sums, sizes]), resampling)
        found = from_draws(sums.sum() / sizes.sum(), totals[:, 0] / totals[:, 1], sizes, resampling)
        if found.ci:
            return found
    evidence = mean_evidence(Totals(sums, sizes).condensed(), limits=limits, icc=icc)
    return evidence.estimate(resampling)


def mean_evidence(
    totals: Totals, *, limits: Interval, icc: float = 1.0, paired: bool = False
) -> Evidence:
    """The unseen observation is one design effect's worth of values, at a limit.

    Without limits it is a whole group, somewhat beyond the farthest that was seen. For `paired`
    differences it may also have the opposite sign, so a handful of pairs decides nothing.
    """
    value, counts = min(max(totals.mean, limits[0]), limits[1]), totals.counts
    shares = totals.sizes / totals.size
    pulls = totals.sums / totals.size
    pulls -= value * shares
    below, above = value - limits[0], limits[1] - value
    bounded = math.isfinite(below + above)
    if not bounded:
        icc, farthest = 1.0, _extrapolated(value, pulls / shares, totals.groups)
        below = min(below, max(farthest[0], 2 * value * paired))
        above = min(above, max(farthest[1], -2 * value * paired))
    pieces = _pieces(totals)
    share = design_effect(totals, icc) / totals.size
    whole = bounded and pieces is None and (icc >= 1 or totals.size <= totals.groups)
    error = robust_error(pulls, shares, counts)
    freedom = None if whole else robust_freedom(shares, counts)
    if freedom and totals.groups > 1:
        error *= 1 + _UNEVEN_MARGIN * max(1 - freedom / (totals.groups - 1), 0)
    smoothness = 0.0
    if bounded and not paired and below * above > 0:
        smoothness = 1 - min(1, total(pulls * pulls / shares, counts) / (below * above))
    if counts is not None:
        pulls, shares = pulls * counts, shares * counts
        pieces = counts if pieces is None else pieces * counts
    return Evidence(
        value=value,
        pulls=pulls,
        shares=shares,
        pieces=pieces,
        below=Unseen(share, below),
        above=Unseen(share, above),
        error=error,
        freedom=freedom,
        limits=limits,
        smoothness=smoothness,
    )


def design_effect(totals: Totals, icc: float) -> float:
    """How many values one independent observation is worth (Kish), with giants cut down."""
    sizes = np.minimum(totals.sizes, _GIANT * totals.size / totals.groups)
    return 1 + max(total(totals.sizes * sizes, totals.counts) / totals.size - 1, 0) * icc


def corrected(pulls: Floats, shares: Floats) -> Floats:
    """CR2: a group draws the mean towards itself by its share, which this undoes."""
    return np.asarray(pulls / np.sqrt(np.maximum(1 - shares, ROUNDING)))


def robust_error(pulls: Floats, shares: Floats, counts: Floats | None = None) -> float:
    return math.sqrt(squared(corrected(pulls, shares), counts))


def robust_freedom(shares: Floats, counts: Floats | None = None) -> float:
    """Bell and McCaffrey's degrees of freedom for CR2: one less than the groups, if even."""
    if shares.max() > 1 - 1e-6:
        return 1.0
    cross = shares * shares / (1 - shares)
    wobble = squared(shares, counts) + total(cross, counts) ** 2 - squared(cross, counts)
    return max(1.0, 1 / wobble)


def _pieces(totals: Totals) -> Floats | None:
    most = _GIANT * totals.size / totals.groups
    return np.maximum(totals.sizes / most, 1) if totals.sizes.max() > most else None


def _extrapolated(mean: float, distances: Floats, groups: int) -> Interval:
    """How far below and above the mean another group might lie.

    The longer tail is likely longer still, the more so the fewer groups there are. Where all are
    equal, only their size gives a scale.
    """
    below, above = -float(distances.min()), float(distances.max())
    if min(below, above) <= 1e3 * ROUNDING * abs(mean):
        return 2 * abs(mean), 2 * abs(mean)
    stretch = 1 + (_FEW_FOR_A_TAIL / groups) ** 2
    skew = (above / below) ** min(1, 3 / math.sqrt(groups))
    return stretch * below * max(1, 1 / skew), stretch * above * max(1, skew)
