"""Planning a comparison: the data it needs, and the difference that given data can show."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalledger.compute import power as model
from evalledger.compute.method import STATISTICS
from evalledger.compute.resampling import Resampling
from evalledger.derived.derivation import Derivation
from evalledger.derived.figure import Figure
from evalledger.derived.reading import Reading
from evalledger.derived.recording import derive
from evalledger.errors import InputError
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.scores.pilot import group_sizes, measured_pilot, stated_pilot


@dataclass(frozen=True, kw_only=True)
class PowerParams:
    difference: float | None = None
    fix_rate: float | None = None
    groups: int | None = None
    split: str | None = None
    pool: str | None = None
    baseline: str | None = None
    candidate: str | None = None
    metric: str = "score"
    rate: float | None = None
    discordance: float | None = None
    sd: float | None = None
    span: float | None = None
    group_size: float | None = None
    icc: float | None = None
    power: float = 0.8
    confidence: float = Resampling.confidence


@dataclass(frozen=True, kw_only=True)
class Power(Figure):
    basis: str
    """Where the noise came from, and what was assumed."""
    sd: float
    """Of one pair's difference."""
    icc: float
    group_size: float
    design_effect: float
    alpha: float
    power: float
    difference: float | None
    groups_needed: int | None
    items_needed: int | None
    fix_rate: float | None
    wrong_items_needed: int | None
    """For `fix_rate` if that is given, and otherwise the wrong ones among `items_needed`."""
    groups: int | None
    detectable_difference: float | None
    reason: str | None
    """Why `groups` can detect no difference."""


@operation
def power(
    ledger: Workspace,
    *,
    difference: float | None = None,
    fix_rate: float | None = None,
    groups: int | None = None,
    split: str | None = None,
    pool: str | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    metric: str = "score",
    rate: float | None = None,
    discordance: float | None = None,
    sd: float | None = None,
    span: float | None = None,
    group_size: float | None = None,
    icc: float | None = None,
    power: float = 0.8,
    confidence: float = Resampling.confidence,
    at: str | None = None,
    record: bool | None = None,
) -> Power:
    """The groups that `difference` needs, and the difference that `groups` or a pool can detect.

    The noise comes from a pilot (`baseline`, better with a `candidate`) or from stated rates.
    """
    params = PowerParams(
        **{k: v for k, v in locals().items() if k not in ("ledger", "at", "record")}
    )
    _within(0.5, 0.9999, power=power)
    _within(0, 1, rate=rate, icc=icc)
    _within(1e-4, 1, discordance=discordance, fix_rate=fix_rate)
    _within(1, 1e9, groups=groups, group_size=group_size)
    _within(1e-9, 1e9, sd=sd, span=span, difference=None if difference is None else abs(difference))
    if (split is None) != (pool is None) or (split and (groups or group_size)):
        raise InputError("Give --split with --pool, or else --groups and --group-size.")
    if span and not sd:
        raise InputError("--span goes with --sd. A pilot has its own range, and rates span 1.")
    if (candidate or metric != "score") and not baseline:
        raise InputError("A pilot's --candidate or --metric needs its --baseline.")
    if record and not (baseline or split):
        raise InputError("Stated rates read nothing from the store. Leave out --record.")
    if sum(given is not None for given in (baseline, discordance, sd)) > 1:
        raise InputError("Give one source of noise: a pilot --baseline, --discordance or --sd.")
    if baseline and rate is not None:
        raise InputError("A pilot --baseline has its own pass rate. Leave out --rate.")
    if icc is not None and not (group_size or split or baseline):
        raise InputError("--icc is about items in one group. Give --group-size too.")
    if (discordance or sd) and fix_rate and not (difference or groups or split):
        raise InputError("--fix-rate does not depend on --discordance or --sd. Leave that out.")
    if not (difference or fix_rate or groups or split or baseline):
        raise InputError(
            "Say what to work out: --difference for the groups needed, --fix-rate for the wrong "
            "items needed, or --groups or --split and --pool for the detectable difference."
        )

    if not (baseline or split):
        return compute(None, params)
    return derive(ledger, POWER, params, at=at, record=record)


def compute(reading: Reading | None, params: PowerParams) -> Power:
    """Stated rates need no store, and so no reading."""
    difference, fix_rate, power = params.difference, params.fix_rate, params.power
    baseline, split, pool = params.baseline, params.split, params.pool
    groups, group_size = params.groups, params.group_size
    alpha = Resampling(confidence=params.confidence).alpha
    if reading and baseline:
        pilot = measured_pilot(
            reading, baseline, params.candidate, params.metric, difference or 0.0
        )
    else:
        stated = params.rate, params.discordance, params.sd, params.span
        pilot = stated_pilot(difference or 0.0, *stated)
    sizes = group_sizes(reading, split, pool) if reading and split and pool else None
    groups = (groups or pilot.groups) if sizes is None else len(sizes)
    noise = pilot.regrouped(np.array([group_size]) if group_size else sizes, params.icc)

    needed = items = wrong = smallest = reason = None
    if difference:
        needed = model.groups_needed(noise, difference, alpha=alpha, power=power)
        items = math.ceil(round(needed * noise.group_size / pilot.repetitions, 6))
        wrong = None if pilot.wrong is None else math.ceil(round(items * pilot.wrong, 6))
    if fix_rate:
        # Only a group's wrong items can be fixed, so only they can move together.
        together = max(1.0, noise.group_size / pilot.repetitions * (pilot.wrong or 1))
        effect = replace(noise, group_size=together).design_effect
        wrong = model.wrong_items_needed(fix_rate, design_effect=effect, alpha=alpha, power=power)
    if groups:
        smallest = model.detectable_difference(
            noise, groups, pilot.widest, alpha=alpha, power=power
        )
        reason = None if smallest else f"{groups} groups are too few for any gain"
    return Power(
        basis=pilot.basis,
        sd=math.sqrt(max(noise.variance(difference or smallest or 0.0), 0)),
        icc=noise.icc,
        group_size=noise.group_size / pilot.repetitions,
        design_effect=noise.design_effect,
        alpha=alpha,
        power=power,
        difference=difference,
        groups_needed=needed,
        items_needed=items,
        fix_rate=fix_rate,
        wrong_items_needed=wrong,
        groups=groups,
        detectable_difference=smallest,
        reason=reason,
    )


def _within(low: float, high: float, **options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not low <= value <= high:
            option = name.replace("_", "-")
            raise InputError(f"--{option} is {value:g}. It must be from {low:g} to {high:g}.")


POWER = Derivation(
    command="power",
    method=STATISTICS,
    params=PowerParams,
    compute=compute,
    subject=lambda params: f"from {params.baseline or params.split}",
    decides=lambda params: False,
)
