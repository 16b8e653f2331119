"""A run's score in each stratum of an attribute, and the strata against each other."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from evalledger.compute.estimate import Estimate, Interval
from evalledger.compute.resampling import Resampling
from evalledger.compute.resampling.significance import INVERTED, PValue, holm
from evalledger.compute.resampling.two_samples import permutation_test
from evalledger.compute.scores.aggregate import weighted_mean
from evalledger.compute.scores.trials import Trials, sum_evidence

Strata = Mapping[str, Trials]


@dataclass(frozen=True)
class Stratum:
    value: str
    planned: int
    missing: int
    groups: int
    mean: float | None
    ci: Interval | None
    ci_reason: str | None
    bounds: Interval
    planned_ci: Interval | None = None
    """The interval over the plan, whatever the missing trials would have scored."""


@dataclass(frozen=True)
class Breakdown:
    main_table = "strata"

    attribute: str
    strata: list[Stratum]
    macro: Estimate


@dataclass(frozen=True)
class Contrast:
    attribute: str
    first: str
    second: str
    difference: float
    """First minus second."""
    test: str
    p_value: float
    p_worst_case: float
    """The p-value with every missing trial set against the difference."""
    p_adjusted: float
    """`p_worst_case` after Holm's correction over the pairs of every attribute."""
    significant: bool


def break_down(attribute: str, strata: Strata, resampling: Resampling) -> Breakdown:
    rows = []
    for value, trials in strata.items():
        mean = trials.mean(resampling)
        counts = len(trials), int(trials.missing.sum()), len(trials.by_group().groups)
        over_plan = trials.planned_ci(resampling)
        rows.append(
            Stratum(value, *counts, mean.value, mean.ci, mean.ci_reason, trials.bounds(), over_plan)
        )
    macro, _ = weighted_mean(list(strata.values()), [1.0] * len(strata), resampling)
    return Breakdown(attribute, rows, macro)


def contrast(attributes: Mapping[str, Strata], resampling: Resampling) -> list[Contrast]:
    """Test every pair of strata of each attribute, as one family."""
    tested = []
    for attribute, strata in attributes.items():
        counted = {value: trials.counted() for value, trials in strata.items()}
        means = {value: one.average() for value, one in counted.items() if len(one)}
        filled = {value: (strata[value].lowest(), strata[value].highest()) for value in means}
        bounds = {value: strata[value].bounds() for value in means}
        for first, second in itertools.combinations(means, 2):
            test = _test(counted[first], counted[second], resampling)
            lower, higher = sorted((first, second), key=means.__getitem__)
            if strata[first].complete and strata[second].complete:
                cautious = test.value
            elif bounds[lower][1] >= bounds[higher][0]:
                cautious = 1.0
            else:
                closest = _test(filled[lower][1], filled[higher][0], resampling)
                cautious = max(test.value, closest.value)
            difference = means[first] - means[second]
            tested.append((attribute, first, second, difference, test.method, test.value, cautious))
    adjusted = holm([row[-1] for row in tested])
    return [
        Contrast(*row, p, p <= resampling.alpha) for row, p in zip(tested, adjusted, strict=True)
    ]


def _test(first: Trials, second: Trials, resampling: Resampling) -> PValue:
    if resampling.interval == "percentile":
        return permutation_test(first.by_group(), second.by_group(), resampling)
    return PValue(sum_evidence([first, second], [1, -1]).p_value(), INVERTED)
