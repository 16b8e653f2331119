"""A ranking's tables, overall and by category, and what moved between two rankings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from evalledger.compute.estimate import Interval
from evalledger.compute.method import STATISTICS
from evalledger.compute.resampling import Resampling
from evalledger.compute.resampling.draws import Floats
from evalledger.compute.scores.trials import Trials
from evalledger.derived.reading import Reading
from evalledger.errors import InputError
from evalledger.projections.columns.shelf import Entry, Shelf
from evalledger.workflows.scores.attributes import Column, end_to_end
from evalledger.workflows.scores.pairing import trials_of
from evalledger.workflows.scores.sheet import Sheet
from evalledger.workflows.scores.strata import divide

MOST_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class RankedRun:
    run: str
    mean: float | None
    """With `ci`, as `score` gives it on these items."""
    ci: Interval | None
    ci_reason: str | None
    rank: int | None
    """By the mean. Equal means share the better rank, and a run with no score has none."""
    rank_interval: tuple[int, int]
    """The best and the worst rank that the data allow."""
    tied_with: list[str]
    """The runs from which it cannot be told apart, best first."""
    planned: int
    missing: int
    bounds: Interval | None
    """The lowest and highest mean that missing trials allow. None if nothing bounds it."""
    planned_ci: Interval | None
    """The interval that holds whatever the missing trials would have scored."""


@dataclass(frozen=True, kw_only=True)
class RankTable:
    main_table = "runs"

    items: int
    groups: int
    runs: list[RankedRun]
    """Best first."""
    pairs: int
    separated: int
    """How many of the pairs can be told apart."""


@dataclass(frozen=True, kw_only=True)
class CategoryRanks(RankTable):
    attribute: str
    value: str


@dataclass(frozen=True)
class RankMove:
    run: str
    before: RankedRun | None
    """None for a run that is new."""
    after: RankedRun | None
    """None for a run that is gone."""


def rank_tables(
    reading: Reading, sheets: Sequence[Sheet], metric: str, by: list[str], resampling: Resampling
) -> tuple[RankTable, list[CategoryRanks]]:
    """Overall, and in each category. They are kept under a digest of all that they come from."""
    names, columns = [sheet.name for sheet in sheets], [_of_items(name, sheets) for name in by]
    reading.note(names, [sheet.inputs(metric) for sheet in sheets], *columns)

    def make() -> Entry:
        runs = trials_of(sheets, metric)
        by_item = [s.each_item(run.worst().scores) for s, run in zip(sheets, runs, strict=True)]
        overall = _table(names, runs, by_item, resampling)
        categories = [
            table
            for name, column in zip(by, columns, strict=True)
            for table in _category_tables(name, column, sheets, runs, by_item, resampling)
        ]
        return {"tables": msgspec.to_builtins((overall, categories), enc_hook=float)}

    key = ["rank tables", STATISTICS, by, vars(resampling), reading.digest()]
    kept = Shelf(reading.state).fetch(key, make)["tables"]
    return msgspec.convert(kept, tuple[RankTable, list[CategoryRanks]])


def _table(
    names: Sequence[str], runs: Sequence[Trials], by_item: Sequence[Floats], resampling: Resampling
) -> RankTable:
    from evalledger.compute.ranking import order_runs, places  # late, as it imports SciPy

    means = [run.mean(resampling) for run in runs]
    sign = -1 if runs[0].better == "lower" else 1
    ranks = places([mean.value and sign * mean.value for mean in means])
    # Taken best first, the runs get the same draws whatever they are called.
    best_first = sorted(range(len(runs)), key=lambda at: ranks[at] or len(runs) + 1)
    order = order_runs(
        [runs[at] for at in best_first], resampling, [by_item[at] for at in best_first]
    )
    ranked = [
        RankedRun(
            run=names[at],
            mean=means[at].value,
            ci=means[at].ci,
            ci_reason=means[at].ci_reason,
            rank=ranks[at],
            rank_interval=order.rank_interval(place),
            tied_with=[names[best_first[other]] for other in order.tied_with(place)],
            planned=len(runs[at]),
            missing=int(np.count_nonzero(runs[at].missing)),
            bounds=runs[at].bounds() if runs[at].bounded or ranks[at] else None,
            planned_ci=runs[at].planned_ci(resampling),
        )
        for place, at in enumerate(best_first)
    ]
    return RankTable(
        items=len(by_item[0]),
        groups=int(np.count_nonzero(np.bincount(runs[0].groups))),
        runs=ranked,
        pairs=len(runs) * (len(runs) - 1) // 2,
        separated=int(order.ahead.sum()),
    )


def _category_tables(
    attribute: str,
    column: Column,
    sheets: Sequence[Sheet],
    runs: Sequence[Trials],
    by_item: Sequence[Floats],
    resampling: Resampling,
) -> Iterator[CategoryRanks]:
    strata = divide(attribute, column)
    if len(strata) * len(runs) > MOST_ROWS:
        raise InputError(
            f"{len(runs):,} runs in {len(strata):,} values of '{attribute}' make more than "
            f"{MOST_ROWS:,} rows. Use a coarser attribute, or fewer runs."
        )
    for value, items in strata.items():
        chosen = column.codes == column.codes[items[0]]
        parts = [run[sheet.each_trial(chosen)] for sheet, run in zip(sheets, runs, strict=True)]
        names, scores = [sheet.name for sheet in sheets], [each[items] for each in by_item]
        table = _table(names, parts, scores, resampling)
        yield CategoryRanks(attribute=attribute, value=value, **vars(table))


def _of_items(attribute: str, sheets: Sequence[Sheet]) -> Column:
    """Each item's value. Results may state it, if all that do agree."""
    items = sum(len(part.roster) for part in sheets[0].parts)
    stated = [(sheet, column) for sheet in sheets if (column := sheet.column(attribute))]
    stated = stated or [(sheets[0], sheets[0].required_column(attribute))]
    joined = end_to_end([column for _, column in stated]).merged(attribute)
    item = np.concatenate([sheet.each_trial(np.arange(items)) for sheet, _ in stated])
    item, said = item[joined.codes > 0], joined.codes[joined.codes > 0]
    codes = np.zeros(items, dtype=np.int64)
    codes[item] = said
    if len(differing := item[codes[item] != said]):
        raise InputError(
            f"The results of item {sheets[0].ids[differing[0]]} differ in '{attribute}', so the "
            "runs would be ranked on different items. Give --by an attribute of the items."
        )
    return Column(joined.values, codes)


def moves(before: RankTable, after: RankTable) -> list[RankMove]:
    """The runs whose mean, rank or range of ranks changed."""

    def standing(run: RankedRun | None) -> object:
        return run and (run.mean and round(run.mean, 10), run.rank, run.rank_interval)

    then, now = ({run.run: run for run in table.runs} for table in (before, after))
    found = (RankMove(name, then.get(name), now.get(name)) for name in now | then)
    return [move for move in found if standing(move.before) != standing(move.after)]
