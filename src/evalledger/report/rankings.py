"""Many runs at once: a leaderboard, a list with a curve, and the answers that they doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalledger.errors import listed
from evalledger.events.encoding import as_text
from evalledger.report.page import Curves, Exhibit, Link, Mark, PageTable, TableCell, Tile, to
from evalledger.report.provenance import cautions, commands, provenance, standing
from evalledger.report.scores import BAND, in_pool, mark_of, over_plan, why_undefined
from evalledger.report.tiles import MOST_COLUMNS, MOST_ROWS, heat_map
from evalledger.report.wording import counted, estimate, excerpt, number, on_pool
from evalledger.workflows.report.figures import ShownFigure
from evalledger.workflows.scores.choosing import comparable
from evalledger.workflows.scores.runs import ListedRun, RunList

MOST_LISTED = 20
MOST_SERIES = 6


def _ranks(row: Mapping[str, Any]) -> str:
    best, worst = row["rank_interval"]
    return f"{best:,}" if best == worst else f"{best:,} to {worst:,}"


def _trials(row: Mapping[str, Any]) -> str:
    if not row["missing"]:
        return ""
    return f"{row['missing']:,} of {row['planned']:,} missing{over_plan(row)}"


def ranking(
    figure: ShownFigure, pin: str | None, part: slice = slice(MOST_LISTED), *, folded: bool = True
) -> Exhibit:
    found, runs = figure.result, figure.result["runs"]
    first, metric = runs[0], None if found["metric"] == "score" else found["metric"]
    rows = [
        (
            Link(row["run"], to("run", name=row["run"], metric=metric), _trials(row)),
            mark_of(row),
            estimate(row["mean"], row["ci"]),
            Link(
                _ranks(row),
                to("compare", candidate=row["run"], baseline=first["run"], metric=metric)
                if row is not first
                else None,
            ),
        )
        for row in runs[part]
    ]
    lowest = " The lowest is first." * (found["better"] == "lower")
    tied = f", tied with {listed(first['tied_with'], 1)}" * bool(first["tied_with"])
    chosen = figure.arguments or figure.params.get("runs") or figure.params.get("where")
    cut = [f"These are the first {len(rows)}."] * (folded and len(rows) < len(runs))
    return Exhibit(
        f"{'Some runs' if chosen else 'Runs'} of {found['dataset'] or 'tasks'}"
        + f" by {metric}" * bool(metric)
        + on_pool(found)
        + ", as recorded" * bool(figure.time),
        f"{counted(len(runs), 'run')} on {counted(found['items'], 'item')}: {found['separated']:,} "
        f"of {counted(found['pairs'], 'pair')} can be told apart, and all the ranges of ranks hold "
        f"together.{lowest}",
        commands(figure, pin),
        [PageTable(["Run", "", "Mean", "Possible ranks"], rows), *_by_category(figure, folded)],
        BAND * any(row["missing"] for row in runs),
        badges=standing(figure),
        cautions=cautions(figure),
        notes=[*cut, *why_undefined(runs), provenance(figure)],
        answer=f"{first['run']} leads with {estimate(first['mean'], first['ci'])}{tied}",
        to=to("rank", dataset=found["dataset"], metric=metric),
    )


def _by_category(figure: ShownFigure, folded: bool) -> list[PageTable]:
    """The leading runs across, so that a row shows who is best at one kind of item."""
    attributes = dict.fromkeys(part["attribute"] for part in figure.result["by"])
    return [replace(_means_by(figure, attribute), folded=folded) for attribute in attributes]


def _means_by(figure: ShownFigure, attribute: str) -> PageTable:
    every = [part for part in figure.result["by"] if part["attribute"] == attribute]
    parts = every[:MOST_ROWS]
    runs = [row["run"] for row in figure.result["runs"][:MOST_COLUMNS]]

    means = [row["mean"] for part in parts for row in part["runs"] if row["mean"] is not None]
    low, high = min(means, default=0), max(means, default=0)

    def tiles(part: Mapping[str, Any]) -> list[Tile]:
        rows, where = (
            {row["run"]: row for row in part["runs"]},
            "{attribute}={value}".format(**part),
        )
        return [
            Tile(
                number(rows[run]["mean"]),
                ((rows[run]["mean"] or low) - low) / (high - low or 1),
                to=to("items", run=run, where=where, **in_pool(figure))
                if figure.result["dataset"]
                else None,
            )
            for run in runs
        ]

    names = [part["value"] or "(blank)" for part in parts]
    cut = len(runs) < len(figure.result["runs"]) or len(parts) < len(every)
    caption = f"Means by {attribute}" + f" (the first {len(runs)} runs, {len(parts)} rows)" * cut
    return replace(heat_map(attribute, names, runs, map(tiles, parts)), caption=caption)


def run_list(found: RunList, line: str, part: slice = slice(None)) -> Exhibit:
    """`line` is its command."""
    stated = {key for run in found.runs for key in run.params}
    varied = [k for k in sorted(stated) if len({repr(r.value(k)) for r in found.runs}) > 1]
    keys = list(dict.fromkeys([*filter(None, [found.by]), *varied]))[:5]
    datasets = len({run.dataset for run in found.runs}) > 1
    metric = None if found.metric == "score" else found.metric

    def row(run: ListedRun) -> list[TableCell]:
        details = [run.dataset or "tasks"] * datasets + [_trials(vars(run))] * (
            run.mean is not None
        )
        return [
            Link(run.run, to("run", name=run.run, metric=metric), "; ".join(filter(None, details))),
            *(excerpt(as_text(run.value(key)), 40) for key in keys),
            Mark(run.mean, run.ci),
            estimate(run.mean, run.ci) if run.mean is not None else "",
        ]

    shown = found.runs[part]
    remarks = [[run.reason] if run.reason else [] for run in shown]
    return Exhibit(
        f"{counted(len(found.runs), 'run')}{f' by {found.by}' * bool(found.by)}",
        f"Each run's mean {found.metric.replace('_', ' ')}, over its own plan."
        + " To tell whether two differ, compare them: overlap does not say." * (len(shown) > 1),
        [line],
        [PageTable(["Run", *keys, "", "Mean"], list(map(row, shown)), remarks)],
        curves=_curves(found.runs, found.by, varied) if found.by else None,
        cautions=found.warnings,
        notes=[
            "95% intervals over groups." + " Held-out items are left out." * bool(found.withheld)
        ],
    )


def _curves(runs: Sequence[ListedRun], by: str, varied: Sequence[str]) -> Curves | None:
    """Runs are one series if they differ only in `by`, and in what is different for every run."""
    keys = [
        k for k in ("dataset", *varied) if 1 < len({repr(r.value(k)) for r in runs}) < len(runs)
    ]
    series: dict[str, list[tuple[float, Mark]]] = {}
    for run in runs:
        if isinstance(at := comparable(run.value(by)), float) and run.mean is not None:
            name = ", ".join(as_text(run.value(key)) for key in keys if key != by)
            series.setdefault(name, []).append((at, Mark(run.mean, run.ci)))
    return Curves(series, by) if 0 < len(series) <= MOST_SERIES else None


def suspects(figure: ShownFigure, pin: str | None, most: int | None = None) -> Exhibit:
    """`most` is for the report. That gets passed on, so it lists no held-out item's answer."""
    found, asked = figure.result, {"dataset": figure.result["dataset"]}
    secret = most is not None and figure.looks > 0
    rows: list[list[TableCell]] = [
        [
            Link(each["item"], to("suspects", **asked, item=each["item"])),
            f"{each['passed']:,} of {each['scored']:,}",
            f"{each['suspicion']:+.2f}",
            *(excerpt(each[name], 40) for name in ("answer", "suggested")),
            ", ".join(f"{excerpt(text, 20)} ({n})" for text, n in each["votes"].items()),
        ]
        for each in found["items"][: 0 if secret else most]
    ]
    header = ["Item", "Runs that pass", "Suspicion", "Answer", "Suggested", "Other answers"]
    width = len(header) if found["with_predictions"] else 3
    notes = [f"These are the first {len(rows)}."] * (len(rows) < len(found["items"]))
    if secret:
        notes = ["The items are left out, as some may be held out. Name a --pool to show them."]
    elif not found["with_predictions"]:
        notes.append("With scores alone, a hard item can look like one with a wrong answer.")
    return Exhibit(
        f"Suspect answers in {found['dataset']}{on_pool(found)}",
        f"Of {counted(found['examined'], 'item')}, all {len(found['weights']):,} runs pass "
        f"{found['all_pass']:,} and fail {found['all_fail']:,}. Suspicion runs from -1 to 1, and "
        "is no probability.",
        commands(figure, pin),
        [PageTable(header[:width], [row[:width] for row in rows])] * (not secret),
        badges=standing(figure),
        cautions=cautions(figure),
        notes=[*notes, provenance(figure)],
        to=to("suspects", **asked),
    )
