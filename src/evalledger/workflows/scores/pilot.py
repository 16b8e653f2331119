"""The noise that a power calculation assumes: measured on a pilot, or stated."""

from dataclasses import dataclass, replace

import numpy as np

from evalledger.compute import power as model
from evalledger.compute.codes import encode
from evalledger.compute.resampling import effective_groups
from evalledger.compute.resampling.draws import Floats
from evalledger.compute.scores.paired import differences, is_pass_fail
from evalledger.derived.reading import Reading
from evalledger.errors import InputError
from evalledger.events.items import Item
from evalledger.state.items import with_groups, without_excluded
from evalledger.state.splits import pool_items
from evalledger.workflows.scores.metrics import OF_THE_SCORE
from evalledger.workflows.scores.pairing import read_pairs
from evalledger.workflows.scores.reading import read_sheet

_SPAN_IN_SDS = 5
"""The width assumed for a range that is not stated, and cannot be 0 to 1."""


@dataclass(frozen=True)
class Pilot:
    basis: str
    noise: model.Noise
    groups: int | None = None
    wrong: float | None = None
    """The baseline's share of wrong trials."""
    repetitions: int = 1
    widest: float = 1.0
    """The largest gain that there can be."""

    def regrouped(self, sizes: Floats | None, icc: float | None) -> model.Noise:
        """The same noise in groups of these numbers of items, or with a stated correlation."""
        noise = self.noise if icc is None else replace(self.noise, icc=icc)
        if sizes is None:
            return noise
        if sizes.max() > 1 and icc is None and noise.group_size == 1:
            raise InputError(
                "Groups hold several items, so say how alike they are with --icc, from 0 "
                "(independent) to 1 (identical), or name a grouped pilot run with --baseline."
            )
        size, evenness = sizes.mean() * self.repetitions, effective_groups(sizes) / len(sizes)
        return replace(noise, group_size=float(size), evenness=evenness)


def stated_pilot(
    difference: float,
    rate: float | None,
    discordance: float | None,
    sd: float | None,
    span: float | None,
) -> Pilot:
    wrong = None if rate is None else 1 - rate
    if sd is not None:
        largest = max(sd, abs(difference))
        width = span or (1.0 if largest < 1 else _SPAN_IN_SDS * largest)
        if largest > width:
            raise InputError(f"--span is {width:g}, so neither --sd nor --difference can be more.")
        basis = f"a stated standard deviation, on a scale that spans {width:g}"
        basis += "" if span else " (if not, give --span)"
        return Pilot(
            basis, model.Noise(model.constant(sd**2), width, False), wrong=wrong, widest=width
        )
    base = (1 - difference) / 2 if rate is None else rate
    if not -1e-9 <= base + difference <= 1 + 1e-9 or abs(difference) > (discordance or 1):
        raise InputError(
            f"A difference of {difference:g} is impossible at these pass rates. Write five points "
            "as 0.05, or give --sd for scores on another scale."
        )
    widest = min(discordance or 1, 1 if wrong is None else wrong)
    if discordance is not None:
        noise = model.Noise(lambda gain: discordance - gain**2)
        return Pilot(f"{discordance:.0%} of pairs differing", noise, wrong=wrong, widest=widest)
    basis = f"a pass rate of {base:g} and runs that err independently, which is cautious"
    variance = (lambda gain: (1 - gain**2) / 2) if rate is None else model.independent_runs(rate)
    return Pilot(basis, model.Noise(variance), wrong=wrong, widest=widest)


def measured_pilot(
    reading: Reading, baseline: str, candidate: str | None, metric: str, gain: float
) -> Pilot:
    """`gain` is towards the better end of the scale."""
    if candidate:
        (pair,) = read_pairs(reading, [candidate], baseline, None, None, metric=metric)
        sheet, runs = pair.baseline, list(pair.trials(metric))
        values, basis = differences(*runs), f"the pilot of {candidate} against {baseline}"
    else:
        sheet = read_sheet(reading, baseline, None, None, metric=metric)
        runs = [values := sheet.trials(metric)]
        basis = f"the run {baseline} and a candidate that errs independently, which is cautious"
    reading.note(sheet.digest, values)
    if not values.complete:
        reading.warnings.append(
            f"The pilot's {values.missing.sum():,} missing trials are left out."
        )
    values = values.scored()
    groups = len(values.by_group().groups)
    if groups < 2 or np.ptp(values.scores) == 0:
        raise InputError(
            "The pilot shows no variation between groups. Use a larger one, or state --rate, "
            "--discordance or --sd in its place."
        )
    run = runs[-1].scored()
    mean, (low, high) = run.average(), run.limits
    worst, best = (high, low) if run.better == "lower" else (low, high)
    if not -abs(worst - mean) - 1e-9 <= gain <= abs(best - mean) + 1e-9:
        raise InputError(  # A refusal records no look, so it quotes no mean.
            f"A gain of {gain:g} is impossible: it would take '{baseline}' off its scale of "
            f"{low:g} to {high:g}. On a scale of 0 to 1, write five points as 0.05."
        )
    noise = model.measure_noise(values, run, pass_fail=all(map(is_pass_fail, runs)))
    wrong = (
        1 - sheet.trials("pass_rate").scored().average()
        if run.bounded and metric in OF_THE_SCORE
        else None
    )
    widest = min(abs(best - mean), _SPAN_IN_SDS * noise.span)
    return Pilot(basis, noise, groups, wrong, len(sheet.repetitions), widest)


def group_sizes(reading: Reading, split: str, pool: str) -> Floats:
    """Only the pool's shape is read, so planning does not use up a held-out pool."""
    state, freeze = reading.state, reading.open_split(split).freeze
    ids = pool_items(state, freeze, pool)
    stated = state.read(Item, freeze.dataset, columns=["group", "excluded"], leads=ids)
    items = with_groups(without_excluded(stated))
    if not items:
        raise InputError(f"The pool '{pool}' has no items. Name another.")
    sizes = np.bincount(encode(items["group"])[1]).astype(np.float64)
    reading.note(sizes)
    return sizes
