"""What a commit states, and which of it the rest of the store still needs."""

from collections.abc import Collection, Iterator
from functools import cache

from evalledger.catalog.index import Logged
from evalledger.events.annotations import Annotation, Annotator, Arbitration
from evalledger.events.base import Event, Scope
from evalledger.events.batch import ID, Batch
from evalledger.events.diagnoses import Diagnosis
from evalledger.events.gold import GoldFreeze
from evalledger.events.items import Item
from evalledger.events.kinds import all_kinds, kind_named
from evalledger.events.model_work import AnnotatorBrief, Judge
from evalledger.events.results import PlannedDataset, PlannedItem, PlannedRepetition, Result, Run
from evalledger.events.retractions import Retraction
from evalledger.events.runs import DESCRIBE_A_RUN
from evalledger.events.splits import Freeze, Placement
from evalledger.events.suites import DatasetVersion, Release
from evalledger.state.breaches import ScopedRows
from evalledger.state.loading import load_segment
from evalledger.state.snapshot import State

_NAMED_BY_VERSIONS = (Freeze, Placement, GoldFreeze)
"""Any later version, on any copy, may point at these. Withdrawing the version is enough."""
_START_A_RUN = (Run, PlannedRepetition, PlannedDataset, PlannedItem, *DESCRIBE_A_RUN)


def stated_by(state: State, entry: Logged, only: type[Event] | None = None) -> Iterator[ScopedRows]:
    """A commit's events with their ids, a segment at a time."""
    for ref in entry.commit.segments:
        kind = kind_named(ref.kind)
        if only not in (None, kind):
            continue
        rows = load_segment(state.catalog.store, kind, ref)
        yield ScopedRows(kind, ref.scope, kind.with_ids(ref.scope, rows))


def can_be_withdrawn(kind: type[Event]) -> bool:
    return kind.retractable and kind not in _NAMED_BY_VERSIONS


class OtherCommits:
    """What stands once one commit, or every result of some runs, is withdrawn."""

    def __init__(self, state: State, seq: int | None = None, runs: Collection[str] = ()) -> None:
        self._state, self._runs = state, runs
        self._own = seq
        self._values = cache(self._standing)
        self._items = cache(self._items_in_use)

    def stating(self, kind: type[Event], scope: Scope, rows: Batch, seq: int) -> set[str]:
        """The ids among these events that a standing commit other than `seq` states too."""
        history, leads = self._state.history(kind, *scope), rows[kind.key_fields[0]]
        if all(other == seq for other, _ in history.segments()):
            return set()
        withdrawals = history.withdrawals(leads)
        pieces = ((other, piece) for other, piece in history.pieces(leads) if other != seq)
        named = ((other, kind.with_ids(scope, piece)[ID]) for other, piece in pieces)
        return {id_ for other, ids in named for id_ in ids if withdrawals.stands(id_, other)}

    def needing(self, entry: Logged, kind: type[Event], scope: Scope, rows: Batch) -> list[bool]:
        """For each of a commit's rows, whether it was made on the side and is rested on."""
        refs = entry.commit.segments
        kinds = {ref.kind for ref in refs}
        if kind is Item and kinds != {Item.kind}:
            return list(map(self._items(*scope).__contains__, rows["item"]))
        renumbering = Retraction.scope_for(PlannedRepetition, ())
        if kind is PlannedRepetition and any(ref.scope == renumbering for ref in refs):
            return [True] * len(rows)  # they took the place of others, which cannot come back
        if kind in _START_A_RUN and Run.kind in kinds:
            started = self._started(entry)
            runs = [scope[0]] * len(rows) if scope else rows["run"]
            return [run in started and bool(self._values(Result, (run,), "item")) for run in runs]
        if kind in (Annotator, AnnotatorBrief) and kinds != {kind.kind}:
            names = self._in_dataset(Annotation, scope[0], "annotator")
            names |= self._in_dataset(Arbitration, scope[0], "arbiter")
            return list(map(names.__contains__, rows["annotator"]))
        if kind is Judge:
            return [bool(self._values(Diagnosis, (*scope, f), "item")) for f in rows["fingerprint"]]
        if kind is DatasetVersion:
            releases = Batch.concat(self._rows(Release, (), "datasets"))
            bound = {hash_ for datasets in releases["datasets"] for hash_ in datasets.values()}
            return list(map(bound.__contains__, rows["items_hash"]))
        return [False] * len(rows)

    def _started(self, entry: Logged) -> set[str]:
        refs = (ref for ref in entry.commit.segments if ref.kind == Run.kind)
        runs = Batch.concat(load_segment(self._state.catalog.store, Run, ref) for ref in refs)
        return {run for run, replaces in runs.keys(["run", "replaces"]) if not replaces}

    def _items_in_use(self, dataset: str) -> set[str]:
        runs = Batch.concat(window.events for window in self._state.history(Run).scan())
        users = {run for run, on in runs.keys(["run", "dataset"]) if on == dataset}
        used = set[str]()
        for run in users.difference(self._runs):
            used |= self._standing(Result, (run,), "item")
        for kind in all_kinds().values():
            names_items = kind.scope_fields[:1] == ("dataset",) and kind.key_fields[0] == "item"
            if names_items and kind is not Item:
                used |= self._in_dataset(kind, dataset, "item")
        return used

    def _in_dataset(self, kind: type[Event], dataset: str, column: str) -> set[str]:
        scopes = (scope for scope in self._state.scopes(kind) if scope[0] == dataset)
        return {value for scope in scopes for value in self._values(kind, scope, column)}

    def _standing(self, kind: type[Event], scope: Scope, column: str) -> set[str]:
        return {value for rows in self._rows(kind, scope, column) for value in rows[column]}

    def _rows(self, kind: type[Event], scope: Scope, column: str) -> Iterator[Batch]:
        """The events that another commit states and has not had withdrawn, superseded or not."""
        history, store = self._state.history(kind, *scope), self._state.catalog.store
        retracted = self._state.has(Retraction, *Retraction.scope_for(kind, scope))
        for seq, ref in history.segments():
            if seq == self._own:
                continue
            rows = load_segment(store, kind, ref, None if retracted else [column])
            if retracted:
                withdrawals, ids = history.withdrawals(rows[ref.lead]), kind.with_ids(scope, rows)
                rows = rows.take(
                    [n for n, id_ in enumerate(ids[ID]) if withdrawals.stands(id_, seq)]
                )
            yield rows
