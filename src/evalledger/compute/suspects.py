"""How much many runs, taken together, speak against each item's answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalledger.compute.codes import renumber
from evalledger.compute.resampling.draws import Floats, Integers
from evalledger.compute.scores.trials import Flags

NO_VOTE = -1
_RIDGE = 0.5
"""Added to the runs' correlations, so that near copies share a weight evenly."""
_LUCK = 0.1
"""How often a run that misses the true answer hits the recorded, wrong one."""
_LEAST_WEIGHT = 0.01
_OPEN_ANSWERS = 0.01


@dataclass(frozen=True)
class ItemDoubts:
    suspicion: Floats
    """For each item, from -1 to 1: the weight behind its rival less that behind its answer."""
    rival: Integers
    """The other answer with most weight behind it, or `NO_VOTE`."""
    weights: Floats
    """Each run's. Their sizes sum to 1."""


def standing(scores: Floats) -> Floats:
    """For scores with no range: the share of them that each exceeds, a tie counting half."""
    known = np.sort(scores[~np.isnan(scores)])
    below = np.searchsorted(known, scores, "left") + np.searchsorted(known, scores, "right")
    return np.where(np.isnan(scores), np.nan, below / (2 * len(known)))


def weigh_items(credit: Floats, votes: Sequence[Integers] = ()) -> ItemDoubts:
    """`credit` is runs × items of scores from 0 to 1. NaN says nothing, and gets its run's mean.

    `votes` has items × repetitions for each run, and numbers what a failed trial answered instead.
    """
    scored = ~np.isnan(credit)
    accuracy = (np.nansum(credit, axis=1) + 0.5) / (scored.sum(axis=1) + 1)
    by_item = np.where(scored, credit, accuracy[:, None])
    weights = _weights(by_item, accuracy, scored.mean(axis=1))
    rival, against = np.full(credit.shape[1], NO_VOTE), np.zeros(credit.shape[1])
    if votes:
        # A weak run's pass can count against an answer, but its vote cannot count against a rival.
        weights = np.maximum(weights, _LEAST_WEIGHT * np.abs(weights).mean())
        weights /= weights.sum()
        rival, against = _rivals(votes, weights)
    return ItemDoubts((against - weights @ by_item).round(9), rival, weights)


def _weights(credit: Floats, accuracy: Floats, covered: Floats) -> Floats:
    """Fisher's discriminant between right and wrong answers, from the runs' scores.

    A run counts for more the more a wrong answer would change its score, and for less the more
    that others err with it. One that seldom knows the answer passes more often when it is wrong.
    """
    centred = credit - credit.mean(axis=1, keepdims=True)
    products = centred @ centred.T
    lengths = np.sqrt(np.diag(products)) + 1e-12
    correlation = products / lengths / lengths[:, None]
    np.fill_diagonal(correlation, 1 + _RIDGE)
    luck = min(_LUCK, float(accuracy.mean()) / 2)
    # A run that passes nearly everything has perhaps seen the answers, and must not outvote all.
    spread = np.sqrt(np.maximum(accuracy * (1 - accuracy), 0.09))
    weights = np.linalg.solve(correlation, (accuracy - luck * (1 - accuracy)) / spread) / spread
    # A run on a small sample seems to err with nobody, and must not outvote all for that.
    weights *= np.maximum(covered, 1e-9)
    return np.asarray(weights / np.abs(weights).sum())


def _cast(votes: Sequence[Integers], kinds: int) -> list[Integers]:
    """For each run, a number for each of its votes that says both the item and the text."""
    return [(np.arange(len(run))[:, None] * kinds + run)[run != NO_VOTE] for run in votes]


def _rivals(votes: Sequence[Integers], weights: Floats) -> tuple[Integers, Floats]:
    """Each item's heaviest vote and its weight. Of equals, the lowest number."""
    items, kinds = len(votes[0]), 1 + max(int(run.max(initial=0)) for run in votes)
    cast = _cast(votes, kinds)
    cells, cell = renumber(np.concatenate(cast))
    each = (weights / [run.shape[1] for run in votes]).repeat(list(map(len, cast)))
    totals = np.bincount(cell, each).round(12)
    order = np.lexsort((-totals, cells // kinds))
    voted, first = np.unique(cells[order] // kinds, return_index=True)
    rival, against = np.full(items, NO_VOTE), np.zeros(items)
    rival[voted], against[voted] = cells[order[first]] % kinds, totals[order[first]]
    return rival, against


def could_be_answers(answers: Integers, votes: Sequence[Integers], kinds: int) -> Flags:
    """Which of the numbered texts might be some item's answer, unlike `none` or `I cannot say`.

    Where answers are choices or classes, hardly any occurs just once (Good and Turing's estimate
    of the unseen), and only those count. Elsewhere any text does, unless it is given all over.
    """
    known = np.bincount(answers, minlength=kinds)
    if (known == 1).sum() < _OPEN_ANSWERS * len(answers):
        return np.asarray(known > 0)
    cells = np.unique(np.concatenate(_cast(votes, kinds)))
    given_for = np.bincount(cells % kinds, minlength=kinds)
    return np.asarray((known > 0) | (given_for <= max(3, 2 * _OPEN_ANSWERS * len(answers))))
