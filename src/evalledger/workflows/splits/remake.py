"""A frozen split as a derived fact: made again from its events, and set against the present."""

from evalledger.compute.selection import ALGORITHM
from evalledger.derived.freezing import Freezing, Remade
from evalledger.errors import InputError
from evalledger.events.splits import Freeze
from evalledger.quoting import command
from evalledger.state.snapshot import State
from evalledger.state.versions import SPLITS
from evalledger.workflows.splits.block import following
from evalledger.workflows.splits.files import write_folder
from evalledger.workflows.splits.frozen import (
    LAYOUT,
    frozen_files,
    read_method,
    recorded_assignment,
)
from evalledger.workflows.splits.params import read_params


def _fingerprint(state: State, freeze: Freeze) -> str:
    method = read_method(state, following(state, freeze, "split"))
    return method.fingerprint(freeze.algorithm, freeze.layout)


def _remake(state: State, freeze: Freeze) -> Remade:
    if freeze.layout > LAYOUT:
        raise InputError(f"The split's files have layout {freeze.layout}. Upgrade ledger.")
    method = read_method(state.basis_of(freeze), read_params(freeze.config | {"name": "split"}))
    fingerprint = method.fingerprint(freeze.algorithm, freeze.layout)
    assignment, failed = recorded_assignment(state, freeze, method)
    faults = [f"the check '{check}'" for check in failed]
    if fingerprint != freeze.fingerprint:
        faults.append("the fingerprint of its inputs")
    note = None
    if freeze.algorithm != ALGORITHM:
        note = f"it was chosen by version {freeze.algorithm} of the selection, not {ALGORITHM}"
    elif freeze.by_solver:
        note = "it began from a solver's answer, which can differ between releases"
    elif (method.choose().assignment != assignment).any():
        faults.append("the selection")
    files = {} if failed else frozen_files(method, assignment, fingerprint)[0]
    return Remade(files, faults, note is None, note)


SPLIT_FREEZING = Freezing(
    kind="split",
    versions=SPLITS,
    fingerprint=_fingerprint,
    remake=_remake,
    write=write_folder,
    renew=lambda state, frozen: command("split", renew=frozen.version.name),
)
