"""What a baseline run and its diagnoses say of each item."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from shlex import quote
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from evalledger.compute.codes import encode_sorted
from evalledger.compute.selection.tally import Flags, Ints
from evalledger.errors import InputError, Refused, listed
from evalledger.events.batch import Batch
from evalledger.events.diagnoses import ErrorType, Tier
from evalledger.events.items import Item
from evalledger.state.diagnoses import diagnosis_fingerprints, read_diagnoses
from evalledger.state.items import exclusion_notes
from evalledger.state.snapshot import State
from evalledger.state.trials import PlannedTrials, read_trials
from evalledger.workflows.splits.method import MOST_STRATA

UNTYPED = "(untyped)"
_ERROR_TYPES: list[str] = list(get_args(ErrorType))


@dataclass(frozen=True)
class Outcomes:
    """The arrays have an entry for each row of `items`, and mean what `Baseline`'s do."""

    dataset: str
    items: Batch
    types: list[str]
    type: Ints
    wrong: Flags
    infrastructure: Flags
    error_types: list[str]
    error_type: Ints
    diag_fingerprint: str | None
    tiers: dict[str, int]
    warnings: list[str]
    stale: list[str]
    """Items whose scores are stale. They are read as stated, so that an old freeze reproduces."""
    planned: Batch
    """With the excluded items, which get a pool and count for nothing."""
    counted: Flags
    """Which of those are among `items`."""

    @cached_property
    def groups(self) -> int:
        return len(set(self.items["group"]))

    @property
    def model_wrong(self) -> int:
        return int(np.count_nonzero(self.wrong & ~self.infrastructure))


def read_outcomes(
    state: State, run: str, signal: str, diag_fingerprint: str | None, columns: Collection[str]
) -> Outcomes:
    trials = read_trials(state, run, [*columns, "excluded"], keep_stale=True)
    excluded = set(compress(count(), trials.items["excluded"]))
    live = np.delete(np.arange(len(trials.items)), trials.withdrawn)
    counted = ~np.isin(live, list(excluded))
    kept = live[counted]
    planned = trials.items.take(live.tolist()) if trials.withdrawn else trials.items
    items = trials.items.take(kept.tolist()) if excluded else planned
    if not items:
        raise InputError(f"The run '{run}' has no items left. Append its results first.")
    if names := _items_of(trials, trials.unattempted, excluded.union(trials.withdrawn)):
        raise Refused(
            f"The run '{run}' has no attempt at a planned trial of {len(names):,} "
            f"item(s): {listed(names)}. A split needs the whole baseline: append or run the rest.",
            items=names[:100],
        )

    width = len(trials.repetitions)
    scores = np.array(trials.scores, dtype=np.float64).reshape(-1, width)[kept]
    failed = (scores < trials.run.pass_threshold).sum(axis=1)
    unscored = np.isnan(scores).sum(axis=1)
    wrong = 2 * (failed + unscored) >= width
    unjudged = (failed == 0) & (unscored > 0)

    if signal == "defects":
        diag_fingerprint = _one_fingerprint(state, run, diag_fingerprint)
        error_type, tiers = _diagnosed(state, trials, items["item"], failed > 0, diag_fingerprint)
        error_types = _ERROR_TYPES
    else:
        error_type, error_types = np.where(failed > 0, 0, -1), [""]
        tiers = {"T0": 0, "scored": int(np.count_nonzero(failed))}
    tiers["T0"] += int(unjudged.sum())

    types, type_ = encode_sorted([name or UNTYPED for name in items["type"]])
    if len(types) > MOST_STRATA:
        raise InputError(
            f"The run has {len(types):,} types, and a split takes up to {MOST_STRATA:,}. Check "
            "which column was read as `type`."
        )
    return Outcomes(
        dataset=trials.run.dataset,
        items=items,
        types=types,
        type=type_,
        wrong=wrong,
        infrastructure=wrong & (2 * failed < width),
        error_types=error_types,
        error_type=error_type,
        diag_fingerprint=diag_fingerprint,
        tiers=tiers,
        warnings=exclusion_notes(len(excluded))
        + _unplanned(state, trials, len(planned))
        + _none_pass(trials, scores),
        stale=_items_of(trials, trials.stale, excluded),
        planned=planned,
        counted=counted,
    )


def _items_of(trials: PlannedTrials, positions: list[int], without: set[int]) -> list[str]:
    width, ids = len(trials.repetitions), trials.items["item"]
    return [ids[at] for at in sorted({at // width for at in positions} - without)]


def _unplanned(state: State, trials: PlannedTrials, planned: int) -> list[str]:
    run = trials.run
    if left_out := state.count(Item, run.dataset) - planned:
        return [
            f"{left_out:,} item(s) of the dataset '{run.dataset}' are not in the plan of the run "
            f"'{run.run}', and so are in no pool. Append their results to bring them in."
        ]
    return []


def _none_pass(trials: PlannedTrials, scores: NDArray[np.float64]) -> list[str]:
    """Graded scores seldom reach the default threshold, which is the top of their range."""
    run = trials.run
    if (scores >= run.pass_threshold).any() or len(np.unique(scores[~np.isnan(scores)])) < 2:
        return []
    return [
        f"No score of the run '{run.run}' reaches its pass threshold of {run.pass_threshold:g}, so "
        "every item counts as wrong. To set another, append its results again with "
        "--pass-threshold X --supersede."
    ]


def _one_fingerprint(state: State, run: str, prefix: str | None) -> str:
    known = diagnosis_fingerprints(state, run)
    if not known:
        raise Refused(
            f"The failures of the run '{run}' are undiagnosed. Run "
            f"`ledger diagnose --run {quote(run)}`, append diagnoses, or use `signal: failures`."
        )
    found = [prefix] if prefix in known else [m for m in known if m.startswith(prefix or "")]
    if len(found) != 1:
        cause = f"has no single set of diagnoses '{prefix}'" if prefix else "has several"
        raise InputError(
            f"A split uses one diagnosis fingerprint, and the run '{run}' {cause}. Set "
            f"diag_fingerprint to one of {listed(known)}."
        )
    return str(found[0])


def _diagnosed(
    state: State, trials: PlannedTrials, items: list[str], failed: Flags, fingerprint: str
) -> tuple[Ints, dict[str, int]]:
    """Each item's error type if it is tier T2, and the tiers of the scored failures."""
    positions = np.flatnonzero(failed)
    failures = [items[at] for at in positions.tolist()]
    rows = read_diagnoses(state, trials, fingerprint)
    rows = rows.aligned(rows["item"], failures)
    if lacking := [
        item for item, stale in zip(failures, rows["stale"], strict=True) if stale is not False
    ]:
        stale = rows["stale"].count(True)
        raise Refused(
            f"{len(lacking):,} failure(s) of the run '{trials.run.run}' remain undiagnosed under "
            f"{fingerprint}{f' ({stale:,} went stale when results changed)' if stale else ''}: "
            f"{listed(lacking)}. Run `ledger diagnose`, or append their diagnoses.",
            items=lacking[:100],
            undiagnosed=len(lacking),
        )
    error_type = np.full(len(items), -1, dtype=np.int64)
    error_type[positions] = [
        _ERROR_TYPES.index(kind) if kind and tier == "T2" else -1
        for tier, kind in rows.keys(["tier", "error_type"])
    ]
    counts = Counter(rows["tier"])
    return error_type, {tier: counts[tier] for tier in get_args(Tier)}
