"""A page as text. Every template escapes each value that it is given."""

import re
from collections.abc import Sequence
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalledger.quoting import legible
from evalledger.report.page import Dots, Link, Mark, Page, PageTable, TableCell, Tile
from evalledger.report.plots import Axis
from evalledger.workflows.report.destination import SIGNATURE

MOST_ROWS = 100
MARKDOWN_LENGTH = 65_000
"""GitHub refuses a comment of over 65,536 characters."""
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#!]|^[-+](?=[-\s]|$)")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](\s|$))")
_AUTOLINK = re.compile(
    r"(@(?=[^\d\s])|(?<!\w)@|#(?=\d)|:(?=//|[\w+-]+:)|www(?=\.)|GH-)", re.IGNORECASE
)
_FIGURE = re.compile(
    r"[-+<]?[\d,./]+(e[-+]\d+)?%?( (of|to) [\d,]+| \[.*\]| \(no interval\))?|–|undefined|"
)


def render(page: Page, format: str) -> str:
    if format == "html":
        return environment("html").get_template("page.html").render(page=page, href=None)
    return _markdown(page)


@cache
def environment(format: str, *packages: str) -> Environment:
    """The report's templates, after those of any other `packages`."""
    made = Environment(
        loader=ChoiceLoader([PackageLoader(each) for each in (*packages, "evalledger.report")]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        autoescape=format == "html",
        finalize=_plain if format == "html" else _markdown_text,
    )
    made.filters["kind"] = lambda value: type(value).__name__
    made.globals |= {"signature": SIGNATURE, "most_rows": MOST_ROWS, "Axis": Axis}
    made.globals |= {"kinds_of": _columns, "axis_of": _axis}
    return made


def _columns(table: PageTable) -> list[str]:
    """For each column: `plot`, `tile`, `number` if it holds only figures, or `text`."""

    def holds(cells: Sequence[TableCell]) -> str:
        if any(isinstance(cell, Mark | Dots) for cell in cells):
            return "plot"
        if any(isinstance(cell, Tile) for cell in cells):
            return "tile"
        texts = (str(cell.text if isinstance(cell, Link) else cell) for cell in cells)
        return "number" if all(map(_FIGURE.fullmatch, texts)) else "text"

    return ["text", *(holds([row[at] for row in table.rows]) for at in range(1, len(table.header)))]


def _axis(table: PageTable) -> Axis | None:
    marks = [cell for row in table.rows for cell in row if isinstance(cell, Mark)]
    return Axis.of(marks, table.lines, table.percent) if marks else None


def _plain(value: object) -> str:
    """`Markup` is ours, or text that is shown whole, such as a command."""
    if isinstance(value, Markup):
        return value
    return f"{value:,}" if isinstance(value, int) else legible(str(value))


def _markdown_text(value: object) -> str:
    """An invisible joiner keeps GitHub from making a mention, link or emoji of the text."""
    if isinstance(value, Markup):
        return str(value)
    unlinked = _AUTOLINK.sub("\\1\u2060", _plain(value).strip())
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", unlinked))


def _markdown(page: Page) -> str:
    """Tables get shorter, and then the last figures go, until it fits in a comment."""
    template = environment("markdown").get_template("page.md")
    figures = sum(len(section.exhibits) for section in page.sections)
    sizes = [(30, figures), (10, figures), *((5, count) for count in range(figures, -1, -1))]
    for rows, count in sizes:
        text = template.render(page=page, most_rows=rows, most_figures=count)
        if len(text) <= MARKDOWN_LENGTH:
            break
    return text
