"""The timeline, conflicts left by merges, and what has gone stale."""

import math
from collections.abc import Sequence

from evalledger.events.encoding import compact_json
from evalledger.quoting import command
from evalledger.report.page import Badge, Dots, Exhibit, Link, PageTable, to
from evalledger.report.wording import counted, moment
from evalledger.state.commits import CommitSummary
from evalledger.state.rivals import Disagreement
from evalledger.workflows.records.status import Status
from evalledger.workflows.report.history import Milestones

MOST_LISTED = 20
_UNFOLDED = 8
_LANES = {
    "Items": ("item", "variant"),
    "Results": ("result",),
    "Diagnoses": ("diagnosis",),
    "Labels": ("annotation", "arbitration", "rubric", "gold_version", "difficulty"),
    "Splits": ("split_version",),
    "Pre-registrations": ("prereg",),
    "Analyses": ("analysis",),
    "Suites": ("suite", "suite_content", "release"),
    "Retractions": ("retraction",),
}


def commit_table(commits: Sequence[CommitSummary], folded_as: str = "") -> PageTable:
    rows = [
        (
            commit.message,
            moment(commit.time),
            commit.author,
            sum(commit.events.values()),
            Link(commit.id[:12], to("", at=commit.id[:12])),
        )
        for commit in commits
    ]
    header = ("Commit", "Time (UTC)", "Author", "Events", "Id")
    return PageTable(header, rows, caption=folded_as, folded=bool(folded_as))


def timeline(found: Milestones, total: int, pin: str | None) -> list[Exhibit]:
    steps, latest = found.steps, found.latest
    if not steps:
        return []
    lanes = {
        lane: [sum(step.events.get(kind, 0) for kind in kinds) for step in steps]
        for lane, kinds in _LANES.items()
    }
    lanes["Other"] = [
        0 if any(counts[at] for counts in lanes.values()) else sum(step.events.values())
        for at, step in enumerate(steps)
    ]
    most = math.log1p(max(map(max, lanes.values()))) or 1
    rows = [
        (lane, sum(counts), Dots([math.log1p(count) / most for count in counts]))
        for lane, counts in lanes.items()
        if any(counts)
    ]
    each = "a commit" if len(steps) == total else f"up to {steps[0].commits:,} commits"
    return [
        Exhibit(
            "Timeline",
            f"{counted(total, 'commit')} since {moment(found.began)} UTC.",
            [command("log", limit="0", at=pin)],
            [
                PageTable(["Kind", "Events", ""], rows),
                commit_table(latest[:_UNFOLDED]),
                commit_table(latest[_UNFOLDED:], "Earlier commits"),
            ],
            f"From left to right, a column is {each}, and a larger dot is more events.",
            notes=[f"The latest {len(latest)} commits are listed."] * (total > len(latest)),
        )
    ]


def conflicts(status: Status, pin: str | None) -> list[Exhibit]:
    """The rival values of an item's key are left to `status`, since the item may be held out."""
    contested = status.conflicts
    if not contested:
        return []
    rows = [
        (
            ", ".join(f"{name} {value}" for name, value in each.key.items()),
            each.kind,
            each.rule or _rivals(each),
        )
        for each in contested[:MOST_LISTED]
    ]
    return [
        Exhibit(
            "Conflicts",
            "Figures that need these keys are left out. The command says how to settle each.",
            [command("status", at=pin)],
            [PageTable(["Key", "Kind", "Conflict"], rows)],
            badges=[Badge(counted(len(contested), "conflict"), "bad")],
            notes=[f"These are the first {len(rows)}."] * (len(contested) > len(rows)),
            answer="",
        )
    ]


def _rivals(conflict: Disagreement) -> str:
    if "item" in conflict.key:
        return counted(len(conflict.values), "value")
    return " against ".join(sorted(f"{compact_json(value):.200}" for value in conflict.values))


def stale(status: Status, pin: str | None) -> list[Exhibit]:
    if not status.stale:
        return []
    rows = [(f"The {each.kind} {each.name}", each.cause, each.renew) for each in status.stale]
    return [
        Exhibit(
            "Recorded facts that are out of date",
            "Each was right when it was recorded, and no longer describes the store.",
            [command("status", at=pin)],
            [PageTable(["Fact", "Because", "To renew it"], rows)],
            badges=[Badge(f"{len(rows):,} stale", "warn")],
            answer="",
        )
    ]
