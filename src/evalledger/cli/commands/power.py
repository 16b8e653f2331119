"""The `power` command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evalledger import Ledger
from evalledger.cli.command import At, command
from evalledger.cli.figures import Metric, Record, given, number

if TYPE_CHECKING:
    from evalledger.workflows.scores.power import Power

Number = float | None
Text = str | None


def _noise(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Noise: a pilot, or stated rates")


def _show(result: "Power") -> Iterator[str]:
    wrong = result.wrong_items_needed
    if result.difference:
        among = f", of which {wrong:,} wrong" if wrong is not None and not result.fix_rate else ""
        yield (
            f"A difference of {result.difference:g} needs {result.groups_needed:,} groups "
            f"({result.items_needed:,} items{among})."
        )
    if result.fix_rate:
        yield (
            f"A candidate that fixes {100 * result.fix_rate:g}% of the wrong items and breaks none "
            f"needs {wrong:,} wrong items."
        )
    if result.groups:
        smallest = number(result.detectable_difference)
        found = f"{result.groups:,} groups can detect a difference of {smallest}"
        yield f"{result.reason or found}."
    yield f"Power {result.power:.0%}, two-sided at {result.alpha:g}, paired."
    if result.difference or result.groups:
        yield f"The noise is from {result.basis}."
        yield (
            f"Standard deviation {result.sd:.3g}, group size {result.group_size:.3g}, "
            f"intraclass correlation {result.icc:.2g}, design effect {result.design_effect:.3g}."
        )


@command(
    "Scores", show=_show, example="ledger power --difference 0.05 --baseline pilot", looks=True
)
def power(
    ledger: Ledger,
    difference: Annotated[Number, Option(help="Find the groups that this gain needs.")] = None,
    fix_rate: Annotated[
        Number, Option(help="Find the wrong items needed if this share gets fixed.")
    ] = None,
    groups: Annotated[int | None, Option(help="Find the difference that they detect.")] = None,
    split: Annotated[Text, Option(help="With --pool: the same for a pool.")] = None,
    pool: Annotated[Text, Option(help="The pool of --split.")] = None,
    power: Annotated[float, Option(help="The chance of finding a true difference.")] = 0.8,
    confidence: Annotated[Number, Option(help="Of the comparison; 0.95 if left out.")] = None,
    baseline: Annotated[Text, _noise("A pilot run.", "RUN")] = None,
    candidate: Annotated[Text, _noise("A second pilot run, paired with the first.", "RUN")] = None,
    rate: Annotated[Number, _noise("The baseline's pass rate.")] = None,
    discordance: Annotated[Number, _noise("The share of pairs on which the runs differ.")] = None,
    sd: Annotated[Number, _noise("The standard deviation of a pair's difference.")] = None,
    span: Annotated[Number, _noise("With --sd: the width of the score range.")] = None,
    group_size: Annotated[Number, _noise("Items in a group.")] = None,
    icc: Annotated[Number, _noise("The correlation within a group, from 0 to 1.")] = None,
    metric: Metric = None,
    at: At = None,
    record: Record = None,
) -> "Power":
    """The data that a comparison needs, or the smallest difference that a pool can show."""
    return ledger.power(**given(locals()))
