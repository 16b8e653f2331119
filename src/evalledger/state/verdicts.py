"""Stated scores that a corrected answer has left behind."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from evalledger.errors import listed
from evalledger.events.batch import Batch, among
from evalledger.events.items import Item
from evalledger.events.results import Result, Run
from evalledger.events.verdicts import ScoredUnder
from evalledger.state.snapshot import State
from evalledger.state.views import ancestry
from evalledger.state.window import Window

SCORED = ("item", "repetition", "score")
Scored = tuple[str, int, float]


def revised_items(window: Window) -> set[str]:
    """The items that have had more than one answer."""
    if len(window.events) == len(window.live) or "answer" not in window.events:
        return set()
    stated = [pair for pair in window.events.keys(["item", "answer"]) if pair[1] is not None]
    last = dict(stated)
    return {item for item, answer in stated if answer != last[item]}


def stale_scores(state: State, run: Run, results: Batch, revised: set[str]) -> list[int]:
    """The positions of the live results whose score was given under another answer than today's."""
    at = [at for at in among(results["item"], revised) if results["score"][at] is not None]
    if not at:
        return []
    rows = results.take(at)
    answers = dict(
        state.read(Item, run.dataset, columns=["answer"], leads=rows["item"]).keys(
            ["item", "answer"]
        )
    )
    under = _answers_behind(state, run, rows["item"])
    return [
        position
        for position, scored in zip(at, rows.keys(SCORED), strict=True)
        if answers.get(scored[0]) and under.get(scored) and answers[scored[0]] not in under[scored]
    ]


def _answers_behind(state: State, run: Run, items: Collection[str]) -> dict[Scored, set[str]]:
    """For each live score of these items, the answers that it is known to have been given under."""
    leads = sorted(set(items))
    results, dataset = state.history(Result, run.run), state.history(Item, run.dataset)
    live = set(results.lookup(leads, ids=True).live["_id"])
    edits = {seq for seq, _ in dataset.pieces(leads)}
    edits |= {seq for seq, ref in dataset.sources() if ref.kind != Item.kind}

    # Commits that knew the same edits saw the same answers, which are then read once.
    alike: dict[frozenset[int], tuple[str, list[Scored]]] = {}
    for seq, piece in results.pieces(leads):
        commit = state.catalog.at(seq).id
        known = frozenset(filter(ancestry(state.catalog, [commit]).__contains__, edits))
        standing = piece.take(among(Result.with_ids((run.run,), piece)["_id"], live))
        alike.setdefault(known, (commit, []))[1].extend(standing.keys(SCORED))

    found: dict[Scored, set[str]] = defaultdict(set)
    for commit, scores in alike.values():
        then = state.as_of([commit]).history(Item, run.dataset)
        rows = then.lookup(sorted({item for item, _, _ in scores})).live
        answers = dict(rows.keys(["item", "answer"]))
        for scored in scores:
            found[scored].update(filter(None, [answers.get(scored[0])]))
    for *trial, answer in state.read(ScoredUnder, run.run, leads=leads).keys([*SCORED, "answer"]):
        found[tuple(trial)].add(answer)
    return found


class StaleScores(NamedTuple):
    """As much as a message says of one run's stale items."""

    run: str
    items: int
    first: str

    @classmethod
    def of(cls, run: str, items: Sequence[str]) -> "StaleScores":
        return cls(run, len(items), listed(items))


def stale_warnings(found: Iterable[StaleScores]) -> list[str]:
    """Runs that are stale alike share one."""
    alike: dict[tuple[int, str], dict[str, StaleScores]] = defaultdict(dict)
    for each in found:
        alike[each.items, each.first][each.run] = each
    return [
        f"{stale_message(*each.values())} Until then they count as missing."
        for each in alike.values()
    ]


def stale_message(*alike: StaleScores) -> str:
    run, count, first = alike[0]
    run = run if len(alike) == 1 else "RUN"
    again = shlex.join(["ledger", "append", "results", "FILE", "--run", run, "--supersede"])
    whose = listed([f"'{each.run}'" for each in alike])
    return (
        f"The scores of {whose} on {count:,} item(s) are stale, as they were given before the "
        f"answer was corrected: {first}. Score those items again and run `{again}`, which "
        "also confirms a score that stays the same; or evaluate afresh under another run's name."
    )
