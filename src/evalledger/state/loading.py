"""One segment's rows, as today's model of its events has them."""

from collections.abc import Collection
from functools import lru_cache, partial

from evalledger.catalog.trust import TRUSTS_COPIES
from evalledger.events.base import Event
from evalledger.events.batch import Batch
from evalledger.events.stored import cell_type, check_required, current
from evalledger.state.erased import masked, stand_ins_for
from evalledger.store.files import Store
from evalledger.store.segments import SegmentRef

_FEW = 100
_SMALL_BYTES = 2**20


def load_segment(
    store: Store, kind: type[Event], ref: SegmentRef, columns: Collection[str] | None = None
) -> Batch:
    """A segment's rows: checked against its hash and its model, and upgraded."""
    try:
        if (ref.lead, len(ref.scope)) != (kind.key_fields[0], len(kind.scope_fields)):
            raise ValueError(f"it is not keyed as a '{kind.kind}' event is")
        stored = store.read_segment(ref, partial(cell_type, kind, ref.version, columns))
        if store.erasures:
            place = ref.kind, ref.version, ref.scope
            if stand_ins := stand_ins_for(store, place, stored[ref.lead], ref.hash):
                stored = store.read_segment(ref, partial(cell_type, kind, ref.version, None))
                stored = masked(store, kind, stored, stand_ins)
        batch = current(kind, ref.scope, ref.version, stored)
        check_required(kind, batch, columns)
    except ValueError as error:
        raise store.malformed(store.segment_path(ref.hash), error) from error
    return batch


def load_again(store: Store, kind: type[Event], ref: SegmentRef) -> Batch:
    """All of a segment that is likely to be asked for more than once."""
    read = partial(load_segment, store, kind, ref)
    if ref.rows <= _FEW:
        return read()
    if not ref.scope and ref.size <= _SMALL_BYTES and TRUSTS_COPIES.get():
        return _recent(store, kind, ref, tuple(store.erasures.names))
    return store.keep((ref.hash, *store.erasures.names), read)


@lru_cache(16)
def _recent(store: Store, kind: type[Event], ref: SegmentRef, erasures: tuple[str, ...]) -> Batch:
    """Runs that arrive together are described in one segment, which is then asked about each."""
    return load_segment(store, kind, ref)
