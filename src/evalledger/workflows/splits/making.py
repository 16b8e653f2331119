"""From parameters and facts to a checked freeze with its files. Nothing is written here."""

from dataclasses import dataclass

from evalledger.compute.selection import ALGORITHM
from evalledger.derived.freezing import sha256s
from evalledger.derived.memo import Source
from evalledger.derived.stale import refuse_stale
from evalledger.derived.tracing import TracedState
from evalledger.errors import Refused, listed
from evalledger.events.batch import Batch
from evalledger.events.splits import Freeze, Placement
from evalledger.state.snapshot import State
from evalledger.state.splits import find_split
from evalledger.state.versions import recorded
from evalledger.workflows.labels.difficulty import stale_difficulties
from evalledger.workflows.splits.frozen import (
    LAYOUT,
    frozen_files,
    placements,
    read_method,
    recorded_assignment,
)
from evalledger.workflows.splits.method import Choice, Method
from evalledger.workflows.splits.params import AnyParams
from evalledger.workflows.splits.remake import SPLIT_FREEZING
from evalledger.workflows.splits.succession import carry_on


@dataclass(frozen=True)
class Made:
    freeze: Freeze
    files: dict[str, bytes]
    placed: Batch | None
    """Unless they are recorded."""
    bound: int | None
    warnings: list[str]
    sources: set[Source]
    """All that was read, and in `inputs` what the method itself read."""
    inputs: set[Source]


def make_freeze(present: State, params: AnyParams, *, deal_again: bool) -> Made:
    """A freeze that is recorded is checked, and never chosen twice."""
    state = TracedState(present.catalog, present.view)
    method = read_method(state, params)
    inputs = set(state.sources)
    _refuse_stale_inputs(state, method, params)
    fingerprint, extended = carry_on(state, method, deal_again=deal_again)
    known = recorded(state, Freeze, [fingerprint]).get(fingerprint)
    if known:
        assignment, failed = recorded_assignment(state, known, method)
        choice = Choice(assignment, known.by_solver)
        _refuse_failed(failed)
    else:
        method.refuse_unfit()
        try:
            choice = method.choose()
            _refuse_failed(method.broken_by(choice.assignment))
        except Refused as refusal:
            if extended is None:
                raise
            raise Refused(
                f"The facts have changed, and no longer fit the groups of {extended.ref} where "
                f"they are. {refusal}\nTo loosen a value and keep the groups, also add "
                f"`extends: {extended.ref}`. {method.way_out}",
                **refusal.details | {"retry_with": "--reason"},
            ) from None
    files, report = frozen_files(method, choice.assignment, fingerprint)
    freeze = known or Freeze(
        fingerprint=fingerprint,
        dataset=method.dataset,
        config=method.config,
        sizes=method.sizes(choice.assignment),
        held_out=method.held_out,
        algorithm=ALGORITHM,
        layout=LAYOUT,
        by_solver=choice.by_solver,
        files=sha256s(files),
        report=report,
    )
    if freeze.files != sha256s(files):
        raise Refused(
            f"The split {fingerprint[:12]} no longer gives the files that were frozen. "
            f"`ledger reproduce {fingerprint[:12]} --out DIR` shows which differ."
        )
    whole = state.count(Placement, fingerprint) == len(method.items)
    placed = None if whole else placements(method, choice.assignment)
    return Made(
        freeze, files, placed, method.most_cells(report), method.warnings, state.sources, inputs
    )


def _refuse_failed(checks: list[str]) -> None:
    if checks:
        names = ["a group would change its pool" if c == "extends" else c for c in checks]
        raise Refused(f"The split fails its checks ({listed(names)}). Nothing was written.")


def _refuse_stale_inputs(state: State, method: Method, params: AnyParams) -> None:
    read = [*method.config.get("strata", ()), method.config.get("column", "")]
    refuse_stale(stale_difficulties(state, method.dataset, read))
    if (parent := getattr(params, "parent", None)) and "@" not in parent:
        refuse_stale([SPLIT_FREEZING.stale(state, find_split(state, parent))])
