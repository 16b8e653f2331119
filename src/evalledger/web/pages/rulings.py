"""Ruling on disagreements, one item at a time."""

from starlette.responses import Response

from evalledger.compute.gold import TOO_FEW
from evalledger.quoting import command
from evalledger.state.label_set import LabelSet
from evalledger.web.fields import keyed
from evalledger.web.pages.item import item_fields
from evalledger.web.visit import Visit
from evalledger.workflows.labels.disagreements import Disagreements


def disputes(visit: Visit, dataset: str, rubric: str | None, batch: str | None) -> Disagreements:
    return visit.outlook.kept(
        ("disputes", dataset, rubric, batch),
        lambda: visit.ledger.disagreements(
            dataset=dataset, rubric=rubric, batch=batch, at=visit.state.pin
        ),
        labels=True,
    )


def rulings(visit: Visit) -> Response:
    visit.refuse_past()
    dataset, batch, after = visit.need("dataset"), visit.get("batch"), visit.get("after") or ""
    found = disputes(visit, dataset, visit.get("rubric"), batch)
    hidden, short = visit.outlook.hidden(dataset), bool(visit.get("short"))
    shown = [each for each in found.disagreements if each.item not in hidden]
    waiting = [each for each in shown if (each.reason == TOO_FEW) == short]
    now = min(waiting, key=lambda each: (each.item <= after, each.item), default=None)
    terms = LabelSet(dataset, found.rubric).terms(visit.state)
    given = sorted({opinion["label"] for opinion in now.annotations}) if now else []
    return visit.render(
        "rulings",
        found=found,
        dispute=now,
        waiting=len(waiting),
        others=len(shown) - len(waiting),
        fields=item_fields(visit, dataset, now.item) if now else [],
        terms=terms,
        keys=keyed(terms.labels or ([] if terms.range else given)),
        withheld=visit.withheld(dataset),
        command=command("disagreements", dataset=dataset, rubric=found.rubric, batch=batch),
    )


def rule(visit: Visit) -> Response:
    """`seen` refuses the ruling if the labels have changed since the page showed them."""
    row = {name: visit.need(name) for name in ("item", "label", "seen")}
    made = visit.ledger.append(
        "arbitrations",
        [row | {"note": visit.text("note") or None}],
        dataset=visit.need("dataset"),
        rubric=visit.get("rubric"),
        annotator=visit.need("arbiter").strip(),
        restore=True,
        message=f"Rule on {row['item']}",
    )
    return visit.decided(made.commit, after=row["item"], saved=row["item"])
