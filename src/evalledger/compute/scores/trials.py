"""Planned trials as parallel arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evalledger.compute.codes import members, renumber
from evalledger.compute.estimate import Estimate, Interval
from evalledger.compute.resampling import Evidence, Resampling, mean_of_groups
from evalledger.compute.resampling.draws import BLOCK, Floats, Integers
from evalledger.compute.resampling.likeness import least_likeness, shown_likeness, shrunk
from evalledger.compute.resampling.means import design_effect, mean_evidence
from evalledger.compute.resampling.sums import summed
from evalledger.compute.resampling.totals import Totals, squared
from evalledger.compute.resampling.two_samples import Sample

Flags = NDArray[np.bool_]
Direction = Literal["higher", "lower"] | None
NO_SCORE = "no planned trial has a score"
_PLENTY = 10_000
"""Beside this many varying groups a prior hardly counts, so none is worked out."""


@dataclass(frozen=True)
class Trials:
    """A mean counts missing trials at the worse limit.

    A metric such as latency has no limits. Its mean is over the trials that have a value, and its
    bounds put the missing ones at the least and the greatest value that was seen.
    """

    scores: Floats
    """NaN where the trial is missing."""
    groups: Integers
    """A small non-negative number for each trial's group."""
    limits: Interval = (0.0, 1.0)
    better: Direction = "higher"
    """None where neither way is known to be better."""
    sources: tuple["Trials", ...] = ()
    """For differences, the two runs. What they show of their groups stands in where the
    differences show little."""
    tasks: Integers | None = None
    """Each trial's place in `weights`, where the mean is a weighted mean of tasks' means."""
    weights: tuple[float, ...] = ()
    """Above 0. They are scaled to add up to 1 over the tasks that have a trial."""
    seen: Interval | None = None
    """For a part with no limits and no value, the extremes of the whole that it was taken from."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Flags | Integers) -> "Trials":
        sources = tuple(source[chosen] for source in self.sources)
        tasks = None if self.tasks is None else self.tasks[chosen]
        scores, groups = self.scores[chosen], self.groups[chosen]
        seen = None if self.bounded or not np.isnan(scores).all() else self._extremes
        return replace(self, scores=scores, groups=groups, sources=sources, tasks=tasks, seen=seen)

    @cached_property
    def missing(self) -> Flags:
        return np.isnan(self.scores)

    @cached_property
    def complete(self) -> bool:
        return not self.missing.any()

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.limits[1] - self.limits[0])

    def scored(self) -> "Trials":
        return self if self.complete else self[~self.missing]

    def lowest(self) -> "Trials":
        """With every missing trial at the bottom of the range."""
        return self._filled(0)

    def highest(self) -> "Trials":
        return self._filled(1)

    def worst(self) -> "Trials":
        return self.highest() if self.better == "lower" else self.lowest()

    def best(self) -> "Trials":
        return self.lowest() if self.better == "lower" else self.highest()

    def counted(self) -> "Trials":
        """The values that a mean is taken over."""
        return self.worst() if self.bounded else self.scored()

    def by_group(self) -> Sample:
        """Each group's total and size, of the values that a mean is taken over."""
        return self._totals

    def likeness(self) -> float:
        """How alike two trials of one group are taken to be, from 0 to 1."""
        return self._likeness

    def design_effect(self) -> float:
        """How many trials one independent observation is worth."""
        return design_effect(self._kinds, self.likeness())

    def evidence(self) -> Evidence:
        """With an entry for each group. Some trial must have a score."""
        return self._evidence

    @cached_property
    def summary(self) -> Evidence:
        """The same evidence with equal groups merged, for this mean's own interval and test."""
        if self.tasks is not None or self._kinds.counts is None:
            return self.evidence()
        return self._evidence_from(self._kinds)

    def average(self) -> float:
        """The mean alone."""
        parts, weights = self.counted().parts()
        return math.fsum(w * part.scores.mean() for part, w in zip(parts, weights, strict=True))

    def parts(self) -> tuple[list["Trials"], list[float]]:
        """The trials of each task, and their weights."""
        if self.tasks is None:
            return [self], [1.0]
        plain = replace(self, tasks=None, weights=())
        found = zip(members(self.tasks), self.weights, strict=False)
        kept = [(plain[chosen], weight) for chosen, weight in found if len(chosen)]
        total = math.fsum(weight for _, weight in kept)
        return [part for part, _ in kept], [weight / total for _, weight in kept]

    def mean(self, resampling: Resampling) -> Estimate:
        if resampling not in self._means:
            self._means[resampling] = self._mean(resampling)
        return self._means[resampling]

    @cached_property
    def _means(self) -> dict[Resampling, Estimate]:
        return {}

    def _mean(self, resampling: Resampling) -> Estimate:
        if self.missing.all():
            return Estimate.undefined(NO_SCORE)
        if self.tasks is not None or resampling.interval != "percentile":
            return self.summary.estimate(resampling)
        totals, icc = self.by_group(), self.likeness()
        return mean_of_groups(totals.sums, totals.sizes, resampling, limits=self.limits, icc=icc)

    def bounds(self) -> Interval:
        """The lowest and highest mean that the missing trials allow."""
        return (low := self.lowest().average()), low if self.complete else self.highest().average()

    def planned_ci(self, resampling: Resampling) -> Interval | None:
        """The interval over the plan, which holds whatever the missing trials would have scored."""
        if self.complete or self.missing.all():
            return self.mean(resampling).ci
        return spanning(self.lowest().mean(resampling), self.highest().mean(resampling))

    def _filled(self, end: int) -> "Trials":
        if self.complete:
            return self
        limit = (self.limits if math.isfinite(self.limits[end]) else self._extremes)[end]
        return replace(self, scores=np.where(self.missing, limit, self.scores))

    @cached_property
    def _extremes(self) -> Interval:
        values = self.scores[~self.missing]
        return (values.min(), values.max()) if len(values) else self.seen or (0.0, 0.0)

    @cached_property
    def _evidence(self) -> Evidence:
        if self.tasks is not None:
            return sum_evidence(*self.counted().parts())
        return self._evidence_from(Totals(self.by_group().sums, self.by_group().sizes))

    def _evidence_from(self, totals: Totals) -> Evidence:
        paired = bool(self.sources)
        return mean_evidence(totals, limits=self.limits, icc=self.likeness(), paired=paired)

    @cached_property
    def _totals(self) -> Sample:
        trials = self.counted()
        present, groups = None, trials.groups
        if len(groups) and groups.max() > 4 * len(groups):
            present, groups = renumber(groups)
        sums = np.bincount(groups, trials.scores).astype(np.float64, copy=False)
        sizes = np.bincount(groups).astype(np.float64)
        if present is None:
            present = np.arange(len(sizes))
            if not sizes.all():
                present = np.flatnonzero(sizes)
                sums, sizes = sums[present], sizes[present]
        return Sample(present, sums, sizes)

    @cached_property
    def _kinds(self) -> Totals:
        return Totals(self.by_group().sums, self.by_group().sizes).condensed()

    @cached_property
    def _likeness(self) -> float:
        totals = self._kinds
        if totals.groups == len(self) or not self.bounded:
            return 1.0
        low, high = (self.sources or (self,))[0].limits
        scores = self.counted().scores
        blocks = [scores[at : at + BLOCK] for at in range(0, len(scores), BLOCK)]
        scatter = math.fsum(squared(block - totals.mean) for block in blocks)
        seen, groups = shown_likeness(totals, scatter, high - low)
        if groups > _PLENTY:
            return shrunk(seen, groups)
        prior, departure = 1.0, min(totals.mean - low, high - totals.mean)
        if self.sources:
            prior = max(run.likeness() for run in self.sources)
            departure = float(np.abs(scores).mean())
        departure *= totals.size / (high - low)
        least = least_likeness(prior, departure, design_effect(totals, 1) - 1)
        return max(shrunk(seen, groups, prior), least)


def sum_evidence(strata: Sequence[Trials], weights: Sequence[float]) -> Evidence:
    """For a weighted sum of means. The strata are fixed, and their groups vary."""
    terms = [
        (part, weight * inner)
        for trials, weight in zip(strata, weights, strict=True)
        if weight
        for part, inner in zip(*trials.counted().parts(), strict=True)
    ]
    _, groups = renumber(np.concatenate([part.by_group().groups for part, _ in terms]))
    return summed([part.evidence() for part, _ in terms], [weight for _, weight in terms], groups)


def spanning(lowest: Estimate, highest: Estimate) -> Interval | None:
    """From the low end of one interval to the high end of the other."""
    return (lowest.ci[0], highest.ci[1]) if lowest.ci and highest.ci else None
