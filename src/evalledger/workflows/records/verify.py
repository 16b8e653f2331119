"""Checking every stored byte, and the projections made from them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evalledger.errors import Damaged, InputError
from evalledger.events.batch import ascending
from evalledger.events.kinds import kind_named
from evalledger.projections.audit import audit_projections
from evalledger.state.loading import load_segment
from evalledger.state.remnants import misrepresented, remnant_warnings
from evalledger.state.views import ancestry, commit_named
from evalledger.state.workspace import Workspace, operation
from evalledger.store.files import Store
from evalledger.store.git import MEND_FROM_GIT, NOT_IN_GIT
from evalledger.store.segments import SegmentRef
from evalledger.store.verification import Inspection, inspect
from evalledger.workflows.records.restoring import restore_from_git, undone_erasures
from evalledger.writers.tabular import Tabular


@dataclass(frozen=True)
class StoreProblem:
    file: str
    message: str


@dataclass(frozen=True)
class Verified(Tabular):
    ok: bool
    commits: int
    segments: int
    problems: list[StoreProblem]
    notes: list[str]
    """What was found on the way, and is no damage."""


@operation
def verify(
    ledger: Workspace,
    *,
    expect: str | None = None,
    outputs: Mapping[str, str | os.PathLike[str]] | None = None,
    from_git: bool = False,
) -> Verified:
    """`expect` is a commit id kept elsewhere: hashes alone cannot show that a tail was removed.

    `outputs` maps a split, or `gold:DATASET`, to the folder that must hold its current files.
    `from_git` first puts back the missing files that the git repository around the store has.
    """
    store = ledger.store
    with suppress(Damaged):  # the inspection names that, with everything else
        store.check()
    notes = list(restore_from_git(store)) if from_git else []
    with ledger.progress("Verifying", len(list(store.segments.glob("*")))) as advance:

        def check(ref: SegmentRef) -> None:
            advance(1)
            check_rows(store, ref)

        found = inspect(store, check)
    problems = found.problems
    if not problems:
        notes += _check_projections(store, found)
    if not problems and store.erasures:
        notes += _check_erasures(ledger, found, expect)
    notes += () if problems else undone_erasures(store)
    if outputs and not problems:
        notes += _check_outputs(ledger, found, outputs)
    if expect is not None:
        _check_expected(store, found, expect.strip().lower())
    if found.leftovers:
        notes.append(
            f"{len(found.leftovers)} segment(s) belong to no commit, such as "
            f"{store.label(store.segment_path(min(found.leftovers)))}. An interrupted write or "
            "sync leaves these; so does a deleted commit, which `--expect COMMIT` would show."
        )
    if from_git:
        problems = {file: m.replace(MEND_FROM_GIT, NOT_IN_GIT) for file, m in problems.items()}
    listed = [StoreProblem(file, message) for file, message in problems.items()]
    return Verified(not problems, len(found.commits), found.segments, listed, notes)


def check_rows(store: Store, ref: SegmentRef) -> None:
    """Raises `Damaged` unless the segment matches its hash, its model and its key order."""
    kind = kind_named(ref.kind)
    rows = load_segment(store, kind, ref)
    if not (ascending(rows[ref.lead]) or ascending(rows.keys(kind.key_fields))):
        raise store.malformed(store.segment_path(ref.hash), "its keys repeat or are out of order")


def _check_projections(store: Store, found: Inspection) -> list[str]:
    audit = audit_projections(store, found.commits)
    for name in map(store.label, audit.edited):
        found.problems[name] = (
            f"{name} was edited, and no longer said what the commits say. It has been dropped, and "
            "the next command rebuilds it. To change a value, append it with --supersede."
        )
    for id_, commit in audit.gone.items():
        # A git checkout takes a commit's segments along with it. A lost file leaves them behind.
        if found.leftovers.intersection(ref.hash for ref in commit.segments):
            name = store.label(store.commit_path(id_))
            found.problems[name] = str(
                store.missing(store.commit_path(id_), ", though its segments are here")
            )
    return [f"{name} was unusable, and will be rebuilt." for name in map(store.label, audit.broken)]


def _check_erasures(ledger: Workspace, found: Inspection, expect: str | None) -> list[str]:
    store, (catalog, _) = ledger.store, ledger.catalog_at()
    for name in (store.label(store.root / name) for name in misrepresented(store)):
        found.problems[name] = (
            f"What stands in for {name} changes more than text. Ask whoever made that erasure."
        )
    notes = remnant_warnings(catalog)
    if expect and (expected := commit_named(catalog, expect)):
        earlier = ancestry(catalog, [expected.id])
        vouched = {c.erasure for id_, c in found.commits.items() if catalog.node(id_)[0] in earlier}
        if later := len(store.erasures.records.keys() - vouched):
            notes.append(
                f"{later} erasure(s) came after {expected.id[:12]}, whose id cannot vouch for the "
                "files that they rewrote. Check them in `ledger log`, and keep a later id."
            )
    return notes


def _check_outputs(
    ledger: Workspace, found: Inspection, outputs: Mapping[str, str | os.PathLike[str]]
) -> list[str]:
    from evalledger.workflows.records.frozen_folders import folder_problems

    state, notes = ledger.state(), []
    for ref, folder in outputs.items():
        problems = dict(folder_problems(state, ref, Path(folder)))
        found.problems |= problems
        if not problems:
            notes.append(f"{folder} holds the current files of {ref}.")
    return notes


def _check_expected(store: Store, found: Inspection, expect: str) -> None:
    if len(expect) < 6 or expect.strip("0123456789abcdef"):
        raise InputError(
            f"--expect is '{expect}'. Give a commit id, or at least its first 6 digits."
        )
    if not any(id_.startswith(expect) for id_ in found.commits):
        found.problems.setdefault(
            store.label(store.commit_path(expect)),
            f"The store has no commit {expect}: it is older than expected, or its newest commits "
            "were removed. Fetch them from another copy (`ledger sync URL`, or git).",
        )
