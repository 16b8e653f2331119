"""Pinning an imported run's plan, and extending it when later rows reach beyond it."""

from functools import cached_property
from itertools import chain
from typing import Any

from evalledger.errors import InputError, listed
from evalledger.events.batch import Batch, distinct
from evalledger.events.items import Item
from evalledger.events.results import (
    MOST_REPETITIONS,
    PlannedDataset,
    PlannedItem,
    PlannedRepetition,
    Result,
    Run,
)
from evalledger.events.retractions import Retraction
from evalledger.readers import Hints
from evalledger.state.history import History
from evalledger.state.plans import dataset_as_planned, planned_items
from evalledger.state.snapshot import State
from evalledger.state.splits import check_both_or_neither, find_split, pool_items
from evalledger.state.transaction import Transaction
from evalledger.workflows.append.request import Request

MOST_UNTRIED = 10_000_000


class Planning:
    def __init__(
        self, tx: Transaction, run: Run, request: Request, hints: list[Hints], *, new: bool
    ) -> None:
        self._tx, self._run, self._request, self._hints, self._new = tx, run, request, hints, new
        self.source, self.declared = self._declared()
        """Where the plan comes from, and its items unless that is the whole dataset."""
        self._listed = tx.state.history(PlannedItem, run.run)
        self._beyond: list[str] = []
        self._seen: set[int] = set()
        self._fresh_items = self._fresh_rows = self._items = self._repetitions = 0

    @cached_property
    def _pinned(self) -> State | None:
        return None if self._new else dataset_as_planned(self._tx.state, self._run)

    @cached_property
    def _then(self) -> History | None:
        return self._pinned.history(Item, self._run.dataset) if self._pinned else None

    def cover(self, new: Batch, created: list[str]) -> None:
        """Plan the trials of new results, in key order. The append adds the items `created`."""
        if not (fresh := new["item"]):
            return
        self._seen.update(distinct(new["repetition"]))
        self._fresh_rows += len(fresh)
        self._fresh_items += len(set(fresh)) if len(self._seen) > 1 else len(fresh)
        if self.declared is not None:
            outside = [item for item in fresh if item not in self.declared]
            if outside and self._request.pool:
                raise InputError(
                    f"These results are for items outside {self.source}: "
                    f"{listed(sorted(set(outside)))}. Nothing was written. Leave out those rows, "
                    "or --split and --pool."
                )
            self._beyond += self._unplanned(outside)
        elif not self._new:
            created = sorted(set(created).intersection(fresh)) if created else []
            self._beyond += self._unplanned(created if self._pinned is self._tx.state else fresh)

    def finish(self, created: int) -> tuple[dict[str, Any] | None, str | None]:
        """Record the plan. Returns what it is or what it gained, and the same in words."""
        tx, run = self._tx, self._run
        items = self._unplanned(sorted(self.declared or ())) + self._beyond
        tx.add_rows(PlannedItem, run.run, rows=Batch({"item": items}))
        repetitions = self._plan_repetitions()
        self._items = len(items)
        if not self._new:
            self._refuse_untried(repetitions)
            if not items and not repetitions:
                return None, None
            gained = {"extended": True, "items": len(items), "repetitions": repetitions}
            return gained, (
                f"These rows extend the plan of '{run.run}' by {len(items):,} item(s) and "
                f"{repetitions} repetition(s)."
            )
        count = len(items)
        if self.declared is None:
            tx.add(PlannedDataset(run=run.run, dataset=run.dataset))
            count = tx.state.count(Item, run.dataset) + created
        self._items, trials = count, count * repetitions
        self._refuse_untried(repetitions - 1)
        plan = {"extended": False, "items": count, "repetitions": repetitions, "trials": trials}
        return plan, (
            f"{count:,} items ({self.source}) × {repetitions} repetition(s) = {trials:,} trials."
        )

    def trials(self) -> int:
        """How many the run has once `finish` has extended its plan."""
        before = 0 if self._new else len(planned_items(self._tx.state, self._run))
        return (before + self._items) * self._repetitions

    def _declared(self) -> tuple[str, set[str] | None]:
        request, state = self._request, self._tx.state
        check_both_or_neither(request.split, request.pool)
        if request.split and request.pool:
            split = find_split(state, request.split)
            if split.freeze.dataset != self._run.dataset:
                raise InputError(
                    f"{split.ref} divides the dataset '{split.freeze.dataset}', and this run is on "
                    f"'{self._run.dataset}'. Pass --dataset {split.freeze.dataset}."
                )
            items = pool_items(state, split.freeze, request.pool)
            return f"the pool {request.pool} of {split.ref}", set(items)
        logged = [each.planned_items for each in self._hints]
        if logged and all(items is not None for items in logged):
            return "as the log planned", {item for items in logged for item in items or ()}
        return f"the whole dataset '{self._run.dataset}'", None

    def _unplanned(self, items: list[str]) -> list[str]:
        items = list(dict.fromkeys(items))
        for history in filter(None, (self._listed, self._then) if items else ()):
            planned = set(history.lookup(items).live["item"])
            items = [item for item in items if item not in planned]
        return items

    def _plan_repetitions(self) -> int:
        """Plan the numbers seen in new rows and as many as were declared. Returns how many more.

        A declared repetition's number is a guess until a row uses it, so a new number takes the
        place of an unused one: with 1, 2 and 3 planned, rows for 0 and 1 make the plan 0, 1 and 2.
        """
        tx, run, seen = self._tx, self._run.run, self._seen
        before = {each.repetition: each for each in tx.state.events(PlannedRepetition, leads=[run])}
        self._refuse_row_numbers(len(seen.difference(before)))
        if before and not seen.issubset(before):
            seen = seen | _attempted(tx.state, run)
        size = self._repetitions = self._size(max(len(seen), len(before), 1))
        counted = range(0 if 0 in seen else 1, size + 1)
        numbers = list(dict.fromkeys(chain(seen, before, counted)))[:size]
        tx.add(*(PlannedRepetition(run=run, repetition=n) for n in numbers if n not in before))
        tx.add(*(Retraction.of(before[n], "renumbered") for n in before.keys() - numbers))
        return size if self._new else size - len(before)

    def _refuse_row_numbers(self, numbers: int) -> None:
        """Real repetitions are shared among items. These would leave nearly every trial missing."""
        items, rows = self._fresh_items, self._fresh_rows
        declared = self._request.repetitions or any(each.repetitions for each in self._hints)
        unshared = (numbers == rows and items > 2) or (numbers > 10 and rows * 10 < numbers * items)
        if unshared and not declared:
            samples = " --on-repeat repetitions" if rows > items else ""
            raise InputError(
                f"The repetition (or trial, or epoch) has {numbers:,} values in {rows:,} rows, "
                f"which would plan {numbers * items:,} trials. That column probably numbers the "
                f"rows: leave it unread with `--map repetition={samples}`. If every item was to be "
                "tried that often, say so with --repetitions. Nothing was written."
            )

    def _refuse_untried(self, further: int) -> None:
        """Every figure lays out the whole plan, so a small file must not make a vast one."""
        trials = self.trials() // self._repetitions * further if further else 0
        if trials - self._fresh_rows > MOST_UNTRIED:
            raise InputError(
                f"{self._repetitions:,} repetitions would add {trials:,} trials to the plan, for "
                f"{self._fresh_rows:,} rows. An append may leave {MOST_UNTRIED:,} without a row. "
                "Check --repetitions, or leave a column that only numbers the rows unread, with "
                "`--map repetition=`. Nothing was written."
            )

    def _size(self, least: int) -> int:
        given = self._request.repetitions
        if given is not None and given < least:
            raise InputError(f"--repetitions is {given}, but the run has {least}.")
        size: int = given or max([least, *(each.repetitions or 0 for each in self._hints)])
        if size > MOST_REPETITIONS:
            raise InputError(
                f"A run may have {MOST_REPETITIONS:,} repetitions, and this one would have "
                f"{size:,}. If that column only numbers the rows, leave it unread with --map "
                "repetition=."
            )
        return size


def _attempted(state: State, run: str) -> set[int]:
    windows = state.history(Result, run).scan(())
    return {number for window in windows for number in window.live["repetition"]}
