"""Errors that users are meant to read. Each names the thing, the cause and the next step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_LONGEST_LIST = 600
"""Characters, so that a message fits a screen."""


class LedgerError(Exception):
    """Base of every expected failure. `details` joins the message under `--json`."""

    exit_code = 1

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


class InputError(LedgerError):
    """Bad usage or bad input. Nothing was written."""

    exit_code = 2


class Refused(LedgerError):
    """A check said no. Nothing was written."""


class Conflict(Refused):
    """Merged copies gave one key different values, and the command needs that key."""


class HeldOut(Refused):
    """Showing this would be a look at held-out results, and none was to be recorded."""


class Damaged(LedgerError):
    """A stored file is missing, or is not what its name promises."""


class LedgerWarning(UserWarning):
    """One of a result's `warnings`, as Python callers receive it."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional library, so that its absence names the extra."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). "
            f"Install it from the project's folder: pip install '.[{extra}]'"
        ) from error


def if_mapped(name: str) -> str:
    """For a message about an attribute that is absent. A mapped column's own name is not kept."""
    return f"After --map group={name}, it is called group."


def listed(names: Sequence[object], limit: int = 10) -> str:
    """Join names for a message, saying how many were left out."""
    shown: list[str] = []
    for name in map(str, names[:limit]):
        if sum(map(len, shown)) < _LONGEST_LIST:
            shown.append(name if len(name) <= 250 else name[:247] + "...")
    more = len(names) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")
