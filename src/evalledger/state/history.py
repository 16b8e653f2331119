"""Reading the events of one kind and scope from their segments."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter

from evalledger.catalog.index import Catalog, Located
from evalledger.events.base import Event, Scope
from evalledger.events.batch import ID, Batch
from evalledger.events.retractions import Retraction
from evalledger.state.bundles import SOURCE, bundles_of, read_bundle, sourced
from evalledger.state.erased import cleaned, erased_again
from evalledger.state.loading import load_again, load_segment
from evalledger.state.ranges import by_overlap, distinct, having
from evalledger.state.views import View, writing
from evalledger.state.window import Window
from evalledger.state.withdrawals import CARRIERS, Withdrawals
from evalledger.store.merging import Block, windows
from evalledger.store.segments import SegmentRef

_HELD_FOR_ONE = 4
"""Segments kept after looking one lead up. It may have been corrected a hundred times."""


class History:
    """All that a view has recorded for one kind and scope, superseded and retracted included."""

    def __init__(self, catalog: Catalog, view: View, kind: type[Event], scope: Scope) -> None:
        self.kind = kind
        self.scope = scope
        self._catalog = catalog
        self._view = view
        self._held: dict[tuple[str, frozenset[str] | None], Batch] = {}
        self._retractions = None
        if kind.retractable and catalog.may_hold(Retraction.kind, view.latest):
            self._retractions = History(
                catalog, view, Retraction, Retraction.scope_for(kind, scope)
            )

    def segments(self) -> list[Located]:
        found = self._catalog.segments(self.kind.kind, self.scope)
        return [segment for segment in found if segment.seq in self._view]

    def sources(self) -> list[Located]:
        """Every segment that bears on the live rows: the events' own, and their retractions'."""
        return self.segments() + (self._retractions.segments() if self._retractions else [])

    def basis(self) -> list[str]:
        """Names that determine the live rows, and the order in which they were written.

        A commit's id covers its ancestors, so those before one that follows all need no mention.
        """
        catalog, found = self._catalog, []
        for seq, id_, covers in catalog.last_writers(self.kind.kind, self.scope, self._view.latest):
            if seq in self._view:
                found.append(id_)
                if covers:
                    break
        if self._retractions:
            return found + self._retractions.basis()
        return [*found, *catalog.left_out, *catalog.store.erasures.names]

    @cached_property
    def _has_retractions(self) -> bool:
        where = self._retractions and self._retractions.scope
        return bool(where and any(writing(self._catalog, self._view, Retraction.kind, where)))

    def scan(
        self, columns: Collection[str] | None = None, *, ids: bool = False
    ) -> Iterator[Window]:
        """Every key, in order. Rows may carry more than the columns asked for."""
        sources = self.sources()
        arrived = [
            ref
            for ref in distinct(sorted(sources, key=itemgetter(0)))
            if ref.kind == self.kind.kind
        ]
        if bundles := bundles_of(self.kind, arrived):
            return self._merged_with(bundles, arrived, ids)
        alone, crowded = by_overlap(self.kind.kind, sources)
        wanted = None if columns is None or ids else {*columns, *self.kind.key_fields}
        loads = [(ref, wanted) for ref in alone] + [(ref, None) for ref in crowded]
        return self._merged(loads, ids)

    def scan_crowded(self) -> Iterator[Window]:
        """Only the segments in which a key can have more to its history than one event."""
        return self._merged([(ref, None) for ref in self.by_overlap()[1]], False)

    def by_overlap(self) -> tuple[list[SegmentRef], list[SegmentRef]]:
        """The segments whose range no other segment or retraction touches, and the rest."""
        return by_overlap(self.kind.kind, self.sources())

    def lookup(self, leads: list[str], *, ids: bool = False) -> Window:
        """The keys of these ascending leads. Lookups that ascend read each segment once."""
        return self.window_of(self.pieces(leads), ids=ids)

    def glance(self, leads: list[str], columns: Collection[str]) -> Window:
        """As `lookup`, but where no key can have two events, only these columns are decoded."""
        found = self._holding(leads)
        if self._has_retractions or by_overlap(self.kind.kind, found)[1]:
            return self.window_of(self._pieces(found, leads))
        window = self.window_of(self._pieces(found, leads, frozenset(columns)))
        window.whole = partial(self.lookup, leads)
        return window

    def window_of(self, pieces: list[tuple[int, Batch]], *, ids: bool = False) -> Window:
        return self._window([self._carried(rows, seq) for seq, rows in pieces], ids)

    def pieces(self, leads: list[str]) -> list[tuple[int, Batch]]:
        """The rows of these ascending leads in each segment, with the `seq` of its commit."""
        return self._pieces(self._holding(leads), leads)

    def _holding(self, leads: list[str]) -> list[Located]:
        if not leads or not self._catalog.may_hold(self.kind.kind, self._view.latest):
            return []
        found = self._catalog.segments_holding(self.kind.kind, self.scope, leads)
        return sorted((each for each in found if each.seq in self._view), key=lambda s: s.ref.hash)

    def _pieces(
        self, found: list[Located], leads: list[str], columns: frozenset[str] | None = None
    ) -> list[tuple[int, Batch]]:
        held: dict[tuple[str, frozenset[str] | None], Batch] = {}
        pieces, seen = [], None
        for seq, ref in found:
            start, stop = bisect_left(leads, ref.first), bisect_right(leads, ref.last)
            if start == stop:
                continue
            if seen is None or seen[0] != ref.hash:
                batch = self._held.get((ref.hash, columns)) or (
                    self._load(ref, columns)
                    if columns
                    else load_again(self._catalog.store, self.kind, ref)
                )
                if ref.last >= leads[-1] and (len(leads) > 1 or len(held) < _HELD_FOR_ONE):
                    held[ref.hash, columns] = batch
                seen = (ref.hash, having(batch, ref.lead, leads[start:stop]))
            if seen[1]:
                pieces.append((seq, seen[1]))
        self._held = held
        return pieces

    def without_erased_text(self, offered: Batch) -> Batch:
        return cleaned(self._catalog.store, self.kind, self.scope, offered)

    def erased_again(self, offered: Batch) -> int | None:
        return erased_again(self._catalog.store, self.kind, self.scope, offered)

    def _load(self, ref: SegmentRef, columns: Collection[str] | None) -> Batch:
        return load_segment(self._catalog.store, self.kind, ref, columns)

    def _carried(self, rows: Batch, *seqs: int) -> Batch:
        return rows.with_columns({CARRIERS: [seqs] * len(rows)}) if self._has_retractions else rows

    def _merged(
        self, loads: list[tuple[SegmentRef, set[str] | None]], ids: bool
    ) -> Iterator[Window]:
        carriers = self._carriers()

        def load(ref: SegmentRef, columns: set[str] | None) -> Batch:
            return self._carried(self._load(ref, columns), *carriers[ref.hash])

        # In hash order, so that nothing depends on the order in which commits arrived.
        blocks = [
            Block(ref.first, ref.rows, ref.size, partial(load, ref, columns))
            for ref, columns in sorted(loads, key=lambda load: load[0].hash)
        ]
        return (self._window(pieces, ids) for pieces in windows(blocks, self.kind.key_fields[0]))

    def _merged_with(
        self, bundles: list[list[SegmentRef]], refs: list[SegmentRef], ids: bool
    ) -> Iterator[Window]:
        """As `_merged` does for all of `refs`, with the rows of one key in the same order."""
        kind, carriers = self.kind, self._carriers()
        load = partial(self._load, columns=None)
        bundled = {ref.hash for bundle in bundles for ref in bundle}
        blocks = [
            Block(
                min(ref.first for ref in bundle),
                sum(ref.rows for ref in bundle),
                sum(ref.size for ref in bundle),
                partial(read_bundle, self._catalog.store, number, bundle, load),
            )
            for number, bundle in enumerate(bundles)
        ]
        blocks += (
            Block(ref.first, ref.rows, ref.size, partial(sourced, ref, load))
            for ref in refs
            if ref.hash not in bundled
        )
        for pieces in windows(blocks, kind.key_fields[0]):
            events = Batch.concat(self._identified(pieces, ids)).sorted_by(
                [*kind.key_fields, SOURCE]
            )
            if self._has_retractions:
                events = events.with_columns({CARRIERS: [(*carriers[h],) for h in events[SOURCE]]})
            withdrawals = self.withdrawals(events[kind.key_fields[0]])
            yield Window(kind, self.scope, events.without(SOURCE), withdrawals, unique=False)

    def _carriers(self) -> dict[str, list[int]]:
        """The commits that carry each segment, where that matters."""
        carriers: dict[str, list[int]] = defaultdict(list)
        for seq, ref in self.segments() if self._has_retractions else ():
            carriers[ref.hash].append(seq)
        return carriers

    def _identified(self, pieces: list[Batch], ids: bool) -> list[Batch]:
        """Every piece has ids or none has, so that they can be joined."""
        if ids or any(ID in piece for piece in pieces):
            return [self.kind.with_ids(self.scope, piece) for piece in pieces]
        return pieces

    def _window(self, pieces: list[Batch], ids: bool) -> Window:
        kind, lead = self.kind, self.kind.key_fields[0]
        pieces = self._identified(pieces, ids)
        ordered = sorted(pieces, key=lambda piece: piece[lead][0])
        unique = all(left[lead][-1] < right[lead][0] for left, right in pairwise(ordered))
        events = (
            Batch.concat(ordered) if unique else Batch.concat(pieces).sorted_by(kind.key_fields)
        )
        return Window(kind, self.scope, events, self.withdrawals(events[lead]), unique=unique)

    def withdrawals(self, leads: list[str]) -> Withdrawals:
        """What has been withdrawn of the events of these ascending leads."""
        found = self._retractions.pieces(leads) if self._retractions else []
        retractions = Batch.concat(piece for _, piece in found)
        return Withdrawals(retractions, lambda commit: self._catalog.node(commit)[0])
