"""The one policy on when a figure is recorded."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalledger.derived.derivation import Derivation, Derived, P, R
from evalledger.derived.looks import Looks
from evalledger.derived.reading import Reading
from evalledger.derived.staleness import note_fresh
from evalledger.derived.tracing import TracedState
from evalledger.errors import HeldOut, Refused
from evalledger.events.analyses import Analysis
from evalledger.events.encoding import fingerprint
from evalledger.state.snapshot import State
from evalledger.state.transaction import Transaction
from evalledger.state.versions import recorded
from evalledger.state.workspace import Workspace


def derive(
    ledger: Workspace,
    derivation: Derivation[P, R],
    params: P,
    *,
    at: str | None = None,
    record: bool | None = None,
    given: Any = None,
) -> R:
    """Compute a figure, and record it if it is a look at held-out results or `record` says so.

    With `record` None, a figure that decides something is recorded, unless it is of the past.
    What is held out is decided by the present, whatever state the figure reads.
    """
    present = ledger.state()
    read = present if at is None else ledger.state(at)
    state = TracedState(read.catalog, read.view)
    reading = Reading(state, present if ledger.held_out == "withhold" else None, given)
    made = derivation.run(reading, params)
    sources = set(state.sources)
    looks = Looks(present, reading, derivation.command, made.figure.fingerprint)
    if looks.is_look and record is False:
        raise Refused("Every look at held-out results is recorded. Leave out --no-record.")
    if record is None:
        record = at is None and derivation.decides(params) and _writable(ledger)
    kept = (record or looks.is_look) and ledger.held_out == "record"
    resolved = derivation.params_of(made.analysis) if kept and reading.pinned else params
    subject = f"{derivation.command.capitalize()} {derivation.subject(resolved)}"
    stamp = settle(ledger, looks, subject, made if kept else None)
    if kept and (event := _live(after := ledger.state(), made.figure.fingerprint)):
        stamp |= {"event": event.id, "commit": after.commits_of(event)[0].id}
        note_fresh(state, event, sources)
    stamp["warnings"] = made.figure.warnings + stamp["warnings"]
    return replace(made.figure, **stamp)


def settle(
    ledger: Workspace, looks: Looks, message: str, made: Derived[Any] | None = None
) -> dict[str, Any]:
    """Record what was shown, with the figure if it is given. Returns what a `Figure` says of it."""
    warnings = []
    if ledger.held_out != "record" and looks.is_new:
        raise HeldOut("This would show held-out results, which takes a recorded look.")
    writes = ledger.held_out == "record" or not ledger.only_browses
    if writes and (looks.unrecorded or (made and any(_unrecorded(looks.state, made)))):
        if _writable(ledger):
            with ledger.write(message, read=looks.reading.state) as tx:
                looks.add_to(tx)
                if made:
                    keep(tx, made)
        elif looks.is_new:
            warnings.append(
                "This is a look at held-out results, and it could not be recorded: the store is "
                "read-only. Run it again on a copy that can be written, and share that copy."
            )
        elif made and not looks.is_look:
            raise Refused("The store is read-only, so the figure cannot be recorded.")
    count, seen = looks.counts()
    if seen:
        warnings.append(
            f"{seen:,} of the held-out items were tuned on or published before, so the figure may "
            "be too good. `ledger audit` has their history."
        )
    return {"looks": count, "seen": seen, "warnings": warnings}


def keep(tx: Transaction, made: Derived[Any]) -> None:
    """Add a figure and all that goes with it to a commit, unless they are recorded."""
    for each in {each.figure.fingerprint: each for each in _unrecorded(tx.state, made)}.values():
        tx.add(each.analysis, *each.reading.companions)


def _unrecorded(state: State, made: Derived[Any]) -> Iterator[Derived[Any]]:
    return (
        each for each in (*made.reading.parts, made) if not _live(state, each.figure.fingerprint)
    )


def _live(state: State, fingerprint: str) -> Analysis | None:
    if state.history(Analysis).lookup([fingerprint]).live:
        return recorded(state, Analysis, [fingerprint])[fingerprint]
    return None


def _writable(ledger: Workspace) -> bool:
    return all(os.access(folder, os.W_OK) for folder in (ledger.store.root, ledger.store.commits))


def record_look(ledger: Workspace, command: str, reading: Reading) -> dict[str, Any]:
    """For what shows results and is no figure. Returns `looks`, `seen` and `warnings`."""
    looks = Looks(ledger.state(), reading, command, fingerprint(command, reading.digest()))
    return settle(ledger, looks, f"Look at held-out items: {command}")
