"""Declaring a fact that is frozen as files, under a numbered version."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Generic

from evalledger.derived.memo import Source, remember, remembered
from evalledger.derived.stale import Stale
from evalledger.errors import Conflict, Damaged, InputError, LedgerError
from evalledger.quoting import command
from evalledger.state.snapshot import State
from evalledger.state.versions import F, Frozen, V, Versions

_GONE = "it cannot be made now"


@dataclass(frozen=True)
class Remade:
    """A freeze, made again from the events that it read."""

    files: dict[str, bytes]
    faults: list[str] = field(default_factory=list)
    """What differs, besides the files."""
    selection_repeated: bool | None = None
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Freezing(Generic[V, F]):
    kind: str
    versions: Versions[V, F]
    fingerprint: Callable[[State, F], str]
    """What the freeze's parameters would give in this state."""
    remake: Callable[[State, F], Remade]
    write: Callable[[Path, Mapping[str, bytes]], None]
    renew: Callable[[State, Frozen[V, F]], str]

    def stale(self, state: State, frozen: Frozen[V, F]) -> Stale | None:
        def cause(state: State) -> str:
            try:
                same = self.fingerprint(state, frozen.freeze) == frozen.freeze.fingerprint
            except Damaged:
                raise
            except Conflict:
                return "what it read is in conflict, which must be settled first"
            except InputError as error:
                return f"{_GONE} ({str(error).rstrip('.')})"
            except LedgerError as error:
                return str(error).rstrip(".")
            return "" if same else "what it read has changed"

        found = remembered(state, ["stale", frozen.freeze.fingerprint], str, cause)
        if found.startswith(_GONE):
            retract = command("retract", frozen.ref, reason="What it read is gone")
            return Stale(self.kind, frozen.ref, found, retract)
        return Stale(self.kind, frozen.ref, found, self.renew(state, frozen)) if found else None

    def all_stale(self, state: State) -> list[Stale]:
        """Among the latest versions: an earlier one is meant to be of the past."""
        return list(filter(None, (self.stale(state, each) for each in self.versions.latest(state))))

    def note_fresh(self, state: State, fingerprint: str, sources: Iterable[Source]) -> None:
        """It was just computed from these sources, so it is known to stand."""
        remember(state, ["stale", fingerprint], "", sources)


def sha256s(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(data).hexdigest() for name, data in files.items()}
