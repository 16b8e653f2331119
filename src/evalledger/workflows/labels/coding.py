"""Chosen annotations as arrays of codes, kept with the columns so that a second read is quick."""

from collections.abc import Sequence

import numpy as np

from evalledger.compute.agreement.ratings import sorted_codes
from evalledger.compute.codes import encode
from evalledger.compute.resampling.draws import Integers
from evalledger.errors import InputError, if_mapped
from evalledger.events.annotations import Annotation
from evalledger.events.batch import ATTRIBUTE, Batch
from evalledger.events.encoding import fingerprint
from evalledger.events.items import Item
from evalledger.events.rubrics import as_document
from evalledger.projections.columns.cells import narrowed, packed_texts
from evalledger.projections.columns.shelf import Entry, Shelf, origin
from evalledger.state.annotations import having, in_dataset
from evalledger.state.items import columns_for, read_items, text_column, without_excluded
from evalledger.state.label_set import LabelSet, by_rubric, dropped_advice, dropped_labels
from evalledger.state.snapshot import State

MOST_STRATA = 200


def coded_ratings(
    state: State, source: LabelSet, batch: str | None, annotators: Sequence[str], by: Sequence[str]
) -> Entry:
    """For each rating, codes of its `item`, `annotator`, `label` and each `by NAME`; for each item,
    its `group`; and what the codes stand for."""
    lineage = source.lineage(state)
    made_from = [origin(state, (source.dataset, terms.version), Annotation) for terms in lineage]
    made_from.append(origin(state, (source.dataset,), Item))
    key = ["coded ratings", made_from, list(map(as_document, lineage)), batch, annotators, by]
    return Shelf(state).fetch(key, lambda: _code(state, source, batch, annotators, by))


def _code(
    state: State, source: LabelSet, batch: str | None, annotators: Sequence[str], by: Sequence[str]
) -> Entry:
    items = read_items(state, source.dataset, ["group", "excluded", *columns_for(by)])
    columns = [ATTRIBUTE + name for name in by] + ["batch"] * (batch is not None or "batch" in by)
    rows = source.read(state, columns)
    rows = rows if batch is None else having(rows, "batch", [batch])
    rows, items = in_dataset(having(rows, "annotator", annotators) if annotators else rows, items)
    annotated = len(items)
    rows, items = in_dataset(rows, without_excluded(items))
    if not rows:
        raise InputError("Every item with these annotations has been retracted or excluded.")
    if dropped := dropped_labels(terms := source.terms(state), rows):
        raise InputError(dropped_advice(terms, dropped))
    item, ids = sorted_codes(rows["item"]), items["item"]
    labels, label = encode(rows["label"])
    names, annotator = encode(rows["annotator"])
    strata = {name: _stratum(source, rows, items, item, name) for name in by}
    return {
        "item": narrowed(item),
        "annotator": narrowed(np.argsort(np.argsort(np.array(names, dtype=object)))[annotator]),
        "label": narrowed(label),
        "group": narrowed(
            np.arange(len(ids)) if items["group"] == ids else encode(items["group"])[1]
        ),
        "ids": fingerprint("items", ids),
        "excluded": annotated - len(items),
        "annotators": sorted(names),
        "labels": packed_texts(labels),
        "by_rubric": list(by_rubric(state, source, rows).items()),
        "strata": {name: values for name, (values, _) in strata.items()},
        **{f"by {name}": narrowed(codes) for name, (_, codes) in strata.items()},
    }


def _stratum(
    source: LabelSet, rows: Batch, items: Batch, item: Integers, name: str
) -> tuple[list[str], Integers]:
    if name in ("batch", "rubric"):
        unstated = source.rubric if name == "rubric" else ""
        values, codes = encode([each or unstated for each in rows[name]])
    elif (column := text_column(items, name)) is not None:
        values, of_item = encode(column)
        codes = of_item[item]
    elif (column := text_column(rows, name)) is not None:
        values, codes = encode(column)
    else:
        raise InputError(
            f"Neither the items nor their annotations have an attribute '{name}'. "
            f"--by takes an attribute of either, or batch, rubric, group or type. {if_mapped(name)}"
        )
    if len(values) > MOST_STRATA:
        raise InputError(
            f"'{name}' has {len(values):,} values, and --by takes up to {MOST_STRATA}. "
            "Choose a coarser attribute."
        )
    return values, codes
