"""Samples logged by lm-evaluation-harness and by lmms-eval, which grew out of it.

Both write a row for each document and answer filter, with the metrics as further keys. Rows are
known by `doc_id` alone, since lmms-eval can give every row the same `doc_hash`.
"""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalledger.errors import listed
from evalledger.readers.formats.records import Record
from evalledger.readers.hints import SHARE, ColumnScale, FileTotal
from evalledger.readers.logs.common import (
    LogChoice,
    LogLayout,
    Numbered,
    check_kind,
    preferred,
    shaped,
)
from evalledger.readers.logs.lm_eval_outcomes import (
    PREDICTIONS,
    VERDICTS,
    HarnessSample,
    is_checks,
    is_of_corpus,
    metrics_of,
    outcome_of,
)
from evalledger.readers.logs.lm_eval_results import (
    HarnessResults,
    absent_tasks,
    results_beside,
    shown,
    task_of,
)
from evalledger.readers.table import TableReading

_MEANS = ("mean", "nanmean")
_SHARES = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "exact_match")


def is_sample(record: Record) -> bool:
    return "doc_id" in record and "filtered_resps" in record


def samples_in(document: Record) -> list[Any] | None:
    """The samples of the single JSON file that older lmms-eval releases write."""
    samples = document.get("logs")
    return samples if isinstance(samples, list) and "model_configs" in document else None


def read_samples(records: Numbered, reading: TableReading) -> Numbered:
    reading.format = "lm-eval"
    check_kind(reading, "results")
    reading.presets["item"] = "doc_id"
    task = _TaskSamples(reading)
    seen: Counter[int | str] = Counter()
    for row, record in records:
        sample = shaped(record, HarnessSample, reading, row)
        reading.format = "lm-eval" if sample.filter or sample.metrics else "lmms-eval"
        # Logs that do not name their filters still repeat each document for each: number them.
        seen[sample.doc_id] += 1
        if task.takes(sample.filter, seen[sample.doc_id]):
            for each in task.rows(sample, metrics_of(sample, record), row):
                yield row, each
    task.finish(list(seen))


class _TaskSamples:
    """One metric gives the score. Every metric that is a number is kept in a column of its own."""

    def __init__(self, reading: TableReading) -> None:
        self._reading, self._hints = reading, reading.hints
        self._name = task_of(Path(reading.name))
        self._results = results_beside(Path(reading.name)) or HarnessResults()
        self._layout = LogLayout(reading, "doc", of_items=True)
        self._details = LogLayout(reading, "doc")
        self._filters = LogChoice(reading, "filter", "filters")
        self._known_filters = self._results.filters(self._name or "")
        if self._filters.given and (known := self._known_filters):
            # A task with one filter needs no choice, whatever was chosen for the others.
            only = known[0] if len(known) == 1 and len(self._results.configs) > 1 else None
            if preferred(self._filters.given, known):
                reading.caveats.used.add("filter")
            chosen = preferred(self._filters.given, known) or only or self._filters.given
            self._filters.given = self._filters.name = chosen
        else:
            reading.caveats.used.add("filter")
        self._means: list[str] | None = None
        self._by_check = False
        self._sum = 0.0

    def takes(self, name: str | None, number: int) -> bool:
        if name is None and self._filters.given in self._known_filters:
            name = self._known_filters[min(number, len(self._known_filters)) - 1]
        return self._filters.takes(name or str(number))

    def rows(self, sample: HarnessSample, metrics: Record, row: int) -> Iterator[Record]:
        if self._means is None:
            self._choose(metrics)
        if self._hints.unscorable:
            return
        metric = self._hints.metric
        value = metrics.get(metric or "")
        details = value if isinstance(value, dict) else {}
        outcome = outcome_of(sample, metric, value)
        if self._reading.kind == "results" and "score" not in outcome:
            self._check_matchable(outcome, row)
        answer = details.get("answer", sample.target)
        item = {"doc_id": sample.doc_id, "answer": answer, "task": self._name}
        if is_checks(value):
            for number, passed in enumerate(metrics[metric or ""], 1):
                check = {"doc_id": f"{sample.doc_id}/{number}", "group": sample.doc_id}
                yield self._layout.row(item | check, outcome | {"score": passed}, sample.doc or {})
            return
        self._sum += value if isinstance(value, int | float) else 0
        for name in self._means or ():
            if isinstance(metrics.get(name), int | float):
                outcome[self._layout.metric(name)] = float(metrics[name])
        free = {k: v for k, v in details.items() if k not in (*VERDICTS, *PREDICTIONS, "answer")}
        yield self._details.row({}, {}, free) | self._layout.row(item, outcome, sample.doc or {})

    def _choose(self, metrics: Record) -> None:
        hints = self._hints
        hints.metrics = list(metrics)
        self._means = [name for name in metrics if not is_of_corpus(name, metrics[name])]
        wanted = preferred(self._reading.options.metric, metrics)
        hints.metric = wanted or next(iter(self._means or metrics), None)
        self._by_check = is_checks(metrics.get(hints.metric or ""))
        if hints.metric and hints.metric not in self._means and self._reading.kind == "results":
            others = f". Choose from {listed(self._means)} with --metric" if self._means else ""
            hints.unscorable = (
                f"{hints.metric} is a figure of the whole corpus, and not a mean of samples{others}"
            )

    def _check_matchable(self, outcome: Record, row: int) -> None:
        metric = self._hints.metric
        if "prediction" in outcome and not isinstance(outcome["prediction"], list | dict):
            note = "it logs no score for a sample, so predictions are matched against answers."
            return self._reading.note(note)
        several = len(self._hints.metrics) > 1
        raise self._reading.error(
            f"{f'the metric {metric!r}' if metric else 'it'} holds no score, and no single "
            "prediction to match. "
            + (f"It has several metrics: {listed(self._hints.metrics)}. " if several else "")
            + "Choose another with --metric, or score the samples first.",
            row,
        )

    def _plan(self, task: str, documents: list[int | str], stated: float | None) -> None:
        """The harness numbers documents from 0, and its results file says how many it ran."""
        size, held = self._results.size(task), len(documents)
        if size == held and size != self._results.size(task, "original"):
            self._hints.planned_items = list(map(str, documents))
        if not size or not 0 < held < size or not all(each in range(size) for each in documents):
            return
        # Under --samples, some releases count the whole task, and average the chosen documents.
        if stated is not None and math.isclose(stated, self._sum / held):
            fate = "They give the task's own figure, so only they are planned"
        else:
            self._hints.planned_items, fate = list(map(str, range(size))), "The others are missing"
        self._reading.note(f"it holds {held:,} of the task's {size:,} documents. {fate}.")

    def finish(self, documents: list[int | str]) -> None:
        self._filters.settle()
        hints, results, task = self._hints, self._results, self._name
        chosen = self._filters.name
        named = [hints.metric, chosen if chosen not in ("none", "1") else None]
        hints.scorer, hints.target = ",".join(filter(None, named)) or None, results.model
        if task is None:
            return
        hints.parameters = results.parameters(task)
        # Checks are other items than the documents that hold them.
        hints.task = hints.parameters["task"] = f"{task}-checks" if self._by_check else task
        hints.absent_tasks = absent_tasks(Path(self._reading.name), results)
        known = self._known_filters
        chosen = chosen if chosen in known or len(known) != 1 else known[0]
        if not self._by_check and "item" not in self._reading.options.map:
            self._plan(task, documents, results.figure(task, f"{hints.metric},{chosen}"))
        hints.groups = list(results.groups_of(task, f"{hints.metric},{chosen}"))
        for metric in self._means or ():
            columns = [self._layout.metric(metric), *(["score"] if metric == hints.metric else [])]
            higher = results.higher_is_better.get(task, {}).get(metric)
            if metric in _SHARES:
                hints.scales[columns[0]] = SHARE
            elif isinstance(higher, bool):
                hints.scales |= dict.fromkeys(columns, ColumnScale("higher" if higher else "lower"))
            if (value := results.figure(task, key := f"{metric},{chosen}")) is not None:
                how = results.aggregation(task, metric)
                plain = how in _MEANS or (how is None and metric in _SHARES)
                unlike = None if plain or not how else "the task sums it up by a rule of its own"
                counted = None if self._by_check else results.size(task)
                hints.totals.append(
                    FileTotal(columns[-1], shown(key), value, unlike, counted, plain)
                )
