"""One run's share of an append: its attempts, its plan and its settings."""

import shlex
from dataclasses import replace
from functools import cached_property
from typing import Any

from evalledger.errors import InputError
from evalledger.events.batch import Batch, count_blanks, distinct, filled
from evalledger.events.items import Item
from evalledger.events.results import Result, Run
from evalledger.events.runs import RunParameter, StatedFigure
from evalledger.state.reconcile import Outcome
from evalledger.state.transaction import Transaction
from evalledger.workflows.append.destinations import RunDestination
from evalledger.workflows.append.intake import Intake
from evalledger.workflows.append.items import STATED
from evalledger.workflows.append.planning import Planning
from evalledger.workflows.append.repeats import Repeats, after_recorded
from evalledger.workflows.append.rescoring import Rescoring
from evalledger.workflows.append.result_rows import Survey
from evalledger.workflows.append.run_names import RowSet
from evalledger.workflows.append.run_settings import check_recorded_scores, settings
from evalledger.workflows.append.score_checks import ScoreChecks
from evalledger.workflows.append.stated_items import OF_ITEM
from evalledger.workflows.append.totals import TotalCheck


class RunImport:
    def __init__(self, tx: Transaction, to: RunDestination, rows: Intake, survey: Survey) -> None:
        self.tx, self.to, self.rows = tx, to, rows
        self.run = settings(to, rows, survey)
        self._repeats = Repeats(rows, max(survey.repetitions) - min(survey.repetitions) + 1)
        self.results = tx.writer(Result, to.name, policy=rows.request.policy, origins=self._repeats)
        self.planning = Planning(tx, self.run, rows.request, to.hints, new=to.recorded is None)
        self._checks = ScoreChecks(tx.state, self.run, rows)
        self._rescoring = Rescoring(tx, self.run, supersede=rows.request.supersede)
        self._totals = [
            TotalCheck(self.run, rows, each)
            for each in to.sets
            if each.hints.totals and not rows.request.where and _has_own_totals(each, rows, survey)
        ]
        earlier = Batch() if to.recorded else tx.state.history(Run).lookup([to.name]).events
        same = self.run.model_dump(exclude={"matcher", "replaces"}).items()
        runs = (Run.from_row((), row).model_dump().items() for row in earlier.rows())
        self.stays_retracted = any(all(each in run for each in same) for run in runs)
        """Whether this only repeats a retracted run, as far as `look_at` has seen."""
        if rows.request.restore or rows.request.supersede:
            self.stays_retracted = False
        self.plan: dict[str, Any] | None = None
        self.plan_in_words: str | None = None
        self.notes: list[str] = []
        self.exists = to.recorded is not None
        self.offered = self.waiting = 0
        self._retry_batches = survey.retry_batches
        self._unwritten: list[Batch] = []
        self._replaced: set[Any] = set()
        self._met = self._retried = 0

    def look_at(self, batch: Batch) -> None:
        """One new row starts a retracted run again, and then every row of the input is live."""
        if self.stays_retracted and self.results.check(_outcomes(self._keyed(batch))).new:
            self.stays_retracted = False

    def check(self, batch: Batch) -> Outcome:
        self._checks.stated_scores(batch)
        self.offered += len(batch)
        if self._totals:
            numbered = self._repeats.numbered(batch)
            for total in self._totals:
                total.add(numbered)
        again = self.to.recorded is None and not self.stays_retracted
        batch = self._keyed(batch)
        outcome = self.results.check(_outcomes(batch), revive=again)
        self._rescoring.put(batch, outcome)
        return outcome

    def take(self, outcome: Outcome, items: Outcome, created: list[str]) -> None:
        """New rows wait for `flush`, so that runs which share a file do not get tiny segments."""
        new = outcome.new
        self.results.write(replace(outcome, new=Batch()))
        self._unwritten.append(new)
        self.waiting += len(new)
        self._met += len(outcome.offered) - count_blanks(outcome.recorded["item"])
        self._retried += _later_attempts(new)
        if self._range_changes:
            self._replaced.update(new.keys(Result.key_fields))
        self.planning.cover(new, created)
        if self.run.match and new:
            answers = Batch({"answer": filled(items.recorded["answer"], items.offered["answer"])})
            self._checks.predictions(
                new, answers.aligned(items.offered["item"], new["item"])["answer"]
            )

    def flush(self) -> None:
        self.results.write(Outcome(Batch(), Batch(), Batch.concat(self._unwritten)))
        self._unwritten, self.waiting = [], 0

    def finish(self, created: int) -> None:
        """`created` is how many items the append adds to the dataset."""
        self._checks.finish()
        if not self.exists and not self._starts():
            return
        self.exists = True
        self._record_run()
        self.plan, self.plan_in_words = self.planning.finish(created)
        self.notes += filter(None, [self._attempts_note(), *self._rescoring.notes()])
        if self.results.corrections and self.left_over:
            self._refuse_a_blend()
            self.notes.append(
                f"{self.left_over:,} other result(s) of '{self.run.run}' stay as recorded."
            )

    @cached_property
    def figures(self) -> list[StatedFigure]:
        """The totals that the files state. Asking refuses a file whose rows do not give its own."""
        planned = self.planning.trials() if self._totals else 0
        return [figure for total in self._totals for figure in total.figures(planned)]

    @cached_property
    def left_over(self) -> int:
        """How many of the recorded results the input, once all read, has no row for."""
        return self.tx.state.count(Result, self.run.run) - self._met

    @property
    def changes_model(self) -> bool:
        if not self.results.corrections or self.to.recorded is None:
            return False
        stated = self.tx.state.history(RunParameter).lookup([self.run.run]).live
        before = dict(stated.keys(["name", "value"])).get("model")
        now = (self.to.logged_parameters | self.rows.request.param).get("model", before)
        return self.to.recorded.target not in (None, self.run.target) or str(before or now) != str(
            now
        )

    @property
    def _range_changes(self) -> bool:
        before = self.to.recorded or self.run
        return (self.run.score_min, self.run.score_max) != (before.score_min, before.score_max)

    def _keyed(self, batch: Batch) -> Batch:
        batch = self._repeats.numbered(batch)
        if self.rows.request.retries:
            batch = after_recorded(batch, self.results.history, self._retry_batches)
        if self.run.match and "score" in batch and "prediction" in batch:
            batch = self._without_derived_scores(batch)
        return batch

    def _without_derived_scores(self, batch: Batch) -> Batch:
        """An exported score that only repeats the match is no fact, unless recorded as one."""
        scored = [*Result.key_fields, "score"]
        items = self.tx.state.history(Item, self.run.dataset).lookup(batch["item"]).live
        items = items.select(["item", "answer"])
        answers = filled(batch["answer"], items.aligned(items["item"], batch["item"])["answer"])
        matched = self.run.matched_scores(batch["prediction"], answers)
        recorded = set(self.results.history.lookup(batch["item"]).live.keys(scored))
        scores = [
            None if row[-1] == match and row not in recorded else row[-1]
            for row, match in zip(batch.keys(scored), matched, strict=True)
        ]
        return batch.with_columns({"score": scores})

    def _starts(self) -> bool:
        """A log that only plans starts a run too."""
        if self.stays_retracted and not self.results.outdated:
            self.rows.warnings.append(
                f"The run '{self.run.run}' was retracted, and stays so. --restore brings it back."
            )
        return not self.stays_retracted and bool(self.offered or self.planning.declared)

    def _record_run(self) -> None:
        request = self.rows.request
        if self.to.recorded is None:
            self.tx.add(self.run, supersede=request.supersede)
            return
        if self._range_changes:
            check_recorded_scores(self.tx.state, self.run, self._replaced)
        writer = self.tx.writer(Run, policy=request.policy)
        writer.put(Batch.from_rows([self.run.to_row()]))
        if writer.outdated:
            self.rows.warnings.append(
                f"These settings of the run were corrected earlier, and stay so:{writer.outdated}"
                "Pass --restore to bring them back."
            )

    def _refuse_a_blend(self) -> None:
        if self.changes_model:
            raise InputError(
                f"These results are another model's, and replace only some of '{self.run.run}': "
                f"{self.left_over:,} of the earlier model's would stay. Nothing was written. Give "
                "them another --run, or withdraw it first: ledger retract "
                f"{shlex.quote(self.run.run)} --reason replaced"
            )

    def _attempts_note(self) -> str | None:
        count = self.results.added if self.rows.request.retries else self._retried
        if not count:
            return None
        rule = "the first that completed stands"
        if self.run.stands == "first":
            rule = "the first stands (change that with --stands first-completed)"
        return f"{count:,} row(s) are further attempts at a trial. All are kept, and {rule}."


def _has_own_totals(each: RowSet, rows: Intake, survey: Survey) -> bool:
    """One total over several runs is the figure of none of them."""
    return bool(rows.inputs[each.input].hints.runs) or len(survey.inputs[each.input].runs) < 2


def _outcomes(batch: Batch) -> Batch:
    return batch.without("run", *STATED, *(n for n in batch.columns if n.startswith(OF_ITEM)))


def _later_attempts(results: Batch) -> int:
    if len(distinct(results["attempt"])) < 2:
        return 0
    return len(results) - len(set(results.keys(["item", "repetition"])))
