"""The pages that are parts of the report: the overview, the splits and the history."""

from dataclasses import replace

from starlette.responses import Response

from evalledger.quoting import command
from evalledger.report.history import commit_table
from evalledger.report.layout import lay_out
from evalledger.report.page import Exhibit, Page
from evalledger.report.wording import counted
from evalledger.web.visit import Visit
from evalledger.workflows.report.gather import gather

COMMITS = 50
_ELSEWHERE = ("Splits", "Changes", "History")


def _page(visit: Visit) -> Page:
    def make() -> Page:
        return lay_out(gather(visit.ledger, visit.state.pin), visit.pin)

    return visit.outlook.shown(("report", visit.pin), make, labels=True)


def overview(visit: Visit) -> Response:
    page = _page(visit)
    body = replace(page, sections=[s for s in page.sections if s.title not in _ELSEWHERE])
    return visit.render("overview", page=page, body=body)


def splits(visit: Visit) -> Response:
    sections = [s for s in _page(visit).sections if s.title in ("Splits", "Changes")]
    exhibits = [replace(each, to=None) for section in sections for each in section.exhibits]
    empty = (
        "No split is frozen. `ledger calibrate` gives parameters, and `ledger split` freezes one."
    )
    return visit.render("exhibits", title="Splits", exhibits=exhibits, empty=empty)


def history(visit: Visit) -> Response:
    page = visit.number("page") or 1
    log = visit.ledger.log(limit=page * COMMITS, at=visit.at)
    exhibit = Exhibit(
        counted(log.total, "commit"),
        "The latest first. A commit's id opens the store as it was then.",
        [command("log", limit=page * COMMITS, at=visit.pin)],
        [commit_table(log.commits[(page - 1) * COMMITS :])],
    )
    paging = (page, log.total, COMMITS)
    return visit.render("exhibits", title="History", exhibits=[exhibit], paging=paging)
