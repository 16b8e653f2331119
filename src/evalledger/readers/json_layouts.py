"""Recognising what a JSON file holds: a tool's log, nested records or plain rows."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO

from evalledger.readers.formats.json_files import array_pages, decode_whole, read_whole
from evalledger.readers.formats.json_lines import (
    Block,
    flat_batches,
    holds_lines,
    is_flat,
    line_blocks,
    line_pages,
)
from evalledger.readers.formats.nesting import flattened, object_pages, rows_under
from evalledger.readers.formats.records import (
    Page,
    Record,
    batches_of,
    checked_page,
    keys_of,
    numbered,
    paged,
)
from evalledger.readers.logs import inspect_ai, label_studio, lm_eval, promptfoo, tau_bench
from evalledger.readers.logs.common import Numbered
from evalledger.readers.logs.lm_eval_results import is_summary
from evalledger.readers.streams import open_text
from evalledger.readers.table import Batches, TableReading

LOGS: dict[str, tuple[Callable[[Record], bool], Callable[[Numbered, TableReading], Numbered]]] = {
    "lm-eval": (lm_eval.is_sample, lm_eval.read_samples),
    "lmms-eval": (lm_eval.is_sample, lm_eval.read_samples),
    "promptfoo": (promptfoo.is_result, promptfoo.read_results),
    "tau-bench": (tau_bench.is_trial, tau_bench.read_trials),
    "label-studio": (label_studio.is_task, label_studio.read_tasks),
}
"""For each log that is a series of records, how to know its first record and how to read it."""

_PLAIN = ("json", "jsonl")


def read_json(stream: IO[bytes], reading: TableReading) -> Batches:
    with open_text(stream, reading.options.encoding) as text:
        as_lines = holds_lines(text, reading)
    with open_text(stream, reading.options.encoding) as text:
        reading.format = "jsonl" if as_lines else "json"
        if as_lines:
            yield from _lines(line_blocks(text, reading), reading)
        else:
            yield from _whole(read_whole(text, reading), reading)


def record_batches(pages: Iterator[Page], reading: TableReading) -> Batches:
    pages = (page for page in pages if page[0])
    if reading.options.rows and "rows" not in reading.caveats.used:
        pages = rows_under(pages, reading.options.rows, reading)
    if first := next(pages, None):
        pages = chain([first], pages)
        if log := _log_of(first[0][0], reading):
            return log_batches(LOGS[log][1](numbered(pages), reading), reading)
    return batches_of(flattened(pages, reading), reading)


def log_batches(records: Numbered, reading: TableReading) -> Batches:
    return batches_of(paged(records), reading)


def _log_of(record: Record, reading: TableReading) -> str | None:
    wanted = reading.options.format
    # No tool's log has the key `item`, and an export, whose attributes may be anything, does.
    if wanted in (*_PLAIN, *LOGS) or "item" in record:
        return wanted if wanted in LOGS else None
    return next((name for name, (recognises, _) in LOGS.items() if recognises(record)), None)


def _lines(blocks: Iterator[Block], reading: TableReading) -> Batches:
    pages = line_pages(blocks, reading)
    records, rows = next(pages, ([], []))
    if records and is_flat(records) and not (reading.options.rows or _log_of(records[0], reading)):
        first = batches_of([(records, rows)], reading)
        return chain(first, flat_batches(blocks, list(keys_of(records)), reading))
    return record_batches(chain([(records, rows)], pages), reading)


def _whole(data: bytes, reading: TableReading) -> Batches:
    if data[:4096].lstrip().startswith(b"["):
        return record_batches(array_pages(data, reading), reading)
    (document,), _ = checked_page([decode_whole(data, reading)], [1], reading)
    wanted = reading.options.format
    if wanted not in _PLAIN and not reading.options.rows:
        if wanted == "inspect" or inspect_ai.is_log(document):
            return log_batches(inspect_ai.read_json(document, reading), reading)
        if is_summary(document):  # one with samples beside it was replaced by them before this
            raise reading.error(
                "it holds only a run's totals, and no samples file of that run is beside it. "
                "Run the harness with --log_samples, and append the samples_*.jsonl that it writes."
            )
        if any(recognises(document) for recognises, _ in LOGS.values()):
            return record_batches(paged([(1, document)]), reading)
        if promptfoo.is_output(document):
            return log_batches(promptfoo.read_output(document, reading), reading)
        if records := lm_eval.samples_in(document):
            page = checked_page(records, range(1, len(records) + 1), reading)
            return record_batches(iter([page]), reading)
    return record_batches(object_pages(document, reading), reading)
