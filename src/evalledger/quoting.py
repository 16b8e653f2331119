"""Users' text, made safe to show on one line or to paste into a shell."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
"""Characters that would break a line, or reorder the text around them."""
LONGEST = 1000


def legible(text: str) -> str:
    """Recorded text on one line of bounded length, with what cannot be seen spelled out."""
    cut = text if len(text) <= LONGEST else f"{text[:LONGEST]}…"
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), cut)


def command(name: str, /, *arguments: str, **options: Any) -> str:
    """A line for a POSIX shell. A list or a map repeats its option, and True is a flag."""
    named = []
    for option, given in options.items():
        if isinstance(given, Mapping):
            given = [f"{key}={value}" for key in given for value in _each(given[key])]
        for value in _each(given):
            if value is not None and value is not False:
                named += [f"--{option.replace('_', '-')}", *[str(value)] * (value is not True)]
    dashed = any(argument.startswith("-") for argument in arguments)
    words = [*named, "--", *arguments] if dashed else [*arguments, *named]
    return " ".join(["ledger", name, *map(_quoted, words)])


def _each(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _quoted(word: str) -> str:
    if not _UNSEEN.search(word):
        return shlex.quote(word)
    plain = range(0x20, 0x7F)
    spelled = (chr(b) if b in plain and b not in b"\\'" else f"\\{b:03o}" for b in word.encode())
    return f"$'{''.join(spelled)}'"
