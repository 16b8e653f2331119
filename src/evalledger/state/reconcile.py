"""What appending rows would do, given the history of their keys."""

from collections.abc import Container
from dataclasses import dataclass, field
from itertools import compress
from operator import ne
from typing import Any, Literal

from evalledger.events.batch import ATTRIBUTE, Batch, Row, among, count_blanks
from evalledger.events.encoding import same_attribute
from evalledger.state.liveness import (
    Facet,
    KeyHistory,
    facets,
    is_payload,
    same_value,
    value_of,
)
from evalledger.state.window import Window

Verdict = Literal["unchanged", "outdated", "clash", "write"]


@dataclass(frozen=True)
class Policy:
    supersede: bool = False
    """Every offered value becomes the live one, whatever its key's history."""
    restore: bool = False
    """A value that was superseded or retracted comes back, as a new event."""
    revive: bool | Container[str] = False
    """The same, but only where no value is live: for every lead, or for these."""


@dataclass(frozen=True)
class Clash:
    """A row that would overwrite a live value."""

    position: int
    recorded: list[Row]
    offered: Row


@dataclass
class Outcome:
    """Positions refer to `offered`."""

    offered: Batch
    recorded: Batch
    """For each offered row, the live row that its key had before."""
    new: Batch = field(default_factory=Batch)
    """The events to write."""
    corrections: int = 0
    outdated: list[Clash] = field(default_factory=list)
    """Rows that bring back a superseded or retracted value, and are left out."""
    clashes: list[Clash] = field(default_factory=list)


def reconcile(window: Window, offered: Batch, policy: Policy) -> Outcome:
    """`offered` is sorted with one row for each key, and `window` covers those keys."""
    kind = window.kind
    if not window.events:
        return Outcome(offered, Batch({}, len(offered)), offered)
    keys = offered.keys(kind.key_fields)
    recorded = window.live.aligned(window.live.keys(kind.key_fields), keys)
    if recorded is window.live:  # the keys are the same, and more may be known of the offered
        recorded = recorded.with_columns(offered.select(kind.key_fields).columns)
    outcome = Outcome(offered, recorded)
    tangled, contested = set(among(keys, window.tangled)), set(among(keys, window.contested))
    leads = recorded[kind.key_fields[0]]
    absent = {at for at, lead in enumerate(leads) if lead is None} if count_blanks(leads) else set()

    written: dict[Facet, set[int]] = {}
    doubtful: list[tuple[int, Facet]] = []
    for facet in facets(kind, offered.columns):
        if facet is None:
            names = {n for n in (*offered.columns, *recorded.columns) if is_payload(kind, n)}
            differing = (_differing(offered[name], recorded[name]) for name in names)
            touched = contested.union(absent, *differing)
            unstated = absent
        else:
            mine, theirs = offered[facet], recorded[facet]
            touched = contested.union(_differing(mine, theirs))
            touched = {at for at in touched if mine[at] is not None}
            unstated = {at for at in touched if theirs[at] is None}
        written[facet] = unstated - tangled
        doubtful += ((at, facet) for at in touched - written[facet])
    if kind.merges_fields:  # a key is created even by a row that states no field
        written[None] = absent - tangled
        doubtful += ((at, None) for at in absent & tangled)

    replaces: dict[int, set[str]] = {}
    if policy.supersede and not kind.merges_fields:
        plain = {at for at, _ in doubtful} - contested
        replaces = _plain_corrections(window, offered, recorded, plain)
        written[None].update(replaces)
        doubtful = [doubt for doubt in doubtful if doubt[0] not in replaces]
    corrected = set(replaces)
    histories = window.histories({keys[at] for at, _ in doubtful})
    for at, facet in sorted(doubtful, key=lambda doubt: (doubt[0], doubt[1] or "")):
        history, row = histories[keys[at]], offered.row(at)
        verdict, live, named = _judge(history, row, facet, policy)
        if verdict == "write":
            written[facet].add(at)
            replaces.setdefault(at, set()).update(named)
            corrected.update([at] if live else [])
        elif verdict != "unchanged":
            values = [history.value(id_, facet) for id_ in live]
            clash = Clash(at, values, value_of(kind, row, facet))
            (outcome.clashes if verdict == "clash" else outcome.outdated).append(clash)
    outcome.new, outcome.corrections = _events(offered, written, replaces), len(corrected)
    return outcome


def _plain_corrections(
    window: Window, offered: Batch, recorded: Batch, differing: set[int]
) -> dict[int, set[str]]:
    """What `_judge` would name for most corrections, found without reading each key's history.

    Where nothing was retracted, the live events reach all the others.
    """
    kind = window.kind
    plain = differing.difference(among(offered[kind.key_fields[0]], window.withdrawals.leads))
    for name in (ATTRIBUTE + name for name in offered.attributes):
        new, old = offered[name], recorded[name]
        plain -= {at for at in plain if new[at] != old[at] and same_attribute(new[at], old[at])}
    keys = offered.keys(kind.key_fields)
    ids = window.live_ids({keys[at] for at in plain})
    return {at: ids[keys[at]] for at in plain}


def _judge(
    history: KeyHistory, row: Row, facet: Facet, policy: Policy
) -> tuple[Verdict, list[str], list[str]]:
    """The verdict, the live events, and the events that a write would name as replaced."""
    kind, live = history.kind, history.live(facet)
    value = value_of(kind, row, facet)
    equal = history.stating(facet)
    if facet is not None or not kind.merges_fields:
        equal = [id_ for id_ in equal if same_value(value, history.value(id_, facet))]
    agreeing = set(live).intersection(equal)
    if live and len(agreeing) == len(live):
        return "unchanged", live, []
    if equal and not agreeing:
        revive = policy.revive
        revive = revive if isinstance(revive, bool) else row[kind.key_fields[0]] in revive
        if not (policy.supersede or policy.restore or (revive and not live)):
            return "outdated", live, []
    elif live and not policy.supersede:
        return "clash", live, []
    # Naming the earlier events of the same value gives a value that returns an id of its own.
    # Those that are reached through another are left out, or the list would grow with history.
    reached = history.replaced_by(live + equal)
    return "write", live, live + [id_ for id_ in equal if id_ not in reached]


def _differing(left: list[Any], right: list[Any]) -> list[int]:
    return [] if left == right else list(compress(range(len(left)), map(ne, left, right)))


def _events(offered: Batch, written: dict[Facet, set[int]], replaces: dict[int, set[str]]) -> Batch:
    """The rows to write. Where fields merge, an event states only those that change."""
    positions = sorted(set().union(*written.values()))
    rows = offered.take(positions)
    columns: dict[str, list[Any]] = {
        facet: [v if at in stated else None for at, v in zip(positions, rows[facet], strict=True)]
        for facet, stated in written.items()
        if facet is not None and len(stated) < len(positions)
    }
    if any(replaces.values()):
        columns["replaces"] = [sorted(replaces.get(at, ())) or None for at in positions]
    return rows.with_columns(columns)
