"""Declaring a figure, and computing it."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from evalledger.derived.figure import Figure, stored_form
from evalledger.derived.reading import Reading
from evalledger.events.analyses import Analysis
from evalledger.events.encoding import canonical, fingerprint
from evalledger.quoting import command

P = TypeVar("P")
R = TypeVar("R", bound=Figure)
POSITIONAL, UNSAID = "", None


@dataclass(frozen=True, kw_only=True)
class Derivation(Generic[P, R]):
    """Declare it in a module of `workflows` that is named after its command."""

    command: str
    method: int
    """Raise it when the same inputs would give another figure."""
    params: type[P]
    """A dataclass. Records outlive the code, so a new field needs a default."""
    compute: Callable[[Reading, P], R]
    subject: Callable[[P], str]
    """What the figure is of, in a few words."""
    decides: Callable[[P], bool] = lambda params: True
    """Whether it is recorded when it is no look, and the user has not said."""
    options: Mapping[str, str | Callable[[Any], dict[str, str]] | None] = field(
        default_factory=dict
    )
    """Each parameter's option where that is not its name: a flag, POSITIONAL, UNSAID, or
    a function from its value to options."""

    def run(self, reading: Reading, params: P) -> "Derived[R]":
        figure = self.compute(reading, params)
        stated = canonical(msgspec.to_builtins(params) | reading.pinned)
        if reading.split and stated.get("split") == reading.split.version.name:
            stated["split"] = reading.split.ref
        mark = fingerprint(self.command, self.method, stated, reading.digest())
        figure = replace(figure, fingerprint=mark, warnings=list(dict.fromkeys(reading.warnings)))
        return Derived(self, reading, stated, figure)

    def within(self, outer: Reading, params: P, given: Any = None) -> R:
        """Compute it as a part of another figure, with which it is then recorded."""
        part = self.run(Reading(outer.state, given=given), params)
        outer.parts.append(part)
        outer.showings += part.reading.showings
        outer.note(part.reading.digest())
        return part.figure

    def params_of(self, analysis: Analysis) -> P:
        return msgspec.convert(analysis.params, self.params)

    def command_line(self, params: P) -> str:
        """The command that gives this figure, and records it."""
        options = self._options(params)
        given = options.pop(POSITIONAL, ())
        arguments = [given] if isinstance(given, str) else given
        return command(self.command, *arguments, **options, record=not self.decides(params))

    def _options(self, params: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in fields(params):
            value, flag = getattr(params, each.name), self.options.get(each.name, each.name)
            default = each.default if each.default_factory is MISSING else each.default_factory()
            if flag is None or value == default:
                continue
            if callable(flag):
                found |= flag(value)
            elif is_dataclass(value):
                found |= self._options(value)
            else:
                found[flag.removeprefix("--")] = value
        return found


@dataclass(frozen=True)
class Derived(Generic[R]):
    """A figure that has been computed, and may yet be recorded."""

    derivation: Derivation[Any, R]
    reading: Reading
    params: dict[str, Any]
    figure: R

    @cached_property
    def analysis(self) -> Analysis:
        split = self.reading.split
        return Analysis(
            fingerprint=self.figure.fingerprint,
            command=self.derivation.command,
            params=self.params,
            result=stored_form(self.figure),
            split=split.freeze.fingerprint if split else None,
            pools=sorted(self.reading.pools) or None,
            method=self.derivation.method,
            inputs=self.reading.digest(),
            cautions=self.figure.warnings or None,
        )
