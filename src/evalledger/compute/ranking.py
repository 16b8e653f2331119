"""Which of many runs can be told apart, all at once, and the ranks that this leaves each.

Every pair is tested on its paired differences, by groups. The tests share one error rate through
a step-down maximum (Romano and Wolf 2005), and a run's range of ranks counts the runs that are
surely ahead and surely behind (Mogstad, Romano, Shaikh and Wilhelm 2024).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalledger.compute.ranking_pairs import Pairs, weigh_pairs
from evalledger.compute.resampling import Resampling
from evalledger.compute.resampling.draws import Floats, Integers, block_sizes, random_state
from evalledger.compute.scores.trials import Flags, Trials
from evalledger.compute.special import ndtri

_STREAM = 13
_FEW_GROUPS = 12
_DRAWS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Order:
    ahead: Flags
    """Whether the run of each row is surely better than the run of each column."""

    def rank_interval(self, run: int) -> tuple[int, int]:
        return 1 + int(self.ahead[:, run].sum()), len(self.ahead) - int(self.ahead[run].sum())

    def tied_with(self, run: int) -> list[int]:
        """The other runs that the data cannot tell from this one."""
        tied = np.flatnonzero(~(self.ahead[run] | self.ahead[:, run]))
        return [other for other in tied.tolist() if other != run]


def order_runs(
    runs: Sequence[Trials], resampling: Resampling, by_item: Sequence[Floats] = ()
) -> Order:
    """The runs cover the same groups. Where no direction is known, higher goes first.

    One run is ahead of another only if it is so whatever their missing trials would have scored.
    """
    ahead = np.zeros((len(runs), len(runs)), dtype=bool)
    if pairs := weigh_pairs(runs, by_item):
        separated = _step_down(pairs, resampling)
        ahead[pairs.leader[separated], pairs.follower[separated]] = True
    return Order(ahead)


def places(means: Sequence[float | None]) -> list[int | None]:
    """1 for the highest. Equal means share the better place."""
    known = np.round([mean for mean in means if mean is not None], 12)
    return [None if m is None else 1 + int((known > np.round(m, 12)).sum()) for m in means]


def _step_down(pairs: Pairs, resampling: Resampling) -> Integers:
    """The pairs whose evidence beats the largest that chance gives among those no stronger."""
    order = np.argsort(pairs.z.round(9), kind="stable")
    z = pairs.z[order]
    # Beyond Bonferroni's bound a pair is separated whatever is drawn.
    doubtful = int(np.searchsorted(z, -ndtri(resampling.alpha / 2 / len(z))))
    draws = _normal_draws(pairs.covariance, resampling)
    # Correlations from few groups make the tests look more alike than they are. That is allowed
    # for, and so is one standard error of the draws, lest an unlucky seed lose the level.
    expected = resampling.alpha * resampling.iterations / (1 + _FEW_GROUPS / pairs.freedom)
    allowed = expected - math.sqrt(expected)
    largest = np.zeros(resampling.iterations, dtype=np.float32)
    start = first_separated = 0
    for size in block_sizes(doubtful, resampling.iterations, _DRAWS_AT_ONCE):
        block, evidence = order[start : start + size], z[start : start + size]
        chance = draws[pairs.leader[block]]
        chance -= draws[pairs.follower_at_best[block]]
        np.abs(chance, out=chance)
        chance /= pairs.spread[block, None].astype(np.float32)
        before, largest = largest, np.maximum(largest, chance.max(axis=0))
        if (before >= evidence[-1]).sum() > allowed:  # the block's strongest pair fails already
            first_separated = start + size
        else:
            running = np.maximum(np.maximum.accumulate(chance), before)
            failed = np.flatnonzero((running >= evidence[:, None]).sum(axis=1) > allowed)
            first_separated = start + int(failed[-1]) + 1 if len(failed) else first_separated
        start += size
    return order[first_separated:]


def _normal_draws(covariance: Floats, resampling: Resampling) -> NDArray[np.float32]:
    """Columns are draws. The symmetric root is unique, so every machine draws the same."""
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    state = random_state(resampling.seed, _STREAM)
    normal = state.standard_normal((len(root), resampling.iterations))
    return np.asarray(root @ normal, dtype=np.float32)
