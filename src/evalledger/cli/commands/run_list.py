"""Listing runs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evalledger import Ledger
from evalledger.cli import figures
from evalledger.cli.command import At, command
from evalledger.cli.figures import given, number, span
from evalledger.cli.output import table

if TYPE_CHECKING:
    from evalledger.workflows.scores.runs import ListedRun, RunList

_PARAMETERS_SHOWN = 6
_REASONS_SHOWN = 5


def _show(result: "RunList") -> Iterator[str]:
    if not result.runs:
        yield "No run matches."
        return
    names = {run.run for run in result.runs}
    runs = [run for run in result.runs if run.part_of not in names]
    keys = sorted({key for run in runs for key in run.params} - {result.by})
    varying = [key for key in keys if len({str(run.params.get(key)) for run in runs}) > 1]
    shown = [*filter(None, [result.by]), *varying[:_PARAMETERS_SHOWN]]
    columns: dict[str, list[Any]] = {"run": [run.run for run in runs]}
    columns |= {key: [run.value(key) for run in runs] for key in ["dataset", *shown]}
    figured = [_figures(run, result.metric) for run in runs]
    every = [*columns.items(), *((name, [row[name] for row in figured]) for name in figured[0])]
    kept = [(name, cells) for name, cells in every if any(c not in (None, "") for c in cells)]
    yield from table([name for name, _ in kept], zip(*(cells for _, cells in kept), strict=True))

    if alike := [f"{key}={runs[0].params[key]}" for key in keys if key not in varying]:
        yield f"All have {', '.join(alike)}"[:200]
    if more := varying[_PARAMETERS_SHOWN:]:
        yield f"They also differ in {', '.join(more)}; --json has every parameter."
    if tasks := len(result.runs) - len(runs):
        yield f"{tasks:,} runs of single tasks are not shown; --where task=NAME lists one task's."
    reasons = [f"{run.run}: {run.reason}" for run in runs if run.reason]
    yield from reasons[:_REASONS_SHOWN]
    if result.withheld:
        yield f"The means leave out {result.withheld:,} held-out items; --pool names them."
    yield f"95% intervals over groups{figures.on_pool(result.split, result.pool)}."


def _figures(run: "ListedRun", metric: str) -> dict[str, Any]:
    own = ", ".join(f"{each.name} {number(each.value)}" for each in run.logged)
    return {
        "trials": run.planned,
        "missing": run.missing or None,
        "excluded": run.excluded or None,
        f"mean {metric}".removesuffix(" score"): number(run.mean),
        "interval": span(run.ci),
        "over plan": span(run.planned_ci) if run.missing else None,
        "its file gives": own,
    }


@command("Scores", show=_show, example="ledger runs --where model=small --by step")
def runs(
    ledger: Ledger,
    where: figures.Where = None,
    dataset: Annotated[str | None, Option(help="Only the runs on this dataset.")] = None,
    metric: figures.Metric = None,
    by: Annotated[
        str | None, Option(help="Show the metric across this parameter.", metavar="PARAMETER")
    ] = None,
    split: figures.Split = None,
    pool: figures.Pool = None,
    at: At = None,
) -> "RunList":
    """List runs with their parameters and means."""
    return ledger.runs(**given(locals() | {"where": figures.conditions(where)}))
