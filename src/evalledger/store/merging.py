"""Merging sorted blocks of rows in bounded memory: stored segments, or a file being sorted."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

WINDOW_ROWS = 24_576
BYTES_A_ROW = 256
"""Large rows weigh as several, so that a window of them stays small."""


class Columns(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, name: str) -> Any: ...

    def slice(self, start: int, stop: int) -> Self: ...


C = TypeVar("C", bound=Columns)


@dataclass(frozen=True)
class Block(Generic[C]):
    """Rows sorted by their lead, the lowest being `first`, that have not been loaded yet."""

    first: str
    rows: int
    size: int
    load: Callable[[], C]


def windows(blocks: Sequence[Block[C]], lead: str) -> Iterator[list[C]]:
    """Cut the blocks at common leads, in ascending order.

    Each window has every row of its leads, as pieces in the order of `blocks`.
    """
    order = sorted(range(len(blocks)), key=lambda number: blocks[number].first)
    held: dict[int, tuple[C, int]] = {}
    weight = 0
    for step, number in enumerate(order, 1):
        block = blocks[number]
        held[number] = (block.load(), 0)
        weight += max(block.rows, block.size // BYTES_A_ROW)
        cut = blocks[order[step]].first if step < len(order) else None
        if cut is not None and weight < WINDOW_ROWS:
            continue
        pieces, weight = [], 0
        for key, (batch, start) in sorted(held.items()):
            stop = len(batch) if cut is None else bisect_left(batch[lead], cut, start)
            if stop > start:
                pieces.append(batch.slice(start, stop))
            held[key] = (batch, stop)
            if stop == len(batch):
                del held[key]
        if pieces:
            yield pieces
