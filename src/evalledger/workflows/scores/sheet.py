"""A run's planned trials as arrays, on its own plan or laid over another."""

from collections.abc import Collection, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from evalledger.compute.resampling.draws import Floats, Integers
from evalledger.compute.scores.trials import Flags, Trials
from evalledger.errors import InputError, if_mapped, listed
from evalledger.events.batch import Batch
from evalledger.events.encoding import fingerprint
from evalledger.events.items import Item
from evalledger.events.results import Result, Run
from evalledger.projections.columns.cells import content, unpacked_texts
from evalledger.projections.columns.datasets import DatasetColumns
from evalledger.projections.columns.rosters import Roster, places, union
from evalledger.projections.columns.runs import Fate, RunColumns
from evalledger.state.plans import read_run
from evalledger.state.runs import MetricScale, TaskPart
from evalledger.state.snapshot import State
from evalledger.workflows.scores import metrics
from evalledger.workflows.scores.attributes import Column

A = TypeVar("A", bound=np.ndarray[Any, Any])


class Sheet:
    """Trial `i * len(repetitions) + r` is item `i` at repetition `r`.

    Excluded items are on no sheet. Arrays are read when first asked for, and are shared: never
    write to one.
    """

    def __init__(
        self, source: RunColumns, asked: Roster, repetitions: list[int], *, in_order: bool = False
    ) -> None:
        """`in_order` takes the run's own repetitions as 1, 2, 3, whatever their numbers."""
        self._source = source
        self._dataset = source.dataset
        self.state = source.dataset.state
        self.name = source.run.run
        self.tasks: list[TaskPart] = []
        self.asked = asked
        """The items that were planned, with any that are excluded."""
        self.roster = source.dataset.included(asked, source.hints)
        self.repetitions = repetitions
        self._in_order = in_order
        if len(asked) and not len(self.roster):
            raise InputError(f"Every item that is planned for '{self.name}' here is excluded.")

    @classmethod
    def read(
        cls, state: State, run: str | Run, attributes: Collection[str] = (), metric: str = "score"
    ) -> "Sheet":
        """`attributes` and `metric` only spare the first read a second pass."""
        run = read_run(state, run) if isinstance(run, str) else run
        dataset = DatasetColumns(state, run.dataset)
        source = RunColumns(dataset, run, attributes, metrics.attributes_for(metric))
        if not len(source.roster):
            raise InputError(f"The run '{run.run}' plans no trials. Append its results first.")
        return cls(source, source.roster, source.repetitions)

    def over(self, items: Roster | list[str], repetitions: list[int] | None = None) -> "Sheet":
        """Laid over another plan, of ascending ids, where the trials that it lacks are missing."""
        asked = items if isinstance(items, Roster) else Roster.of(items)
        repetitions = repetitions or self.repetitions
        if asked == self.asked and repetitions == self.repetitions:
            return self
        return Sheet(self._source, asked, repetitions, in_order=self._in_order)

    def renumbered(self) -> "Sheet":
        numbers = list(range(1, len(self._source.repetitions) + 1))
        return Sheet(self._source, self.asked, numbers, in_order=True)

    @staticmethod
    def together(sheets: Sequence["Sheet"], *, own_repetitions: bool = False) -> list["Sheet"]:
        """Runs of one dataset, each over every trial (or just item) that any of them plans."""
        asked = union(sheets[0]._dataset.shelf, (sheet.asked for sheet in sheets))
        repetitions = sorted({number for sheet in sheets for number in sheet.repetitions})
        return [sheet.over(asked, None if own_repetitions else repetitions) for sheet in sheets]

    def __len__(self) -> int:
        return len(self.roster) * len(self.repetitions)

    @property
    def run(self) -> Run:
        return self._source.run

    @property
    def ids(self) -> list[str]:
        """Decoding them is slow. To tell plans apart, or to fingerprint one, use `digest`."""
        return self.roster.ids

    @property
    def digest(self) -> str:
        groups = self._dataset.groups_content(self.roster, self._source.hints)
        return fingerprint("plan", self.roster.digest, groups, len(self.repetitions), self.excluded)

    def inputs(self, metric: str = "score") -> list[Any]:
        """All that `trials(metric)` is made from, as digests, for `reading.note`."""
        if self._picks is None:
            scores, fates = self._source.contents
        else:
            scores, fates = content(self.scores), content(self.fates)
        values = scores if metric == "score" else content(self.values(metric))
        return [self.digest, values, fates, *astuple(self.scale(metric))]

    @property
    def parts(self) -> list["Sheet"]:
        """Itself, or each task of a run that is made of tasks."""
        return [self]

    @property
    def excluded(self) -> int:
        return len(self.asked) - len(self.roster)

    @cached_property
    def groups(self) -> Integers:
        """Numbered from 0 with no gap."""
        return self.each_trial(self._dataset.groups(self.roster, self._source.hints))

    @cached_property
    def scores(self) -> Floats:
        return self._laid(self._source.scores, np.nan)

    @cached_property
    def fates(self) -> np.ndarray[Any, Any]:
        return self._laid(self._source.fates, Fate.UNATTEMPTED.value)

    @property
    def unattempted(self) -> Flags:
        return np.asarray(self.fates == Fate.UNATTEMPTED.value)

    @property
    def infrastructure(self) -> Flags:
        return np.asarray(self.fates == Fate.INFRASTRUCTURE.value)

    @property
    def stale(self) -> Flags:
        """Trials whose stated score was given under an answer that has since been corrected."""
        return np.asarray(self.fates == Fate.STALE.value)

    def rematched(self) -> int:
        """How many trials a newer matcher than the run's would score differently."""
        if not self._source.has_old_matcher:
            return 0
        return int(np.count_nonzero(self._laid(self._source.rematched(), False)))

    def attempts(self) -> int:
        retried = self._source.retried
        if len(retried) and self._picks is not None:
            retried = retried[np.isin(retried, self._picks // len(self._source.repetitions))]
        return len(self) - int(np.count_nonzero(self.unattempted)) + len(retried)

    def each_trial(self, by_item: A) -> A:
        width = len(self.repetitions)
        return by_item if width == 1 else by_item.repeat(width)  # type: ignore[return-value]

    def each_item(self, by_trial: Floats) -> Floats:
        """The mean over each item's repetitions."""
        if len(by_trial) == len(self.roster):
            return by_trial
        return np.asarray(by_trial.reshape(len(self.roster), -1).mean(axis=1))

    def item_means(self, by_trial: Floats) -> Floats:
        """Over each item's trials that have a value, and NaN where none has."""
        if len(self.repetitions) == 1:
            return by_trial
        known = self.each_item(1.0 - np.isnan(by_trial))
        return self.each_item(np.nan_to_num(by_trial)) / np.where(known, known, np.nan)

    def scale(self, metric: str = "score") -> MetricScale:
        return metrics.scale_of(self._source, metric)

    def values(self, metric: str = "score") -> Floats:
        """NaN for a trial that is missing."""
        if metric == "score":
            return self.scores
        return self._laid(metrics.values_of(self._source, metric), np.nan)

    def trials(self, metric: str = "score", groups: Integers | None = None) -> Trials:
        """`groups` spares reading them again for a second run on the same plan."""
        scale, groups = self.scale(metric), self.groups if groups is None else groups
        trials = Trials(self.values(metric), groups, (scale.low, scale.high), scale.better)
        if not trials.bounded and trials.missing.all():
            raise metrics.NoSuchMetric(
                f"No planned trial of '{self.name}' here has a value for {metric}, which has no "
                "range to bound it by. Append those results first."
            )
        return trials

    def column(self, name: str) -> Column | None:
        """A result's attribute, and where it states none, its item's. None if neither has it."""
        own = self._source.text(name)
        inherited = self._dataset.text(self.roster, name, self._source.hints)
        stated = [each["spelling"] for each in (own, inherited) if each["spelling"] is not None]
        found = [
            Column(unpacked_texts(entry["values"]), lay(entry["codes"]).astype(np.int64))
            for entry, lay in ((own, self._laid), (inherited, self.each_trial))
            if stated and entry["spelling"] == min(stated)
        ]
        if not found:
            return None
        column = found[0].filled_from(found[1]) if len(found) > 1 else found[0]
        return column if self._picks is None else column.trimmed()

    def required_column(self, name: str) -> Column:
        if name == "repetition":
            codes = np.tile(np.arange(1, len(self.repetitions) + 1), len(self.roster))
            return Column(["", *map(str, self.repetitions)], codes)
        if found := self.column(name):
            return found.merged(name)
        items = next(self.state.scan(Item, self.run.dataset), Batch())
        results = next(self.state.scan(Result, self.name), Batch())
        fields = [field for field in ("group", "type", "answer") if any(items[field])]
        known = sorted({*fields, *items.attributes, *results.attributes, "repetition"})
        mapped = f" {if_mapped(name)}" * ("group" in fields)
        raise InputError(
            f"Neither the run '{self.name}' nor its items have an attribute '{name}'. "
            f"They have {listed(known, 30)}.{mapped}"
        )

    @cached_property
    def _picks(self) -> Integers | None:
        """Each trial's place in the run's own plan, or -1. None if this is that plan."""
        own = self._source.repetitions
        own = list(range(1, len(own) + 1)) if self._in_order else own
        if self.roster == self._source.roster and self.repetitions == own:
            return None
        item = self._source.roster.places(self._dataset.shelf, self.roster)[:, None]
        repetition = places(own, self.repetitions)
        return np.where((item >= 0) & (repetition >= 0), item * len(own) + repetition, -1).ravel()

    def _laid(self, own: A, absent: float = 0) -> A:
        if self._picks is None:
            return own
        return np.where(self._picks >= 0, own[self._picks], absent)  # type: ignore[return-value]
