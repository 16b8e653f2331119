"""Many runs in order, with the ranks that each could hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from evalledger.compute.method import STATISTICS
from evalledger.compute.resampling import Resampling
from evalledger.compute.scores.trials import Direction
from evalledger.derived.derivation import POSITIONAL, Derivation
from evalledger.derived.figure import NOT_STORED
from evalledger.derived.reading import Reading
from evalledger.derived.recording import derive
from evalledger.errors import Damaged, InputError, LedgerError, listed
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.scores.alike import common_scale
from evalledger.workflows.scores.choosing import Where, conditions_of, described_runs
from evalledger.workflows.scores.figure import Params, Resampled, how_made, names
from evalledger.workflows.scores.pairing import read_together
from evalledger.workflows.scores.rank_entrants import Entrants, entrants
from evalledger.workflows.scores.rank_tables import (
    CategoryRanks,
    RankMove,
    RankTable,
    moves,
    rank_tables,
)
from evalledger.workflows.scores.sheet import Sheet

MOST_RUNS = 1000


@dataclass(frozen=True, kw_only=True)
class RankParams(Params, Entrants):
    pool: str | None = None
    metric: str = "score"
    by: list[str] = field(default_factory=list)
    allow_selection_bias: bool = False


@dataclass(frozen=True, kw_only=True)
class Ranking(Resampled, RankTable):
    main_table = "runs"

    dataset: str | None
    """None for runs that are made of tasks."""
    pool: str | None
    metric: str
    better: Direction
    """None if nobody has said which way is better. The highest then goes first."""
    by: list[CategoryRanks]
    """Each table holds at the stated level on its own."""
    moved: list[RankMove] | None = field(default=None, metadata=NOT_STORED)
    """What changed from `since` to this ranking, or with `at` alone, from it to the present."""


@operation
def rank(
    ledger: Workspace,
    runs: str | Sequence[str] = (),
    *,
    dataset: str | None = None,
    where: Where | None = None,
    by: str | Sequence[str] = (),
    split: str | None = None,
    pool: str | None = None,
    metric: str = "score",
    allow_selection_bias: bool = False,
    seed: int = Resampling.seed,
    iterations: int = Resampling.iterations,
    confidence: float = Resampling.confidence,
    since: str | None = None,
    at: str | None = None,
    record: bool | None = None,
) -> Ranking:
    """Rank the named runs, or all of a dataset's, and record it.

    All the ranges of ranks hold together, whatever the missing trials would have scored.
    """
    params = RankParams(
        resampling=Resampling(seed=seed, iterations=iterations, confidence=confidence),
        runs=sorted(names(runs)),
        dataset=dataset,
        where=conditions_of(where),
        by=names(by),
        split=split,
        pool=pool,
        metric=metric,
        allow_selection_bias=allow_selection_bias,
    )
    if since is not None:
        try:
            ledger.state(since)  # a bad one is refused before anything is recorded
        except InputError as error:
            raise InputError(str(error).replace("--at", "--since")) from None
    result = derive(ledger, RANK, params, at=at, record=record)
    if since is None and at is None:
        return result
    try:
        other = _at_another_time(ledger, replace(params, dataset=result.dataset), since)
    except Damaged:
        raise
    except LedgerError as error:
        when = "now" if since is None else f"at {since}"
        warning = f"What moved is not known, as the runs cannot be ranked {when}. {error}"
        return replace(result, warnings=[*result.warnings, warning])
    moved = moves(result, other) if since is None else moves(other, result)
    return replace(result, moved=moved, looks=other.looks or result.looks)


def _at_another_time(ledger: Workspace, params: RankParams, at: str | None) -> Ranking:
    """Of those of the runs that exist then. It is recorded only if it is a look."""
    known = {each.run for each in described_runs(ledger.state(at))}
    runs = [run for run in params.runs if run in known] or params.runs
    aside = replace(RANK, decides=lambda params: False)
    return derive(ledger, aside, replace(params, runs=runs), at=at)


def compute(reading: Reading, params: RankParams) -> Ranking:
    runs, dataset = entrants(reading, params, params.split)
    if len(runs) > MOST_RUNS:
        raise InputError(
            f"There are {len(runs):,} runs, and rank takes up to {MOST_RUNS:,}. "
            "Choose some with --where."
        )
    sheets = read_together(
        reading,
        runs,
        params.split,
        params.pool,
        attributes=params.by,
        metric=params.metric,
        allow_selection_bias=params.allow_selection_bias,
    )
    better = common_scale(sheets, params.metric).better
    overall, by = rank_tables(reading, sheets, params.metric, params.by, params.resampling)
    reading.warnings += _cautions(sheets, params.metric, better)
    return Ranking(
        **how_made(reading, params),
        **vars(overall),
        dataset=dataset,
        pool=params.pool,
        metric=params.metric,
        better=better,
        by=by,
    )


def _cautions(sheets: Sequence[Sheet], metric: str, better: Direction) -> list[str]:
    warnings = []
    if partial := [sheet.name for sheet in sheets if sheet.unattempted.any()]:
        warnings.append(
            f"Not every trial was attempted by {listed(partial)}. Runs are ranked on all the items "
            "that any of them plans; name other runs, or a pool, to rank on fewer."
        )
    if better is None:
        warnings.append(
            f"Nothing says which way {metric} is better, so the highest goes first. To change "
            f"that, append the results again with --lower-is-better {metric}."
        )
    return warnings


RANK = Derivation(
    command="rank",
    method=STATISTICS,
    params=RankParams,
    compute=compute,
    subject=RankParams.subject,
    options={"runs": POSITIONAL},
)
