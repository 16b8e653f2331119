"""Checking whole columns against an event model."""

from contextlib import suppress
from functools import cache
from typing import Annotated, Any, get_type_hints

import msgspec
from pydantic import ConfigDict, TypeAdapter, ValidationError

from evalledger.events.base import LONGEST_NAME, Count, Event, Name
from evalledger.events.batch import ATTRIBUTE, Batch, extremes, states_anything
from evalledger.events.encoding import canonical_column

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=LONGEST_NAME)]
_USUAL: list[tuple[Any, Any]] = [
    (Name, _Name),
    (Name | None, _Name | None),
    (Count, Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]),
    (str | None, str | None),
]
"""The types of most cells, as msgspec says them: it passes a column in a tenth of the time."""


class InvalidCell(ValueError):
    def __init__(self, position: int, field: str, value: Any, cause: str) -> None:
        super().__init__(f"{field} is {value!r:.80}: {cause}")
        self.position = position


def validated(kind: type[Event], batch: Batch) -> Batch:
    """Rows from outside, in canonical form. Columns that state nothing are dropped."""
    absent = (n for n in kind.key_fields if n not in batch and n not in _required(kind))
    columns = {name: [kind.model_fields[name].default] * len(batch) for name in absent}
    for name in dict.fromkeys([*_required(kind), *batch.columns]):
        column = batch[name]
        if name.startswith(ATTRIBUTE):
            column = canonical_column(column)
        elif not name.startswith("_"):
            column = checked(kind, name, column)
            if _holds_floats(kind, name):
                column = canonical_column(column)
        if states_anything(column):
            columns[name] = column
    return Batch(columns, len(batch))


def checked(kind: type[Event], name: str, column: list[Any]) -> list[Any]:
    few = extremes(column)
    if usual := _usual(kind, name):
        with suppress(msgspec.ValidationError):
            passed: list[Any] = msgspec.convert(few, usual)
            return passed if few is column else column
    if few is not column and _holds_floats(kind, name) and int not in map(type, few):
        with suppress(ValidationError):
            if _adapter(kind, name).validate_python(few) == few:
                return column
    try:
        return _adapter(kind, name).validate_python(column)
    except ValidationError as error:
        first = error.errors()[0]
        position = int(first["loc"][0])
        raise InvalidCell(position, name, column[position], first["msg"].lower()) from None


def _required(kind: type[Event]) -> list[str]:
    fields = kind.model_fields
    return [n for n in fields if fields[n].is_required() and n not in kind.scope_fields]


def _holds_floats(kind: type[Event], name: str) -> bool:
    return kind.model_fields[name].annotation in (float, float | None)


@cache
def _usual(kind: type[Event], name: str) -> Any:
    declared = get_type_hints(kind, include_extras=True)[name]
    return next((list[cell] for type_, cell in _USUAL if type_ == declared), None)  # type: ignore[valid-type]


@cache
def _adapter(kind: type[Event], name: str) -> TypeAdapter[list[Any]]:
    field = kind.model_fields[name]
    cell: Any = field.annotation
    if field.metadata:
        cell = Annotated[(cell, *field.metadata)]
    return TypeAdapter(list[cell], config=ConfigDict(allow_inf_nan=False))
