"""One item: its fields, what runs made of it side by side, its labels and its history."""

from bisect import bisect_left
from typing import Any

from starlette.responses import Response

from evalledger.errors import HeldOut, InputError
from evalledger.quoting import command
from evalledger.report.items import diagnoses, history, labels, results
from evalledger.report.wording import scores
from evalledger.web.fields import ShownField, laid_out, media_response, readable
from evalledger.web.pages.items import asked_filter
from evalledger.web.visit import Visit
from evalledger.workflows.records.outputs import RunOutput
from evalledger.workflows.viewing.items import fields_of, matching

MOST_BESIDE = 4


def _fields(visit: Visit, dataset: str, id_: str) -> dict[str, Any]:
    return visit.outlook.kept(
        ("fields", dataset, id_), lambda: fields_of(visit.state, dataset, id_)
    )


def item_fields(
    visit: Visit, dataset: str, id_: str, runs: tuple[str, ...] = ()
) -> list[ShownField]:
    def address(field: str, n: int) -> str:
        return visit.url("media", dataset=dataset, id=id_, run=runs, field=field, n=n)

    return laid_out(visit, _fields(visit, dataset, id_), address)


def _admit(visit: Visit, dataset: str, id_: str, runs: tuple[str, ...]) -> bool:
    """Whether it is held out, in which case only the runs of its look may be shown."""
    held = id_ in visit.outlook.held_out(dataset)
    if held and id_ in visit.outlook.hidden(dataset, runs):
        raise HeldOut(f"The item {id_} is held out.")
    return held


def item(visit: Visit) -> Response:
    chosen, id_, outlook = asked_filter(visit), visit.need("id"), visit.outlook
    dataset, runs = chosen.dataset, chosen.run[:MOST_BESIDE]
    held = _admit(visit, dataset, id_, chosen.run)
    shown = outlook.kept(
        ("item", dataset, id_, runs),
        lambda: visit.ledger.show(id_, item=True, runs=runs, dataset=dataset, at=visit.state.pin),
        labels=True,
    )
    if not shown.items:
        raise InputError(f"The item {id_} has been retracted, or is in conflict.")
    outputs = [each for each in shown.items[0].outputs if not held or each.run in runs]
    events = [e for e in shown.events if e.key.get("run") in (None, *runs) or not (held or runs)]
    by_run: dict[str, list[RunOutput]] = {run: [] for run in runs}
    for each in outputs:
        by_run.setdefault(each.run, []).append(each)
    beside = by_run if runs or len(by_run) <= 2 else {}
    listed = matching(outlook, chosen) if held or not visit.shows_held_out else []
    place = bisect_left(listed, id_)
    listed = listed if listed[place : place + 1] == [id_] else []

    return visit.render(
        "item",
        id=id_,
        chosen=chosen,
        held=held,
        place=place,
        listed=listed,
        fields=item_fields(visit, dataset, id_, chosen.run),
        beside=beside,
        opened=_first_difference(beside),
        details=lambda output: laid_out(visit, _details(output)),
        readable=readable,
        scores=scores,
        runs=list(by_run),
        results=None if beside else results(dataset, id_, by_run),
        tables={
            "Diagnoses": diagnoses(events),
            "Labels": labels(events),
            "History": history(events),
        },
        command=command("show", id_, item=True, dataset=dataset, run=runs, at=visit.pin),
    )


def _details(output: RunOutput) -> dict[str, Any]:
    stated = {"prediction": output.prediction, "stop reason": output.stop_reason}
    stated |= output.attributes | {"trace": None if output.steps else output.trace}
    return {name: value for name, value in stated.items() if value is not None}


def _first_difference(beside: dict[str, list[RunOutput]]) -> int:
    """The repetition to unfold: the first at which the runs' scores differ."""
    seen: dict[int, set[float | None]] = {}
    for each in (each for outputs in beside.values() for each in outputs if each.stands):
        seen.setdefault(each.repetition, set()).add(each.score)
    return min(seen, key=lambda number: (len(seen[number]) == 1, number), default=1)


def media(visit: Visit) -> Response:
    dataset, id_ = visit.need("dataset"), visit.need("id")
    _admit(visit, dataset, id_, visit.all("run"))
    return media_response(visit, _fields(visit, dataset, id_))
