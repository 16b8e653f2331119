"""The history of a range of keys, settled into live rows a column at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cached_property
from itertools import compress, islice
from operator import eq
from typing import Any

from evalledger.events.base import Event, Scope
from evalledger.events.batch import ERASED, ID, Batch, Row, among
from evalledger.state.liveness import KeyHistory
from evalledger.state.rivals import Disagreement, keep_command
from evalledger.state.withdrawals import CARRIERS, Withdrawals


class Window:
    """`events` holds every recorded event of its keys, sorted by key.

    Most keys have one event, or several that agree. Only the rest, the tangled ones, need ids to
    tell which events are live, and only those left with rival values are settled one by one.
    """

    def __init__(
        self,
        kind: type[Event],
        scope: Scope,
        events: Batch,
        withdrawals: Withdrawals,
        *,
        unique: bool,
    ) -> None:
        self.kind = kind
        self.scope = scope
        self.events = events
        self.tangled: set[Any] = set()
        self.contested: set[Any] = set()
        self.conflicts: list[Disagreement] = []
        self.live = events
        self._in_force = Batch()
        self.withdrawals = withdrawals
        self.whole: Callable[[], Window] | None = None
        """Set if `events` lacks columns, without which they have no ids."""
        if withdrawals.leads:
            hit = map(withdrawals.leads.__contains__, events[kind.key_fields[0]])
            self.tangled.update(compress(self.keys, hit))
        if not unique and self.repeated:
            self._join_agreeing()
        if self.tangled:
            self._settle_tangled()
        if CARRIERS in self.live or ERASED in self.live:
            self.live = self.live.without(CARRIERS, ERASED)

    @cached_property
    def keys(self) -> list[Any]:
        return self.events.keys(self.kind.key_fields)

    @cached_property
    def repeated(self) -> set[Any]:
        return set(compress(self.keys, map(eq, self.keys, islice(self.keys, 1, None))))

    def histories(self, keys: Collection[Any]) -> dict[Any, KeyHistory]:
        if self.whole and keys:
            return self.whole().histories(keys)
        spans = {k: range(bisect_left(self.keys, k), bisect_right(self.keys, k)) for k in keys}
        events = self.events.take([position for span in spans.values() for position in span])
        named = self.kind.with_ids(self.scope, events)
        retracted = self.withdrawals.among(named)
        rows = zip(named[ID], events.without(CARRIERS).rows(), strict=True)
        return {
            key: KeyHistory(self.kind, dict(islice(rows, len(span))), retracted)
            for key, span in spans.items()
        }

    def live_ids(self, keys: Set[Any]) -> dict[Any, set[str]]:
        """The live events of these keys, for a kind whose fields do not merge."""
        plain = self.events.take(among(self.keys, keys - self.tangled))
        found: dict[Any, set[str]] = {key: set() for key in keys}
        for rows in filter(None, (plain, self._in_force)):
            ids = self.kind.with_ids(self.scope, rows)[ID]
            for key, id_ in zip(rows.keys(self.kind.key_fields), ids, strict=True):
                found.get(key, set()).add(id_)
        return found

    def _join_agreeing(self) -> None:
        self.tangled |= self.repeated.intersection(compress(self.keys, self.events["replaces"]))
        if not self.repeated <= self.tangled:
            self.live, differing = joined(self.kind, self.events, self.keys)
            self.tangled |= differing

    def _settle_tangled(self) -> None:
        kind, names = self.kind, self.kind.key_fields
        events, keys, plain = self.events, self.keys, Batch()
        if len(chosen := among(keys, self.tangled)) < len(keys):
            events, plain = events.take(chosen), _without(self.live, names, self.tangled)
            keys = events.keys(names)
        events = kind.with_ids(self.scope, events)
        in_force = _in_force(kind, events.without(CARRIERS), keys, self.withdrawals.among(events))
        self._in_force = in_force
        settled, rivalled = joined(kind, in_force, in_force.keys(names))
        rows = [self._settle(*each) for each in self.histories(sorted(rivalled)).items()]
        parts = [plain, _without(settled, names, rivalled), Batch.from_rows(rows)]
        live = Batch.concat(parts).sorted_by(names)
        self.live = live if ID in self.events else live.without(ID)

    def _settle(self, key: Any, history: KeyHistory) -> Row:
        row, contested = history.settle()
        for facet, ids in contested.items():
            values = [history.value(id_, facet) for id_ in ids]
            named = named_key(self.kind, self.scope, key)
            commands = list(map(keep_command, ids))
            self.conflicts.append(Disagreement(self.kind.kind, named, facet, values, ids, commands))
            self.contested.add(key)
        return row


def _in_force(kind: type[Event], events: Batch, keys: list[Any], retracted: Set[str]) -> Batch:
    """`KeyHistory.live` for many keys: the live events, or where fields merge, the live cells."""
    ids, replaces = events[ID], events["replaces"]
    if not (retracted or kind.merges_fields):
        unnamed = dict(zip(ids, keys, strict=True))
        for key, old in zip(keys, replaces, strict=True):
            for id_ in old or ():
                if unnamed.get(id_) == key:
                    del unnamed[id_]
        return events.take(among(ids, unnamed.keys()))
    place = dict(zip(ids, range(len(ids)), strict=True))
    standing = [at for at, id_ in enumerate(ids) if id_ not in retracted]

    def replaced_by(positions: Iterable[int]) -> set[str]:
        replaced: set[str] = set()
        waiting = [at for at in positions if replaces[at]]
        while waiting:
            later = waiting.pop()
            for id_ in replaces[later] or ():
                if id_ in place and id_ not in replaced and keys[place[id_]] == keys[later]:
                    replaced.add(id_)
                    waiting.append(place[id_])
        return replaced

    if not kind.merges_fields:
        gone = replaced_by(standing)
        return events.take([at for at in standing if ids[at] not in gone])
    columns = {}
    for name, cells in events.without("replaces").columns.items():
        stating = (at for at in standing if cells[at] is not None)
        gone = set() if name in kind.key_fields else replaced_by(stating)
        columns[name] = [None if ids[at] in gone else cells[at] for at in standing]
    return Batch(columns)


def _without(rows: Batch, names: Sequence[str], keys: Set[Any]) -> Batch:
    if not keys:
        return rows
    return rows.take([at for at, key in enumerate(rows.keys(names)) if key not in keys])


def joined(kind: type[Event], rows: Batch, keys: list[Any]) -> tuple[Batch, set[Any]]:
    """One row for each key, the last one stated winning, and the keys whose rows differ."""
    distinct = list(dict.fromkeys(keys))
    if len(distinct) == len(keys):
        return rows, set()
    columns = {}
    differing: set[Any] = set()
    for name, column in rows.columns.items():
        cells: Iterable[tuple[Any, Any]] = zip(keys, column, strict=True)
        if kind.merges_fields and None in column:
            cells = (cell for cell in cells if cell[1] is not None)
        last = dict(cells)
        columns[name] = list(map(last.get, distinct))
        if name[0] != "_" and list(map(last.get, keys)) != column:
            differing.update(
                key
                for key, value in zip(keys, column, strict=True)
                if value != last.get(key) and not (value is None and kind.merges_fields)
            )
    return Batch(columns, len(distinct)), differing


def named_key(kind: type[Event], scope: Scope, key: Any) -> dict[str, Any]:
    parts = key if isinstance(key, tuple) else (key,)
    return dict(zip(kind.scope_fields + kind.key_fields, scope + parts, strict=True))
