"""One run's mean, with its interval and what its missing trials could change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalledger.compute.estimate import Interval
from evalledger.compute.method import STATISTICS
from evalledger.compute.resampling import Resampling
from evalledger.compute.scores.strata import Breakdown, Contrast, break_down
from evalledger.compute.scores.trials import Direction
from evalledger.derived.derivation import POSITIONAL, Derivation
from evalledger.derived.figure import NOT_STORED
from evalledger.derived.reading import Reading
from evalledger.derived.recording import derive
from evalledger.errors import InputError
from evalledger.state.runs import LoggedFigure
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.scores import passing
from evalledger.workflows.scores.corrected import Corrected, corrected_score
from evalledger.workflows.scores.figure import Params, Resampled, few_groups, how_made, names
from evalledger.workflows.scores.means import (
    AGGREGATES,
    TaskScore,
    aggregated,
    contrasts_of,
    strata_of,
    task_scores,
)
from evalledger.workflows.scores.passing import Passing
from evalledger.workflows.scores.percentiles import Percentile, checked, percentiles_of
from evalledger.workflows.scores.reading import files_own_figures, read_sheet
from evalledger.workflows.scores.sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class ScoreParams(Params):
    run: str
    pool: str | None = None
    metric: str = "score"
    by: list[str] = field(default_factory=list)
    aggregate: str = "micro"
    weights: dict[str, float] = field(default_factory=dict)
    percentiles: list[float] = field(default_factory=list)
    correct_with: str | None = None


@dataclass(frozen=True, kw_only=True)
class Score(Resampled, Passing):
    run: str
    pool: str | None
    metric: str
    better: Direction
    """None if nobody has said which way is better."""
    bounded: bool
    """Whether the metric has a range."""
    aggregate: str
    planned: int
    scored: int
    missing: int
    infrastructure: int
    """Missing trials that failed through no fault of the model."""
    unattempted: int
    stale: int
    """Missing trials whose score was given before their item's answer was corrected."""
    excluded: int
    """Items that are excluded, and so are no part of `planned`."""
    attempts: int
    groups: int
    mean: float | None
    """Over the plan, with missing trials at the worse end of the range; or if the metric has no
    range, over the trials that have a value."""
    ci: Interval | None
    ci_reason: str | None
    standard_error: float | None
    bounds: Interval
    """The lowest and highest mean that the missing trials allow. Without a range, they are taken
    to lie within the values that were seen."""
    planned_ci: Interval | None
    """From the low end of the lowest case's interval to the high end of the highest case's."""
    percentiles: list[Percentile]
    tasks: list[TaskScore]
    """For a run that is made of tasks, whose mean is the weighted mean of theirs."""
    by: list[Breakdown]
    contrasts: list[Contrast]
    corrected: Corrected | None = None
    """What the trusted run's scorer would say of all these items."""
    logged: list[LoggedFigure] = field(default_factory=list, metadata=NOT_STORED)
    """The totals that the run's own file gave."""

    @property
    def main_table(self) -> str | None:
        return "by" if self.by else "tasks" if self.tasks else None


@operation
def score(
    ledger: Workspace,
    run: str,
    *,
    by: str | Sequence[str] = (),
    split: str | None = None,
    pool: str | None = None,
    metric: str = "score",
    percentiles: float | Sequence[float] = (),
    aggregate: str | None = None,
    weights: Mapping[str, float] | None = None,
    correct_with: str | None = None,
    seed: int = Resampling.seed,
    iterations: int = Resampling.iterations,
    interval: str = Resampling.interval,
    confidence: float = Resampling.confidence,
    at: str | None = None,
    record: bool | None = None,
) -> Score:
    """Score a run over its plan, or over a pool. Scores on a pool are recorded.

    A macro or weighted mean is taken over the strata of the first `by`, or else of `type`.
    `correct_with` names a run of trusted scores for a random sample of the items. It is recorded.
    """
    aggregate = aggregate or ("weighted" if weights else "micro")
    if aggregate not in AGGREGATES:
        raise InputError(f"--aggregate is '{aggregate}'. Use {', '.join(AGGREGATES)}.")
    if weights and aggregate != "weighted":
        raise InputError(f"--weight has no part in a {aggregate} mean. Leave out one of the two.")
    if correct_with is not None and aggregate != "micro":
        raise InputError(f"--correct-with corrects the plain mean, not a {aggregate} one.")
    attributes = names(by)
    params = ScoreParams(
        resampling=Resampling(
            seed=seed, iterations=iterations, interval=interval, confidence=confidence
        ),
        run=run,
        split=split,
        pool=pool,
        metric=metric,
        by=attributes or ([] if aggregate == "micro" else ["type"]),
        aggregate=aggregate,
        weights={str(value): float(weight) for value, weight in (weights or {}).items()},
        percentiles=checked(percentiles),
        correct_with=correct_with,
    )
    return derive(ledger, SCORE, params, at=at, record=record)


def compute(reading: Reading, params: ScoreParams) -> Score:
    resampling, metric = params.resampling, params.metric
    attributes = [*params.by, *passing.columns_for(metric)]
    sheet = read_sheet(reading, params.run, params.split, params.pool, attributes, metric)
    trials, attempts = sheet.trials(metric), sheet.attempts()
    reading.note(sheet.inputs(metric), attempts)
    strata = {name: strata_of(reading, sheet, trials, name) for name in params.by}
    first = params.by[0] if params.by else ""
    mean, bounds, planned_ci = aggregated(
        trials, strata.get(first, {}), first, params.aggregate, params.weights, resampling
    )
    missing, groups = int(np.count_nonzero(trials.missing)), int(trials.groups.max()) + 1
    by = [break_down(name, parts, resampling) for name, parts in strata.items()]
    counts = [groups, *(stratum.groups for part in by for stratum in part.strata)]
    reading.warnings += _cautions(sheet, missing) + few_groups(resampling, *counts)
    known = mean if params.aggregate == "micro" else None
    corrected = None
    if params.correct_with is not None:
        corrected = corrected_score(reading, sheet, params.correct_with, metric, resampling)
        if by:
            reading.warnings.append("Only the overall mean is corrected, not those of --by.")
    return Score(
        **how_made(reading, params),
        **vars(passing.passing_of(reading, sheet, metric, trials, known, resampling)),
        run=params.run,
        pool=params.pool,
        metric=metric,
        better=trials.better,
        bounded=trials.bounded,
        aggregate=params.aggregate,
        planned=len(trials),
        scored=len(trials) - missing,
        missing=missing,
        infrastructure=int(np.count_nonzero(sheet.infrastructure)),
        unattempted=int(np.count_nonzero(sheet.unattempted)),
        stale=int(np.count_nonzero(sheet.stale & trials.missing)),
        excluded=sheet.excluded,
        attempts=attempts,
        groups=groups,
        mean=mean.value,
        ci=mean.ci,
        ci_reason=mean.ci_reason,
        standard_error=mean.standard_error,
        bounds=bounds,
        planned_ci=planned_ci,
        percentiles=percentiles_of(trials, params.percentiles, resampling),
        tasks=task_scores(sheet, metric, resampling),
        by=by,
        contrasts=contrasts_of(reading, strata, resampling),
        corrected=corrected,
        logged=files_own_figures(reading, sheet, metric),
    )


def _cautions(sheet: Sheet, missing: int) -> list[str]:
    if missing == len(sheet) and sheet.parts[0].run.match and sheet.column("answer") is None:
        return [
            f"'{sheet.name}' has predictions but its items have no answers. Append the answers as "
            "items, or use `ledger detection` to set flags against gold labels."
        ]
    return []


SCORE = Derivation(
    command="score",
    method=STATISTICS,
    params=ScoreParams,
    compute=compute,
    subject=lambda params: params.run,
    decides=lambda params: bool(params.split or params.correct_with),
    options={"run": POSITIONAL, "weights": "--weight", "percentiles": "--percentile"},
)
