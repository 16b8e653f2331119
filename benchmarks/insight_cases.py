"""Synthetic, seeded cases in which the true ranks and the trusted mean are known."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

from evalledger.compute.correction import powered_mean
from evalledger.compute.estimate import UNBOUNDED
from evalledger.compute.ranking import order_runs
from evalledger.compute.resampling import Resampling
from evalledger.compute.scores.trials import Trials
from evalledger.compute.suspects import NO_VOTE, weigh_items

State = np.random.RandomState
Board = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Runs × trials of scores, the trials' groups, and numbers in the order of the true means."""


def leaderboard(sizes, skills, *, by_group=0.5, missing=0.0) -> Callable[[State], Board]:
    """Pass or fail, where items differ in difficulty and each run has good and bad groups."""
    skills = np.asarray(skills, dtype=float)

    def draw(state):
        counts = sizes(state) if callable(sizes) else sizes
        groups = np.arange(len(counts)).repeat(counts)
        form = state.normal(0, by_group, (len(skills), len(counts)))[:, groups]
        ease = state.normal(0, 1, len(groups)) + state.normal(0, 0.7, len(counts))[groups]
        scores = (state.random_sample(form.shape) < expit(skills[:, None] + form + ease)) * 1.0
        # Every other run loses some of its passes, and the rest some of their failures.
        lost = scores == np.arange(len(skills))[:, None] % 2
        scores[lost & (state.random_sample(form.shape) < missing)] = np.nan
        return scores, groups, skills

    return draw


def rare_zeros(items: int) -> Callable[[State], Board]:
    """Three steady runs, and three with the same mean that score higher but are 0 at times."""

    def draw(state):
        scores = state.normal(0.9, 0.01, (6, items))
        scores[:3] *= (state.random_sample((3, items)) > 0.05) / 0.95
        return scores.clip(0, 1), np.arange(items), np.zeros(6)

    return draw


def latencies(items: int) -> Callable[[State], Board]:
    """Equal means and no range. Some items are slow for all, and half the runs have a long tail."""

    def draw(state):
        spread = np.array([[0.2], [1.0]] * 3)
        own = state.lognormal(-(spread**2) / 2, spread, (6, items))
        return own * state.lognormal(0, 0.5, items), np.arange(items), np.zeros(6)

    return draw


def uneven(count: int):
    return lambda state: np.ceil(state.lognormal(2, 1, count)).astype(int)


BOARDS = {
    "14 equal runs, 1,000 items": leaderboard([1] * 1000, [0] * 14),
    "14 equal runs, 30 items": leaderboard([1] * 30, [0] * 14),
    "14 equal runs, 91 uneven groups": leaderboard(uneven(91), [0] * 14),
    "14 equal runs, 12 uneven groups": leaderboard(uneven(12), [0] * 14, by_group=1),
    "6 equal runs, 3 groups of 100": leaderboard([100] * 3, [0] * 6),
    "6 equal runs, one group of 200 and forty of 5": leaderboard([200] + [5] * 40, [0] * 6),
    "2 equal runs, 30 groups of 20": leaderboard([20] * 30, [0] * 2),
    "50 equal runs, 40 groups of 10": leaderboard([10] * 40, [0] * 50),
    "7 tied pairs, 60 groups of 20": leaderboard([20] * 60, np.arange(14) // 2 * 0.6 - 2),
    "14 close runs, 60 groups of 20": leaderboard([20] * 60, np.arange(14) * 0.02),
    "8 equal runs near the ceiling": leaderboard([20] * 30, [4.5] * 8, by_group=1),
    "8 equal runs, 10% missing by outcome": leaderboard([5] * 200, [0] * 8, missing=0.1),
    "rare zeros, 30 items": rare_zeros(30),
    "rare zeros, 100 items": rare_zeros(100),
    "rare zeros, 400 items": rare_zeros(400),
    "latencies, 30 items": latencies(30),
    "latencies, 300 items": latencies(300),
}


def rank_coverage(draw: Callable[[State], Board], datasets: int, seed: int = 0) -> float:
    """How often no run at all is put ahead of one that is as good, under the default seed."""
    state, held = State(seed), 0
    for _ in range(datasets):
        scores, groups, truth = draw(state)
        limits = UNBOUNDED if np.nanmax(scores) > 1 else (0.0, 1.0)
        ahead = order_runs([Trials(row, groups, limits) for row in scores], Resampling()).ahead
        held += not (ahead & (truth[:, None] <= truth)).any()
    return held / datasets


def _latent(state, groups, shared):
    """Standard normal, with this share of its variance common to a group."""
    common = state.normal(0, shared**0.5, groups[-1] + 1)[groups]
    return common + state.normal(0, (1 - shared) ** 0.5, len(groups))


def graded(cuts, agreement, shared=0.0):
    """Grades from 1 to 5 by a judge that is too harsh. Gives judge, trusted, range and truth."""

    def draw(state, groups):
        quality = _latent(state, groups, shared)
        seen = agreement * quality + (1 - agreement**2) ** 0.5 * _latent(state, groups, shared)
        judge, trusted = np.digitize(seen - 0.3, cuts), np.digitize(quality, cuts)
        return 1.0 + judge, 1.0 + trusted, (1.0, 5.0), 5 - ndtr(cuts).sum()

    return draw


def verdicts(rate, false_passes, false_failures):
    def draw(state, groups):
        trusted = state.random_sample(len(groups)) < rate
        wrong = state.random_sample(len(groups)) < np.where(trusted, false_failures, false_passes)
        return 1.0 * (trusted ^ wrong), 1.0 * trusted, (0.0, 1.0), rate

    return draw


def continuous(a, b, noise, zeros=0.0):
    """`zeros` is the share of answers that are worthless, which the judge does not notice."""

    def draw(state, groups):
        quality = state.beta(a, b, len(groups))
        judge = (0.8 * quality + 0.15 + state.normal(0, noise, len(groups))).clip(0, 1)
        trusted = quality * (state.random_sample(len(groups)) >= zeros)
        return judge, trusted, (0.0, 1.0), a / (a + b) * (1 - zeros)

    return draw


def log_normal(state, groups):
    logs, noise = state.normal(0, 1, (2, len(groups)))
    return np.exp(0.8 * logs + 0.6 * noise), np.exp(logs), (0.0, np.inf), np.exp(0.5)


EVEN, SKEWED = [-1.7, -0.9, 0.0, 1.0], [-2.3, -1.8, -1.4, -1.0]
JUDGES = {
    "grades": (graded(EVEN, 0.7), 1),
    "grades, useless judge": (graded(EVEN, 0.0), 1),
    "grades, 100 groups of 16": (graded(EVEN, 0.7, 0.3), 16),
    "grades, 16 groups of 100": (graded(EVEN, 0.7, 0.3), 100),
    "grades, 84% top": (graded(SKEWED, 0.7), 1),
    "pass rate 0.6": (verdicts(0.6, 0.25, 0.1), 1),
    "pass rate 0.9": (verdicts(0.9, 0.3, 0.05), 1),
    "pass rate 0.5, judge errs one way": (verdicts(0.5, 0.15, 0.0), 1),
    "continuous": (continuous(4, 3, 0.1), 1),
    "continuous, long tail": (continuous(0.5, 5, 0.1), 1),
    "continuous, 5% unnoticed zeros": (continuous(30, 3, 0.03, 0.05), 1),
    "accurate judge": (continuous(4, 3, 0.02), 1),
    "accurate judge, 3% unnoticed zeros": (continuous(4, 3, 0.02, 0.03), 1),
    "pass rate 0.5, judge seldom errs": (verdicts(0.5, 0.03, 0.0), 1),
    "no range, log-normal": (log_normal, 1),
}
ITEMS = 1600


def corrections(name: str, labels: int, datasets: int, seed: int = 0, peer=None) -> dict:
    """Coverage and mean width of our interval, of the trusted scores' alone, and of a peer's."""
    (draw, size), state, found = JUDGES[name], State([seed, labels]), {}
    groups, resampling = np.arange(ITEMS) // size, Resampling()
    for _ in range(datasets):
        judge, trusted, limits, truth = draw(state, groups)
        sampled = state.permutation(ITEMS) < labels
        sample = Trials(np.where(sampled, trusted, np.nan), groups, limits)
        alone = sample[sampled].mean(resampling)
        ours = powered_mean(judge, sample, alone, resampling).estimate
        intervals = {"ours": ours.ci, "alone": alone.ci}
        if peer:
            intervals["peer"] = peer(trusted[sampled], judge[sampled], judge[~sampled])
        for who, (low, high) in intervals.items():
            found.setdefault(who, []).append((low <= truth <= high, high - low))
    return {who: tuple(np.nanmean(rows, axis=0).tolist()) for who, rows in found.items()}


def redux_precision(data: Path, rows: slice) -> tuple[float, float]:
    """The average precision of our order, and of the most votes for one wrong option.

    The method was chosen on the even rows alone, so the odd ones are a fair test.
    """
    table = np.loadtxt(data / "mmlu-redux/predictions.csv", str, delimiter=",", skiprows=1)[rows]
    review = np.loadtxt(data / "mmlu-redux/review.csv", str, delimiter=",", skiprows=1)[rows]
    answers, *said = np.char.find("ABCD", table[:, 1:]).T
    right = said == answers
    votes = np.where(right, NO_VOTE, said)
    ours = weigh_items(right * 1.0, list(votes[:, :, None])).suspicion
    most = np.max([(votes == option).sum(axis=0) for option in range(4)], axis=0)
    return tuple(average_precision(review[:, 1] != "ok", each) for each in (ours, most))


def average_precision(wrong: np.ndarray, suspicion: np.ndarray) -> float:
    """Averaged over random orders of the ties, since a file's own order can be lucky."""
    state, found = State(0), []
    for _ in range(500):
        listed = wrong[np.lexsort((state.random_sample(len(wrong)), -suspicion))]
        found.append(np.mean(np.arange(1, wrong.sum() + 1) / (1 + np.flatnonzero(listed))))
    return float(np.mean(found))
