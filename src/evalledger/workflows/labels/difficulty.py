"""Deriving each item's difficulty from a rubric, as an attribute that a split can use."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from operator import ne

from evalledger.derived.memo import remembered
from evalledger.derived.stale import Stale
from evalledger.errors import Damaged, LedgerError, Refused, listed
from evalledger.events.batch import ATTRIBUTE, Batch
from evalledger.events.difficulty import Difficulty, DifficultyRubric, DifficultyTerms
from evalledger.events.encoding import as_text, fingerprint
from evalledger.events.items import Item
from evalledger.quoting import command
from evalledger.readers.documents import DocumentSource
from evalledger.state.prereg import records_in_force
from evalledger.state.snapshot import State
from evalledger.state.transaction import Transaction
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.labels.documents import NEW_VERSION, read_terms, record_once
from evalledger.workflows.labels.levels import derive_levels, parts_gold


@dataclass(frozen=True)
class DifficultySummary:
    dataset: str
    rubric: str
    attribute: str
    items: int
    levels: dict[str, int]
    by_rubric: dict[str, int]
    """How many of the gold labels that it read come from each version of their rubric."""
    changed: int
    """Items whose attribute this set or changed."""
    fingerprint: str
    """Of the rubric and the levels, so that it changes exactly when they do."""
    commit: str | None


@operation
def difficulty(
    ledger: Workspace, rubric: DocumentSource, *, supersede: bool = False, dry_run: bool = False
) -> DifficultySummary:
    """Record a difficulty rubric, and set each item's level as an attribute.

    `rubric` is a file or, if there is none of that name, a recorded `DATASET@VERSION`.
    """
    terms = _recorded(ledger.state(), rubric) or read_terms(rubric, DifficultyTerms, "difficulty")
    message = f"Derive {terms.attribute} of {terms.dataset} under rubric {terms.version}"
    with ledger.write(message, dry_run=dry_run) as tx:
        _refuse_unregistered(tx.state, terms)
        event = DifficultyRubric.of(terms)
        record_once(tx, event, NEW_VERSION, supersede=supersede)
        derived, gold = derive_levels(tx.state, terms), parts_gold(tx.state, terms)
        changed = _set_attribute(tx, terms, derived, supersede)
        tx.add_rows(Difficulty, terms.dataset, terms.attribute, rows=derived, supersede=True)
    counts = Counter(derived["level"])
    return DifficultySummary(
        dataset=terms.dataset,
        rubric=terms.version,
        attribute=terms.attribute,
        items=len(derived),
        levels={rule.level: counts[rule.level] for rule in terms.rules},
        by_rubric=gold.by_rubric if gold else {},
        changed=changed,
        fingerprint=fingerprint("difficulty", event.id, derived["item"], derived["level"]),
        commit=tx.commit,
    )


def _recorded(state: State, rubric: DocumentSource) -> DifficultyTerms | None:
    if not isinstance(rubric, str) or "@" not in rubric or os.path.exists(rubric):
        return None
    dataset, _, version = rubric.rpartition("@")
    found = state.get(DifficultyRubric, dataset, version)
    return found.terms if found else None


def stale_difficulties(
    state: State, dataset: str | None = None, attributes: Collection[str] | None = None
) -> Iterator[Stale]:
    """Derived attributes, of one dataset or all, whose rubric would now give other levels."""
    for scope in state.scopes(Difficulty):
        if dataset in (None, scope[0]) and (attributes is None or scope[1] in attributes):
            yield from remembered(
                state, ["difficulty", scope], list[Stale], partial(_stale, scope[0], scope[1])
            )


def _stale(dataset: str, attribute: str, state: State) -> list[Stale]:
    windows = state.history(Difficulty, dataset, attribute).scan(["level", "rubric"])
    rows = Batch.concat(window.live for window in windows)
    if not rows:
        return []
    ref = f"{dataset}@{Counter(rows['rubric']).most_common(1)[0][0]}"
    try:
        terms = _recorded(state, ref)
        now = derive_levels(state, terms) if terms else rows
        changed = sum(map(ne, rows.aligned(rows["item"], now["item"])["level"], now["level"]))
        cause = f"its rubric now gives {changed:,} item(s) another level" if changed else ""
    except Damaged:
        raise
    except LedgerError as error:
        cause = str(error).rstrip(".")
    name, renew = f"'{attribute}' of '{dataset}'", command("difficulty", ref)
    return [Stale("difficulty", name, cause, renew)] if cause else []


def _set_attribute(tx: Transaction, terms: DifficultyTerms, derived: Batch, supersede: bool) -> int:
    """An earlier derivation is replaced freely; a value that a user stated is not."""
    column, ids, levels = ATTRIBUTE + terms.attribute, derived["item"], derived["level"]
    # Read past conflicts: copies that derived different levels are settled by deriving again.
    items = tx.state.history(Item, terms.dataset).lookup(ids).live
    earlier = tx.state.history(Difficulty, terms.dataset, terms.attribute).lookup(ids).events
    ours = set(zip(earlier["item"], earlier["level"], strict=True))
    stated = zip(ids, map(as_text, items[column]), levels, strict=True)
    changed = [(item, old, new) for item, old, new in stated if old != new]
    theirs = [change for change in changed if change[1] and change[:2] not in ours]
    if theirs and not supersede:
        shown = listed([f"{item} ('{old}', not '{new}')" for item, old, new in theirs], 3)
        raise Refused(
            f"{len(theirs):,} item(s) were recorded with another '{terms.attribute}': {shown}. "
            "Replace it with --supersede, or keep both by setting `attribute` in the rubric.",
            retry_with="--supersede",
        )
    tx.add_rows(Item, terms.dataset, rows=Batch({"item": ids, column: levels}), supersede=True)
    return len(changed)


def _refuse_unregistered(state: State, terms: DifficultyTerms) -> None:
    for record in records_in_force(state):
        fixed = record.rubrics.difficulty.get(terms.dataset, terms.version)
        if fixed != terms.version:
            raise Refused(
                f"Pre-registration '{record.id}' fixes difficulty rubric '{fixed}' for "
                f"'{terms.dataset}', not '{terms.version}'. Use that, or record an amendment."
            )
