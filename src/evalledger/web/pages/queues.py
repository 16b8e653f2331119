"""The lead's side of labelling: opening a queue, following it, and its links."""

from starlette.responses import Response

from evalledger.errors import InputError
from evalledger.quoting import command
from evalledger.web.pages.items import asked_filter
from evalledger.web.visit import Visit
from evalledger.workflows.viewing.dealing import QueueTerms, open_queue, usable_rubrics
from evalledger.workflows.viewing.filters import field_names
from evalledger.workflows.viewing.items import matching
from evalledger.workflows.viewing.queue_files import Queue, Seat


def new_queue(visit: Visit, error: str = "") -> Response:
    visit.refuse_past()
    chosen = asked_filter(visit)
    key = ("fields", chosen.dataset)
    fields = visit.outlook.kept(key, lambda: field_names(visit.state, chosen.dataset))
    return visit.render(
        "new_queue",
        status=400 if error else 200,
        error=error,
        chosen=chosen,
        count=len(matching(visit.outlook, chosen)),
        withheld=visit.withheld(chosen.dataset),
        rubrics=usable_rubrics(visit.state, chosen.dataset),
        fields=fields,
    )


def open_(visit: Visit) -> Response:
    chosen = asked_filter(visit)
    try:
        terms = QueueTerms(
            dataset=chosen.dataset,
            rubric=visit.need("terms"),
            batch=visit.text("name"),
            annotators=visit.lines("annotators"),
            fields=visit.all("field"),
            per_item=visit.number("per_item"),
            sample=visit.number("sample") or None,
            people=bool(visit.get("people")),
        )
        items = matching(visit.outlook, chosen)
        opened = open_queue(visit.ledger, terms, items, visit.outlook.held_out(chosen.dataset))
    except InputError as error:
        return new_queue(visit, str(error))
    return _invite(visit, opened, *opened.hands)


def declare(visit: Visit) -> Response:
    chosen = asked_filter(visit)
    terms = {
        "version": visit.text("version"),
        "labels": visit.lines("labels"),
        "instructions": visit.text("instructions") or None,
    }
    visit.ledger.append("rubric", terms, dataset=chosen.dataset)
    return visit.go("new-queue", **chosen.query())


def progress(visit: Visit, found: Queue) -> dict[str, int]:
    """How many items of their hand each annotator has labelled."""
    labelled = visit.site.labelled(found.dataset, found.rubric)
    return {
        name: len(labelled.by(visit.state, name).intersection(hand))
        for name, hand in found.hands.items()
    }


def queue(visit: Visit) -> Response:
    visit.refuse_past()
    files = visit.site.files
    found = files.queue(visit.need("id"))
    secrets = visit.site.unshown.pop(found.id, {})
    return visit.render(
        "queue",
        queue=found,
        done=progress(visit, found),
        linked={seat.annotator for seat in files.seats().values() if seat.queue == found.id},
        links={name: f"{visit.request.base_url}{secret}/" for name, secret in secrets.items()},
        command=command("export", "annotations", dataset=found.dataset, rubric=found.rubric),
    )


def change(visit: Visit) -> Response:
    files = visit.site.files
    found = files.queue(visit.need("id"))
    if visit.get("close"):
        files.close(found)
        return visit.go("labels")
    if name := visit.get("revoke"):
        files.revoke(Seat(found.id, name))
    return _invite(visit, found, *found.hands.keys() & visit.all("invite"))


def _invite(visit: Visit, found: Queue, *names: str) -> Response:
    """The next page shows the links, so that reloading it does not make them again."""
    files = visit.site.files
    visit.site.unshown[found.id] = {name: files.invite(Seat(found.id, name)) for name in names}
    return visit.go("queue", id=found.id, held=None)
