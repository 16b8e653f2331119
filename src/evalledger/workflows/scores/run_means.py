"""A run's line in a listing, remembered until a commit touches what it was computed from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from evalledger.compute.estimate import Interval
from evalledger.compute.method import STATISTICS
from evalledger.derived.memo import remembered
from evalledger.derived.reading import Reading, Showing
from evalledger.errors import Damaged, LedgerError
from evalledger.events.results import Direction
from evalledger.projections.columns import LAYOUT
from evalledger.state.runs import LoggedFigure
from evalledger.state.snapshot import State
from evalledger.state.verdicts import StaleScores


@dataclass(frozen=True)
class Asked:
    metric: str
    split: str | None
    pool: str | None
    withheld_by: list[str]
    """The fingerprints of the splits whose held-out items are left out."""


@dataclass(frozen=True, kw_only=True)
class RunMean:
    planned: int | None = None
    missing: int | None = None
    excluded: int | None = None
    mean: float | None = None
    """As `score` gives it, but without the held-out items unless their pool is named."""
    ci: Interval | None = None
    planned_ci: Interval | None = None
    """The interval that holds whatever the missing trials would have scored."""
    reason: str | None = None
    """Why there is no mean."""
    better: Direction | None = None
    logged: list[LoggedFigure] = field(default_factory=list)
    """The totals that the run's own file gave."""


@dataclass(frozen=True)
class ListedMean:
    figures: RunMean
    inputs: str = ""
    cautions: list[str] = field(default_factory=list)
    shown: list[tuple[str, str]] = field(default_factory=list)
    """The dataset and run of each showing."""
    stale: list[StaleScores] = field(default_factory=list)
    """Not among the cautions, so that a listing can say it once for all its runs."""
    lacks_metric: bool = False


def mean_of(reading: Reading, run: str, asked: Asked) -> ListedMean:
    """A run that cannot be scored has the reason instead, so that the others are still listed."""
    key = ["listed mean", STATISTICS, LAYOUT, run, vars(asked)]
    found = remembered(reading.state, key, ListedMean, partial(_computed, reading, run, asked))

    @cache
    def showings() -> list[Showing]:
        from evalledger.workflows.scores.reading import open_sheet

        again = reading.of_another(reading.state)
        open_sheet(again, run, asked.split, asked.pool)
        return again.showings

    def items(at: int) -> Sequence[str]:
        return showings()[at].items()

    for at, (dataset, part) in enumerate(found.shown):
        reading.shows(dataset, part, partial(items, at), named=asked.pool is not None)
    reading.note(run, found.inputs)
    reading.warnings += found.cautions
    return found


def _computed(like: Reading, run: str, asked: Asked, state: State) -> ListedMean:
    # Imported late: a listing that is all remembered does without NumPy.
    from evalledger.compute.resampling import Resampling
    from evalledger.workflows.scores.metrics import NoSuchMetric
    from evalledger.workflows.scores.reading import files_own_figures, read_sheet, stale_in

    reading, metric = like.of_another(state), asked.metric
    try:
        sheet = read_sheet(reading, run, asked.split, asked.pool, (), metric, warn_stale=False)
        trials = sheet.trials(metric)
    except Damaged:
        raise
    except LedgerError as error:
        return ListedMean(RunMean(reason=str(error)), lacks_metric=isinstance(error, NoSuchMetric))
    reading.note(sheet.inputs(metric))
    mean = trials.mean(Resampling())
    figures = RunMean(
        planned=len(trials),
        missing=int(trials.missing.sum()),
        excluded=sheet.excluded,
        mean=mean.value,
        ci=mean.ci,
        planned_ci=trials.planned_ci(Resampling()),
        reason=mean.reason,
        better=trials.better,
        logged=files_own_figures(reading, sheet, metric),
    )
    shown = [(each.dataset, each.run) for each in reading.showings]
    return ListedMean(figures, reading.digest(), reading.warnings, shown, stale_in([sheet]))
