"""The items behind a count, and search."""

from dataclasses import fields, replace
from typing import Any

from starlette.responses import Response

from evalledger.quoting import command
from evalledger.report.page import Badge, Link, PageTable, TableCell, to
from evalledger.report.wording import excerpt, scores
from evalledger.state.items import datasets
from evalledger.web.visit import Visit
from evalledger.workflows.viewing.filters import ItemFilter
from evalledger.workflows.viewing.items import PAGE, ItemRow, dataset_of, list_page
from evalledger.workflows.viewing.outcomes import FLAGGED

_OUTCOMES = {1: ("failed", "passed", "missing"), 2: ("losses", "wins", "changed")}


def asked_filter(visit: Visit) -> ItemFilter:
    given: dict[str, Any] = {
        each.name: visit.all(each.name) if each.default == () else visit.get(each.name)
        for each in fields(ItemFilter)
    }
    if not (given["dataset"] or given["run"]):
        known = datasets(visit.state)
        given["dataset"] = "default" if "default" in known else next(iter(known), None)
    given["dataset"] = dataset_of(visit.state, given["dataset"], given["run"])
    return ItemFilter(**given)


def items(visit: Visit) -> Response:
    if not datasets(visit.state):
        empty = "There are none yet. They come with results, or from `ledger append items`."
        return visit.render("exhibits", title="Items", exhibits=[], empty=empty)
    chosen, page = asked_filter(visit), visit.number("page") or 1
    found = list_page(visit.outlook, chosen, page)
    outcomes = FLAGGED if chosen.outcome in FLAGGED else _OUTCOMES.get(len(chosen.run), ())
    options = chosen.query() | {"page": page if page > 1 else None}
    return visit.render(
        "items",
        chosen=chosen,
        found=found,
        page=page,
        size=PAGE,
        table=_table(chosen, found.items),
        repeated=any(len(r.scores) > 1 for row in found.items for r in row.results.values()),
        datasets=datasets(visit.state),
        tabs={name.replace("_", " "): replace(chosen, outcome=name) for name in outcomes},
        withheld=visit.withheld(chosen.dataset),
        command=command("items", **options, held_out=visit.shows_held_out, at=visit.pin),
    )


def _table(chosen: ItemFilter, rows: list[ItemRow]) -> PageTable:
    typed, answered = (any(getattr(row, name) for row in rows) for name in ("type", "answer"))
    annotators = sorted({name for row in rows for name in row.labels})[:8]

    def result(row: ItemRow, run: str) -> TableCell:
        if found := row.results.get(run):
            said = found.prediction if len(found.scores) == 1 else None
            if chosen.outcome in FLAGGED:
                return excerpt(said, 30)
            return Link(scores(found.scores), None, excerpt(said, 30))
        return Badge("not attempted")

    body = [
        [
            Link(row.item, to("item", **chosen.query(), id=row.item), excerpt(row.text, 160)),
            *[row.type or ""] * typed,
            *[excerpt(row.answer, 30)] * answered,
            *(result(row, run) for run in chosen.run),
            *(row.labels.get(name, "") for name in annotators),
        ]
        for row in rows
    ]
    return PageTable(
        ["Item", *["Type"] * typed, *["Answer"] * answered, *chosen.run, *annotators], body
    )
