"""Opening a queue: who labels which items, and in what order."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import nsmallest

from evalledger.compute.shuffle import shuffled, shuffled_order
from evalledger.errors import InputError, listed
from evalledger.events.annotations import Annotation, Annotator
from evalledger.events.base import LONGEST_NAME
from evalledger.events.rubrics import Rubric
from evalledger.state.annotations import annotator_names, identities
from evalledger.state.items import excluded_items
from evalledger.state.snapshot import State
from evalledger.state.workspace import Workspace
from evalledger.workflows.labels.spelling import composed, lookalikes
from evalledger.workflows.viewing.queue_files import Queue, QueueFiles

MOST_ITEMS = 100_000
MOST_ANNOTATORS = 100


@dataclass(frozen=True, kw_only=True)
class QueueTerms:
    dataset: str
    rubric: str
    batch: str
    annotators: Sequence[str]
    fields: Sequence[str]
    per_item: int
    sample: int | None = None
    """How many of the items to draw at random; all if None."""
    people: bool = True
    """Whether to record that the annotators are people."""


def open_queue(
    ledger: Workspace, terms: QueueTerms, items: Sequence[str], held_out: Collection[str] = ()
) -> Queue:
    """Deal the items out. Labels that are in the batch already count towards `per_item`."""
    state = ledger.state()
    names = [composed(name) for name in terms.annotators]
    excluded = excluded_items(state, terms.dataset)
    items = [item for item in items if item not in excluded]
    _check(state, terms, names, len(items))
    chosen = shuffled(items, seed=0, purpose=f"queue {terms.batch}")[: terms.sample]
    labels = state.read(Annotation, terms.dataset, terms.rubric, columns=["batch"], leads=chosen)
    wanted, done = dict.fromkeys(chosen, terms.per_item), set()
    for item, annotator, batch in labels.keys(["item", "annotator", "batch"]):
        wanted[item] -= batch == terms.batch
        done.add((item, annotator))
    hands = deal(wanted, names, done)
    if not any(hands.values()):
        raise InputError(
            "These items have their labels already. Choose other items, other annotators, or "
            "more labels for each item."
        )
    if terms.people:
        with ledger.write(f"Identify {listed(names, 3)} of {terms.dataset}") as tx:
            tx.add(*(Annotator(dataset=terms.dataset, annotator=n, type="person") for n in names))
    queue = Queue(
        secrets.token_hex(6),
        datetime.now(UTC).isoformat(),
        terms.dataset,
        terms.rubric,
        terms.batch,
        list(terms.fields),
        terms.per_item,
        {name: shuffled(hand, seed=0, purpose=f"hand {name}") for name, hand in hands.items()},
        frozenset(chosen).intersection(held_out),
    )
    QueueFiles(ledger.store).add(queue)
    return queue


def deal(
    wanted: Mapping[str, int], names: Sequence[str], done: Collection[tuple[str, str]]
) -> dict[str, list[str]]:
    """Each item goes to those who hold the fewest. Lots break ties, so that all pairs meet."""
    hands: dict[str, list[str]] = {name: [] for name in names}
    lots = iter(shuffled_order(len(wanted) * len(names), seed=0, purpose="deal"))
    for item, count in wanted.items():
        free = [(len(hands[name]), next(lots), name) for name in names if (item, name) not in done]
        for *_, name in nsmallest(count, free):
            hands[name].append(item)
    return hands


def usable_rubrics(state: State, dataset: str) -> list[str]:
    declared = (rubric.terms for rubric in state.events(Rubric, dataset))
    return [terms.version for terms in declared if terms.labels or terms.range]


def _check(state: State, terms: QueueTerms, names: list[str], items: int) -> None:
    if terms.rubric not in usable_rubrics(state, terms.dataset):
        raise InputError("Annotators need a rubric that gives labels or a range. Declare one.")
    if not all(0 < len(name) <= LONGEST_NAME for name in (terms.batch, *names)):
        raise InputError(f"Name the batch and each annotator, in up to {LONGEST_NAME} characters.")
    if not terms.fields:
        raise InputError("Choose at least one field for the annotators to see.")
    if not 0 < len(names) <= MOST_ANNOTATORS or len(set(names)) < len(names):
        raise InputError(f"Name from 1 to {MOST_ANNOTATORS} annotators, each once.")
    if not 1 <= terms.per_item <= len(names):
        raise InputError(
            f"An item cannot get {terms.per_item} labels from {len(names)} annotator(s)."
        )
    if terms.sample is not None and not 1 <= terms.sample <= items:
        raise InputError(f"A sample of {terms.sample:,} cannot be drawn from {items:,} items.")
    if not 0 < (terms.sample or items) <= MOST_ITEMS:
        raise InputError(f"A queue takes from 1 to {MOST_ITEMS:,} items, and these are {items:,}.")
    if pair := lookalikes({*names, *annotator_names(state, terms.dataset)}):
        raise InputError(f"The annotators {pair} differ only in case or width. Spell them alike.")
    for name, known in identities(state, terms.dataset, names).items():
        if known.model and terms.people:
            raise InputError(f"'{name}' is recorded as the model {known.model}. Use another name.")
