"""What a check on agreement judges: when those labels arrived, and what became of them."""

from collections.abc import Iterator, Set
from itertools import compress, pairwise

from evalledger.events.annotations import Annotation
from evalledger.events.base import Scope
from evalledger.events.items import Item
from evalledger.events.prereg import AgreementTerms, Prereg
from evalledger.events.rubrics import LabelTerms, Rubric
from evalledger.state.annotations import rubric_names
from evalledger.state.label_set import LabelSet
from evalledger.workflows.append.request import DEFAULT_DATASET
from evalledger.workflows.prereg.edits import Change, Watch
from evalledger.workflows.prereg.label_twins import label_twins
from evalledger.workflows.prereg.stated import loaded
from evalledger.workflows.prereg.timing import Timeline


def judge_labels(line: Timeline, record: Prereg, terms: AgreementTerms) -> None:
    """In the dataset and under the rubric that the record names or, if it names none, any."""
    arrivals = {}
    for dataset in sorted({name for name, _ in line.state.scopes(Annotation)}):
        if terms.dataset in (None, dataset):
            fixed = record.rubrics.labels.get(dataset)
            names = [fixed] if fixed else rubric_names(line.state, dataset)
            lineages = [LabelSet(dataset, name).lineage(line.state) for name in names]
            if commits := _judge(line, dataset, lineages, terms):
                arrivals[dataset] = commits
    # Labels added to `default` would turn a record that names no dataset away from the first ones.
    if commits := arrivals.pop(DEFAULT_DATASET, set()):
        for dataset, first in arrivals.items():
            if all(map(line.since(first), commits)):
                what = f"from the labels of {dataset} to those of {DEFAULT_DATASET}"
                line.found.append(Change(min(commits), None, "redirected", what))


def _judge(
    line: Timeline, dataset: str, lineages: list[list[LabelTerms]], terms: AgreementTerms
) -> set[int]:
    """Returns the commits that brought in the labels."""
    versions = sorted({each.version for lineage in lineages for each in lineage})
    labelled = {name: _Labelled(line, (dataset, name), terms.batch) for name in versions}
    # Going by item means that labels cannot be seen first and moved into the batch afterwards.
    items = set[str]().union(*(each.in_batch for each in labelled.values()))
    counted = {name: items & each.items for name, each in labelled.items()}
    arrived = {seq for each in labelled.values() for seq in each.commits(items)} & line.later
    for lineage in lineages:
        for place, newer in enumerate(labelled[each.version] for each in lineage):
            for older in (labelled[each.version] for each in lineage[:place]):
                counted[older.scope[1]] -= newer.items
                line.found += newer.relabelling(older.items_in(line.later) & items)
    data = {seq for name, each in labelled.items() for seq in each.commits(counted[name])}
    if not data:
        return data
    line.data |= data
    arrived |= data
    scopes: dict[Scope, set[str]] = {
        (dataset, name): counted[name] for name in versions if counted[name]
    }
    for twin in label_twins(line.state, scopes, line.until(data)):
        line.twin(twin.name, twin.commits, data, is_edit=True)
        arrived |= twin.commits

    def with_its_first_label(seq: int, item: str, column: str) -> bool:
        return column == "group" and seq == min(
            x.first.get(item, seq + 1) for x in labelled.values()
        )

    watches = [
        Watch(
            Annotation,
            each.scope,
            f"annotations of {dataset}",
            {"label", "batch"}.__contains__,
            items,
        )
        for each in labelled.values()
    ]
    matters = {"group", "excluded"}.__contains__
    watches.append(
        Watch(Item, (dataset,), f"items of {dataset}", matters, items, with_its_first_label)
    )
    line.watch(arrived, watches)
    line.found += _redefinitions(line, dataset, lineages, terms, arrived)
    return data


class _Labelled:
    """Every item that was ever labelled in one scope."""

    def __init__(self, line: Timeline, scope: Scope, batch: str | None) -> None:
        self.scope = scope
        self.in_batch: set[str] = set()
        self.first: dict[str, int] = {}
        self._parts = []
        history = line.state.history(Annotation, *scope)
        for seq, segment, rows in loaded(line.state, history, ["batch"]):
            ids = rows["item"]
            self._parts.append((seq, segment, ids))
            self.in_batch.update(
                compress(ids, map(batch.__eq__, map(str, rows["batch"]))) if batch else ids
            )
        for seq, _, ids in reversed(self._parts):
            self.first.update(dict.fromkeys(ids, seq))
        self.items = self.first.keys()

    def commits(self, items: Set[str]) -> set[int]:
        return {seq for seq, _, ids in self._parts if not items.isdisjoint(ids)}

    def items_in(self, commits: Set[int]) -> set[str]:
        return {item for seq, _, ids in self._parts if seq in commits for item in ids}

    def relabelling(self, items: set[str]) -> Iterator[Change]:
        what = f"{self.scope[0]} under rubric {self.scope[1]}"
        for seq, segment, ids in self._parts:
            if again := items.intersection(ids):
                yield Change(seq, segment, "relabelled", what, again)


def _redefinitions(
    line: Timeline,
    dataset: str,
    lineages: list[list[LabelTerms]],
    terms: AgreementTerms,
    arrived: set[int],
) -> Iterator[Change]:
    """Versions declared after the labels, that change how the statistic reads them."""
    bearing = {
        after.version
        for lineage in lineages
        if any(line.state.has(Annotation, dataset, each.version) for each in lineage)
        for before, after in pairwise([LabelTerms(version="none"), *lineage])
        if after.mapping or _scale(before, terms) != _scale(after, terms)
    }
    late = line.since(arrived)
    for seq, segment, rows in loaded(line.state, line.state.history(Rubric, dataset), None, late):
        for version, rivals in rows.keys(["rubric", "replaces"]):
            if version in bearing or rivals:
                yield Change(seq, segment, "redefined", f"labels of {dataset} by rubric {version}")


def _scale(rubric: LabelTerms, terms: AgreementTerms) -> object:
    """What the statistic takes from a rubric."""
    level = (terms.level or rubric.level) if terms.statistic == "alpha" else "nominal"
    ordered = level != "nominal" or terms.weights or terms.statistic == "ac1"
    return level, (terms.scale or rubric.labels) if ordered else None
