"""`method: results`: trainval gets a baseline's informative failures, and test stays typical."""

from functools import cached_property
from typing import Any

import numpy as np

from evalledger.compute.selection.problem import POOLS, TEST, Baseline, Problem, Wishes
from evalledger.compute.selection.report import cell_names, coverage_report, reasons
from evalledger.compute.selection.results import most_cells, select
from evalledger.compute.selection.tally import UNPLACED, Flags, Ints
from evalledger.errors import InputError, Refused, listed
from evalledger.events.splits import Freeze
from evalledger.state.snapshot import State
from evalledger.state.verdicts import StaleScores, stale_message
from evalledger.workflows.splits.method import Choice, Labels, Method, as_bytes, exact, item_columns
from evalledger.workflows.splits.outcomes import Outcomes, read_outcomes
from evalledger.workflows.splits.params import ResultsParams


class ByResults(Method):
    params: ResultsParams

    def __init__(self, state: State, params: ResultsParams, read: Outcomes | None = None) -> None:
        self.outcomes = outcomes = read or read_outcomes(
            state, params.run, params.signal, params.diag_fingerprint, item_columns(params, "type")
        )
        if params.dataset not in (None, outcomes.dataset):
            raise InputError(
                f"The run '{params.run}' is on the dataset '{outcomes.dataset}', not "
                f"'{params.dataset}'. Remove `dataset`: the run decides it."
            )
        asked = params.floor_k if isinstance(params.floor_k, dict) else {}
        if unknown := sorted(asked.keys() - set(outcomes.types)):
            raise InputError(
                f"floor_k names {listed(unknown)}, but the run's types are "
                f"{listed(outcomes.types, 30)}. Check the spelling."
            )
        resolved = params.model_copy(update={"diag_fingerprint": outcomes.diag_fingerprint})
        super().__init__(state, resolved, outcomes.dataset, outcomes.planned, POOLS)
        self._group = self.group[outcomes.counted]
        self._chosen = np.bincount(self._group, minlength=self.group_count) > 0
        """The groups that the selection knows of: those with an item that is not excluded."""
        self.warnings += outcomes.warnings
        if outcomes.stale:
            self.warnings.append(stale_message(StaleScores.of(params.run, outcomes.stale)))

    def extend(self, state: State, base: Freeze | None, called: str | None = None) -> None:
        super().extend(state, base, called)
        vars(self).pop("problem", None)

    def refuse_unfit(self) -> None:
        if stale := self.outcomes.stale:
            raise Refused(stale_message(StaleScores.of(self.params.run, stale)), items=stale[:100])
        if not (self.outcomes.error_type >= 0).any():
            seen, run = self.outcomes, self.params.run
            cause = f"none of the failures of '{run}' is diagnosed as a defect (tier T2)"
            advice = "Diagnose them again, or use `signal: failures`"
            if not (seen.diag_fingerprint and seen.model_wrong):
                cause, advice = f"'{run}' has no scored failure", "Use `method: stratified`"
            raise Refused(f"There is no signal to choose pools by: {cause}. {advice}.")

    @cached_property
    def problem(self) -> Problem:
        seen, params = self.outcomes, self.params
        baseline = Baseline(
            group=(self._chosen.cumsum() - 1)[self._group],
            type=seen.type,
            wrong=seen.wrong,
            infrastructure=seen.infrastructure,
            error_type=seen.error_type,
            types=seen.types,
            error_types=seen.error_types,
        )
        wishes = Wishes(
            n_trainval=params.n_trainval,
            trainval_share=exact(params.trainval_share) if params.trainval_share else None,
            val_ratio=exact(params.val_ratio),
            floor_k=params.floor_k,
            epsilon=exact(params.epsilon),
            report_floor=params.report_floor,
            val_wrong_min=params.val_wrong_min,
            eval_min_per_class=params.eval_min_per_class or 0,
        )
        return Problem(baseline, wishes, self.fixed[self._chosen])

    def inputs(self) -> list[Any]:
        seen = self.outcomes
        arrays = (seen.type, seen.wrong, seen.infrastructure, seen.error_type)
        exclusions = [] if seen.counted.all() else [as_bytes(seen.counted)]
        return [seen.types, seen.tiers, *map(as_bytes, arrays), *exclusions]

    def choose(self) -> Choice:
        selection = select(self.problem)
        assignment = np.where(self.fixed == UNPLACED, TEST, self.fixed)
        assignment[self._chosen] = selection.assignment
        return Choice(assignment, selection.by_solver)

    def broken_by(self, assignment: Ints) -> list[str]:
        return super().broken_by(assignment) or self.problem.broken_by(assignment[self._chosen])

    def report(self, assignment: Ints) -> dict[str, Any]:
        report = coverage_report(self.problem, assignment[self._chosen])
        return report | {"tier_counts": self.outcomes.tiers}

    def beside_pools(self, report: dict[str, Any]) -> dict[str, Any]:
        seen = self.outcomes
        return {
            "baseline_val_accuracy": report["baseline_accuracy"]["val"],
            "correctness": dict(zip(seen.items["item"], (~seen.wrong).tolist(), strict=True)),
        }

    def most_cells(self, report: dict[str, Any]) -> int:
        covered: int = report["cells_covered"]
        return (
            covered if covered == report["cells_reachable"] else most_cells(self.problem, covered)
        )

    def traits(self) -> Labels:
        seen = self.outcomes
        plain = ["right", "wrong, but not signal", "an infrastructure failure"]
        cell = len(plain) + seen.type * len(seen.error_types) + seen.error_type
        trait = np.where(seen.error_type >= 0, cell, seen.wrong.astype(int) + seen.infrastructure)
        texts = [*plain, *(f"signal for {name}" for name in cell_names(self.problem))]
        return _with_others((texts, trait), seen.counted, "excluded")

    def reasons(self, assignment: Ints) -> Labels:
        found = reasons(self.problem, assignment[self._chosen])
        return _with_others(found, self._chosen, "every item of its group is excluded")


def _with_others(labels: Labels, labelled: Flags, otherwise: str) -> Labels:
    texts, codes = labels
    every = np.full(len(labelled), len(texts))
    every[labelled] = codes
    return [*texts, otherwise], every
