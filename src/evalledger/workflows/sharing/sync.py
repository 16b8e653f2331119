"""Exchanging missing files with another copy of the store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalledger.errors import Damaged, InputError, listed
from evalledger.quoting import command
from evalledger.state.workspace import Workspace, operation
from evalledger.store.commits import Commit
from evalledger.store.erasures import record_file
from evalledger.store.format import FORMAT_FILE
from evalledger.workflows.records.status import status
from evalledger.workflows.records.verify import StoreProblem
from evalledger.workflows.sharing.address import open_copy
from evalledger.workflows.sharing.copies import Copy
from evalledger.workflows.sharing.erasures import KnownErasures
from evalledger.workflows.sharing.folder import Folder
from evalledger.workflows.sharing.holdings import Holdings
from evalledger.workflows.sharing.transfer import Moved, Transfer


@dataclass(frozen=True)
class Synced:
    ok: bool
    """False if damage remains in either copy. Whatever did not rest on it was still exchanged."""
    url: str
    was_empty: bool
    """Whether the other copy held nothing before, as when its address is mistyped."""
    received: Moved
    sent: Moved
    problems: list[StoreProblem]
    warnings: list[str]
    remnants: list[str]
    """Erased files that the other copy still holds."""


@operation
def sync(
    ledger: Workspace,
    url: str | os.PathLike[str],
    *,
    pull: bool = True,
    push: bool = True,
    check: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> Synced:
    """Give each copy the commits that it lacks, and mend damaged files from the other.

    Every file of a folder is hashed. An object store's files are hashed when they are fetched or
    their size is wrong, or all of them with `check`. `storage_options` go to fsspec.
    """
    store, progress = ledger.store, ledger.progress
    if not (pull or push):
        raise InputError("--no-pull with --no-push leaves nothing to do. Leave one out.")
    with suppress(Damaged):  # that is mended below; a newer format is refused
        store.check()
    other = open_copy(url, storage_options or {})
    if isinstance(other, Folder):
        check = True
        if store.contains(other.store.root):
            raise InputError(f"{other.label} is this store, or inside it. Give another copy.")

    if not (push or other.read(FORMAT_FILE) or other.sizes("commits")):
        raise InputError(f"There is no store at {other.label} to receive from. Check the address.")

    local = Folder(store.root, store.root.name)
    ours, theirs = KnownErasures(local, check=True), KnownErasures(other, check=check)
    mended = ours.learn(theirs) if pull else [], theirs.learn(ours) if push else []
    store.refresh()
    commits: dict[str, Commit] = {}
    here, there = Holdings(local, commits, ours.erasures), Holdings(other, commits, theirs.erasures)
    here.check(list(here.sizes), progress)
    _refuse_lost_erasures(here)
    shared = here.sound & there.sound
    there.check([n for n in shared if check or here.sizes.get(n) != there.sizes.get(n)], progress)

    received = Transfer(there, here, store, "Receiving", progress).run() if pull else Moved()
    sent = Transfer(here, there, store, "Sending", progress).run() if push else Moved()
    received.mended += mended[0]
    sent.mended += mended[1]
    problems = [
        *_problems(here, "Sync with a copy that has it whole, or restore it from git."),
        *_problems(there, "Mend it with `ledger sync URL --check` from a copy that has it whole."),
    ]
    warnings = (
        list(_merge_warnings(ledger))
        if (received.commits or here.remnants) and not here.faults
        else []
    )
    remnants = sorted(set(ours.erasures.erased_files()) & {*there.sizes, *theirs.listed})
    if remnants:
        warnings.append(_remnants_there(other, remnants))
    was_empty = not there.sizes
    return Synced(
        not problems, other.label, was_empty, received, sent, problems, warnings, remnants
    )


def _refuse_lost_erasures(here: Holdings) -> None:
    """Without its record, an erased file would pass for a lost one, and be fetched again."""
    named = {commit.erasure for commit in here.commits.values() if commit.erasure}
    if lost := sorted(named.difference(here.erasures.records)):
        raise Damaged(
            f"{here.copy.label}/{record_file(lost[0])} is missing or damaged, so nothing was "
            "exchanged. Sync with a copy that has it, or run `ledger verify --from-git`."
        )


def _remnants_there(other: Copy, files: list[str]) -> str:
    held = f"{other.label} still holds erased text, in {len(files):,} file(s). Sync deletes nothing"
    if isinstance(other, Folder):
        erase = command("erase", pending=True, store=other.store.root)
        return f"{held}; its owner can, with `{erase}`."
    return f"{held}; its owner should delete {listed(files)}, which --json lists as `remnants`."


def _problems(holdings: Holdings, advice: str) -> Iterator[StoreProblem]:
    causes = {name: f"{cause}. {advice}" for name, cause in holdings.faults.items()}
    causes |= {name: f"cannot be read. {why}" for name, why in holdings.unreadable.items()}
    for name, cause in sorted(causes.items()):
        file = f"{holdings.copy.label}/{name}"
        yield StoreProblem(file, f"{file} {cause}")


def _merge_warnings(ledger: Workspace) -> Iterator[str]:
    now = status(ledger)
    if now.conflicts:
        yield (
            f"The copies are in {len(now.conflicts):,} conflict(s). `ledger status` lists them, "
            "with the commands that settle them. Sync again afterwards."
        )
    yield from now.warnings
