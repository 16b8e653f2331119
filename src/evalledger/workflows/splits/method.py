"""What every method of splitting shares: items in groups, some of them already placed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from shlex import quote
from typing import Any

import numpy as np

from evalledger.compute.codes import encode
from evalledger.compute.selection.tally import UNPLACED, Ints
from evalledger.compute.shuffle import shuffled_order
from evalledger.errors import InputError, Refused, if_mapped, listed
from evalledger.events.batch import Batch
from evalledger.events.encoding import canonical, fingerprint
from evalledger.events.splits import Freeze
from evalledger.state.items import columns_for, text_column
from evalledger.state.snapshot import State
from evalledger.state.splits import find_split, freeze_of, read_placements
from evalledger.state.versions import recorded
from evalledger.workflows.splits.params import AnyParams

MOST_STRATA = 2_000
Labels = tuple[Sequence[str], Ints]
"""A few texts, and an index into them for each item or group."""


@dataclass(frozen=True)
class Choice:
    assignment: Ints
    """The pool of each group."""
    by_solver: bool = False


class Method(ABC):
    """The facts that a split reads, and the means to choose and to judge an assignment."""

    def __init__(
        self, state: State, params: AnyParams, dataset: str, rows: Batch, pools: Sequence[str]
    ) -> None:
        self.params, self.dataset, self.pools = params, dataset, pools
        self.items: list[str] = rows["item"]
        self.groups: list[str] = _linked(rows, params, dataset)
        self.held_out = _held_out(pools, params.held_out)
        names, group = encode(self.groups)
        self.group_count = len(names)
        order = shuffled_order(len(names), seed=params.seed or 0, purpose="split")
        self.group: Ints = order[group]
        """Each item's group, numbered in the seed's order."""
        self.warnings: list[str] = []
        if params.group_size:
            _check_group_size(rows["group"], params.group_size)
        self.extend(state, named_freeze(state, params.extends) if params.extends else None)

    @abstractmethod
    def inputs(self) -> list[Any]:
        """The values read, besides items and groups."""

    @abstractmethod
    def choose(self) -> Choice: ...

    @abstractmethod
    def report(self, assignment: Ints) -> dict[str, Any]: ...

    @abstractmethod
    def traits(self) -> Labels:
        """For each item."""

    @abstractmethod
    def reasons(self, assignment: Ints) -> Labels:
        """For each group."""

    def broken_by(self, assignment: Ints) -> list[str]:
        """The constraints that an assignment does not meet."""
        moved = (self.fixed != UNPLACED) & (self.fixed != assignment)
        empty = np.bincount(assignment, minlength=len(self.pools)) == 0
        return ["extends"] * bool(moved.any()) + ["every pool has a group"] * bool(empty.any())

    def refuse_unfit(self) -> None:  # noqa: B027
        """Refuse facts that no new split should be made from."""

    def beside_pools(self, report: dict[str, Any]) -> dict[str, Any]:
        """Further keys of pools.json."""
        return {}

    def most_cells(self, report: dict[str, Any]) -> int | None:
        """A bound on the cells that any split could cover, for a method that seeks them."""
        return None

    @property
    def config(self) -> dict[str, Any]:
        resolved = {
            "dataset": self.dataset,
            "held_out": self.held_out,
            "extends": self.base and self.base.fingerprint,
        }
        stated = self.params.model_dump(exclude={"name", "reason"}) | resolved
        return {key: canonical(value) for key, value in stated.items() if value is not None}

    def fingerprint(self, algorithm: int, layout: int) -> str:
        read = [self.items, self.groups, as_bytes(self.fixed), *self.inputs()]
        return fingerprint("split", algorithm, layout, self.config, *read)

    @property
    def way_out(self) -> str:
        """For when the groups cannot stay where they are."""
        how = "remove `extends` and " if self.params.extends else ""
        return f"To deal the groups again, {how}record why with --reason TEXT."

    def sizes(self, assignment: Ints) -> dict[str, int]:
        """How many items each pool holds."""
        return dict(zip(self.pools, np.bincount(assignment[self.group]).tolist(), strict=True))

    def by_group(self, pool: Ints) -> tuple[Ints, list[str]]:
        """Each group's pool given each item's, if any, and the groups that have more than one."""
        placed = np.flatnonzero(pool != UNPLACED)
        assignment = np.full(self.group_count, UNPLACED, dtype=np.int64)
        np.maximum.at(assignment, self.group[placed], pool[placed])
        strays = placed[assignment[self.group[placed]] != pool[placed]]
        return assignment, sorted({self.groups[at] for at in strays.tolist()})

    def pool_codes(self, names: Sequence[str | None]) -> Ints:
        code: dict[str | None, int] = {pool: at for at, pool in enumerate(self.pools)}
        return np.fromiter((code.get(name, UNPLACED) for name in names), np.int64, len(names))

    def gives(self, state: State, freeze: Freeze) -> bool:
        """Whether these facts, on that freeze's base, are what it read. The base is then kept."""
        base = freeze.config.get("extends")
        with suppress(Refused):
            self.extend(state, freeze_of(state, base) if base else None)
            return self.fingerprint(freeze.algorithm, freeze.layout) == freeze.fingerprint
        return False

    def extend(self, state: State, base: Freeze | None, called: str | None = None) -> None:
        """Keep every group where `base` put it."""
        self.base, called = base, called or self.params.extends
        self.fixed = np.full(self.group_count, UNPLACED, dtype=np.int64)
        if base is None:
            return
        if sorted(base.sizes) != sorted(self.pools):
            raise (InputError if self.params.extends else Refused)(
                f"{called} has the pools {listed(sorted(base.sizes))}, and a split that extends "
                f"it must have the same. {self.way_out}"
            )
        old = read_placements(state, base, ["pool", "group"])
        pool_of_group = dict(zip(old["group"], old["pool"], strict=True))
        by_item = self.pool_codes(old.aligned(old["item"], self.items)["pool"])
        by_name = self.pool_codes(list(map(pool_of_group.get, self.groups)))
        self.fixed, torn = self.by_group(np.where(by_item == UNPLACED, by_name, by_item))
        if torn:
            raise Refused(
                f"{called} cannot be extended: these groups now hold items from more than one of "
                f"its pools: {listed(torn)}. Retract the items that join them. {self.way_out}",
                groups=torn[:100],
            )


def named_freeze(state: State, ref: str) -> Freeze:
    """A recorded config names other freezes by fingerprint, which outlives a retraction."""
    return recorded(state, Freeze, [ref]).get(ref) or find_split(state, ref).freeze


def item_columns(params: AnyParams, *names: str) -> list[str]:
    return ["group", *columns_for([*names, *(params.link_duplicates or ())])]


def attribute(rows: Batch, name: str, dataset: str) -> list[str]:
    if (column := text_column(rows, name)) is None:
        raise InputError(
            f"No item of the dataset '{dataset}' has '{name}'. Check its spelling, or record it "
            f"with `ledger append items FILE --dataset {quote(dataset)}`: the extra columns of a "
            f"results file belong to its results. {if_mapped(name)}"
        )
    return column


def as_bytes(array: Any) -> bytes:
    return np.asarray(array, dtype="<i4").tobytes()


def exact(number: float) -> Fraction:
    """The decimal that the user wrote, not the float nearest to it."""
    return Fraction(str(number))


def _linked(rows: Batch, params: AnyParams, dataset: str) -> list[str]:
    if not params.link_duplicates:
        return rows["group"]
    from evalledger.compute.scan import DEFAULT_SIMILARITY, item_texts, link_groups

    columns = []
    for name in params.link_duplicates:
        attribute(rows, name, dataset)
        columns.append(next(rows[column] for column in columns_for([name]) if column in rows))
    return link_groups(rows["group"], item_texts(columns), params.similarity or DEFAULT_SIMILARITY)


def _check_group_size(groups: Sequence[str], size: int) -> None:
    odd = {group: count for group, count in Counter(groups).items() if count != size}
    if odd:
        found = [f"{group} has {count}" for group, count in odd.items()]
        raise Refused(
            f"group_size is {size}, but {listed(found)}. Record the missing items, correct the "
            "groups, or remove group_size.",
            groups=list(odd)[:100],
        )


def _held_out(pools: Sequence[str], named: str | None) -> str | None:
    if named is not None and named not in pools:
        raise InputError(f"held_out is '{named}', but the pools are {listed(pools)}.")
    usual = [pool for pool in pools if pool.casefold() in ("test", "hidden")]
    if named is None and len(usual) > 1:
        raise InputError(f"Either of {listed(usual)} could be held out. Name one with `held_out`.")
    return named or next(iter(usual), None)
