"""Ranking many runs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evalledger import Ledger
from evalledger.cli import figures
from evalledger.cli.command import At, command
from evalledger.cli.figures import given, number, span
from evalledger.cli.output import table

if TYPE_CHECKING:
    from evalledger.workflows.scores.rank import Ranking
    from evalledger.workflows.scores.rank_tables import RankedRun, RankMove, RankTable

Runs = Annotated[
    list[str] | None, Argument(help="All of the dataset's, if left out.", metavar="[RUN]...")
]
Dataset = Annotated[str | None, Option(help="The dataset, if the runs are on several.")]


def _show(result: "Ranking") -> Iterator[str]:
    where = figures.on_pool(result.split, result.pool) or f" on {result.dataset or 'their tasks'}"
    first = "lowest" if result.better == "lower" else "highest"
    yield from _show_table(
        f"{len(result.runs):,} runs{where}, {first} {result.metric} first", result
    )
    for part in result.by:
        yield ""
        yield from _show_table(f"{part.attribute} {part.value}", part)
    if result.moved is not None:
        yield ""
        yield from _show_moves(result.moved)
    level = f"{100 * result.confidence:g}%"
    yield f"A table's possible ranks all hold together at {level}, paired by item."
    yield from figures.method(result)


def _show_table(title: str, ranks: "RankTable") -> Iterator[str]:
    yield f"{title}: {ranks.items:,} items, {ranks.groups:,} groups."
    rows = {run.run: row for row, run in enumerate(ranks.runs, 1)}
    header = ["#", "run", "mean", "interval", "possible ranks", "not told from #"]
    header += ["missing", "over plan"] * any(run.missing for run in ranks.runs)
    yield from table(
        header,
        (
            [
                rows[run.run],
                run.run,
                number(run.mean),
                span(run.ci),
                _range(*run.rank_interval),
                _ranges([rows[other] for other in run.tied_with]),
                run.missing or None,
                span(run.planned_ci) if run.missing else "",
            ][: len(header)]
            for run in ranks.runs
        ),
    )
    for reason in dict.fromkeys(run.ci_reason for run in ranks.runs if run.ci_reason):
        yield f"Where there is no interval, {reason}."
    yield f"{ranks.separated:,} of {ranks.pairs:,} pairs can be told apart."


def _show_moves(moved: list["RankMove"]) -> Iterator[str]:
    def standing(run: "RankedRun | None") -> str:
        if run is None:
            return "absent"
        return f"{number(run.mean)}, rank {run.rank or 'none'} ({_range(*run.rank_interval)})"

    if not moved:
        yield "Nothing has moved."
        return
    rows = ([move.run, standing(move.before), standing(move.after)] for move in moved)
    yield from table(["moved", "from", "to"], rows)


def _range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}-{high}"


def _ranges(numbers: list[int]) -> str:
    """Ascending numbers, as `1-3, 5`."""
    among = set(numbers)
    starts, ends = ([n for n in numbers if n + step not in among] for step in (-1, 1))
    return ", ".join(map(_range, starts, ends))


@command("Scores", show=_show, example="ledger rank --where task=math --by type", looks=True)
def rank(
    ledger: Ledger,
    runs: Runs = None,
    dataset: Dataset = None,
    where: figures.Where = None,
    by: Annotated[
        list[str] | None,
        Option(help="Also rank within each value of an item's attribute.", metavar="ATTRIBUTE"),
    ] = None,
    split: figures.Split = None,
    pool: figures.Pool = None,
    metric: figures.Metric = None,
    allow_selection_bias: Annotated[
        bool, Option("--allow-selection-bias", help="Accept the run that chose the pool.")
    ] = False,
    since: Annotated[
        str | None, Option(help="Say what has moved since then.", metavar="COMMIT|DATE")
    ] = None,
    record: figures.Record = None,
    seed: figures.Seed = None,
    iterations: figures.Iterations = None,
    confidence: figures.Confidence = None,
    at: At = None,
) -> "Ranking":
    """Put runs in order, with the ranks that each could hold and those it cannot be told from.

    With --at, it also says what has moved since then.
    """
    return ledger.rank(**given(locals() | {"where": figures.conditions(where)}))
