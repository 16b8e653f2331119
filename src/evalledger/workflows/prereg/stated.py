"""Rows as each commit stated them, whatever became of them afterwards."""

from collections.abc import Callable, Collection, Iterator

from evalledger.events.batch import Batch
from evalledger.state.history import History
from evalledger.state.loading import load_segment
from evalledger.state.snapshot import State


def loaded(
    state: State,
    history: History,
    columns: Collection[str] | None,
    kept: Callable[[int], bool] = lambda seq: True,
    *,
    crowded: bool = False,
) -> Iterator[tuple[int, str, Batch]]:
    """Each segment's commit, hash and rows, parents first. `crowded` leaves out those whose keys
    no other segment can hold."""
    alone = {ref.hash for ref in history.by_overlap()[0]} if crowded else set()
    wanted = columns and {*columns, *history.kind.key_fields}
    for seq, ref in sorted(history.segments(), key=lambda each: each.seq):
        if kept(seq) and ref.hash not in alone:
            yield seq, ref.hash, load_segment(state.catalog.store, history.kind, ref, wanted)
