"""The methods that read only the items: `stratified` and `given`."""

from collections.abc import Sequence
from shlex import quote
from typing import Any

import numpy as np

from evalledger.compute.codes import encode_sorted
from evalledger.compute.selection.stratified import stratify
from evalledger.compute.selection.tally import Ints
from evalledger.errors import InputError, Refused, listed
from evalledger.events.splits import Freeze
from evalledger.state.items import read_items
from evalledger.state.snapshot import State
from evalledger.state.splits import read_placements
from evalledger.workflows.splits.method import (
    MOST_STRATA,
    Choice,
    Labels,
    Method,
    as_bytes,
    attribute,
    exact,
    item_columns,
    named_freeze,
)
from evalledger.workflows.splits.params import GivenParams, StratifiedParams, check_pool_names


class Stratified(Method):
    params: StratifiedParams

    def __init__(self, state: State, params: StratifiedParams) -> None:
        rows = read_items(state, params.dataset, item_columns(params, *params.strata))
        super().__init__(state, params, params.dataset, rows, sorted(params.pools))
        self.strata, self.stratum = [""], np.zeros(len(rows), dtype=np.int64)
        for name in params.strata:
            self._cross_with(name, attribute(rows, name, params.dataset))

    def _cross_with(self, name: str, column: list[str]) -> None:
        values, value = encode_sorted(column)
        pairs, self.stratum = np.unique(self.stratum * len(values) + value, return_inverse=True)
        if len(pairs) > MOST_STRATA:
            raise InputError(
                f"With '{name}' there are {len(pairs):,} strata, and a split takes up to "
                f"{MOST_STRATA:,}. Stratify on fewer or coarser attributes."
            )
        if not values[0]:
            blanks = int((value == 0).sum())
            self.warnings.append(
                f"{blanks:,} item(s) have no '{name}', and are stratified as such."
            )
        self.strata = [
            f"{self.strata[old]}, {name}={values[new]}".removeprefix(", ")
            for old, new in (divmod(pair, len(values)) for pair in pairs.tolist())
        ]

    def inputs(self) -> list[Any]:
        return [self.strata, as_bytes(self.stratum)]

    def choose(self) -> Choice:
        shares = [exact(self.params.pools[pool]) for pool in self.pools]
        whole = sum(shares)
        return Choice(stratify(self.group, self.stratum, [s / whole for s in shares], self.fixed))

    def report(self, assignment: Ints) -> dict[str, Any]:
        width = len(self.pools)
        cell = self.stratum * width + assignment[self.group]
        counts = np.bincount(cell, minlength=len(self.strata) * width).reshape(-1, width)
        whole = counts.sum(axis=1, keepdims=True) / len(self.items)
        return _sizes(self, assignment) | {
            "cells_covered": int(np.count_nonzero(counts)),
            "cells_possible": counts.size,
            "cells": [
                {"cell": name or "all", "pools": dict(zip(self.pools, row, strict=True))}
                for name, row in zip(self.strata, counts.tolist(), strict=True)
            ],
            "max_deviation": float(np.abs(counts / counts.sum(axis=0) - whole).max()),
        }

    def traits(self) -> Labels:
        return [f"in the stratum {name or 'all'}" for name in self.strata], self.stratum

    def reasons(self, assignment: Ints) -> Labels:
        text = f"seed {self.params.seed} drew its group, keeping shares and strata in proportion"
        return [text], np.zeros_like(assignment)


class Given(Method):
    params: GivenParams

    def __init__(self, state: State, params: GivenParams) -> None:
        name = params.column or "group"
        rows = read_items(state, params.dataset, item_columns(params, name))
        if params.parent:
            parent = named_freeze(state, params.parent)
            column = _parents_pools(state, parent, params.parent, rows["group"])
            if params.held_out not in (None, parent.held_out):
                raise InputError("The parent decides which pool is held out. Remove held_out.")
            update = {"parent": parent.fingerprint, "held_out": parent.held_out}
            params = params.model_copy(update=update)
        else:
            column = attribute(rows, name, params.dataset)
        pools, pool = encode_sorted(column)
        _check_given(pools, name, rows["item"], column)
        super().__init__(state, params, params.dataset, rows, pools)
        self.assignment, crossing = self.by_group(pool)
        if crossing:
            raise Refused(
                f"'{params.column}' puts {len(crossing):,} group(s) in more than one pool: "
                f"{listed(crossing)}. That leaks: move each group into one pool, or let "
                "`method: stratified` divide them.",
                groups=crossing[:100],
            )

    def inputs(self) -> list[Any]:
        return [self.pools, as_bytes(self.assignment)]

    def choose(self) -> Choice:
        return Choice(self.assignment)

    def broken_by(self, assignment: Ints) -> list[str]:
        return super().broken_by(assignment) + ["column"] * bool(
            (assignment != self.assignment).any()
        )

    def report(self, assignment: Ints) -> dict[str, Any]:
        sizes = _sizes(self, assignment)
        return sizes | {"cells": [{"cell": "all", "pools": sizes["items"]}]}

    def traits(self) -> Labels:
        return [f"marked {pool}" for pool in self.pools], self.assignment[self.group]

    def reasons(self, assignment: Ints) -> Labels:
        column = self.params.column
        text = (
            f"the column '{column}' gave it" if column else "the parent split put its whole there"
        )
        return [text], np.zeros_like(assignment)


def _parents_pools(state: State, parent: Freeze, called: str, groups: list[str]) -> list[str]:
    wholes = read_placements(state, parent)
    pools: list[str] = wholes.aligned(wholes["item"], groups)["pool"]
    if strays := sorted({group for group, pool in zip(groups, pools, strict=True) if not pool}):
        raise Refused(
            f"{len(strays):,} group(s) are no item of the split '{called}': {listed(strays)}. "
            f"A part's group must be its whole's id. If they are new, place them with "
            f"`ledger split --renew {quote(called)}`."
        )
    return pools


def _check_given(pools: Sequence[str], name: str, items: list[str], column: list[str]) -> None:
    if not pools[0]:
        blank = [item for item, pool in zip(items, column, strict=True) if not pool]
        raise InputError(f"Every item needs a pool, and '{name}' is blank for {listed(blank)}.")
    try:
        check_pool_names(pools)
    except ValueError as error:
        raise InputError(f"The values of '{name}' name the pools, but {error}.") from None


def _sizes(method: Method, assignment: Ints) -> dict[str, Any]:
    groups = dict(zip(method.pools, np.bincount(assignment).tolist(), strict=True))
    return {"items": method.sizes(assignment), "groups": groups}
