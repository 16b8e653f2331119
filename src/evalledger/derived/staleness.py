"""The figures on record, and whether each still describes the present."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec

from evalledger.derived.declarations import derivation_of
from evalledger.derived.looks import Looks
from evalledger.derived.memo import Source, remember, remembered
from evalledger.derived.reading import Reading
from evalledger.derived.stale import Stale
from evalledger.errors import Conflict, Damaged, LedgerError
from evalledger.events.analyses import Analysis
from evalledger.events.batch import Batch
from evalledger.events.encoding import compact_json
from evalledger.quoting import command
from evalledger.state.snapshot import State, models

_INCIDENTAL = ("content", "version", "resampling")
"""An edited suite is still the same suite, and another seed asks the same question."""


@dataclass(frozen=True)
class Answered:
    """All that was recorded of one command with one set of parameters."""

    analysis: Analysis
    """The answer that describes the present, or else the latest."""
    earlier: list[Analysis]
    """The other answers, latest first."""
    stale: Stale | None


class _Inputs(NamedTuple):
    digest: str | None
    """None if the question cannot be asked."""
    cause: str = "what it read has changed"
    lasting: bool = False
    """Whether settling and renewing other things will not help."""


def questions(state: State, commands: Iterable[str] | None = None) -> list[Answered]:
    """The one that was answered last comes first."""
    history, wanted = state.history(Analysis), None if commands is None else set(commands)
    live = Batch.concat(window.live for window in history.scan())
    place = {
        m: seq for seq, rows in history.pieces(live["fingerprint"]) for m in rows["fingerprint"]
    }
    asked = defaultdict(list)
    for analysis in sorted(models(Analysis, (), live), key=lambda each: -place[each.fingerprint]):
        if wanted is None or analysis.command in wanted:
            asked[analysis.command, _asked(analysis)].append(analysis)
    return [_question(state, answers) for answers in asked.values()]


def stale_figures(state: State) -> list[Stale]:
    return [each.stale for each in questions(state) if each.stale]


def note_fresh(state: State, analysis: Analysis, sources: Iterable[Source]) -> None:
    """It was just computed from this state, so nothing needs computing to tell that it stands."""
    params = derivation_of(analysis.command).params_of(analysis)
    remember(state, _key(analysis, params, "inputs"), _Inputs(analysis.inputs), sources)


def looks_of(state: State, analysis: Analysis) -> Looks:
    """What showing a recorded figure now would do. It reads the figure's inputs again."""
    derivation, reading = derivation_of(analysis.command), Reading(state.basis_of(analysis))
    derivation.run(reading, derivation.params_of(analysis))
    return Looks(state, reading, analysis.command, analysis.fingerprint)


def _asked(analysis: Analysis) -> str:
    params: dict[str, Any] = msgspec.to_builtins(
        derivation_of(analysis.command).params_of(analysis)
    )
    if isinstance(params.get("split"), str):
        params["split"] = params["split"].partition("@")[0]
    return compact_json({key: value for key, value in params.items() if key not in _INCIDENTAL})


def _question(state: State, answers: list[Analysis]) -> Answered:
    last = answers[0]
    derivation = derivation_of(last.command)
    asked = [params := derivation.params_of(last)]
    if "@" in (getattr(params, "split", None) or ""):  # it is renewed on the latest version
        asked.append(params := replace(params, split=params.split.partition("@")[0]))
    for each in asked:
        now = _inputs(state, last, each, "inputs")
        for answer in answers if now.digest else ():
            if _recorded_inputs(state, answer) == now.digest:
                return Answered(answer, [other for other in answers if other is not answer], None)
    renew = derivation.command_line(params)
    if now.lasting:
        renew = command("retract", last.id[:12], reason="It cannot be computed any more")
    stale = Stale(last.command, derivation.subject(params), now.cause, renew)
    return Answered(last, answers[1:], stale)


def _recorded_inputs(state: State, analysis: Analysis) -> str | None:
    """As the present method would note them."""
    derivation = derivation_of(analysis.command)
    if analysis.inputs and analysis.method == derivation.method:
        return analysis.inputs
    params = derivation.params_of(analysis)
    return _inputs(state.basis_of(analysis), analysis, params, "basis").digest


def _inputs(state: State, analysis: Analysis, params: Any, when: str) -> _Inputs:
    """What the same question reads in this state."""
    derivation = derivation_of(analysis.command)

    def read(state: State) -> _Inputs:
        reading = Reading(state)
        try:
            derivation.compute(reading, params)
        except Damaged:
            raise
        except Conflict:
            return _Inputs(None, "what it read is in conflict, which must be settled first")
        except LedgerError as error:
            cause = f"it cannot be computed now ({str(error).rstrip('.')})"
            return _Inputs(None, cause, lasting="stale" not in error.details)
        return _Inputs(reading.digest())

    return remembered(state, _key(analysis, params, when), _Inputs, read)


def _key(analysis: Analysis, params: Any, when: str) -> list[Any]:
    method = derivation_of(analysis.command).method
    return [when, analysis.fingerprint, method, getattr(params, "split", None)]
