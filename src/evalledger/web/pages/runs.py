"""Runs: the list, the leaderboard, one run, and two against each other."""

from collections import Counter
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from evalledger.api.ledger import CommandLedger
from evalledger.errors import InputError
from evalledger.events.encoding import as_text
from evalledger.quoting import command
from evalledger.report.comparisons import comparison
from evalledger.report.labels import detection
from evalledger.report.rankings import ranking, run_list
from evalledger.report.scores import score
from evalledger.web.visit import Visit
from evalledger.workflows.report.runs import category, is_flags
from evalledger.workflows.scores.choosing import Described, described_runs, where_of
from evalledger.workflows.viewing.runs import ColumnNames, columns_of

RUNS = 50
MOST_VALUES = 100


def known_runs(visit: Visit) -> dict[str, Described]:
    return visit.outlook.kept("runs", lambda: {r.run: r for r in described_runs(visit.state)})


def datasets_of(visit: Visit, *names: str) -> list[str]:
    """Those of these runs, or of their tasks."""
    runs = known_runs(visit).values()
    return [r.dataset for r in runs if r.dataset and (r.run in names or r.part_of in names)]


def _columns(visit: Visit, run: str | None) -> ColumnNames:
    return visit.outlook.kept(("columns", run), lambda: columns_of(visit.state, run))


def _by(visit: Visit, dataset: str | None) -> str | None:
    """A blank `by` asks for no strata, and none for the usual ones."""
    if "by" in visit.request.query_params:
        return visit.get("by")
    return visit.outlook.kept(("category", dataset), lambda: category(visit.state, dataset))


def _filters(visit: Visit) -> dict[str, Any]:
    """What the forms above the list and the leaderboard offer."""
    runs, values = known_runs(visit), dict[str, dict[str, None]]()
    for key, value in (pair for run in runs.values() for pair in run.params.items()):
        values.setdefault(key, {})[as_text(value)] = None
    return {
        "names": list(runs),
        "datasets": [
            name for name, _ in Counter(r.dataset for r in runs.values()).most_common() if name
        ],
        "parameters": {k: list(v) for k, v in sorted(values.items()) if len(v) <= MOST_VALUES},
        "keys": sorted(values),
        "columns": _columns(visit, next(iter(runs), None)),
    }


def _part(visit: Visit) -> tuple[int, slice]:
    page = visit.number("page") or 1
    return page, slice((page - 1) * RUNS, page * RUNS)


def runs(visit: Visit) -> Response:
    given: dict[str, Any] = {name: visit.get(name) for name in ("dataset", "metric", "by")}
    given |= {"where": where_of(visit.all("where"))}
    given = {name: value for name, value in given.items() if value}
    found = visit.outlook.kept(
        ("list", repr(given)), lambda: visit.ledger.runs(**given, at=visit.state.pin)
    )
    page, part = _part(visit)
    return visit.render(
        "runs",
        title="Runs",
        exhibits=[run_list(found, command("runs", **given, at=visit.pin), part)] * bool(found.runs),
        empty="No run is like that." if given else "There are none yet: `ledger append results`.",
        paging=(page, len(found.runs), RUNS),
        **_filters(visit),
    )


def rank(visit: Visit) -> Response:
    filters, dataset = _filters(visit), visit.get("dataset")
    if not (dataset or any(run.dataset is None for run in known_runs(visit).values())):
        dataset = next(iter(filters["datasets"]), None)
    by = _by(visit, dataset)
    figure = visit.outlook.figure(
        CommandLedger.rank,
        dataset=dataset,
        where=where_of(visit.all("where")),
        metric=visit.get("metric"),
        by=by,
    )
    names, (page, part) = [row["run"] for row in figure.result["runs"]], _part(visit)
    filters |= {"names": names, "columns": _columns(visit, names[0])}
    return visit.render(
        "runs",
        title="Runs",
        exhibits=[replace(ranking(figure, visit.pin, part, folded=False), to=None)],
        paging=(page, len(names), RUNS),
        withheld=visit.withheld(*datasets_of(visit, *names)),
        by=by,
        dataset=dataset,
        **filters,
    )


def _described(visit: Visit, name: str) -> Described:
    if found := known_runs(visit).get(name):
        return found
    raise InputError(f"There is no run '{name}'.")


def run(visit: Visit) -> Response:
    found = _described(visit, visit.need("name"))
    by = _by(visit, found.dataset) if found.dataset else visit.get("by")
    outlook, metric = visit.outlook, visit.get("metric")
    flags = not metric and outlook.kept(("flags", found.run), lambda: is_flags(visit.state, found))
    if flags:
        shown = detection(outlook.figure(CommandLedger.detection, found.run), visit.pin)
    else:
        shown = score(
            outlook.figure(CommandLedger.score, found.run, by=by, metric=metric), visit.pin
        )
    return visit.render(
        "run",
        title=found.run,
        run=found,
        exhibits=[replace(shown, to=None)],
        flags=flags,
        withheld=visit.withheld(*datasets_of(visit, found.run)),
        by=by,
        columns=_columns(visit, found.run),
        others=[
            r.run for r in known_runs(visit).values() if r.dataset == found.dataset and r != found
        ],
    )


def compare(visit: Visit) -> Response:
    candidate, baseline = (
        _described(visit, visit.need(each)) for each in ("candidate", "baseline")
    )
    by = _by(visit, baseline.dataset)
    figure = visit.outlook.figure(
        CommandLedger.compare,
        candidate=candidate.run,
        baseline=baseline.run,
        by=by,
        metric=visit.get("metric"),
    )
    return visit.render(
        "compare",
        title="Comparison",
        exhibits=[replace(comparison(figure, visit.pin), to=None)],
        withheld=visit.withheld(*datasets_of(visit, baseline.run)),
        by=by,
        columns=_columns(visit, baseline.run),
        names=[r.run for r in known_runs(visit).values() if r.dataset == baseline.dataset],
    )
