"""A run's mean over its strata or tasks, and the strata against each other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from evalledger.compute.estimate import Estimate, Interval
from evalledger.compute.resampling import Resampling
from evalledger.compute.scores.aggregate import weighted_mean, weighted_planned_ci
from evalledger.compute.scores.strata import Contrast, Strata, contrast
from evalledger.compute.scores.trials import Trials
from evalledger.derived.reading import Reading
from evalledger.workflows.scores.sheet import Sheet
from evalledger.workflows.scores.strata import divide, stratum_weights

AGGREGATES = ("micro", "macro", "weighted")
MOST_CONTRASTS = 300


@dataclass(frozen=True)
class TaskScore:
    task: str
    run: str
    weight: float
    planned: int
    missing: int
    mean: float | None
    ci: Interval | None


def strata_of(reading: Reading, sheet: Sheet, trials: Trials, attribute: str) -> Strata:
    column = sheet.required_column(attribute)
    reading.note(column)
    if not trials.complete and (unplaced := int((column.equals("") & trials.missing).sum())):
        reading.warnings.append(
            f"{unplaced:,} missing trials state no {attribute}, so they are a stratum of their own "
            "and the other strata's bounds leave them out."
        )
    return {value: trials[chosen] for value, chosen in divide(attribute, column).items()}


def aggregated(
    trials: Trials,
    strata: Strata,
    attribute: str,
    aggregate: str,
    given: Mapping[str, float],
    resampling: Resampling,
) -> tuple[Estimate, Interval, Interval | None]:
    """The mean, its bounds, and its interval over the plan."""
    if aggregate == "micro":
        mean = trials.mean(resampling)
        return mean, trials.bounds(), trials.planned_ci(resampling)
    parts, weights = list(strata.values()), [1.0] * len(strata)
    if aggregate == "weighted":
        weights = stratum_weights(attribute, list(strata), given)
    return (
        *weighted_mean(parts, weights, resampling),
        weighted_planned_ci(parts, weights, resampling),
    )


def task_scores(sheet: Sheet, metric: str, resampling: Resampling) -> list[TaskScore]:
    found = []
    for task, part in zip(sheet.tasks, sheet.parts, strict=False):
        trials = part.trials(metric)
        mean, counts = trials.mean(resampling), (len(trials), int(trials.missing.sum()))
        found.append(TaskScore(task.task, task.run, task.weight, *counts, mean.value, mean.ci))
    return found


def contrasts_of(
    reading: Reading, strata: Mapping[str, Strata], resampling: Resampling
) -> list[Contrast]:
    pairs = sum(math.comb(len(parts), 2) for parts in strata.values())
    if pairs > MOST_CONTRASTS:
        reading.warnings.append(
            f"The strata make {pairs:,} pairs, so none was tested; the limit is {MOST_CONTRASTS}."
        )
        return []
    needed = math.ceil(pairs / resampling.alpha)
    if resampling.interval == "percentile" and needed > resampling.iterations:
        reading.warnings.append(
            f"Among {pairs} pairs, a sampled test needs --iterations {needed} or more before it "
            "can be significant."
        )
    return contrast(strata, resampling)
