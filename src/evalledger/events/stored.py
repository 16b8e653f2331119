"""Checking stored rows, which may come from anyone, and lifting old versions."""

from collections.abc import Collection
from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from evalledger.errors import InputError
from evalledger.events.base import Event, Scope
from evalledger.events.batch import ATTRIBUTE, ERASED, ID, Batch

_JSON: frozenset[type] = frozenset({str, int, float, bool, list, dict, NoneType})


def current(kind: type[Event], scope: Scope, version: int, batch: Batch) -> Batch:
    """The rows as today's model has them. Their ids stay those of the stored bytes."""
    if version > kind.version:
        raise InputError(
            f"This store holds '{kind.kind}' events of version {version}, and this ledger reads "
            f"up to version {kind.version}. Upgrade ledger."
        )
    if version == kind.version:
        return batch
    ids = kind.ids(scope, batch, version)
    for old in range(version, kind.version):
        batch = kind.upgrades[old](batch)
    return batch.with_columns({ID: ids})


def cell_type(kind: type[Event], version: int, asked: Collection[str] | None, name: str) -> Any:
    """The type to decode a stored column as, or None if it is not needed."""
    if name == ERASED:
        return str | None
    if version != kind.version:
        return Any
    if asked is not None and name not in asked:
        return None
    if name == "replaces":
        return list[str] | None
    types = _JSON if name.startswith(ATTRIBUTE) else column_types(kind).get(name)
    if types is None:
        raise ValueError(f"a '{kind.kind}' event has no field {name!r:.60}")
    return _either(types)


@cache
def _either(types: frozenset[type]) -> Any:
    return reduce(or_, sorted(types, key=str))


def check_required(kind: type[Event], batch: Batch, asked: Collection[str] | None) -> None:
    for name, types in column_types(kind).items():
        if NoneType not in types and name not in batch and (asked is None or name in asked):
            raise ValueError(f"it has no column '{name}'")


@cache
def column_types(kind: type[Event]) -> dict[str, frozenset[type]]:
    names = (*kind.key_fields, *kind.payload_fields())
    fields = {name: kind.model_fields[name] for name in names}
    optional = {name for name in fields if not fields[name].is_required()} - {*kind.key_fields}
    return {
        name: _types(field.annotation).union([NoneType] if name in optional else [])
        for name, field in fields.items()
    }


def _types(annotation: Any) -> frozenset[type]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _types(parts[0])
    if origin in (Union, UnionType):
        return frozenset().union(*map(_types, parts))
    if origin is Literal:
        return frozenset(map(type, parts))
    plain = origin or annotation
    return _JSON & {plain} or _JSON
