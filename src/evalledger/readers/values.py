"""JSON values: decoding them, making them from Python objects, and writing them as text."""

import datetime
import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, TypeVar, cast
from uuid import UUID

import msgspec

from evalledger.events.encoding import PACKABLE_INTEGERS, compact_json
from evalledger.readers.limits import MAX_DEPTH

T = TypeVar("T")

TOO_DEEP = f"values are nested more than {MAX_DEPTH} levels deep, which is the limit"


class BadValue(ValueError):
    """A value cannot be read. Whoever catches this knows the file and the row, and adds them."""


class BadJson(BadValue):
    """Text is not JSON. `line` counts from the start of that text."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


def decode_json(data: bytes | str) -> Any:
    """Parse JSON, taking the NaN that Python writes as null, and its Infinity as text."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return _decode_slowly(data if isinstance(data, str) else data.decode())


def _decode_slowly(text: str) -> Any:
    # The standard parser accepts NaN and, unlike msgspec, says on which line it failed.
    try:
        return plain(json.loads(text))
    except json.JSONDecodeError as error:
        raise BadJson(json_fault(error), error.lineno) from None
    except RecursionError:
        raise BadValue(TOO_DEEP) from None
    except ValueError as error:
        raise BadValue(str(error)) from None


def json_fault(error: json.JSONDecodeError) -> str:
    """Say what is wrong with JSON text, naming the slips that people make by hand."""
    rest = error.doc[error.pos :].lstrip()
    if not rest or error.msg.startswith("Unterminated"):
        cause = "it stops in the middle of a value, so the file may have been cut short"
    elif rest[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        cause = "remove the comma before the closing bracket"
    elif rest.startswith(("//", "/*", "#")):
        cause = "JSON has no comments, so remove this one"
    elif rest[0] in "'“”‘’":
        cause = 'text must be in straight double quotes (")'
    elif error.msg == "Extra data" and rest[0] == "{":
        cause = "a second value starts here; write each on one line, as `jq -c` does"
    else:
        cause = f"{error.msg.removesuffix(' at').lower()} at {rest[:20]!r}"
    return f"not valid JSON (column {error.colno}): {cause}"


def plain(value: Any, depth: int = 0) -> Any:
    """Turn a Python, NumPy or pandas value into a finite JSON value."""
    if depth > MAX_DEPTH:
        raise BadValue(TOO_DEEP)
    if _is_plain(value):
        return value
    if type(value) is dict and all(type(k) is str and k.isascii() for k in value):
        return {k: part if _is_plain(part) else plain(part, depth + 1) for k, part in value.items()}
    if isinstance(value, Enum):
        return plain(value.value, depth)
    if isinstance(value, str):
        return _whole_characters(str(value))
    if isinstance(value, float | Decimal):
        return _finite(value)
    if isinstance(value, Mapping):
        return {as_text(plain(key)): plain(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part, depth + 1) for part in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime):
        return datetime.datetime.isoformat(value)  # without the nanoseconds that pandas adds
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, PurePath | UUID):
        return str(value)
    if isinstance(value, bytes):
        return _text_or_hash(value)
    if type(value).__name__ in ("float32", "float16"):
        return _finite(float(str(value)))
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    raise BadValue(f"a value of type {type(value).__name__} cannot be recorded; make it text")


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is str:
        return value.isascii()  # type: ignore[no-any-return]
    return kind is int or (kind is float and math.isfinite(value)) or kind is bool or value is None


def _finite(number: float | Decimal) -> int | float | str | None:
    if math.isnan(number):
        return None
    if math.isinf(number):
        return str(float(number))
    # A whole Decimal may be an id with more digits than a float holds.
    return int(number) if isinstance(number, Decimal) and number == int(number) else float(number)


def _text_or_hash(data: bytes) -> str:
    """An image in a column is recorded by its hash."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _whole_characters(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        half = ascii(text[error.start])
        raise BadValue(f"text holds {half}, half of a Unicode character; remove it") from None
    return text


def storable(value: T) -> T:
    """The value with whole numbers past 64 bits, which the store cannot hold, as their digits."""
    try:
        msgspec.msgpack.encode(value)
    except OverflowError:
        return cast(T, json.loads(json.dumps(value), parse_int=whole_number))
    return value


def whole_number(digits: str) -> int | str:
    return int(digits) if int(digits) in PACKABLE_INTEGERS else digits


def check_depth(values: Iterable[Any]) -> None:
    """Refuse deep nesting here, so that no later recursion over these values can overflow."""
    level = list(values)
    for _ in range(MAX_DEPTH + 1):
        level = [
            part
            for value in level
            if type(value) is dict or type(value) is list
            for part in (value.values() if type(value) is dict else value)
        ]
        if not level:
            return
    raise BadValue(TOO_DEEP)


def as_text(value: Any) -> str:
    """The text that a table would hold for a JSON value. 1 and 1.0 are one number, so one text.

    `events.encoding.as_text` keeps them apart. Stored ids rest on this, and fingerprints on that.
    """
    if type(value) is str:
        return value
    if type(value) is float:
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    return compact_json(value)
