"""Exposure that no `exposure` event states, because other events already imply it."""

from collections import defaultdict
from collections.abc import Iterator

from evalledger.events.analyses import Analysis
from evalledger.events.exposure import POOL, Exposure
from evalledger.events.results import PlannedDataset, PlannedItem, Run
from evalledger.events.splits import Freeze
from evalledger.state.loading import load_segment
from evalledger.state.plans import planned_items
from evalledger.state.snapshot import State
from evalledger.state.splits import chosen_by, guarded_splits, pool_items
from evalledger.state.versions import recorded


def exposure_of_analyses(state: State, dataset: str) -> Iterator[Exposure]:
    """An analysis with no `inputs` came with no `exposure` events. It names its runs and pools."""
    for window in state.history(Analysis).scan(["inputs"]):
        marks = [
            mark for mark, inputs in window.events.keys(["fingerprint", "inputs"]) if not inputs
        ]
        for analysis in recorded(state, Analysis, marks).values() if marks else ():
            for freeze, pool in _pools_read(state, analysis, dataset):
                yield Exposure(
                    dataset=dataset,
                    how="look" if pool == freeze.held_out else "tuned",
                    split=freeze.fingerprint,
                    items=POOL + pool,
                    fact=analysis.fingerprint,
                    command=analysis.command,
                )


def _pools_read(state: State, analysis: Analysis, dataset: str) -> Iterator[tuple[Freeze, str]]:
    params = analysis.params
    runs = [*filter(None, map(params.get, ("run", "baseline"))), *params.get("candidates", ())]
    if analysis.split:
        for freeze in recorded(state, Freeze, [analysis.split]).values():
            exempt = bool(runs) and all(chosen_by(state, freeze, run) for run in runs)
            for pool in analysis.pools or () if freeze.dataset == dataset else ():
                if pool == freeze.held_out or not exempt:
                    yield freeze, pool
    elif runs:
        then = state.basis_of(analysis)
        for freeze in _in_force(then, dataset):
            others = [then.get(Run, run) for run in runs if not chosen_by(state, freeze, run)]
            plans = (planned_items(then, run) for run in others if run and run.dataset == dataset)
            if freeze.held_out:
                held = set(pool_items(state, freeze, freeze.held_out))
                if not all(map(held.isdisjoint, plans)):
                    yield freeze, freeze.held_out


def plans_under_splits(state: State, dataset: str) -> Iterator[tuple[Freeze, set[str]]]:
    """The items that each commit listed as a run's plan, with each split that was then in force.

    A run that plans the whole dataset is left out, and so is the run that chose the split.
    """
    runs = [run for (run,) in state.scopes(PlannedItem) if not state.has(PlannedDataset, run)]
    stated = state.history(Run).lookup(runs).events.keys(["run", "dataset"]) if runs else []
    lists = defaultdict(list)
    for run in {run for run, its_dataset in stated if its_dataset == dataset}:
        for seq, ref in state.history(PlannedItem, run).segments():
            lists[run, seq].append(ref)
    for (run, seq), refs in lists.items():
        for freeze in _in_force(state.as_of([state.catalog.at(seq).id]), dataset):
            if not chosen_by(state, freeze, run):
                segments = (load_segment(state.catalog.store, PlannedItem, ref, ()) for ref in refs)
                yield freeze, {item for rows in segments for item in rows["item"]}


def _in_force(state: State, dataset: str) -> list[Freeze]:
    return [split.freeze for split in guarded_splits(state) if split.freeze.dataset == dataset]
