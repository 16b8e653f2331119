"""Each segment holds an ascending range of leads: which ranges meet, and the rows within one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from evalledger.catalog.index import Located
from evalledger.events.batch import Batch, among
from evalledger.store.segments import SegmentRef


def by_overlap(kind: str, sources: list[Located]) -> tuple[list[SegmentRef], list[SegmentRef]]:
    """The segments of a kind whose range no other of `sources` touches, and the rest."""
    refs = sorted(distinct(sources), key=lambda ref: ref.first)
    alone: list[SegmentRef] = []
    crowded: list[SegmentRef] = []
    reach = None
    for ref, following in pairwise([*refs, None]):
        assert ref
        clear = (reach is None or reach < ref.first) and (
            following is None or ref.last < following.first
        )
        if ref.kind == kind:
            (alone if clear else crowded).append(ref)
        reach = ref.last if reach is None else max(reach, ref.last)
    return alone, crowded


def distinct(segments: Iterable[Located]) -> Iterable[SegmentRef]:
    """Copies that append the same rows write the same file."""
    return {ref.hash: ref for _, ref in segments}.values()


def having(batch: Batch, lead: str, leads: list[str]) -> Batch:
    column = batch[lead]
    rows = batch.slice(bisect_left(column, leads[0]), bisect_right(column, leads[-1]))
    if rows[lead] == leads:
        return rows.with_columns({lead: leads})  # the same objects, which compare at once
    kept = among(rows[lead], set(leads))
    return rows if len(kept) == len(rows) else rows.take(kept)
