"""Sorted runs on disk. Polars sorts and merges them on a second thread, while rows are read."""

import io
import math
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

import msgspec
import polars

from evalledger.events.batch import ORIGIN, Batch, Uniform, filled
from evalledger.events.held import held, series_of
from evalledger.store.merging import Block, windows

RUN_BYTES = 16 * 2**20
BLOCK_BYTES = 2**19
"""A merge holds this much of every run."""
_CELL_BYTES = 12
_AHEAD = 3

_TYPED: dict[type, tuple[str, Any]] = {
    str: ("s", polars.String),
    int: ("i", polars.Int64),
    float: ("f", polars.Float64),
    bool: ("b", polars.Boolean),
}
_PACKED = "p"
_ASCENDING = "_ascending"


@dataclass(frozen=True)
class _Rows:
    """A frame, as `windows` cuts it."""

    frame: polars.DataFrame

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, name: str) -> Any:
        return self.frame.get_column(name)

    def slice(self, start: int, stop: int) -> "_Rows":
        return _Rows(self.frame.slice(start, stop - start))


class SortedRuns:
    def __init__(self, lead: str, scratch: Path) -> None:
        scratch.mkdir(exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._lead = _TYPED[str][0] + lead
        self._worker = ThreadPoolExecutor(1)
        self._spilling: Future[None] | None = None
        self._blocks: list[Block[_Rows]] = []
        self._frames: list[polars.DataFrame] = []
        self._size = 0

    def add(self, batch: Batch) -> None:
        frame = polars.DataFrame([_series(*column) for column in batch.columns.items()])
        self._frames.append(frame)
        self._size += int(frame.estimated_size()) + _CELL_BYTES * frame.height * frame.width
        if self._size >= RUN_BYTES:
            self._end_run()

    def __iter__(self) -> Iterator[Batch]:
        self._end_run()
        self._end_run()  # which waits for the last
        merged = map(self._window, windows(self._blocks, self._lead))
        coming = deque(self._worker.submit(next, merged, None) for _ in range(_AHEAD))
        while window := coming.popleft().result():
            coming.append(self._worker.submit(next, merged, None))
            yield _batch(*window)

    def close(self) -> None:
        self._worker.shutdown()
        self._file.close()

    def _end_run(self) -> None:
        if self._spilling:
            self._spilling.result()
        if self._frames:
            self._spilling = self._worker.submit(self._spill, self._frames, self._size)
            self._frames, self._size = [], 0

    def _sorted(self, frames: list[polars.DataFrame]) -> polars.DataFrame:
        rows = polars.concat(frames, how="diagonal")
        return rows.sort(self._lead, maintain_order=True, multithreaded=False)

    def _window(self, pieces: list[_Rows]) -> tuple[polars.DataFrame, dict[str, Any]]:
        rows = self._sorted([piece.frame for piece in pieces])
        unique = (polars.col(self._lead) != polars.col(self._lead).shift()).all()
        facts = [polars.when(unique).then(polars.lit(self._lead)).alias(_ASCENDING)]
        facts += (_extremes(name) for name in rows.columns if name[0] != _PACKED)
        return rows, rows.select(facts).row(0, named=True)

    def _spill(self, frames: list[polars.DataFrame], size: int) -> None:
        run = self._sorted(frames)
        for block in run.iter_slices(run.height * BLOCK_BYTES // size or 1):
            block.write_ipc_stream(data := io.BytesIO())
            load = partial(self._load, self._file.tell(), data.tell())
            self._blocks.append(Block(block.item(0, self._lead), block.height, data.tell(), load))
            self._file.write(data.getbuffer())

    def _load(self, offset: int, size: int) -> _Rows:
        self._file.seek(offset)
        return _Rows(polars.read_ipc_stream(self._file.read(size)))


def _series(name: str, cells: list[Any]) -> polars.Series:
    """Named for its type too. Polars would coerce mixed and nested cells, so those are packed."""
    if (series := series_of(cells)) is not None:
        return series.alias(_TYPED[series.dtype.to_python()][0] + name)
    types = set(map(type, cells)) - {NoneType} or {bool}
    if len(types) == 1 and (typed := _TYPED.get(types.pop())):
        try:
            return polars.Series(typed[0] + name, cells, typed[1])
        except (OverflowError, TypeError):
            pass  # a whole number past 63 bits
    return polars.Series(_PACKED + name, list(map(msgspec.msgpack.encode, cells)), polars.Binary)


def _extremes(name: str) -> polars.Expr:
    cells = polars.col(name)
    size = cells.str.len_chars() if name[0] == _TYPED[str][0] else cells
    places = [size.arg_min(), size.arg_max()]
    if name[0] == _TYPED[float][0]:
        places.append((cells.is_nan() | (1 / cells == -math.inf)).arg_max())
    return polars.concat_list(map(cells.get, places))


def _batch(frame: polars.DataFrame, facts: dict[str, Any]) -> Batch:
    columns: dict[str, list[Any]] = {}
    for series in frame.get_columns():
        name = series.name[1:]
        if series.name[0] == _PACKED:
            cells = [cell and msgspec.msgpack.decode(cell) for cell in series.to_list()]
        elif name == ORIGIN:  # seldom read, except to word a refusal
            cells = held(series)
        else:
            ends = facts[series.name] + [None] * series.has_nulls()
            cells = Uniform(series.to_list(), ends, ascends=series.name == facts[_ASCENDING])
        columns[name] = filled(cells, columns[name]) if name in columns else cells
    return Batch(columns, frame.height)
