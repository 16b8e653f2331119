"""One commit, event or run in full, or everything recorded about one item."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from evalledger.catalog.index import Logged
from evalledger.errors import InputError
from evalledger.events.base import Event, Scope, nested
from evalledger.events.batch import ID
from evalledger.events.items import Item
from evalledger.events.kinds import all_kinds, kind_named
from evalledger.events.results import Run
from evalledger.state.commits import CommitSummary, summary
from evalledger.state.event_index import Found, Standing, standings
from evalledger.state.loading import load_segment
from evalledger.state.plans import read_run
from evalledger.state.snapshot import State
from evalledger.state.trials import read_traces
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.records.outputs import ItemOutputs, item_outputs
from evalledger.workflows.records.references import NamedRun, places_of_run, resolve
from evalledger.writers.tabular import Tabular


@dataclass(frozen=True)
class EventDetail:
    id: str
    kind: str
    key: dict[str, Any]
    payload: dict[str, Any]
    standing: Standing
    commits: list[str]


@dataclass(frozen=True)
class Shown(Tabular):
    id: str
    what: str
    """`commit`, `event`, `run` or `item`."""
    commit: CommitSummary | None
    events: list[EventDetail]
    """The event itself; an item's history; or a commit's or run's first few events of each kind."""
    trace: str | None = None
    commits: list[CommitSummary] = field(default_factory=list)
    """For a run, those that wrote it."""
    items: list[ItemOutputs] = field(default_factory=list)
    """For an item, its present state in each dataset that has it."""

    @property
    def main_table(self) -> str:
        return "events" if self.events else "commits"


@operation
def show(
    ledger: Workspace,
    id: str,
    *,
    item: bool = False,
    runs: Sequence[str] = (),
    dataset: str | None = None,
    limit: int = 10,
    at: str | None = None,
) -> Shown:
    """`id` is a run's name, or a unique prefix of a commit's or an event's id.

    With `item` it is an item's id, and `runs` or `dataset` can narrow what is shown.
    """
    state = ledger.state(at)
    if item:
        return _item(state, id, [runs] if isinstance(runs, str) else runs, dataset)
    if runs or dataset:
        raise InputError("--run and --dataset narrow what --item shows. Add it, or leave them out.")
    target = resolve(state, id)
    if isinstance(target, NamedRun):
        return _run(state, target.id, max(limit, 0))
    if isinstance(target, Logged):
        return Shown(target.id, "commit", summary(target), _of_commit(state, target, limit))
    (detail,) = _details_of(state, target.kind, target.scope, [target])
    commit = summary(state.catalog.at(state.catalog.node(detail.commits[0])[0]))
    trace = read_traces(state, target.batch)[0] if "trace_hash" in target.row else None
    return Shown(target.id, "event", commit, [detail], trace)


def _details(
    state: State, kind: type[Event], scope: Scope, leads: list[str]
) -> dict[str, tuple[int, EventDetail]]:
    """Every event of these ascending leads by id, with the `seq` of its first commit."""
    history, carriers = state.history(kind, *scope), defaultdict(list)
    pieces = [(seq, kind.with_ids(scope, piece)) for seq, piece in history.pieces(leads)]
    for seq, piece in pieces:
        for id_ in piece[ID]:
            carriers[id_].append(seq)
    window, found = history.window_of(pieces), {}
    for row, standing in zip(window.events.rows(), standings(window), strict=True):
        payload, seqs = nested(row), sorted(carriers[row[ID]])
        key = dict(zip(kind.scope_fields, scope, strict=True))
        key |= {name: payload.pop(name) for name in kind.key_fields}
        commits = list(map(state.catalog.id_at, seqs))
        found[row[ID]] = seqs[0], EventDetail(row[ID], kind.kind, key, payload, standing, commits)
    return found


def _details_of(
    state: State, kind: type[Event], scope: Scope, events: list[Found]
) -> list[EventDetail]:
    found = _details(state, kind, scope, sorted({each.row[kind.key_fields[0]] for each in events}))
    return [found[each.id][1] for each in events]


def _of_commit(state: State, entry: Logged, limit: int) -> list[EventDetail]:
    left: dict[str, int] = {}
    events = []
    for ref in entry.commit.segments:
        if count := min(ref.rows, left.setdefault(ref.kind, max(limit, 0))):
            kind = kind_named(ref.kind)
            rows = load_segment(state.catalog.store, kind, ref).slice(0, count)
            left[ref.kind] -= count
            found = [Found(kind, ref.scope, row) for row in kind.with_ids(ref.scope, rows).rows()]
            events += _details_of(state, kind, ref.scope, found)
    return events


def _run(state: State, name: str, limit: int) -> Shown:
    events, commits = list[EventDetail](), set[str]()
    for kind, scope, leads in sorted(places_of_run(state, name), key=lambda at: at[2] is None):
        commits.update(state.commits_writing(kind, *scope, leads=leads))
        windows = state.history(kind, *scope).scan(())
        first = leads or next(iter(windows)).events[kind.key_fields[0]][:limit]
        details = (detail for _, detail in _details(state, kind, scope, first).values())
        events += islice(details, None if leads else limit)
    entries = sorted(state.catalog.node(id_)[0] for id_ in commits)
    return Shown(name, "run", None, events, commits=[summary(state.catalog.at(n)) for n in entries])


def _item(state: State, item: str, names: Sequence[str], dataset: str | None) -> Shown:
    runs = [run for name in names for run in NamedRun(name).with_parts(state)[1:] or [name]]
    homes = dict(state.history(Run).lookup(sorted(runs)).live.keys(["run", "dataset"]))
    for run in set(runs).difference(homes):
        read_run(state, run)  # which says that there is none, and what there is
    if not runs:
        windows = state.history(Run).scan(["dataset"])
        homes = {run: on for window in windows for run, on in window.live.keys(["run", "dataset"])}
    datasets = {name for (name,) in state.scopes(Item)} if not runs else set(homes.values())
    datasets &= {dataset} if dataset else datasets

    def wanted(kind: type[Event], scope: Scope) -> bool:
        if kind.scope_fields[:1] == ("run",):
            return not (runs or dataset) or homes.get(scope[0]) in datasets
        return kind.scope_fields[:1] != ("dataset",) or scope[0] in datasets

    found = ((kind, at) for kind, at in _item_scopes(state) if wanted(kind, at))
    events = [each for kind, at in found for each in _details(state, kind, at, [item]).values()]
    if not events:
        where = " in those runs" if runs else f" in the dataset '{dataset}'" if dataset else ""
        raise InputError(f"Nothing is recorded about an item '{item}'{where}.")
    history = [detail for _, detail in sorted(events, key=lambda each: (each[0], each[1].kind))]
    items = list(item_outputs(state, item, sorted(datasets), runs or None))
    return Shown(item, "item", None, history, items=items)


def _item_scopes(state: State) -> Iterator[tuple[type[Event], Scope]]:
    kinds = (kind for kind in all_kinds().values() if kind.key_fields[0] == "item")
    return ((kind, scope) for kind in kinds for scope in state.scopes(kind))
