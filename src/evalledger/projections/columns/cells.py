"""Columns of text and of numbers, in the compact form in which they are kept."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
import zstandard
from blake3 import blake3
from numpy.typing import NDArray

from evalledger.compute.codes import encode
from evalledger.compute.numerals import number
from evalledger.events.encoding import as_text, pack
from evalledger.projections.columns.shelf import Entry

_FEW_NUMBERS = 256
_TRUTHS = {"true": 1.0, "false": 0.0}
_GAPS = frozenset({"", "nan", "na", "n/a", "null", "none"})


def spellings(name: str) -> list[str]:
    """Attributes keep their headers' case, so `confidence` also finds `Confidence`."""
    return list(dict.fromkeys([name, name.lower(), name.title(), name.upper()]))


def narrowed(codes: NDArray[Any]) -> NDArray[Any]:
    """Numbers from 0 up, in the fewest bytes that hold them."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def content(array: NDArray[Any]) -> str:
    """A digest of the array's values. It is kept with them, so that no figure hashes them again."""
    ordered = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return blake3(ordered.view(np.uint8).data).hexdigest()


def packed_texts(texts: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer(zstandard.compress(pack(texts), 1), np.uint8)


def unpacked_texts(packed: NDArray[np.uint8]) -> list[str]:
    return msgspec.msgpack.decode(zstandard.decompress(packed.data), type=list[str])


def text_entry(name: str, texts_of: Callable[[str], list[str] | None]) -> Entry:
    """The first spelling that is stated: its different values, the blank first, and their codes."""
    for spelling, spelled in enumerate(spellings(name)):
        if (texts := texts_of(spelled)) is not None:
            values, codes = encode(["", *texts])
            coded = {"values": packed_texts(values), "codes": narrowed(codes[1:])}
            return {"spelling": spelling, **coded}
    return {"spelling": None}


def number_entry(numbers: NDArray[np.float64]) -> Entry:
    """Scores mostly take few values, and then need a byte each."""
    table, _ = np.unique(numbers, return_counts=True)  # without them it imports numpy.ma
    if len(table) > _FEW_NUMBERS:
        return {"numbers": numbers}
    return {"numbers": table, "codes": table.searchsorted(numbers).astype(np.uint8)}


def numbers_in(entry: Entry) -> NDArray[np.float64]:
    numbers: NDArray[np.float64] = entry["numbers"]
    if "codes" not in entry:
        return numbers
    if np.array_equal(numbers, np.arange(len(numbers))):  # as 0 and 1 are
        return np.asarray(entry["codes"], np.float64)
    return np.asarray(numbers[entry["codes"]])


def read_numbers(cells: Sequence[Any]) -> tuple[NDArray[np.float64], int | None]:
    """NaN for a gap; and the position of the first cell that is neither, if there is one."""
    if set(map(type, cells)) <= {int, float, bool, type(None)}:
        return np.array(cells, dtype=np.float64), None
    texts, codes = encode(list(map(as_text, cells)))
    numbers = list(map(_number, texts))
    if None in numbers:
        return np.empty(0), int((codes == numbers.index(None)).argmax())
    return np.array(numbers, dtype=np.float64)[codes] + 0.0, None


def _number(text: str) -> float | None:
    if (found := number(text)) is not None:
        return found
    word = text.strip().lower()
    return np.nan if word in _GAPS else _TRUTHS.get(word)
