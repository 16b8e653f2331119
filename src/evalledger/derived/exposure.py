"""Which items have been looked at or seen, from the whole history of a dataset."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from evalledger.derived.editions import editions_of
from evalledger.derived.implied import exposure_of_analyses, plans_under_splits
from evalledger.derived.item_lists import ItemList, ItemLists
from evalledger.derived.memo import remembered
from evalledger.derived.published import publications, published_items
from evalledger.events.exposure import POOL, Exposure
from evalledger.events.results import Result
from evalledger.events.splits import Freeze
from evalledger.state.loading import load_segment
from evalledger.state.snapshot import State
from evalledger.state.splits import FrozenSplit, chosen_by, frozen_splits, read_pools

_CORRECTIONS = 0.05
"""A run is still the one that chose a split if only this share of its held-out results changed."""


class Exposures:
    """Nothing here heeds a retraction, a name or a version, so exposure only grows."""

    def __init__(self, state: State, dataset: str, lists: ItemLists | None = None) -> None:
        self.state, self.dataset = state, dataset
        self.editions = _with_editions(state, dataset)
        self.events = [
            event
            for name in self.editions
            for event in (*state.events(Exposure, name), *exposure_of_analyses(state, name))
        ]
        self.lists = lists or ItemLists(state)

    def looks(self, among: Collection[ItemList]) -> dict[str, str]:
        """The fingerprint and command of each look that showed results of any of these items."""
        return {
            event.fact: event.command
            for event in self.events
            if event.how in ("look", "shown")
            and any(self.lists.overlap(_named(event), each) for each in among)
        }

    def count_seen(self, among: Collection[ItemList]) -> int:
        def count(state: State) -> int:
            seen = self._seen(state)
            return len(seen.intersection(chain(*map(self.lists.members, among)))) if seen else 0

        stated = sorted({_named(e) for e in self.events if e.how == "tuned"})
        given = sorted(event.id for event in self._publications)
        key = ["seen", self.editions, stated, given, sorted(among)]
        return remembered(self.state, key, int, count)

    @cached_property
    def looked_at(self) -> set[str]:
        """The items whose results were shown while they were held out."""
        return self._united("look")

    @cached_property
    def published(self) -> set[str]:
        return published_items(self.state, self.editions, self._publications)

    @cached_property
    def seen(self) -> set[str]:
        return self._seen(self.state)

    @cached_property
    def _publications(self) -> list[Exposure]:
        return publications(self.state)

    def _seen(self, state: State) -> set[str]:
        seen = self._united("tuned") | published_items(state, self.editions, self._publications)
        for freeze, items in chain(*(plans_under_splits(state, name) for name in self.editions)):
            pools = self.lists.pools(freeze.fingerprint)
            if items.isdisjoint(pools.get(freeze.held_out or "", ())):
                seen.update(*(items & members for members in pools.values()))
        return seen

    def _united(self, *hows: str) -> set[str]:
        named = {_named(event) for event in self.events if event.how in hows}
        return set().union(*map(self.lists.members, named))


def _with_editions(state: State, dataset: str) -> list[str]:
    """Only one that was split or published has any exposure."""
    split = (each.freeze.dataset for each in frozen_splits(state, retracted=True))
    exposed = (name for (name,) in state.scopes(Exposure))
    return [dataset, *editions_of(state, dataset, chain(split, exposed))]


def _named(event: Exposure) -> ItemList:
    return ItemList(event.dataset, event.split, event.items)


@dataclass(frozen=True)
class SplitExposure:
    """How far the items that a split holds out really are held out."""

    split: str
    looks: int
    by_command: dict[str, int]
    seen: int
    """Held-out items that were tuned on or published."""
    escaped: int
    """Items of its working pools that were looked at while they were held out."""

    @property
    def warnings(self) -> list[str]:
        return spoilage(self.split, self.seen, self.escaped)


def spoilage(split: str, seen: int, escaped: int) -> list[str]:
    tuned = f"{seen:,} item(s) that {split} holds out were tuned on or published."
    public = (
        f"{escaped:,} item(s) in the working pools of {split} were looked at in a held-out pool. "
        "Work on them spoils later scores on that pool."
    )
    return [tuned] * bool(seen) + [public] * bool(escaped)


def split_exposure(state: State, split: FrozenSplit) -> SplitExposure:
    freeze = split.freeze

    def measure(state: State) -> SplitExposure:
        history = Exposures(state, freeze.dataset)
        pools = {p: ItemList(freeze.dataset, freeze.fingerprint, POOL + p) for p in freeze.sizes}
        held = [pools.pop(freeze.held_out)] if freeze.held_out else []
        looks = history.looks(held)
        looked = {_named(event) for event in history.events if event.how == "look"}
        reached = [p for p in pools.values() if any(history.lists.overlap(p, e) for e in looked)]
        escaped = sum(len(history.looked_at & history.lists.members(pool)) for pool in reached)
        by_command = dict(sorted(Counter(looks.values()).items()))
        return SplitExposure(split.ref, len(looks), by_command, history.count_seen(held), escaped)

    return remembered(state, ["exposure", split.ref, freeze.fingerprint], SplitExposure, measure)


def looks_by_freeze(state: State, datasets: Collection[str]) -> Counter[str]:
    """How many looks were taken at each freeze's held-out pool, by its fingerprint."""
    events = (event for dataset in datasets for event in Exposures(state, dataset).events)
    return Counter(split for split, _ in {(e.split, e.fact) for e in events if e.how == "look"})


def is_exempt(state: State, freeze: Freeze, run: str) -> bool:
    """Whether the split itself told of these results. Another system's, put under the same name
    since, are news."""
    first = chosen_by(state, freeze, run)
    if first is None or first.held_out is None:
        return first is not None
    then = state.basis_of(first)
    later = [ref for seq, ref in state.history(Result, run).segments() if seq not in then.view]
    if not later:
        return True
    held = set(read_pools(state, first)[first.held_out])
    rows = (load_segment(state.catalog.store, Result, ref, ()) for ref in later)
    changed = held.intersection(item for each in rows for item in each["item"])
    return len(changed) <= max(1, _CORRECTIONS * len(held))
