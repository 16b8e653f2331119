"""The items whose answer is likeliest to be wrong, going by many runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from evalledger.compute.resampling.draws import Floats
from evalledger.compute.sampling import in_counting_order
from evalledger.compute.suspects import NO_VOTE, standing, weigh_items
from evalledger.derived.derivation import POSITIONAL, Derivation
from evalledger.derived.figure import NOT_STORED, Figure
from evalledger.derived.reading import Reading
from evalledger.derived.recording import derive
from evalledger.errors import InputError
from evalledger.events.batch import ATTRIBUTE, Row
from evalledger.events.items import Item
from evalledger.state.runs import read_parts
from evalledger.state.snapshot import State
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.append.intake import SHOWN
from evalledger.workflows.scores.choosing import Where, conditions_of
from evalledger.workflows.scores.figure import names
from evalledger.workflows.scores.rank_entrants import Entrants, entrants
from evalledger.workflows.scores.reading import caution, open_sheet
from evalledger.workflows.scores.sheet import Sheet
from evalledger.workflows.scores.suspects_votes import read_ballots
from evalledger.writers.sheets import format_of, write_form

USUAL_LIMIT = 50


@dataclass(frozen=True, kw_only=True)
class SuspectsParams(Entrants):
    split: str | None = None
    pool: str | None = None
    limit: int | None = None


@dataclass(frozen=True, kw_only=True)
class Suspect:
    item: str
    answer: str | None
    suggested: str | None
    """Another answer, if two runs or more give it and they outweigh those that pass."""
    suspicion: float
    """From -1 to 1: the weight of the runs behind the strongest other answer, less that of the
    runs that pass. It orders the items, and is no probability."""
    passed: int
    """Of the `scored` runs, those that pass it more often than not."""
    scored: int
    votes: dict[str, int]
    """The commonest other answers, and how many runs give each."""


@dataclass(frozen=True, kw_only=True)
class Suspects(Figure):
    main_table = "items"

    dataset: str
    split: str | None
    pool: str | None
    weights: dict[str, float]
    """What each run counts for."""
    with_predictions: bool
    """False if there were only scores to go by."""
    examined: int
    """The items that two runs or more have scored."""
    all_pass: int
    all_fail: int
    items: list[Suspect]
    out: str | None = field(default=None, metadata=NOT_STORED)
    append_with: list[str] | None = field(default=None, metadata=NOT_STORED)
    """The command that records the sheet, once it is filled in."""


@operation
def suspects(
    ledger: Workspace,
    runs: str | Sequence[str] = (),
    *,
    dataset: str | None = None,
    where: Where | None = None,
    split: str | None = None,
    pool: str | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    at: str | None = None,
    record: bool | None = None,
) -> Suspects:
    """List the first `limit` items, or up to 50 that some run fails, and record the list.

    `out` gets a sheet for a reviewer, which `append("items", out, supersede=True)` reads back.
    """
    if limit is not None and limit < 1:
        raise InputError(f"--limit is {limit}. Ask for one item or more.")
    if out is not None:
        format_of(Path(out), None)
        if ledger.store.contains(Path(out)):
            raise InputError(f"--out {out} is inside the store. Name a file, such as review.csv.")
    params = SuspectsParams(
        runs=sorted(names(runs)),
        dataset=dataset,
        where=conditions_of(where),
        split=split,
        pool=pool,
        limit=limit,
    )
    found = derive(ledger, SUSPECTS, params, at=at, record=record)
    if out is None or not found.items:
        return found
    rows = _sheet_rows(ledger.state(at), found)
    write_form(Path(out), ["item", "answer", "excluded"], rows, "corrections")
    command = ["ledger", "append", "items", str(out), "--dataset", found.dataset, "--supersede"]
    return replace(found, out=str(out), append_with=command)


def compute(reading: Reading, params: SuspectsParams) -> Suspects:
    runs, dataset = entrants(reading, params, params.split)
    if dataset is None or any(read_parts(reading.state, run) for run in params.runs):
        raise InputError("These runs are made of tasks. Choose a task with --where task=NAME.")
    columns = ["prediction", "answer"]
    sheets = [open_sheet(reading, run, params.split, params.pool, columns) for run in runs]
    sheets = Sheet.together(sheets, own_repetitions=True)
    caution(reading, sheets)
    reading.note(runs, [(sheet.inputs(), sheet.run.pass_threshold) for sheet in sheets])
    credit = np.array([sheet.item_means(_credit(sheet)) for sheet in sheets])
    passing = [sheet.values("pass_rate") for sheet in sheets]
    passes = np.array([s.item_means(each) for s, each in zip(sheets, passing, strict=True)])
    ballots = read_ballots(reading, sheets, passing)
    evidence = weigh_items(credit, ballots.votes)

    scored = np.count_nonzero(~np.isnan(passes), axis=0)
    examined, failed = np.asarray(scored >= 2), np.asarray((passes < 1).any(axis=0))
    order = np.array(in_counting_order(sheets[0].ids))
    order = order[np.lexsort((-evidence.suspicion[order], ~failed[order]))]
    order = order[(examined if params.limit else examined & failed)[order]]

    def suspect(item: int) -> Suspect:
        rival, suspicion = int(evidence.rival[item]), float(evidence.suspicion[item])
        tally = ballots.tally(item)
        likelier = rival != NO_VOTE and suspicion > 0 and tally[ballots.texts[rival]] >= 2
        return Suspect(
            item=sheets[0].ids[item],
            answer=ballots.answers[item] or None,
            suggested=ballots.texts[rival] if likelier else None,
            suspicion=round(suspicion, 4),
            passed=int(np.count_nonzero(passes[:, item] > 0.5)),
            scored=int(scored[item]),
            votes=dict(tally.most_common(3)),
        )

    return Suspects(
        dataset=dataset,
        split=reading.split.ref if reading.split else None,
        pool=params.pool,
        weights=dict(zip(runs, evidence.weights.round(4).tolist(), strict=True)),
        with_predictions=bool(ballots.votes),
        examined=int(examined.sum()),
        all_pass=int((examined & ~failed).sum()),
        all_fail=int((examined & ~(passes > 0).any(axis=0)).sum()),
        items=list(map(suspect, order[: params.limit or USUAL_LIMIT].tolist())),
    )


def _credit(sheet: Sheet) -> Floats:
    """The scores, from 0 at worst to 1 at best."""
    trials = sheet.trials()
    if not trials.bounded:
        return standing(-trials.scores if trials.better == "lower" else trials.scores)
    low, high = trials.limits[:: -1 if trials.better == "lower" else 1]
    return (trials.scores - low) / (high - low)


def _sheet_rows(state: State, found: Suspects) -> list[Row]:
    """The columns to fill in are blank, so a row that the reviewer leaves alone changes nothing."""
    listed = state.read(Item, found.dataset, leads=[each.item for each in found.items])
    items = {row["item"]: row for row in listed.rows()}
    rows = []
    for each in found.items:
        shown = {
            "recorded": each.answer,
            "suggested": each.suggested,
            "runs that pass": f"{each.passed} of {each.scored}",
            "other answers": " | ".join(f"{text}: {count}" for text, count in each.votes.items()),
        }
        own = items.get(each.item, {})
        wanted = [name for name in sorted(own) if name in ("group", "type") or name[0] == ATTRIBUTE]
        shown |= {f"item {name.removeprefix(ATTRIBUTE)}": own[name] for name in wanted}
        rows.append({"item": each.item} | {SHOWN + name: value for name, value in shown.items()})
    return rows


SUSPECTS = Derivation(
    command="suspects",
    method=1,
    params=SuspectsParams,
    compute=compute,
    subject=SuspectsParams.subject,
    options={"runs": POSITIONAL},
)
