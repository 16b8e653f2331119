"""The order of the page: what decides something first, and the history last."""

from collections.abc import Callable, Iterable

from evalledger.quoting import command
from evalledger.report import comparisons, gates, history, labels, rankings, scores
from evalledger.report.moves import moves
from evalledger.report.page import Exhibit, Page, Section
from evalledger.report.splits import splits
from evalledger.report.wording import moment
from evalledger.workflows.report.figures import ShownFigure
from evalledger.workflows.report.gather import Gathered

MOST_SUSPECTS = 10


def lay_out(found: Gathered, pin: str | None) -> Page:
    """`pin` is what the commands under the figures give `--at`."""

    def each(name: str, exhibit: Callable[[ShownFigure, str | None], Exhibit]) -> list[Exhibit]:
        return [exhibit(figure, pin) for figure in found.of(name)]

    status = found.status
    sections: dict[str, Iterable[Exhibit]] = {
        "Conflicts": history.conflicts(status, pin),
        "Gates": [*gates.gates(found, pin), *each("validate", gates.validation)],
        "Stale": history.stale(status, pin),
        "Comparisons": [
            *comparisons.comparisons(found.of("compare"), pin),
            *each("gap", comparisons.gap),
        ],
        "Scores": [
            *each("rank", rankings.ranking),
            *each("score", scores.score),
            *each("score-suite", scores.suite),
            *(rankings.suspects(figure, pin, MOST_SUSPECTS) for figure in found.of("suspects")),
        ],
        "Splits": splits(found.splits, status.stale, pin),
        "Changes": [moves(revision, pin) for revision in found.revisions],
        "Labels": [*each("agreement", labels.agreement), *each("detection", labels.detection)],
        "History": history.timeline(found.timeline, status.commits, pin),
    }
    return Page(
        _subtitle(found),
        [Section(title, shown) for title, made in sections.items() if (shown := list(made))],
        [f"{each.subject}. {each.reason}" for each in found.omissions],
        _next_steps(found),
        command("report", at=pin),
    )


def _subtitle(found: Gathered) -> str:
    if not found.status.commits:
        return "Nothing is recorded yet."
    heads = " and ".join(head[:12] for head in found.status.heads[:5])
    more = " and more" * (len(found.status.heads) > 5)
    return f"The store at {heads}{more}, last written {moment(found.timeline.latest[0].time)} UTC."


def _next_steps(found: Gathered) -> dict[str, str]:
    status, steps = found.status, {}
    if not status.runs:
        steps["Record a run's results"] = "ledger append results FILE --run NAME"
    elif "freeze" not in status.kinds:
        step = "Print a split's parameters, to add to params.yaml and freeze with ledger split"
        steps[step] = "ledger calibrate --run RUN"
    if len(status.runs) > 1 and not found.of("compare"):
        steps["Compare two runs"] = "ledger compare --candidate RUN --baseline RUN"
    return steps
