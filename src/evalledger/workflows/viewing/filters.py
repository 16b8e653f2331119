"""Which items stand behind a count."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from itertools import compress
from typing import Any

from evalledger.errors import InputError, if_mapped, listed
from evalledger.events.batch import Batch
from evalledger.events.encoding import as_text
from evalledger.events.items import Item
from evalledger.state.annotations import find_labels
from evalledger.state.items import columns_for, read_items, text_column, with_groups
from evalledger.state.snapshot import State
from evalledger.state.splits import check_pool, find_split, read_placements
from evalledger.workflows.scores.attributes import plain
from evalledger.workflows.viewing.outcomes import FLAGGED, items_with

_NEEDS = {"cell": "within", "outcome": "run", "metric": "outcome", "detection": "outcome"}
_NEEDS |= {"rubric": "label", "batch": "label"}
_POOL = re.compile(r"(.*?@\d+|[^/]*)/(.*)", re.DOTALL)


@dataclass(frozen=True)
class ItemFilter:
    """An item must meet all of these. They are named as the options of `ledger items` are."""

    dataset: str
    search: str | None = None
    where: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    """Each is SPLIT/POOL. Any one pool of a split will do, and a blank pool is none of them."""
    cell: str | None = None
    run: tuple[str, ...] = ()
    outcome: str | None = None
    metric: str | None = None
    detection: str | None = None
    label: tuple[str, ...] = ()
    """Each is ANNOTATOR=LABEL, where a blank annotator is anyone."""
    rubric: str | None = None
    batch: str | None = None

    def query(self) -> dict[str, Any]:
        given = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {name: value for name, value in given if value}

    @property
    def reads_labels(self) -> bool:
        return bool(self.label or self.outcome in FLAGGED)


def select(state: State, chosen: ItemFilter) -> list[str]:
    """Ascending ids, held-out ones among them."""
    ids: list[str] = read_items(state, chosen.dataset, ())["item"]
    for meeting in _conditions(state, chosen, ids):
        ids = list(filter(set(meeting).__contains__, ids))
    return ids


def _conditions(state: State, chosen: ItemFilter, ids: list[str]) -> Iterator[Collection[str]]:
    for option, needed in _NEEDS.items():
        if option in chosen.query() and needed not in chosen.query():
            raise InputError(f"--{option} needs --{needed}.")
    where = [_pair("--where", each) for each in chosen.where]
    if chosen.run:
        metric = chosen.metric or "score"
        yield items_with(state, chosen.run, chosen.outcome, where, metric, chosen.detection)
    else:
        yield from (_by_attribute(state, chosen.dataset, *each) for each in where)
    yield from _in_pools(state, chosen, ids)
    if chosen.label:
        yield _labelled(state, chosen)
    if chosen.search:
        words = chosen.search.casefold().split()
        yield [item for rows in state.scan(Item, chosen.dataset) for item in _holding(rows, words)]


def _pair(option: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{option} is '{text}'. Write NAME=VALUE.")
    return name, value


def _by_attribute(state: State, dataset: str, name: str, value: str) -> list[str]:
    rows = state.read(Item, dataset, columns=columns_for([name]))
    column = text_column(with_groups(rows) if name == "group" else rows, name)
    if column is None:
        known = listed(field_names(state, dataset), 30)
        raise InputError(
            f"No item of '{dataset}' has an attribute '{name}'. They have {known}. "
            + if_mapped(name)
        )
    equal = {each for each in set(column) if plain(each) == plain(value)}
    return list(compress(rows["item"], map(equal.__contains__, column)))


def field_names(state: State, dataset: str) -> list[str]:
    names: set[str] = set()
    for rows in state.scan(Item, dataset):
        names.update(name for name in ("group", "type", "answer") if any(rows[name]))
        names.update(rows.attributes)
    return sorted(names)


def _in_pools(state: State, chosen: ItemFilter, ids: list[str]) -> Iterator[Collection[str]]:
    wanted: dict[str, set[str]] = {}
    for text in chosen.within:
        if not (found := _POOL.fullmatch(text)):
            raise InputError(f"--within is '{text}'. Write SPLIT/POOL, such as main/val.")
        wanted.setdefault(found[1], set()).add(found[2])
    traits = {f"{prefix} {chosen.cell}" for prefix in ("signal for", "in the stratum")}
    for ref, pools in wanted.items():
        freeze = find_split(state, ref).freeze
        if freeze.dataset != chosen.dataset:
            raise InputError(f"{ref} divides '{freeze.dataset}'. Name that with --dataset.")
        for pool in pools - {""}:
            check_pool(freeze, pool)
        rows = read_placements(state, freeze, ["pool", "trait"])
        inside = [
            item
            for item, pool, trait in rows.keys(["item", "pool", "trait"])
            if pool in pools and (not chosen.cell or trait in traits)
        ]
        yield {*inside, *set(ids).difference(rows["item"])} if "" in pools else inside


def _labelled(state: State, chosen: ItemFilter) -> set[str]:
    rows = find_labels(state, chosen.dataset, chosen.rubric).read(state, ["batch"])
    given = rows.keys(["item", "annotator", "label", "batch"])
    found = set(rows["item"])
    for (who, label), times in Counter(_pair("--label", x) for x in chosen.label).items():
        counts = Counter(
            item
            for item, annotator, said, batch in given
            if said == label and who in ("", annotator) and chosen.batch in (None, batch)
        )
        found &= {item for item, count in counts.items() if count >= times}
    return found


def _holding(rows: Batch, words: list[str]) -> Iterator[str]:
    columns = [map(as_text, rows[name]) for name in rows.columns if name != "replaces"]
    texts = map(str.casefold, map("\n".join, zip(*columns, strict=True)))
    return compress(rows["item"], (all(word in text for word in words) for text in texts))
