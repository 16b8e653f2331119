"""The default interval and its test, for any figure that groups pull up or down.

Give every group a random exponential weight (the Bayesian bootstrap), and add one observation
that the sample has not seen, at the end of the range that is in question. An end of the interval
is the value beyond which the reweighted figure lies 2.5% of the time. On single pass/fail scores
that is Clopper and Pearson's interval exactly, and on pairs of them McNemar's exact test.

Nothing is drawn. The weighted pulls to either side of a value are each taken as a gamma variable
with their mean and variance, so the chance that one side wins is a beta integral.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalledger.compute.estimate import UNBOUNDED, Estimate, Interval
from evalledger.compute.resampling.draws import Floats, resampled_totals
from evalledger.compute.resampling.intervals import ONE_GROUP, ROUNDING, from_draws
from evalledger.compute.resampling.settings import Resampling
from evalledger.compute.resampling.tails import (
    gamma_lead,
    normal_quantile,
    normal_tail,
    t_quantile,
    t_tail,
)
from evalledger.compute.resampling.totals import squared

NO_VARIATION = "every group's mean is 0, and no range says how far others might lie"
_NOISE_THAT_HIDES = 1.5
"""In pulls of the unseen observation."""
_LEAST_KEPT = 0.5
"""Of its weight, which is what Jeffreys' prior gives it."""
_MOST_STEPS = 100
_DIGITS = 9
"""Kept of an end's distance, and of a p-value. Later ones differ between SciPy's releases."""


@dataclass(frozen=True)
class Unseen:
    """An observation that the sample might have held."""

    share: float
    """Its weight, where all the groups together weigh 1."""
    distance: float
    """How far it lies from the figure."""

    @property
    def pull(self) -> float:
        return self.share * self.distance


@dataclass(frozen=True, kw_only=True)
class Evidence:
    value: float
    pulls: Floats
    """Each group's share times its distance above the figure. They add up to 0."""
    shares: Floats
    """Each group's weight in the figure. They add up to 1."""
    pieces: Floats | None = None
    """How many independent weights each entry gets, if not one."""
    below: Unseen
    above: Unseen
    error: float
    """The standard error."""
    freedom: float | None
    """The interval also holds Student's, with these degrees of freedom. None where the unseen
    observation is as bad as any group can be, which makes that needless."""
    limits: Interval = UNBOUNDED
    smoothness: float = 0.0
    """From 0, where every group lies at a limit or nothing is known, to 1 where none is near one.
    So far may noise take over from the unseen observation."""

    def estimate(self, resampling: Resampling) -> Estimate:
        if reason := self._why_not():
            return Estimate(self.value, ci_reason=reason)
        if resampling.interval == "percentile":
            draws = self.value + resampled_totals(self.pulls[:, None], resampling)[:, 0]
            found = from_draws(self.value, draws, self.shares, resampling, limits=self.limits)
            if found.ci:
                return found
        ends = self.end(-1, resampling.alpha / 2), self.end(1, resampling.alpha / 2)
        return Estimate(self.value, ends, standard_error=self.error if self._varies() else None)

    def end(self, side: int, tail: float) -> float:
        """The low (-1) or high (1) end that the truth passes with the chance `tail`."""
        limit = self.limits[side > 0]
        room, z = side * (limit - self.value), normal_quantile(1 - tail)
        unseen = self._unseen(side)
        guess = z * math.hypot(self.error, unseen.pull) + unseen.pull
        reach = _crossing(lambda distance: self._lead(side, distance) - z, guess, room, z)
        if self.freedom is not None:
            reach = max(reach, t_quantile(1 - tail, self.freedom) * self.error)
        return limit if reach >= room else self.value + side * _rounded(reach)

    def tail(self, null: float) -> float:
        """The one-sided p-value of `null`, against the side on which the figure lies."""
        distance = abs(self.value - null)
        if distance <= ROUNDING or self._why_not():
            return 1.0
        tail = normal_tail(self._lead(1 if null > self.value else -1, distance))
        if self.freedom is not None and self._varies():
            tail = max(tail, t_tail(distance / self.error, self.freedom))
        return tail

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided. It is below 5% just when the 95% interval leaves `null` out."""
        return _rounded(min(1.0, 2 * self.tail(null)))

    def _varies(self) -> bool:
        return self.error > ROUNDING * max(abs(self.value), self.below.pull, self.above.pull)

    def _why_not(self) -> str | None:
        if len(self.shares) < 2 and self.pieces is None:
            return ONE_GROUP
        unseen = max(self.below.pull, self.above.pull) > ROUNDING * abs(self.value)
        return None if unseen or self._varies() else NO_VARIATION

    def _unseen(self, side: int) -> Unseen:
        """Noise that far exceeds its pull already allows for it, unless scores move in steps."""
        unseen = self.above if side > 0 else self.below
        if not self.smoothness:
            return unseen
        needed = unseen.pull / math.hypot(unseen.pull, self.error / _NOISE_THAT_HIDES)
        kept = 1 - self.smoothness * (1 - max(needed, _LEAST_KEPT))
        return Unseen(unseen.share * kept, unseen.distance)

    def _lead(self, side: int, distance: float) -> float:
        """How surely the reweighted figure stays within `distance`, as a normal deviate."""
        unseen = self._unseen(side)
        inside = self.shares * (side * distance)
        inside -= self.pulls
        outside = np.minimum(inside, 0)
        inside -= outside
        if side < 0:
            inside, outside = outside, inside
        extra = unseen.share * (distance - unseen.distance)
        return gamma_lead(self._moments(inside, extra), self._moments(outside, -extra))

    def _moments(self, pulls: Floats, extra: float) -> tuple[float, float]:
        extra, steadied = max(extra, 0), None if self.pieces is None else 1 / self.pieces
        return abs(float(pulls.sum())) + extra, squared(pulls, steadied) + extra**2


def _rounded(number: float) -> float:
    return float(f"{number:.{_DIGITS}g}")


def _crossing(rising: Callable[[float], float], guess: float, most: float, depth: float) -> float:
    """Where a function that starts near `-depth` reaches 0, or `most` if it has not by then.

    The secant method, which bisects whenever it would leave the bracket.
    """
    if most <= 0 or guess <= 0:
        return 0.0
    low, high, last, last_height = 0.0, most, 0.0, -depth
    at = min(guess, most / 2)
    for _ in range(_MOST_STEPS):
        height = rising(at)
        low, high = (at, high) if height < 0 else (low, at)
        slope = (height - last_height) / (at - last)
        last, last_height = at, height
        at = at - height / slope if slope > 0 else math.inf
        if abs(height) < 1e-9 and low <= at <= high:
            return at
        if not low < at < high:
            at = min((low + high) / 2, 2 * last)
        if high - low < ROUNDING * last:
            break
    return high
