"""Finding an event by its id. Ids are derived, so each large segment's are kept once computed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from evalledger.catalog.index import LISTED_ROWS
from evalledger.catalog.seals import load_note, save_note
from evalledger.errors import InputError, listed
from evalledger.events.base import Event, Scope
from evalledger.events.batch import ID, Batch, Row
from evalledger.events.kinds import kind_named
from evalledger.state.liveness import KeyHistory
from evalledger.state.loading import load_segment
from evalledger.state.snapshot import State
from evalledger.state.window import Window
from evalledger.store.files import Store
from evalledger.store.segments import SegmentRef

Standing = Literal["live", "superseded", "retracted"]
SHORTEST_PREFIX = 4
_KEPT_DIGITS = 16


@dataclass(frozen=True)
class Found:
    kind: type[Event]
    scope: Scope
    row: Row
    """With its `_id`."""

    @property
    def id(self) -> str:
        return str(self.row[ID])

    @property
    def batch(self) -> Batch:
        return Batch.from_rows([self.row])

    def key_history(self, state: State) -> KeyHistory:
        key = tuple(self.row[name] for name in self.kind.key_fields)
        window = state.history(self.kind, *self.scope).lookup([key[0]])
        return window.histories([key if len(key) > 1 else key[0]]).popitem()[1]


def find_event(state: State, prefix: str) -> Found | None:
    prefix = prefix.strip().lower()
    if not re.fullmatch(f"[0-9a-f]{{{SHORTEST_PREFIX},64}}", prefix):
        return None
    found: dict[str, Found] = {}
    for ref in _smallest_first(state):
        found |= {each.id: each for each in _matching(state.catalog.store, ref, prefix)}
        if len(found) > 1:
            ids = listed([id_[: len(prefix) + 8] for id_ in found])
            raise InputError(f"Several events start with '{prefix}' ({ids}). Give more of the id.")
        if found and len(prefix) >= _KEPT_DIGITS:
            break
    return next(iter(found.values()), None)


def standings(window: Window) -> list[Standing]:
    """For each event of a window that was read with ids."""
    found: dict[str, Standing] = {}
    for history in window.histories(window.tangled).values():
        in_force = history.in_force()
        for id_ in history.events:
            settled: Standing = "live" if id_ in in_force else "superseded"
            found[id_] = "retracted" if id_ in history.retracted else settled
    return [found.get(id_, "live") for id_ in window.events[ID]]


def _smallest_first(state: State) -> list[SegmentRef]:
    refs = {ref.hash: ref for seq, ref in state.catalog.all_segments() if seq in state.view}
    return sorted(refs.values(), key=lambda ref: ref.size)


def _matching(store: Store, ref: SegmentRef, prefix: str) -> Iterator[Found]:
    note = store.projections / "ids" / ref.hash
    starts = load_note(note, str) if ref.rows > LISTED_ROWS else None
    if starts is not None and f" {prefix[:_KEPT_DIGITS]}" not in starts:
        return
    kind = kind_named(ref.kind)
    rows = kind.with_ids(ref.scope, load_segment(store, kind, ref))
    if starts is None and ref.rows > LISTED_ROWS:
        save_note(note, "".join(f" {id_[:_KEPT_DIGITS]}" for id_ in rows[ID]))
    for at, id_ in enumerate(rows[ID]):
        if id_.startswith(prefix):
            yield Found(kind, ref.scope, rows.row(at))
