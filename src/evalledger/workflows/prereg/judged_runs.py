"""What a check on runs judges: when those results arrived, and what became of them."""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial

from evalledger.events.items import Item
from evalledger.events.prereg import Prereg
from evalledger.events.results import PlannedDataset, PlannedItem, PlannedRepetition, Result, Run
from evalledger.events.runs import RunMetric, RunPart
from evalledger.state.items import columns_for
from evalledger.state.plans import planned_items
from evalledger.state.snapshot import State
from evalledger.workflows.prereg.edits import Change, Watch
from evalledger.workflows.prereg.judged_splits import judged_items, resplits
from evalledger.workflows.prereg.run_twins import run_settings, run_twins
from evalledger.workflows.prereg.stated import loaded
from evalledger.workflows.prereg.timing import Timeline
from evalledger.workflows.prereg.twins import Twin
from evalledger.workflows.scores.metrics import OF_THE_SCORE

_DESCRIPTIVE = {"target", "scorer", "environment", "identity"}
_SCORING = ("dataset", "match", "score_min", "score_max", "pass_threshold")


@dataclass(frozen=True, kw_only=True)
class Judged:
    """One figure: of a run, or of a run against a baseline."""

    run: str
    baseline: str | None = None
    metric: str = "score"
    split: str | None = None
    pool: str | None = None
    attributes: Sequence[str] = ()
    named: bool = True
    """Whether the record names the run. One that is left open is meant to be tried many times."""


def judge_runs(line: Timeline, record: Prereg, figures: Sequence[Judged]) -> None:
    """Only the run has to follow the record. Its baseline has only to be left alone."""
    searched: dict[object, list[Twin]] = {}
    for figure in figures:
        if figure.split and record.split and record.split.strata:
            figure = replace(figure, attributes=(*figure.attributes, *record.split.strata))
        items, runs = judged_items(line.state, figure.split, figure.pool), _parts(line, figure.run)
        for run in runs:
            if not (arrived := line.writing(Result, (run,), items)):
                continue
            line.data |= arrived
            if (key := (run, figure.metric, figure.split, figure.pool)) not in searched:
                searched[key] = _twins(line, figures, figure, run, items, arrived)
            since = arrived.union(*(twin.commits for twin in searched[key]))
            if figure.split:
                line.found += resplits(line, record, figure.split, run, since)
            _watch(line, figure, run, items, since, [run])
        for run in _parts(line, figure.baseline) if figure.baseline else ():
            _watch(line, figure, run, items, line.writing(Result, (run,), items), [run, *runs])


def _twins(
    line: Timeline,
    figures: Sequence[Judged],
    figure: Judged,
    run: str,
    items: Set[str] | None,
    arrived: set[int],
) -> list[Twin]:
    """A run may equal its baseline where only their difference is judged, and not otherwise."""
    same = [each for each in figures if each.run == figure.run]
    baselines = [part for each in same if each.baseline for part in _parts(line, each.baseline)]
    alone = any(each.metric == figure.metric and not each.baseline for each in same)
    judged = {*baselines, *(part for each in figures for part in _parts(line, each.run))}
    earlier = line.until(arrived)
    found = list(run_twins(line.state, run, figure.metric, items, baselines, earlier, alone=alone))
    first = min((min(twin.commits) for twin in found), default=0)
    originals = [twin.name for twin in found if first in twin.commits]
    is_rerun = not figure.named and any(_as_before(line.state, run, o, items) for o in originals)
    for twin in found:
        copied = not is_rerun and twin.name not in judged
        line.twin(f"run {twin.name}", twin.commits, arrived, is_edit=copied)
    return found


def _as_before(state: State, run: str, original: str, items: Set[str] | None) -> bool:
    """Whether the same results are scored as they were, and none of them has been left out."""
    new, old = run_settings(state, run), run_settings(state, original)
    if not (new and old) or any(getattr(new, name) != getattr(old, name) for name in _SCORING):
        return False
    dropped = set(planned_items(state, old)).difference(planned_items(state, new))
    return not (dropped if items is None else dropped & items)


def _parts(line: Timeline, run: str) -> list[str]:
    """A run over many tasks stands for every part that it ever had."""
    return sorted(set(line.state.history(RunPart).lookup([run]).events["part"])) or [run]


def _watch(
    line: Timeline,
    figure: Judged,
    run: str,
    pool: Set[str] | None,
    since: set[int],
    bringing: list[str],
) -> None:
    """`bringing` holds the runs whose files may state an item's fields along with its result."""
    state, settings = line.state, run_settings(line.state, run)
    if not (settings and since):
        return
    sliced = {column.casefold() for column in columns_for(figure.attributes)}
    scored = figure.metric in OF_THE_SCORE
    read = {"score", "prediction"} if scored else {f"@{figure.metric}".casefold()}
    of_results = {*read, "stop_reason", *sliced, *(name.casefold() for name in figure.attributes)}
    of_items = {"group", "excluded", *sliced, *["answer"] * scored}
    attempts, *others = (_Attempts(line, name) for name in bringing)

    def is_data(seq: int, item: str, column: str) -> bool:
        unread = column == "answer" and not settings.match
        brought = any(each.first.get(item) == seq for each in (attempts, *others))
        return unread or (brought and column != "excluded")

    def items() -> Set[str]:
        return {*planned_items(state, settings), *attempts.first} if pool is None else pool

    wholes = {run, figure.run, figure.baseline or run}
    plan, dataset = f"plan of {run}", settings.dataset
    line.watch(
        since,
        [
            Watch(Result, (run,), f"results of {run}", lambda c: c.casefold() in of_results, pool),
            Watch(
                Item,
                (dataset,),
                f"items of {dataset}",
                lambda c: c.casefold() in of_items,
                items,
                is_data,
            ),
            Watch(Run, (), f"run {run}", lambda column: column not in _DESCRIPTIVE, {run}),
            Watch(RunMetric, (), f"a metric of {run}", lambda column: not scored, {run}),
            Watch(RunPart, (), "a run's tasks", bool, wholes),
            Watch(PlannedDataset, (run,), plan, bool),
            Watch(PlannedItem, (run,), plan, bool, pool),
            Watch(PlannedRepetition, (), plan, bool, {run}),
        ],
    )
    line.found += attempts.displacing(pool, line.earlier)


class _Attempts:
    """When each item of a run had its first result."""

    def __init__(self, line: Timeline, run: str) -> None:
        self._run = run
        self._loaded = partial(loaded, line.state, line.state.history(Result, run), ["replaces"])

    @cached_property
    def first(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for seq, _, rows in self._loaded():
            found.update(dict.fromkeys(set(rows["item"]).difference(found), seq))
        return found

    def displacing(self, items: Set[str] | None, settled: Collection[int]) -> Iterator[Change]:
        """An attempt that is numbered before one on record would stand in its place."""
        parts = list(self._loaded(crowded=True))
        if len({number for *_, rows in parts for number in set(rows["attempt"])}) < 2:
            return
        lowest: dict[tuple[str, int], int] = {}
        for seq, segment, rows in parts:
            ahead = set()
            for item, repetition, attempt in rows.keys(Result.key_fields):
                if attempt < lowest.setdefault((item, repetition), attempt):
                    lowest[item, repetition] = attempt
                    ahead.add(item)
            if (ahead := ahead if items is None else ahead & items) and seq not in settled:
                yield Change(seq, segment, "corrected", f"attempts of {self._run}", ahead)
