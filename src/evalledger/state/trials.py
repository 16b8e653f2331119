"""A run's planned trials, each with the attempt that stands for it."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress, count, filterfalse, islice, product, takewhile
from operator import and_, eq

from evalledger.events.batch import ID, Batch, among, filled
from evalledger.events.items import Item
from evalledger.events.results import INFRASTRUCTURE, Result, Run, Trace
from evalledger.state.items import with_groups
from evalledger.state.plans import planned_items, planned_repetitions, read_run, united
from evalledger.state.rereading import reread
from evalledger.state.snapshot import State, live_rows
from evalledger.state.verdicts import revised_items, stale_scores


@dataclass(frozen=True)
class PlannedTrials:
    """The plan as a grid: trial `i * len(repetitions) + r` is item `i` at repetition `r`."""

    run: Run
    items: Batch
    """A row for each planned item, sorted by `item`: its `group`, and the columns asked for."""
    repetitions: list[int]
    results: Batch
    """A row for each trial: the attempt that stands, with the columns asked for."""
    scores: list[float | None]
    """None for a missing trial: never attempted, failed on infrastructure, unscored or stale."""
    unattempted: list[int]
    infrastructure: list[int]
    stale: list[int]
    """Trials whose stated score was given under an answer that has since been corrected."""
    retried: list[str]
    """The item of each attempt that does not stand."""
    withdrawn: list[int]
    """Planned items, by position, that the dataset no longer holds."""

    @property
    def attempts(self) -> int:
        return len(self.scores) - len(self.unattempted) + len(self.retried)

    def failures(self) -> dict[int, int]:
        """For each item that failed, by position, the trial that a diagnosis judges.

        That is its first scored failure, or else its first infrastructure failure.
        """
        width, passes = len(self.repetitions), self.run.passes
        wrong = [at for at, s in enumerate(self.scores) if s is not None and not passes(s)]
        first = {at // width: at for at in reversed([*wrong, *self.infrastructure])}
        return dict(sorted(first.items()))


def read_trials(
    state: State,
    name: str,
    item_columns: Collection[str] = (),
    result_columns: Collection[str] = (),
    *,
    keep_stale: bool = False,
) -> PlannedTrials:
    run = read_run(state, name)
    wanted = ["group", *item_columns, *(["answer"] if run.match else [])]
    read = partial(_dataset, state, run.dataset, wanted)
    dataset, revised = reread(state, run.dataset, frozenset(wanted), read)
    wanted = ["score", "stop_reason", *result_columns, *(["prediction"] if run.match else [])]
    results, retried = _standing(run, state.scan(Result, name, columns=wanted), dataset["item"])

    ids = planned_items(state, run, dataset["item"])
    repetitions = sorted({*planned_repetitions(state, name), *results["repetition"]}) or [1]
    width = len(repetitions)
    unattempted = []
    if len(results) != len(ids) * width or any(
        results["item"][r::width] != ids for r in range(width)
    ):
        ids = united(ids, results["item"])  # a retracted plan hides no result
        if width == 1:
            results = results.aligned(results["item"], ids)
        else:
            grid = list(product(ids, repetitions))
            results = results.aligned(results.keys(["item", "repetition"]), grid)
        unattempted = _blank(results["item"])
    items = dataset.aligned(dataset["item"], ids)
    withdrawn = [] if items is dataset else _blank(items["item"])
    items = with_groups(items.with_columns({"item": ids}))

    answers = items["answer"] if run.match else []
    answers = answers if width == 1 else [answer for answer in answers for _ in repetitions]
    scores, infrastructure = scores_of(run, results, answers)
    stale = sorted(set(stale_scores(state, run, results, revised)).difference(infrastructure))
    for at in unattempted + ([] if keep_stale else stale):
        scores[at] = None
    return PlannedTrials(
        run,
        items,
        repetitions,
        results,
        scores,
        unattempted,
        infrastructure,
        stale,
        retried,
        withdrawn,
    )


def _dataset(state: State, name: str, columns: list[str]) -> tuple[Batch, set[str]]:
    """The live items, and from the same pass those whose answer was ever changed."""
    parts, revised = [], set[str]()
    for window in state.history(Item, name).scan([*columns, "answer"]):
        parts.append(live_rows(window, columns))
        revised |= revised_items(window)
    return Batch.concat(parts), revised


def _standing(run: Run, batches: Iterable[Batch], ids: list[str]) -> tuple[Batch, list[str]]:
    """Where the rows follow the dataset's `ids` they share those, which saves a copy of each."""
    kept, retried = [], list[str]()
    for batch in batches:
        if dropped := passed_over(run, batch):
            retried += map(batch["item"].__getitem__, dropped)
            batch = batch.take(list(filterfalse(dropped.__contains__, range(len(batch)))))
        start = bisect_left(ids, batch["item"][0])
        same = ids[start : start + len(batch)]
        kept.append(batch.with_columns({"item": same}) if same == batch["item"] else batch)
    return Batch.concat(kept), retried


def scores_of(
    run: Run, results: Batch, answers: list[str | None]
) -> tuple[list[float | None], list[int]]:
    """Each attempt's score, and the positions of infrastructure failures, which have none."""
    scores = results["score"]
    if run.match:
        matched = run.matched_scores(results["prediction"], answers)
        scores = filled(scores, matched) if "score" in results else matched
    scores = list(scores)
    failed = []
    if "stop_reason" in results:
        failed = among(results["stop_reason"], INFRASTRUCTURE)
    for at in failed:
        scores[at] = None
    return scores, failed


def passed_over(run: Run, attempts: Batch) -> set[int]:
    """The positions of the attempts that do not stand for their trial, given rows in key order."""
    if len(set(attempts["attempt"])) < 2:
        return set()
    same = (map(eq, attempts[key], islice(attempts[key], 1, None)) for key in Result.key_fields[:2])
    later = set(compress(count(1), map(and_, *same)))
    if run.stands == "first":
        return later
    reasons, scores = attempts["stop_reason"], attempts["score"]

    def completed(at: int) -> bool:
        return reasons[at] not in INFRASTRUCTURE and bool(run.match or scores[at] is not None)

    firsts = {at - 1 for at in later} - later
    trials = ([first, *takewhile(later.__contains__, count(first + 1))] for first in firsts)
    return (firsts | later) - {next(filter(completed, trial), trial[0]) for trial in trials}


def result_ids(state: State, trials: PlannedTrials, positions: Collection[int]) -> list[str]:
    """The event id of the attempt that stands for each of these attempted trials."""
    rows = trials.results.select(Result.key_fields).take(list(positions))
    found = state.read(Result, trials.run.run, columns=(), leads=rows["item"], ids=True)
    return found.aligned(found.keys(Result.key_fields), rows.keys(Result.key_fields))[ID]


def read_traces(state: State, results: Batch) -> list[str | None]:
    """Each row's trace, given rows read with the columns `trace` and `trace_hash`."""
    hashes: Iterable[str] = filter(None, results["trace_hash"])
    stored = state.read(Trace, leads=hashes)
    return filled(results["trace"], stored.aligned(stored["hash"], results["trace_hash"])["text"])


def _blank(values: list[str | None]) -> list[int]:
    return [at for at, value in enumerate(values) if value is None]
