"""Reading a column of cells as one `FieldType`."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from types import NoneType
from typing import Any

from evalledger.events.encoding import compact_json
from evalledger.events.held import series_of
from evalledger.readers.contract import FieldType
from evalledger.readers.values import (
    BadJson,
    BadValue,
    as_text,
    check_depth,
    decode_json,
)

_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "pass", "passed", "correct"), True),
    **dict.fromkeys(("false", "f", "no", "n", "fail", "failed", "incorrect"), False),
}
_NO_NUMBER = frozenset(("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-", "–"))
_DECIMAL = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,4})?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_MAX_COUNT = 2**31 - 1


class BadCell(Exception):
    """The cell at `index` of a column cannot be read."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


def read_column(cells: list[Any], field_type: FieldType) -> list[Any]:
    """Read every cell, working on the whole column or on its distinct values where possible."""
    if (series := series_of(cells)) is not None:
        from evalledger.readers.bulk import read_series

        with suppress(BadCell):  # which is found again below, in its place
            return read_series(series, field_type, lambda some: read_column(some, field_type))
        cells = list(cells)
    types = set(map(type, cells))
    if (ready := _read_at_once(cells, field_type, types)) is not None:
        return ready
    read = _READERS[field_type]
    # True, 1 and 1.0 are one key of a dict, so only columns of a single type share readings.
    if len(types - {NoneType}) == 1 and not types & {dict, list}:
        with suppress(BadValue):
            readings = {cell: None if cell is None else read(cell) for cell in set(cells)}
            return list(map(readings.__getitem__, cells))
    return read_each(cells, read)


def read_each(cells: Sequence[Any], read: Callable[[Any], Any]) -> list[Any]:
    values: list[Any] = []
    try:
        for cell in cells:
            values.append(None if cell is None else read(cell))
    except BadValue as error:
        raise BadCell(len(values), str(error)) from None
    return values


def _read_at_once(cells: list[Any], field_type: FieldType, types: set[type]) -> list[Any] | None:
    if types <= {NoneType} or (field_type == "text" and types <= {str, NoneType}):
        return cells
    if field_type in ("id", "text") and types == {int}:
        return list(map(str, cells))
    if field_type == "id" and types == {str}:
        ids = list(map(str.strip, cells))
        return ids if all(ids) else None
    if field_type == "number" and types <= {float, int, bool, str}:
        with suppress(ValueError, OverflowError):
            numbers = [float(cell) + 0.0 for cell in cells]
            # Python reads "1_0" as ten; nobody who writes a table means that.
            underscored = str in types and (types != {str} or "_" in "".join(cells))
            if math.isfinite(sum(numbers)) and not underscored:
                return numbers
    return None


def join_ids(parts: Sequence[list[str | None]]) -> list[str | None]:
    """Write several ids as `a/b`. Slashes inside a part are escaped, so no two can collide."""
    escaped = [
        [part and part.replace("\\", "\\\\").replace("/", "\\/") for part in column]
        for column in parts
    ]
    return [None if None in row else "/".join(row) for row in zip(*escaped, strict=True)]


def _shown(cell: Any) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _id(cell: Any) -> str | None:
    if isinstance(cell, dict | list):
        raise BadValue(f"{_shown(cell)} is nested data, not an id")
    if isinstance(cell, float) and abs(cell) >= 2**53:
        raise BadValue(f"{cell!r} is a number that has lost its last digits; save ids as text")
    return as_text(cell).strip() or None


def _folded(cell: Any) -> str:
    """In lower case, with the full-width forms that East Asian keyboards type made plain."""
    return as_text(cell).translate(_FULL_WIDTH).strip().lower()


def _word(cell: Any) -> str | None:
    return "_".join(_folded(cell).removesuffix(".").replace("-", " ").split()) or None


def _number(cell: Any) -> float | None:
    text = _folded(cell).replace("−", "-")
    if text in _NO_NUMBER:
        return None
    if text in _TRUTH:
        return float(_TRUTH[text])
    digits = text.removesuffix("%").rstrip()
    if _MAYBE_THOUSANDS.fullmatch(digits):
        either = f"{digits.replace(',', '.')} or {digits.replace(',', '')}"
        raise BadValue(f"{_shown(cell)} could be {either}; write the one that is meant")
    if not _DECIMAL.fullmatch(digits):
        raise BadValue(f"{_shown(cell)} is not a finite number, true or false")
    number = float(Decimal(digits.replace(",", ".")).scaleb(0 if digits == text else -2))
    if not math.isfinite(number):
        raise BadValue(f"{_shown(cell)} is too large a number")
    return number + 0.0  # -0.0 becomes 0.0


def _count(cell: Any) -> int | None:
    fault = BadValue(f"{_shown(cell)} is not a whole number from 0 to {_MAX_COUNT:,}")
    if _folded(cell) in _TRUTH:
        raise fault
    try:
        number = _number(cell)
    except BadValue:
        raise fault from None
    if number is not None and not (number.is_integer() and 0 <= number <= _MAX_COUNT):
        raise fault
    return None if number is None else int(number)


def _flag(cell: Any) -> bool | None:
    with suppress(BadValue):
        number = _number(cell)
        if number in (None, 0, 1):
            return None if number is None else bool(number)
    raise BadValue(f"{_shown(cell)} is not true or false (or yes or no, or 1 or 0)")


def _reason(cell: Any) -> str | None:
    try:
        flag = _flag(cell)
    except BadValue:
        return as_text(cell).strip()
    if flag:
        raise BadValue(f"{_shown(cell)} gives no reason; write the reason in its place")
    return None if flag is None else ""


def _json(cell: Any) -> str | None:
    if isinstance(cell, str):
        if not cell.lstrip().startswith(("[", "{")):
            return None if cell.strip() in ("", "null") else cell
        try:
            cell = decode_json(cell)
        except BadJson:
            return str(cell)
        check_depth([cell])
    return compact_json(cell)


_READERS: dict[FieldType, Callable[[Any], Any]] = {
    "id": _id,
    "text": as_text,
    "word": _word,
    "number": _number,
    "count": _count,
    "flag": _flag,
    "reason": _reason,
    "json": _json,
}
