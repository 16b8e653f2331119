"""Groups' totals and sizes: all that a mean's interval needs to know of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalledger.compute.resampling.draws import BLOCK, Floats

_FEW = 4096


@dataclass(frozen=True)
class Totals:
    sums: Floats
    sizes: Floats
    """Above 0."""
    counts: Floats | None = None
    """How many groups each entry stands for, if not one."""

    @cached_property
    def size(self) -> float:
        return total(self.sizes, self.counts)

    @cached_property
    def mean(self) -> float:
        return total(self.sums, self.counts) / self.size

    @property
    def groups(self) -> int:
        return len(self.sizes) if self.counts is None else int(self.counts.sum())

    def condensed(self) -> "Totals":
        """The same, with equal groups counted. A million of pass/fail scores become a few dozen."""
        if len(self.sizes) <= _FEW or (self.sums[:_FEW] % 1).any():
            return self
        least, base = self.sums.min(), self.sizes.max() + 1
        kinds_at_most = (self.sums.max() - least + 1) * base
        if kinds_at_most > min(len(self.sizes), 2 * BLOCK):
            return self
        counts = np.zeros(int(kinds_at_most), dtype=np.int64)
        for at in range(0, len(self.sizes), 2 * BLOCK):
            sums, sizes = self.sums[at : at + 2 * BLOCK], self.sizes[at : at + 2 * BLOCK]
            if (np.floor(sums) != sums).any() or (np.floor(sizes) != sizes).any():
                return self
            found = np.bincount(((sums - least) * base + sizes).astype(np.int64))
            counts[: len(found)] += found
        kinds = np.flatnonzero(counts)
        return Totals(kinds // base + least, kinds % base, counts[kinds].astype(np.float64))


def total(values: Floats, counts: Floats | None = None) -> float:
    return float((values if counts is None else values * counts).sum())


def squared(values: Floats, counts: Floats | None = None) -> float:
    """The sum of squares. A dot product would add in an order that depends on the CPU."""
    return float(np.einsum("i,i->", values, values if counts is None else values * counts))
