"""Drawing a random sample of items, and telling when a sample was not drawn that way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
from blake3 import blake3

from evalledger.compute.codes import renumber
from evalledger.compute.resampling.draws import Floats, Integers
from evalledger.compute.scores.trials import Flags

FALSE_ALARMS = 0.01
"""At most this share of truly random samples is doubted."""
_COINCIDENCE = 1e-6
"""At most this share of samples that were drawn some other way is taken for a part of ours."""


def _lots(seed: int) -> Callable[[str], bytes]:
    key = blake3(str(seed).encode(), derive_key_context="evalledger sample").digest()
    return lambda item: blake3(item.encode(), key=key).digest()


def in_drawn_order(ids: Iterable[str], seed: int) -> list[str]:
    """A sample is the first so many of these, so a larger one contains the smaller.

    Each id sorts on its own hash, so the part of a sample that lies in a pool is that pool's.
    """
    return sorted(ids, key=_lots(seed))


def draw_behind(ids: Sequence[str], sampled: Flags, seed: int) -> Flags | None:
    """The draw that the sample is, or is what is left of. None if it was chosen some other way."""
    lot = _lots(seed)
    last = max(map(lot, compress(ids, sampled.tolist())))
    drawn = np.array([lot(item) <= last for item in ids])
    by_chance = drawn.mean() ** sampled.sum()
    return drawn if by_chance < _COINCIDENCE or np.array_equal(drawn, sampled) else None


def in_counting_order(ids: Sequence[str]) -> list[int]:
    """The ids' positions as a file would list them: q2 before q10."""
    return sorted(range(len(ids)), key=lambda at: (len(ids[at]), ids[at]))


def lopsided_in(traits: Mapping[str, Floats], sampled: Flags, groups: Integers) -> list[str]:
    """The items' traits in which the sample is further from the whole than chance would put it.

    A sample of whole groups is judged as a sample of groups.
    """
    groups = renumber(groups)[1]
    sizes, taken = np.bincount(groups), np.bincount(groups, sampled)
    if ((taken == 0) | (taken == sizes)).all():
        traits = {name: np.bincount(groups, trait) / sizes for name, trait in traits.items()}
        sampled = taken > 0
    level = FALSE_ALARMS / len(traits)
    return [name for name, trait in traits.items() if _chance(trait, sampled) < level]


def _chance(trait: Floats, sampled: Flags) -> float:
    """Binomial tails of the sample's count up to each decile, with Bonferroni's correction.

    They are a little too large for a sample drawn without replacement, which errs on the safe side.
    """
    from scipy.special import bdtr  # late, since drawing a sample does without it

    cuts = np.unique(np.quantile(trait, np.arange(10) / 10, method="lower"))
    cuts = np.union1d(cuts, trait[trait < trait.max()].max(initial=cuts[0]))
    shares = np.searchsorted(np.sort(trait), cuts, side="right") / len(trait)
    counts = np.searchsorted(np.sort(trait[sampled]), cuts, side="right")
    size = int(sampled.sum())
    tails = np.minimum(bdtr(counts, size, shares), bdtr(size - counts, size, 1 - shares))
    return float(2 * len(cuts) * tails.min())
