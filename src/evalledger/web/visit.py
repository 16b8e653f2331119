"""One request: what it asks for, the state that it reads, and the addresses that it links to."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from evalledger.errors import InputError
from evalledger.report.page import Address
from evalledger.report.render import environment
from evalledger.state.snapshot import State
from evalledger.web.site import Site
from evalledger.workflows.viewing.outlook import Outlook

Values = str | int | Sequence[str] | None
LOOK = "look/"
_CARRIED = ("at", "held")
"""Every link keeps these, so that the past stays the past."""


class Visit:
    def __init__(self, site: Site, request: Request, form: Sequence[tuple[str, Any]] = ()) -> None:
        self.site, self.request = site, request
        self.ledger = site.writing if request.method == "POST" else site.reading
        self.root = f"/{request.path_params['secret']}/"
        self.page: str = request.scope["path"].removeprefix(self.root)
        texts = [(name, value) for name, value in form if isinstance(value, str)]
        self._given = ImmutableMultiDict([*request.query_params.multi_items(), *texts])
        self.at = self.get("at")
        self.asks = self.page.startswith(LOOK)
        """Whether this is the request, always a POST, that records the page's looks."""
        self.page = self.page.removeprefix(LOOK)
        self.shows_held_out = self.get("held") == "shown"

    @cached_property
    def outlook(self) -> Outlook:
        ledger = self.ledger.without_held_out()
        if self.asks or self.shows_held_out:
            ledger.held_out = "record" if self.asks else "refuse"
        return Outlook(ledger, self.at, self.site.memo)

    @property
    def state(self) -> State:
        return self.outlook.state

    @property
    def pin(self) -> str | None:
        """What the commands on the page give `--at`."""
        return self.state.pin if self.at else None

    def withheld(self, *datasets: str) -> int:
        return sum(len(self.outlook.held_out(dataset)) for dataset in set(datasets))

    def refuse_past(self) -> None:
        if self.at:
            raise InputError("The past can only be read. Go back to the present for this.")

    def get(self, name: str) -> str | None:
        return self._given.get(name) or None

    def text(self, name: str) -> str:
        """As typed into a form, where a browser ends each line with CR LF."""
        return (self.get(name) or "").replace("\r\n", "\n").strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def need(self, name: str) -> str:
        if value := self.get(name):
            return value
        raise InputError(f"This page needs a value for '{name}'.")

    def all(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, self._given.getlist(name)))

    def number(self, name: str) -> int:
        text = self.text(name)
        if text and not (text.isdecimal() and len(text) < 10):
            raise InputError(f"'{name}' is '{text:.40}', and must be a whole number.")
        return int(text or 0)

    def url(self, page: str = "", /, **query: Values) -> str:
        given = {name: self.get(name) for name in _CARRIED} | query
        encoded = urlencode({k: v for k, v in given.items() if v is not None}, doseq=True)
        return f"{self.root}{page}{'?' * bool(encoded)}{encoded}"

    def href(self, address: Address) -> str:
        return self.url(address.page, **address.query)

    def here(self, **changes: Values) -> str:
        """This page, with some of its query changed."""
        asked = self.request.query_params
        return self.url(self.page, **{name: asked.getlist(name) for name in asked} | changes)

    def kept(self, *without: str) -> list[tuple[str, str]]:
        """The query, for a form that changes only some of it."""
        asked = self.request.query_params.multi_items()
        return [(name, value) for name, value in asked if name not in (*without, "page")]

    def go(self, page: str = "", /, **query: Values) -> Response:
        return RedirectResponse(self.url(page, **query), 303)

    def back(self, **changes: Values) -> Response:
        return RedirectResponse(self.here(**changes), 303)

    def decided(self, commit: str | None, **changes: Values) -> Response:
        """Go on, to a page that says that this commit is saved and offers to undo it."""
        if commit:
            self.site.undoable[commit] = self.here(saved=None, commit=None)
        return self.back(**changes, commit=commit)

    def render(self, template: str, *, status: int = 200, **context: Any) -> Response:
        found = environment("html", "evalledger.web").get_template(f"{template}.html")
        return HTMLResponse(found.render(visit=self, href=self.href, **context), status)
