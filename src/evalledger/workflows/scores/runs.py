"""Listing runs with their parameters and means."""

import math
from dataclasses import dataclass

from evalledger.compute.numerals import natural
from evalledger.derived.memo import remembered
from evalledger.derived.reading import Reading
from evalledger.derived.recording import record_look
from evalledger.errors import InputError
from evalledger.state.splits import check_both_or_neither, check_pool, guarded_splits
from evalledger.state.verdicts import stale_warnings
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.scores.choosing import (
    Described,
    Where,
    check_parameter,
    comparable,
    described_runs,
    matching,
)
from evalledger.workflows.scores.run_means import Asked, RunMean, mean_of
from evalledger.writers.tabular import Tabular


@dataclass(frozen=True, kw_only=True)
class ListedRun(RunMean, Described):
    pass


@dataclass(frozen=True, kw_only=True)
class RunList(Tabular):
    main_table = "runs"

    runs: list[ListedRun]
    metric: str
    by: str | None
    split: str | None
    pool: str | None
    withheld: int
    """Held-out items that the means leave out."""
    looks: int | None
    seen: int | None
    warnings: list[str]


@operation
def runs(
    ledger: Workspace,
    *,
    where: Where | None = None,
    dataset: str | None = None,
    metric: str = "score",
    by: str | None = None,
    split: str | None = None,
    pool: str | None = None,
    at: str | None = None,
) -> RunList:
    """List the runs whose parameters are as in `where`, each with its mean.

    `by` keeps those that have that parameter, in its order. The means leave out held-out items,
    so a listing is no look, unless `split` and `pool` name them.
    """
    check_both_or_neither(split, pool)
    present = ledger.state()
    state = ledger.state(at) if at else present
    withholding = split is None or ledger.held_out == "withhold"
    reading = Reading(state, present if withholding else None)
    known = remembered(state, "described runs", list[Described], described_runs)
    chosen = matching(known, dataset, where)
    if split and pool:
        freeze = reading.open_split(split).freeze
        check_pool(freeze, pool)
        chosen = [each for each in chosen if each.dataset == freeze.dataset]
    if by:
        check_parameter(known, by)
        chosen = sorted((c for c in chosen if c.value(by) is not None), key=lambda c: _place(c, by))

    guarded = [each.freeze.fingerprint for each in guarded_splits(present)] if withholding else []
    asked = Asked(
        metric, reading.split.freeze.fingerprint if reading.split else None, pool, guarded
    )
    with ledger.progress("Scoring runs", len(chosen)) as advance:
        means = []
        for each in chosen:
            means.append(mean_of(reading, each.run, asked))
            advance(1)
    if means and all(mean.lacks_metric for mean in means):
        raise InputError(str(means[0].figures.reason))

    stamp = record_look(ledger, "runs", reading)
    datasets = {showing.dataset for showing in reading.showings}
    stale = stale_warnings(each for mean in means for each in mean.stale)
    return RunList(
        runs=[
            ListedRun(**vars(run), **vars(mean.figures))
            for run, mean in zip(chosen, means, strict=True)
        ],
        metric=metric,
        by=by,
        split=reading.split.ref if reading.split else None,
        pool=pool,
        withheld=sum(len(reading.withheld(name)) for name in datasets),
        looks=stamp["looks"],
        seen=stamp["seen"],
        warnings=[*dict.fromkeys(reading.warnings), *stale, *stamp["warnings"]],
    )


def _place(run: Described, key: str) -> tuple[float, object]:
    """Numbers in their order, and then text."""
    value = comparable(run.value(key))
    return (value, natural("")) if isinstance(value, float) else (math.inf, natural(value or ""))
