"""One run's mean."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from coverage_cases.scores import (
    DEFAULT,
    GIANT,
    Case,
    beside_cr2,
    graded,
    grouped,
    holds,
    passes,
    rare_zeros,
)
from evalledger.compute.estimate import UNBOUNDED
from evalledger.compute.scores.trials import Trials


def of_passes(count, size, rate, icc, state):
    return beside_cr2(passes(state, grouped(state, count, size), rate, icc), rate)


def of_grades(count, size, mean, state):
    return beside_cr2(graded(state, grouped(state, count, size), mean), mean)


def of_ratings(count, size, centre, state):
    """Five grades, cut from a normal quality of which a fifth is common to a group."""
    groups, cuts = grouped(state, count, size), np.array([-1.5, -0.5, 0.5, 1.5]) - centre
    quality = 0.2**0.5 * state.randn(count)[groups] + 0.8**0.5 * state.randn(len(groups))
    return beside_cr2(Trials(np.digitize(quality, cuts) / 4, groups), ndtr(-cuts).mean())


def of_rare_zeros(count, size, share, state):
    return beside_cr2(rare_zeros(state, grouped(state, count, size), share), 0.9 * (1 - share))


def latencies(state, groups, sigma):
    """Log-normal, with a third of the logarithm's variance between groups."""
    logs = state.randn(groups[-1] + 1)[groups] + np.sqrt(2) * state.randn(len(groups))
    return Trials(np.exp(sigma * logs / np.sqrt(3)), groups, UNBOUNDED, "lower")


def of_latencies(count, size, sigma, state):
    return beside_cr2(latencies(state, grouped(state, count, size), sigma), np.exp(sigma**2 / 2))


def broken_groups(state):
    """A known limit: a sample without such a group looks ordinary, so its interval is narrow."""
    trials = passes(state, grouped(state, 30, 20), 0.8, 0)
    whole = (state.rand(30) > 0.07)[trials.groups]
    return beside_cr2(replace(trials, scores=trials.scores * whole), 0.8 * 0.93)


def with_missing(state):
    trials = passes(state, np.arange(2000), 0.8)
    scores = np.where(state.rand(2000) < 0.05, np.nan, trials.scores)
    return holds(replace(trials, scores=scores).planned_ci(DEFAULT), 0.8)


PASSES = [
    *((count, 100, rate, icc) for count in (2, 3, 4) for rate, icc in ((0.7, 0.2), (0.9, 0.3))),
    *((count, 100, 0.5, icc) for count in (2, 4) for icc in (0.02, 0.6)),
    *(
        (count, size, rate, 0.2)
        for count in (8, 30, 100)
        for size in (1, 5, "uneven")
        for rate in (0.7, 0.9)
    ),
    *((30, 20, rate, icc) for rate in (0.7, 0.97) for icc in (0, 0.05, 0.3, 0.7, 1)),
    (10, 50, 0.95, 0.3),
    *((30, "uneven", rate, 1) for rate in (0.7, 0.9)),
    (100, 20, 0.99, 0.3),
    *((41, GIANT, rate, icc) for rate in (0.7, 0.9) for icc in (0, 0.1, 0.5, 1)),
]


def _shape(count, size):
    if size == GIANT:
        return "one group of 200 and forty of 5"
    return f"{count} uneven groups" if size == "uneven" else f"{count} groups of {size}"


def _cases(draw, label, rows):
    return [
        Case("covers", f"{_shape(*row[:2])}, {label.format(*row[2:])}", partial(draw, *row))
        for row in rows
    ]


SHAPES = [(count, size) for count in (3, 8, 30, 100) for size in (1, 10, "uneven")]
CASES = [
    *_cases(of_passes, "rate {}, ICC {}", PASSES),
    *_cases(of_grades, "graded, mean {}", [(*s, mean) for s in SHAPES for mean in (0.1, 0.6)]),
    *_cases(
        of_ratings, "five grades, centred at {}", [(*s, at) for s in SHAPES for at in (0, 1.5)]
    ),
    *_cases(
        of_rare_zeros,
        "near 0.9, {:.0%} of groups zero",
        [(30, 1, 0), (30, 1, 0.05), (30, 1, 0.11), (30, 10, 0.05), (30, 10, 0.1), (100, 10, 0.03)]
        + [(count, size, 5.4 / count) for count in (30, 100) for size in (1, 10)],
    ),
    *_cases(
        of_latencies,
        "unbounded, log-normal with σ {}",
        [(count, size, s) for count in (3, 10, 30, 200) for size in (1, 5) for s in (0.2, 1, 1.5)],
    ),
    Case("covers", "5% of 2,000 trials missing, interval over the plan", with_missing),
    Case("covers only", "30 groups of 20, rate 0.8, but 7% fail throughout", broken_groups),
]
