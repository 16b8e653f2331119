"""A judge's mean, corrected by trusted scores for a random sample of its items."""

import shlex
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from evalledger.compute.correction import FEWEST_GROUPS, powered_mean
from evalledger.compute.estimate import Estimate, Interval
from evalledger.compute.resampling import Resampling
from evalledger.compute.resampling.draws import Floats
from evalledger.compute.sampling import draw_behind, in_counting_order, lopsided_in
from evalledger.compute.scores.trials import Flags, Trials, spanning
from evalledger.derived.reading import Reading
from evalledger.errors import InputError, listed
from evalledger.workflows.scores.reading import caution, shown
from evalledger.workflows.scores.sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class Corrected:
    trusted: str
    value: float | None
    """What the trusted scorer would give all the items, on its own scale. As in any mean, its
    missing trials count at the worse end of the range."""
    ci: Interval | None
    """It holds whatever those missing trials would have scored."""
    ci_reason: str | None
    sampled: int
    """Items that were put to the trusted scorer."""
    missing: int
    """Its trials on those items that have no score."""
    weight: float
    """How far the estimate moves with the judge's score. 0 if the judge is no help."""
    alone: Estimate
    """The sample's trusted mean, without the judge."""
    looks_random: bool
    """If False, the interval cannot be trusted."""


def corrected_score(
    reading: Reading, judge: Sheet, trusted_run: str, metric: str, resampling: Resampling
) -> Corrected:
    sheet = _trusted_sheet(reading, judge, trusted_run, metric)
    trials = sheet.trials(metric)
    asked = _asked(sheet, trials)
    if not (asked & ~trials.missing).any():
        raise InputError(
            f"'{trusted_run}' has scored none of these items of '{judge.name}'. Draw a sample with "
            f"`{_draw(judge)}`, and append its scores as that run."
        )
    sampled = _items_with(sheet, asked)
    drawn = sampled if sampled.all() else draw_behind(judge.ids, sampled, resampling.seed)
    if drawn is not None and (skipped := drawn & ~sampled).any():
        # Which rows get deleted or passed over can depend on the very score that they would get.
        asked, sampled = asked | sheet.each_trial(skipped), drawn
        reading.warnings.append(
            f"'{trusted_run}' lacks {skipped.sum():,} item(s) of the sample that was drawn: "
            f"{listed(list(compress(judge.ids, skipped.tolist())))}. They count as missing until "
            "their scores are appended."
        )
    guesses = judge.item_means(judge.values(metric))
    groups = sheet.groups[:: len(sheet.repetitions)]

    def estimate(case: Trials) -> tuple[Estimate, Estimate, float]:
        scores = sheet.item_means(np.where(asked, case.scores, np.nan))
        items = replace(trials, scores=scores, groups=groups)
        alone = items.scored().mean(resampling)
        found = powered_mean(guesses, items, alone, resampling)
        return found.estimate, alone, found.weight

    found, alone, weight = estimate(trials.worst())
    ci, missing = found.ci, int(np.count_nonzero(asked & trials.missing))
    if missing:
        ci = spanning(estimate(trials.lowest())[0], estimate(trials.highest())[0])
    doubts = _doubts(reading, judge, guesses, sampled) if drawn is None else []
    if doubts:
        reading.warnings.append(
            f"The items that '{trusted_run}' scored do not look like a random sample: they differ "
            f"from the rest in {' and '.join(doubts)}. The corrected mean may be far off. Draw a "
            f"sample with `{_draw(judge)}`, and append its scores as a new run."
        )
    if len(np.unique(groups[sampled])) < FEWEST_GROUPS and not sampled.all():
        reading.warnings.append(
            f"The sample has fewer than {FEWEST_GROUPS} groups, too few to weigh the judge, so the "
            "corrected mean is that of the trusted scores alone."
        )
    return Corrected(
        trusted=trusted_run,
        value=found.value,
        ci=ci,
        ci_reason=found.ci_reason,
        sampled=int(sampled.sum()),
        missing=missing,
        weight=weight,
        alone=alone,
        looks_random=not doubts,
    )


def _draw(judge: Sheet) -> str:
    size = min(100, (len(judge.roster) + 1) // 2)
    return f"ledger export items --dataset {shlex.quote(judge.run.dataset)} --sample {size}"


def _trusted_sheet(reading: Reading, judge: Sheet, run: str, metric: str) -> Sheet:
    dataset = judge.run.dataset
    if run == judge.name:
        raise InputError(f"'{run}' cannot correct itself. Name the run of trusted scores.")
    sheet = Sheet.read(reading.state, run, (), metric)
    if sheet.run.dataset != dataset:
        raise InputError(
            f"'{run}' is on the dataset '{sheet.run.dataset}', and '{judge.name}' on '{dataset}'. "
            f"Append the trusted scores with --dataset {dataset}, under another --run."
        )
    sheet = shown(reading, sheet.over(judge.asked), named=bool(reading.pools))
    caution(reading, [sheet])
    reading.note(sheet.inputs(metric))
    return sheet


def _items_with(sheet: Sheet, trials: Flags) -> Flags:
    return sheet.each_item(trials.astype(np.float64)) > 0


def _asked(sheet: Sheet, trials: Trials) -> Flags:
    """The trials that were put to the trusted scorer.

    A file with a row for every item leaves blank those that were not sampled.
    """
    if _items_with(sheet, ~sheet.unattempted).all():
        return ~trials.missing | sheet.infrastructure | sheet.stale
    return ~sheet.unattempted


def _doubts(reading: Reading, judge: Sheet, guesses: Floats, sampled: Flags) -> list[str]:
    """What sets the sample apart."""
    ids, width = judge.ids, len(judge.repetitions)
    traits = {
        "the judge's scores": np.where(
            np.isnan(guesses), np.nanmin(guesses, initial=0) - 1, guesses
        ),
        "their ids": 1.0 * np.argsort(in_counting_order(ids)),
    }
    groups = judge.groups[::width]
    if len(np.unique(groups)) < len(ids):
        traits["their groups"] = 1.0 * groups
    if types := judge.column("type"):
        reading.note(types)
        traits["their types"] = 1.0 * types.codes[::width]
    return lopsided_in(traits, sampled, groups)
