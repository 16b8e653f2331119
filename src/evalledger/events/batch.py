"""Rows held as columns, the shape in which events are stored, merged and read."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import compress, islice
from operator import itemgetter, lt
from typing import Any

from evalledger.events.held import cells_of

ATTRIBUTE = "@"
"""Starts the name of a column that holds an attribute."""
ID = "_id"
"""Holds event ids, when asked for. Columns that start with `_` are no part of events."""
ERASED = "_erased"
"""Holds the id that an event had before text was erased from it. Only a stand-in stores it."""
ORIGIN = "_origin"
"""Holds where each row came from, while a file is being appended."""

Row = dict[str, Any]


class Uniform(list[Any]):
    """A column whose cells, None apart, are of one plain type, and whose limits are known.

    A check of type, range or length that its extremes pass, every cell passes. A slice or a copy
    is an ordinary list.
    """

    __slots__ = ("ascends", "extremes")

    def __init__(self, cells: Iterable[Any], extremes: list[Any], *, ascends: bool = False) -> None:
        super().__init__(cells)
        self.extremes = extremes
        """The least and greatest number or the shortest and longest text; and if they are present,
        None, and a NaN or -0.0."""
        self.ascends = ascends


class Batch:
    """Equal-length lists by name. None is an unstated value, and so is a whole absent column.

    Batches share their lists, so treat a column as read-only.
    """

    __slots__ = ("columns", "size")

    def __init__(self, columns: dict[str, list[Any]] | None = None, size: int | None = None):
        self.columns = columns or {}
        self.size = len(next(iter(self.columns.values()), ())) if size is None else size

    @classmethod
    def from_rows(cls, rows: Sequence[Row]) -> "Batch":
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: [row.get(name) for row in rows] for name in names}, len(rows))

    @classmethod
    def concat(cls, batches: Iterable["Batch"]) -> "Batch":
        parts = [batch for batch in batches if batch.size]
        if len(parts) == 1:
            return parts[0]
        columns: dict[str, list[Any]] = {name: [] for part in parts for name in part.columns}
        for name, column in columns.items():
            for part in parts:
                column += part[name]
        return cls(columns, sum(map(len, parts)))

    def __len__(self) -> int:
        return self.size

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> list[Any]:
        column = self.columns.get(name)
        return [None] * self.size if column is None else column

    def __repr__(self) -> str:
        return f"Batch({self.size} rows of {', '.join(self.columns)})"

    @property
    def attributes(self) -> list[str]:
        """Attribute names, without their prefix."""
        return sorted(name[1:] for name in self.columns if name.startswith(ATTRIBUTE))

    def row(self, position: int) -> Row:
        cells = ((name, column[position]) for name, column in self.columns.items())
        return {name: value for name, value in cells if value is not None}

    def rows(self) -> Iterator[Row]:
        return map(self.row, range(self.size))

    def keys(self, names: Sequence[str]) -> list[Any]:
        """A sortable value for each row: the cell itself for one name, a tuple for several."""
        if len(names) == 1:
            return self[names[0]]
        return list(zip(*(self[name] for name in names), strict=True))

    def select(self, names: Iterable[str]) -> "Batch":
        return Batch({name: self.columns[name] for name in names if name in self}, self.size)

    def without(self, *names: str) -> "Batch":
        return self.select(name for name in self.columns if name not in names)

    def with_columns(self, columns: dict[str, list[Any]]) -> "Batch":
        return Batch(self.columns | columns, self.size)

    def slice(self, start: int, stop: int) -> "Batch":
        stop = min(stop, self.size)
        if start == 0 and stop == self.size:
            return self
        return Batch({name: c[start:stop] for name, c in self.columns.items()}, stop - start)

    def take(self, positions: Sequence[int]) -> "Batch":
        if len(positions) < 2:
            return self.slice(positions[0], positions[0] + 1) if positions else self.slice(0, 0)
        pick = itemgetter(*positions)
        columns = ((name, cells_of(column)) for name, column in self.columns.items())
        return Batch({name: list(pick(c)) for name, c in columns}, len(positions))

    def sorted_by(self, names: Sequence[str]) -> "Batch":
        """A stable sort."""
        if ascending(self[names[0]]):
            return self
        keys = self.keys(self.varying(names))
        return self.take(sorted(range(self.size), key=keys.__getitem__))

    def varying(self, names: Sequence[str]) -> list[str]:
        """The first, and those others that tell rows apart. Most runs have one repetition."""
        return [names[0], *(n for n in names[1:] if self[n].count(self[n][0]) < self.size)]

    def aligned(self, keys: list[Any], wanted: list[Any]) -> "Batch":
        """One row for each of `wanted`, blank where `keys` (one for each row here) lacks it."""
        if keys == wanted:
            return self
        if not self.size:
            return Batch({}, len(wanted))
        place = dict(zip(keys, range(self.size), strict=True))
        padded = Batch({name: [*c, None] for name, c in self.columns.items()}, self.size + 1)
        return padded.take([place.get(key, self.size) for key in wanted])


def ascending(values: list[Any]) -> bool:
    """Strictly: in order, with no value repeated."""
    if isinstance(values, Uniform) and values.ascends:
        return True
    return all(map(lt, values, islice(values, 1, None)))


def extremes(values: list[Any]) -> list[Any]:
    """Cells that stand for all in a check of type, range or length. Most often, all of them."""
    return values.extremes if isinstance(values, Uniform) else values


def distinct(numbers: list[Any]) -> set[Any]:
    ends = set(extremes(numbers))
    return set(numbers) if isinstance(numbers, Uniform) and len(ends) > 1 else ends


def count_blanks(values: list[Any]) -> int:
    """Comparing text with None takes several times as long as seeing that no cell is false."""
    return 0 if all(extremes(values)) else values.count(None)


def among(values: list[Any], wanted: Set[Any]) -> list[int]:
    """The positions of the values that are wanted."""
    return list(compress(range(len(values)), map(wanted.__contains__, values))) if wanted else []


def states_anything(values: list[Any]) -> bool:
    return bool(values) and (values[0] is not None or values.count(None) < len(values))


def filled(values: list[Any], defaults: list[Any]) -> list[Any]:
    """`values`, with each None replaced by its neighbour in `defaults`."""
    blanks = values.count(None)
    if blanks in (0, len(values)):
        return defaults if blanks else values
    return [d if value is None else value for value, d in zip(values, defaults, strict=True)]
