"""Typed queries on what a set of commits says."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

from pydantic import ValidationError

from evalledger.catalog.index import Catalog, Logged
from evalledger.errors import Damaged
from evalledger.events.base import Event, Scope
from evalledger.events.batch import ERASED, ID, Batch
from evalledger.events.retractions import Retraction
from evalledger.state.history import History
from evalledger.state.loading import load_segment
from evalledger.state.rivals import Disagreement, refuse_conflicts
from evalledger.state.views import View, ancestry, pin, writing
from evalledger.state.window import Window
from evalledger.store.merging import Block, windows

E = TypeVar("E", bound=Event)


class State:
    """A snapshot: later commits never show in it. Reading a key in conflict raises `Conflict`."""

    def __init__(self, catalog: Catalog, view: View) -> None:
        self.catalog = catalog
        self.view = view
        self._breaches: dict[tuple[type[Event], Scope], list[Disagreement]] = {}

    @property
    def heads(self) -> tuple[str, ...]:
        return self.view.heads

    @property
    def pin(self) -> str:
        """The value of `--at` that names exactly this state."""
        return pin(self.heads)

    def refuse_breaches(self, kind: type[Event], *scope: str) -> None:
        """Raise `Conflict` if a merge or a retraction left these events breaking a rule.

        Every read does this. Call it before using a projection that was made from them.
        """
        refuse_conflicts(self.breaches(kind, *scope))

    def breaches(self, kind: type[Event], *scope: str) -> list[Disagreement]:
        if (kind, scope) not in self._breaches and self._is_disturbed:
            from evalledger.state.breaches import breaches_in  # the rules read a `State`

            self._breaches[kind, scope] = [b.conflict for b in breaches_in(self, kind, scope)]
        return self._breaches.setdefault((kind, scope), [])

    @cached_property
    def _is_disturbed(self) -> bool:
        return any(self.catalog.latest_disturbances())

    def basis(self, kind: type[Event], *scope: str) -> list[str]:
        """Everything that the live rows of a scope are made from, to key a projection by."""
        return self.history(kind, *scope).basis()

    def history(self, kind: type[Event], *scope: str) -> History:
        return History(self.catalog, self.view, kind, scope)

    def scopes(self, kind: type[Event]) -> list[Scope]:
        """The scopes in which anything was ever recorded, even if it is all retracted."""
        found = [scope for scope in self.catalog.scopes(kind.kind) if self.has(kind, *scope)]
        if any(len(scope) != len(kind.scope_fields) for scope in found):
            raise _malformed(kind, "its scope has the wrong length")
        return found

    def has(self, kind: type[Event], *scope: str) -> bool:
        return any(writing(self.catalog, self.view, kind.kind, scope))

    def scan(
        self,
        kind: type[Event],
        *scope: str,
        columns: Collection[str] | None = None,
        ids: bool = False,
    ) -> Iterator[Batch]:
        """The live rows in key order, in bounded batches that never divide a lead."""
        self.refuse_breaches(kind, *scope)
        for window in self.history(kind, *scope).scan(columns, ids=ids):
            if live := live_rows(window, columns):
                yield live

    def read(
        self,
        kind: type[Event],
        *scope: str,
        columns: Collection[str] | None = None,
        leads: Iterable[str] | None = None,
        ids: bool = False,
    ) -> Batch:
        """The live rows in key order: their keys and `columns`, for every lead or for `leads`."""
        if leads is None:
            return Batch.concat(self.scan(kind, *scope, columns=columns, ids=ids))
        self.refuse_breaches(kind, *scope)
        return live_rows(self.history(kind, *scope).lookup(sorted(set(leads)), ids=ids), columns)

    def count(self, kind: type[Event], *scope: str) -> int:
        """The number of live keys, found without opening segments that nothing overlaps."""
        history = self.history(kind, *scope)
        alone, crowded = history.by_overlap()
        plain, names = sum(ref.rows for ref in alone), kind.key_fields
        if not crowded or self.has(Retraction, *Retraction.scope_for(kind, scope)):
            return plain + sum(len(window.live) for window in history.scan_crowded())
        # With nothing retracted every key is live, whichever of its events is.
        load = partial(load_segment, self.catalog.store, kind, columns=names)
        blocks = [Block(ref.first, ref.rows, ref.size, partial(load, ref)) for ref in crowded]
        merged = map(Batch.concat, windows(blocks, names[0]))
        return plain + sum(len(set(rows.keys(rows.varying(names)))) for rows in merged)

    def is_empty(self, kind: type[Event], *scope: str) -> bool:
        """Whether no key is live. Unless something was retracted, it opens no segment."""
        if self.has(Retraction, *Retraction.scope_for(kind, scope)):
            return not any(window.live for window in self.history(kind, *scope).scan(()))
        return not self.has(kind, *scope)

    def events(self, kind: type[E], *scope: str, leads: Iterable[str] | None = None) -> list[E]:
        """The live events as models, for kinds that have few."""
        return models(kind, scope, self.read(kind, *scope, leads=leads))

    def get(self, kind: type[E], *key: Any) -> E | None:
        """The live event under a whole key, scope first."""
        scope, rest = key[: len(kind.scope_fields)], key[len(kind.scope_fields) :]
        self.refuse_breaches(kind, *scope)
        window = self.history(kind, *scope).lookup([rest[0]])
        wanted = dict(zip(kind.scope_fields + kind.key_fields, key, strict=True))
        refuse_conflicts([conflict for conflict in window.conflicts if conflict.key == wanted])
        keys = window.live.keys(kind.key_fields)
        found = [at for at, each in enumerate(keys) if each == (rest if len(rest) > 1 else rest[0])]
        return next(iter(models(kind, scope, window.live.take(found))), None)

    def commits_of(self, event: Event) -> list[Logged]:
        """The commits that carry this event, earliest first: one, unless copies were merged.

        A commit that was retracted is left out while another stands.
        """
        return self.commits_carrying(type(event), event.scope, event.lead, event.id)

    def commits_carrying(
        self, kind: type[Event], scope: Scope, lead: str, id_: str
    ) -> list[Logged]:
        history = self.history(kind, *scope)
        pieces, withdrawals = history.pieces([lead]), history.withdrawals([lead])
        stated: dict[int, str] = {}
        for seq, piece in pieces:
            ids = kind.with_ids(scope, piece)[ID]
            # A model that was read from an erased event knows only the id of what is left.
            left = kind.ids(scope, piece.without(ERASED)) if ERASED in piece else ids
            if own := next((a for a, b in zip(ids, left, strict=True) if id_ in (a, b)), None):
                stated[seq] = own
        seqs = {seq for seq, own in stated.items() if withdrawals.stands(own, seq)} or set(stated)
        return sorted(map(self.catalog.at, seqs), key=lambda entry: (entry.commit.time, entry.id))

    def commits_writing(
        self, kind: type[Event], *scope: str, leads: Iterable[str] | None = None
    ) -> list[str]:
        """The commits that brought in events of a scope, superseded and retracted ones included."""
        history = self.history(kind, *scope)
        found = history.segments() if leads is None else history.pieces(sorted(set(leads)))
        return [self.catalog.id_at(seq) for seq in sorted({seq for seq, _ in found})]

    def precedes(self, earlier: str, later: str) -> bool:
        """Whether one commit is a proper ancestor of another."""
        seq = self.catalog.node(earlier)[0]
        return earlier != later and seq in ancestry(self.catalog, [later])

    def as_of(self, commits: Iterable[str]) -> "State":
        """The state at these commits and their ancestors."""
        return State(self.catalog, ancestry(self.catalog, commits))

    def basis_of(self, event: Event) -> "State":
        """The state from which a derived event was computed."""
        commit = self.commits_of(event)[0].commit
        return self.as_of(commit.parents if commit.read is None else commit.read)

    def changed_since(self, earlier: "State", kind: type[Event], *scope: str) -> bool:
        return any(
            seq not in earlier.view
            for source, at in ((kind, scope), (Retraction, Retraction.scope_for(kind, scope)))
            for seq in writing(self.catalog, self.view, source.kind, at, earlier.view.floor)
        )


def live_rows(window: Window, columns: Collection[str] | None = None) -> Batch:
    refuse_conflicts(
        [c for c in window.conflicts if columns is None or c.field is None or c.field in columns]
    )
    if columns is None:
        return window.live
    return window.live.select([*window.kind.key_fields, *columns, ID])


def models(kind: type[E], scope: Scope, rows: Batch) -> list[E]:
    try:
        return [kind.from_row(scope, row) for row in rows.rows()]
    except ValidationError as error:
        cause = error.errors()[0]
        raise _malformed(kind, f"{cause['loc']}: {cause['msg']}") from error


def _malformed(kind: type[Event], cause: str) -> Damaged:
    return Damaged(
        f"A stored '{kind.kind}' event breaks the store format ({cause}). It was not written by "
        "ledger; ask whoever supplied it."
    )
