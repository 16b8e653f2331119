"""Reading a run for a figure: on its own plan or a pool's, saying what that shows."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, filterfalse

import numpy as np

from evalledger.compute.scores.trials import Flags
from evalledger.derived.reading import Reading
from evalledger.errors import HeldOut, InputError
from evalledger.events.encoding import fingerprint
from evalledger.events.matching import NEWEST_MATCHER
from evalledger.projections.columns.rosters import Roster, pool_roster
from evalledger.projections.columns.shelf import Shelf
from evalledger.state.runs import LoggedFigure, logged_figures, read_parts
from evalledger.state.splits import FrozenSplit, check_both_or_neither, chosen_by, frozen_splits
from evalledger.state.verdicts import StaleScores, stale_warnings
from evalledger.workflows.scores.sheet import Sheet
from evalledger.workflows.scores.tasks import TaskSheet, needs_one_task


def read_sheet(
    reading: Reading,
    run: str,
    split: str | None,
    pool: str | None,
    attributes: Collection[str] = (),
    metric: str = "score",
    *,
    warn_stale: bool = True,
) -> Sheet:
    sheet = open_sheet(reading, run, split, pool, attributes, metric)
    caution(reading, [sheet], warn_stale=warn_stale)
    if reading.split and pool != reading.split.freeze.held_out:
        _caution_selected(reading, run, [reading.split])
    return sheet


def open_sheet(
    reading: Reading,
    run: str,
    split: str | None,
    pool: str | None,
    attributes: Collection[str] = (),
    metric: str = "score",
) -> Sheet:
    """For a caller that will lay it over another plan before it calls `caution`."""
    check_both_or_neither(split, pool)
    state = reading.state
    if tasks := read_parts(state, run):
        if split:
            raise needs_one_task(run, tasks)
        parts = (Sheet.read(state, task.run, attributes, metric) for task in tasks)
        return TaskSheet(run, tasks, [shown(reading, part) for part in parts])
    sheet = Sheet.read(state, run, attributes, metric)
    if split is None or pool is None:
        return shown(reading, sheet)
    return _on_pools(reading, sheet, reading.open_split(split), [pool])


def on_pools(reading: Reading, sheet: Sheet, split: FrozenSplit, pools: Sequence[str]) -> Sheet:
    sheet = _on_pools(reading, sheet, split, pools)
    caution(reading, [sheet])
    return sheet


def _on_pools(reading: Reading, sheet: Sheet, split: FrozenSplit, pools: Sequence[str]) -> Sheet:
    if sheet.run.dataset != split.freeze.dataset:
        raise InputError(
            f"The run '{sheet.name}' is on the dataset '{sheet.run.dataset}', but the split "
            f"{split.ref} divides '{split.freeze.dataset}'. Name a split of the run's dataset."
        )
    roster = pool_roster(reading.state, split.freeze, pools)
    if not roster:
        raise InputError(f"The pool '{pools[0]}' of {split.ref} has no items. Name another.")
    reading.use_pools(pools)
    return shown(reading, sheet.over(roster), named=True)


def shown(reading: Reading, sheet: Sheet, *, named: bool = False) -> Sheet:
    """Without what the figure must withhold. The rest is on record as shown."""
    dataset = sheet.run.dataset
    if splits := reading.withholding(dataset):
        asked = sheet.asked
        kept = Roster.derived(
            Shelf(reading.state),
            ["not held out", asked.digest, splits],
            lambda: list(filterfalse(reading.withheld(dataset).__contains__, asked.ids)),
        )
        if not kept:
            raise HeldOut(f"All of these results of '{sheet.name}' are held out.")
        sheet = sheet.over(kept)
        _caution_selected(reading, sheet.name, frozen_splits(reading.state))
    reading.shows(
        dataset,
        sheet.name,
        lambda: _having(sheet, ~sheet.unattempted),
        named=named,
        digest=lambda: fingerprint(
            "shown", sheet.roster.digest, np.packbits(sheet.unattempted).tobytes(), len(sheet)
        ),
    )
    return sheet


def _caution_selected(reading: Reading, run: str, splits: Sequence[FrozenSplit]) -> None:
    """For a figure on what these splits do not hold out."""
    if any(selected_on(reading, run, split) for split in splits):
        reading.warnings.append(
            f"These items were chosen for the failures of '{run}', so its score here is too low."
        )


def _having(sheet: Sheet, chosen: Flags) -> list[str]:
    """The items that have one of the chosen trials."""
    return list(compress(sheet.ids, sheet.each_item(chosen.astype(np.float64)).tolist()))


def stale_in(sheets: Sequence[Sheet]) -> list[StaleScores]:
    parts = (part for sheet in sheets for part in sheet.parts if part.stale.any())
    return [StaleScores.of(part.name, _having(part, part.stale)) for part in parts]


def caution(reading: Reading, sheets: Sequence[Sheet], *, warn_stale: bool = True) -> None:
    """Say what any figure of these runs, which share a plan, leaves out or gets wrong."""
    if excluded := sheets[0].excluded:
        reading.warnings.append(
            f"{excluded:,} excluded item(s) count for no run, and are left out."
        )
    if warn_stale:
        reading.warnings += stale_warnings(stale_in(sheets))
    for part in (part for sheet in sheets for part in sheet.parts):
        if count := part.rematched():
            reading.warnings.append(
                f"A newer matcher would score {count:,} trial(s) of '{part.name}' differently. A "
                "run keeps the matcher that it was recorded with; to adopt the newer one: ledger "
                f"append results --run {shlex.quote(part.name)} "
                f"--scorer {part.run.match}@{NEWEST_MATCHER} --supersede"
            )


def files_own_figures(reading: Reading, sheet: Sheet, metric: str) -> list[LoggedFigure]:
    """The totals that the run's file gave. They cover its whole plan, so a part of it has none."""
    if reading.pools or any(reading.withholding(part.run.dataset) for part in sheet.parts):
        return []
    return logged_figures(reading.state, sheet.name, metric)


def pools_planned(reading: Reading, sheet: Sheet) -> Iterator[tuple[FrozenSplit, str]]:
    """The pools that the run plans exactly, though no split is named."""
    for split in reversed(frozen_splits(reading.state)):
        for pool, size in split.freeze.sizes.items():
            alike = split.freeze.dataset == sheet.run.dataset and size == len(sheet.asked)
            if alike and pool_roster(reading.state, split.freeze, [pool]) == sheet.asked:
                yield split, pool


def selected_on(reading: Reading, run: str, split: FrozenSplit | None = None) -> bool:
    """Whether the split, or one that it extends, chose its pools by this run's results."""
    split = split or reading.split
    return split is not None and chosen_by(reading.state, split.freeze, run) is not None
