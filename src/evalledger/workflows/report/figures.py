"""Figures as a page shows them: those on record, and those computed for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from evalledger.derived.declarations import derivation_of
from evalledger.derived.figure import Figure
from evalledger.derived.held_out import holding
from evalledger.derived.memo import remembered
from evalledger.derived.stale import Stale
from evalledger.derived.staleness import Answered, looks_of, questions
from evalledger.errors import HeldOut
from evalledger.events.analyses import Analysis
from evalledger.events.splits import Freeze
from evalledger.state.commits import summary
from evalledger.state.snapshot import State
from evalledger.state.workspace import Workspace
from evalledger.workflows.report.allowance import Allowance
from evalledger.workflows.scores.choosing import described_runs

_MOST = {
    "gate": (10, "gates"),
    "validate": (4, "validations of suites"),
    "compare": (12, "comparisons"),
    "gap": (4, "gaps"),
    "rank": (3, "recorded rankings"),
    "score": (6, "recorded scores"),
    "score-suite": (3, "scores of suites"),
    "suspects": (2, "lists of suspects"),
    "agreement": (3, "recorded agreements"),
    "detection": (3, "detections"),
}


@dataclass(frozen=True)
class ShownFigure:
    """Its result is in plain values, as an `Analysis` event holds it."""

    command: str
    fingerprint: str
    params: dict[str, Any]
    """As they were recorded. For a figure that was just computed, its command's options."""
    result: dict[str, Any]
    cautions: Sequence[str]
    looks: int
    seen: int
    arguments: Sequence[str] = ()
    time: str | None = None
    """When it was recorded. None for one that was just computed."""
    stale: Stale | None = None
    earlier: Sequence[dict[str, Any]] = ()
    """What else was recorded in answer to the same question, latest first."""


def computed(
    ledger: Workspace,
    state: State,
    operation: Callable[..., Figure],
    /,
    subject: str | Sequence[str] | None = None,
    **options: Any,
) -> ShownFigure:
    """Pinned to the state, so that nothing is recorded unless `ledger` may record a look."""
    given = {name: value for name, value in options.items() if value}
    figure = operation(ledger, *[subject] * bool(subject), **given, at=state.pin)
    result = msgspec.to_builtins(figure)
    if ledger.held_out == "withhold" and operation.__name__ != "agreement":
        present = ledger.state()
        datasets = _datasets(state, result) if present.has(Freeze) else ()
        given["without_held_out"] = any(
            holding(present, dataset) for dataset in datasets if dataset
        )
    return ShownFigure(
        operation.__name__,
        figure.fingerprint,
        given,
        result,
        figure.warnings,
        figure.looks or 0,
        figure.seen or 0,
        [subject] if isinstance(subject, str) else subject or (),
    )


def _datasets(state: State, result: dict[str, Any]) -> set[str | None]:
    names = {result.get("run"), result.get("baseline"), *(r["run"] for r in result.get("runs", ()))}
    runs = [run for run in described_runs(state) if names & {run.run, run.part_of} - {None}]
    return {result.get("dataset"), *(run.dataset for run in runs)}


def recorded_figures(state: State, present: State, allowance: Allowance) -> list[ShownFigure]:
    """The answer to each question that was asked, latest first."""
    asked, found = list(_without_repeats(questions(state, _MOST))), []
    for command, limit in _MOST.items():
        for each in allowance.latest([q for q in asked if q.analysis.command == command], *limit):
            derivation = derivation_of(command)
            params = derivation.params_of(each.analysis)
            with allowance.attempt(f"The {command} {derivation.subject(params)}"):
                found.append(_recorded(state, present, each, derivation.command_line(params)))
    return found


def _without_repeats(asked: list[Answered]) -> Iterator[Answered]:
    """Comparing the same runs again, with other options, makes no further comparison."""
    compared: set[tuple[Any, ...]] = set()
    for each in asked:
        if each.analysis.command == "compare":
            params = each.analysis.params
            terms = [params.get(name) for name in ("baseline", "split", "pool", "metric")]
            if (pairs := {(run, *terms) for run in params["candidates"]}) <= compared:
                continue
            compared |= pairs
        yield each


def _recorded(state: State, present: State, question: Answered, again: str) -> ShownFigure:
    analysis = question.analysis
    looks, seen = _exposure(present, analysis) if present.has(Freeze) else (0, 0)
    if looks < 0:
        raise HeldOut(
            "It tells of items that are now held out, and no look at them is on record. "
            f"`{again}` records one."
        )
    return ShownFigure(
        analysis.command,
        analysis.fingerprint,
        analysis.params,
        analysis.result,
        analysis.cautions or (),
        looks,
        seen,
        time=summary(state.commits_of(analysis)[0]).time,
        stale=question.stale,
        earlier=[other.result for other in question.earlier],
    )


def _exposure(present: State, analysis: Analysis) -> tuple[int, int]:
    """Its items' looks and how many are seen. The looks are -1 if showing it would be a new one."""

    def count(state: State) -> tuple[int, int]:
        looks = looks_of(state, analysis)
        shown, seen = looks.counts()
        return -1 if looks.is_new else shown or 0, seen or 0

    return remembered(present, ["shown", analysis.fingerprint], tuple[int, int], count)
