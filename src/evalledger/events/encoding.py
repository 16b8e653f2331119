"""One encoding for each value, and the hashes made from it."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from blake3 import blake3

from evalledger.events.batch import extremes

pack = msgspec.msgpack.Encoder(order="sorted").encode
"""MessagePack in its shortest form, with map keys sorted and floats in 64 bits."""

_json = msgspec.json.Encoder(order="sorted")
PACKABLE_INTEGERS = range(-(2**63), 2**64)
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
"""Text that can be read as a number with no loss of meaning: not 007, an id of 20 digits, nor a
hash such as 12e4567."""
_ODD_FLOAT = re.compile(rb"\xcb(?:\x80\0{7}|[\x7f\xff][\xf0-\xff])")
"""How -0.0, NaN and the infinities start when packed."""


def digest(data: bytes) -> str:
    return blake3(data).hexdigest()


def canonical(value: Any, places: int | None = None) -> Any:
    """Plain JSON data with one spelling for each value, floats rounded if `places` is given.

    -0.0 becomes 0.0, a number that is not finite becomes None, and an integer too large for
    MessagePack becomes its digits.
    """
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return float(value if places is None else round(value, places)) + 0.0
    if isinstance(value, Mapping):
        return {str(key): canonical(item, places) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) <= {str, bool, type(None)}:
            return list(value)
        return [canonical(item, places) for item in value]
    if isinstance(value, int) and int(value) not in PACKABLE_INTEGERS:
        return str(value)
    return value


def canonical_column(cells: list[Any]) -> list[Any]:
    """`canonical` of each cell, skipping the work where a look at the whole column allows."""
    types = set(map(type, extremes(cells))) - {bool, type(None)}
    if types <= {str}:
        return cells
    if types <= {int, float}:
        with suppress(OverflowError):
            if not _ODD_FLOAT.search(pack(extremes(cells))):
                return cells
    return list(map(canonical, cells))


def fingerprint(purpose: str, *parts: Any) -> str:
    """Hash everything that determines a derived fact. `purpose` keeps kinds of fact apart.

    Parts are packed as they are, so that million-row columns stay cheap: pass parameters through
    `canonical` first, and arrays as bytes.
    """
    return digest(pack(["fingerprint", purpose, *parts]))


def fits_a_struct(key: str) -> bool:
    """Structs stand in for dicts where speed matters, but take no key that JSON would escape."""
    return compact_json(key) == f'"{key}"'


def compact_json(value: Any) -> str:
    return _json.encode(value).decode()


def json_texts(values: Iterable[Any]) -> list[str]:
    """`compact_json` of each value, in one call."""
    return _json.encode_lines(values).decode().split("\n")[:-1]


def as_text(value: Any) -> str:
    """An attribute as a table would spell it, so that CSV and JSON give the same strata."""
    if value is None:
        return ""
    return value if isinstance(value, str) else compact_json(value)


def same_attribute(left: Any, right: Any) -> bool:
    """Whether two attribute values agree, given that a table can only hold text."""
    if isinstance(left, str) == isinstance(right, str) or left is None or right is None:
        return bool(left == right)
    text, other = (left, right) if isinstance(left, str) else (right, left)
    try:
        return bool(msgspec.json.decode(text.lower() if isinstance(other, bool) else text) == other)
    except (msgspec.DecodeError, RecursionError):
        return False
