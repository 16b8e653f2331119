"""One dataset's share of an append: the items that its runs' rows state, written once."""

from evalledger.errors import InputError
from evalledger.events.batch import Batch, count_blanks
from evalledger.events.items import Item
from evalledger.state.reconcile import Outcome
from evalledger.state.transaction import Transaction
from evalledger.workflows.append.intake import Intake
from evalledger.workflows.append.run_import import RunImport
from evalledger.workflows.append.stated_items import StatedItems


class DatasetImport:
    def __init__(self, tx: Transaction, name: str, jobs: list[RunImport], rows: Intake) -> None:
        self._tx, self._name, self._jobs = tx, name, jobs
        self.items = StatedItems(tx, name, rows, scored=True)
        self._empty = tx.state.is_empty(Item, name)
        self._strangers = {job for job in jobs[self._empty :] if job.to.recorded is None}
        """New runs that so far share no item with the dataset, or with the run that begins it."""
        declared = (job.planning.declared or () for job in jobs if not job.stays_retracted)
        self._unseen = set() if rows.request.pool else set[str]().union(*declared)
        self._created = 0

    def put(self, batches: dict[RunImport, Batch]) -> None:
        outcomes = {job: job.check(batch) for job, batch in batches.items()}
        fresh = Batch.concat(each.new.select(["item"]) for each in outcomes.values())["item"]
        own = [each if len(batches) == 1 else self.items.columns(each) for each in batches.values()]
        matching = any(job.run.match for job in batches)
        items = self.items.put(Batch.concat(own), fresh, answers=matching)
        created = _created(items) if count_blanks(items.recorded["item"]) else []
        self._created += len(created)
        self._unseen.difference_update(items.offered["item"] if self._unseen else ())
        if self._strangers:
            first = batches.get(self._jobs[0], Batch())
            known = set(first["item"] if self._empty else items.recorded["item"])
            self._strangers -= {j for j, b in batches.items() if not known.isdisjoint(b["item"])}
        for job, outcome in outcomes.items():
            job.take(outcome, items, created)

    def finish(self) -> None:
        for job in self._jobs:
            job.flush()
            job.results.refuse_repeats()
        self.items.finish()
        for job in self._jobs:
            if job in self._strangers and job.offered and not job.stays_retracted:
                self._refuse(job)
        unreached = self._create_unreached_items()
        for job in self._jobs:
            job.finish(self._created + unreached)

    def _create_unreached_items(self) -> int:
        """A log can plan samples that it never reached."""
        unseen = sorted(self._unseen)
        known = self._tx.state.history(Item, self._name).lookup(unseen).events["item"]
        missing = sorted(set(unseen).difference(known))
        self.items.writer.put_all(Batch({"item": missing}))
        return len(missing)

    def _refuse(self, job: RunImport) -> None:
        if self._empty:
            raise InputError(
                f"The runs '{self._jobs[0].run.run}' and '{job.run.run}' share no item. Nothing "
                "was written. If they are pieces of one run, name it with --run, adding --map "
                "run= if a column names them. If they are on different benchmarks, append each "
                "with its own --dataset."
            )
        raise InputError(
            f"The new run '{job.run.run}' shares no item with the "
            f"{self._tx.state.count(Item, self._name):,} in the dataset '{self._name}'. Nothing "
            "was written. If it is on another benchmark, pass another --dataset; if the ids are "
            "in another column, pass --map item=COLUMN."
        )


def _created(items: Outcome) -> list[str]:
    if len(items.new) == len(items.offered) == items.recorded["item"].count(None):
        return items.offered["item"]
    written = set(items.new["item"])
    pairs = zip(items.offered["item"], items.recorded["item"], strict=True)
    return [item for item, known in pairs if known is None and item in written]
