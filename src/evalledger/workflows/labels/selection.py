"""Choosing the annotations that an agreement figure is about, and turning them into ratings."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from evalledger.compute.agreement import Figures, Ratings, measure
from evalledger.compute.agreement.scale import SET_LEVELS, Scale, place_labels
from evalledger.compute.resampling import Resampling
from evalledger.compute.resampling.draws import Integers
from evalledger.errors import InputError
from evalledger.events.label_sets import label_of, members_of, tidy_label
from evalledger.projections.columns.cells import unpacked_texts
from evalledger.state.annotations import find_labels
from evalledger.state.snapshot import State
from evalledger.workflows.labels.annotators import who
from evalledger.workflows.labels.coding import coded_ratings
from evalledger.workflows.labels.spelling import refuse_lookalikes


@dataclass(frozen=True, kw_only=True)
class AgreementParams:
    dataset: str | None = None
    rubric: str | None = None
    batch: str | None = None
    annotators: tuple[str, ...] = ()
    """Only these, if any are named."""
    level: str | None = None
    """Left out, the rubric's, and so is the scale."""
    weights: str | None = None
    scale: tuple[str, ...] | None = None
    by: tuple[str, ...] = ()
    resampling: Resampling = field(default_factory=Resampling)


class ChosenRatings:
    """The ratings that some parameters pick, and the parameters with nothing left to default."""

    def __init__(self, state: State, params: AgreementParams) -> None:
        self.source = find_labels(state, params.dataset, params.rubric)
        terms = self.source.terms(state)
        scale = params.scale and tuple(map(tidy_label, params.scale))
        self.level = params.level or terms.level
        if scale and self.level in SET_LEVELS:
            raise InputError(f"Sets have no order, so the {self.level} level takes no --scale.")
        self.params = replace(
            params,
            dataset=self.source.dataset,
            rubric=self.source.rubric,
            annotators=tuple(sorted(set(params.annotators))),
            level=self.level,
            scale=scale or (tuple(terms.labels) if terms.labels else None),
        )
        self._coded = coded_ratings(
            state, self.source, params.batch, self.params.annotators, params.by
        )
        self._used = unpacked_texts(self._coded["labels"])
        self.excluded = int(self._coded["excluded"])
        self.by_rubric = dict(self._coded["by_rubric"])
        self.annotators = who(state, self.source.dataset, self._coded["annotators"])

    @cached_property
    def ratings(self) -> Ratings:
        scale, places = self._scale(self._used)
        return Ratings(
            item=self._codes("item"),
            annotator=self._codes("annotator"),
            label=np.array([places[label] for label in self._used])[self._coded["label"]],
            group_of_item=self._codes("group"),
            annotators=tuple(self._coded["annotators"]),
            scale=scale,
        )

    def _codes(self, name: str) -> Integers:
        return np.asarray(self._coded[name], dtype=np.int64)

    @cached_property
    def has_sets(self) -> bool:
        declared = self.params.scale or ()
        return any(members_of(x) != [x] and x not in declared for x in self._used)

    def _scale(self, used: list[str]) -> tuple[Scale, dict[str, int]]:
        declared = self.params.scale
        if not declared:
            refuse_lookalikes(used)
        # The declared labels are the members of sets, and no scale for the sets themselves.
        if self.level not in SET_LEVELS and not (declared and self.has_sets):
            return place_labels(used, declared, by_number=self.level != "nominal")
        spelled = {label: label_of(members_of(label)) for label in used}
        labels = sorted(set(spelled.values()))
        place = {label: at for at, label in enumerate(labels)}
        scale = Scale(labels, None, sets=list(map(members_of, labels)))
        return scale, {label: place[spelled[label]] for label in used}

    def measure(self, ratings: Ratings) -> Figures:
        return measure(ratings, self.level, self.params.weights, self.params.resampling)

    @cached_property
    def strata(self) -> dict[str, tuple[list[str], Integers]]:
        """For each attribute asked for, its values and each rating's place among them."""
        named = self._coded["strata"].items()
        return {name: (values, self._codes(f"by {name}")) for name, values in named}

    def inputs(self) -> list[Any]:
        """All that a figure of these ratings depends on."""
        settings = msgspec.to_builtins([self.params, self.annotators])
        coded = [self._coded[name] for name in sorted(self._coded) if name != "labels"]
        return [settings, self._used, *coded]
