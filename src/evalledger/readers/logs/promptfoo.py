"""promptfoo's `--output` as JSON or JSON Lines."""

from collections import Counter, defaultdict
from dataclasses import replace

from evalledger.events.encoding import compact_json, digest
from evalledger.readers.formats.records import Record, checked_page, numbered
from evalledger.readers.hints import EXPENSE, TALLY, FileTotal, Hints
from evalledger.readers.logs.common import (
    LogChoice,
    LogLayout,
    Numbered,
    check_kind,
    failure,
    shaped,
)
from evalledger.readers.logs.parameters import parameters_of
from evalledger.readers.logs.promptfoo_shapes import (
    PromptfooCounts,
    PromptfooPrompt,
    PromptfooResponse,
    PromptfooResult,
)
from evalledger.readers.matching import fields_among
from evalledger.readers.table import TableReading
from evalledger.readers.values import as_text

_ERROR = 2
"""The `failureReason` of a call that broke. An assertion that fails is 1, and sets `error` too."""
_TOKENS = {"input_tokens": "prompt", "output_tokens": "completion", "total_tokens": "total"}
_SCALES = {"latencyMs": EXPENSE, "cost": EXPENSE, **dict.fromkeys(_TOKENS, TALLY)}


def is_result(record: Record) -> bool:
    marks = {"testIdx", "gradingResult", "failureReason", "namedScores"}
    return {"success", "provider"} <= record.keys() and not marks.isdisjoint(record)


def is_output(document: Record) -> bool:
    """An output file, or the summary inside one."""
    results = _summary(document).get("results")
    first = results[0] if isinstance(results, list) and results else None
    return isinstance(first, dict) and is_result(first)


def _summary(document: Record) -> Record:
    return document["results"] if isinstance(document.get("results"), dict) else document


def read_output(document: Record, reading: TableReading) -> Numbered:
    reading.format, summary = "promptfoo", _summary(document)
    page = checked_page(summary["results"], range(1, len(summary["results"]) + 1), reading)
    prompts = shaped(summary.get("prompts") or [], list[PromptfooPrompt], reading)
    return read_results(numbered([page]), reading, dict(enumerate(prompts)))


def read_results(
    records: Numbered, reading: TableReading, prompts: dict[int, PromptfooPrompt] | None = None
) -> Numbered:
    """Each provider, with each prompt, is a run."""
    reading.format = "promptfoo"
    check_kind(reading, "results")
    results = [(row, shaped(record, PromptfooResult, reading, row)) for row, record in records]
    # Results are written as they finish, and --repeat gives each repetition its own `testIdx`.
    results.sort(key=lambda pair: (pair[1].test_idx, pair[1].prompt_idx))
    runs = _run_names([result for _, result in results])
    if reading.options.filter or reading.kind == "items":
        choice = LogChoice(reading, "filter", "providers or prompts")
        runs = {column: name for column, name in runs.items() if choice.takes(name)}
        choice.settle()
    results = [(row, result) for row, result in results if result.column in runs]
    layout, hints = LogLayout(reading, "vars"), reading.hints
    named = {name: None for _, result in results for name in result.named_scores or ()}
    hints.metric = reading.options.metric or "pass"
    hints.metrics = ["pass", "score", *named] if reading.options.metric else ["pass"]
    reading.presets["item"] = "test"
    repetitions: Counter[tuple[str, str]] = Counter()
    items = _items([result for _, result in results], reading)
    measured = _measured([result for _, result in results], items, reading)
    for (row, result), item in zip(results, items, strict=True):
        if item["test"] not in measured:
            continue
        run = runs[result.column]
        hints.of_items.update(each for name in result.given for each in (name, f"vars.{name}"))
        repetitions[run, item["test"]] += 1
        outcome = {"repetition": repetitions[run, item["test"]]} | _outcome(result, layout, hints)
        outcome |= {"run": run} if len(runs) > 1 else {}
        yield row, layout.row(item, outcome, (result.test_case.metadata or {}) | result.given)
    hints.scorer, hints.scales = f"promptfoo {hints.metric}", _SCALES
    for (provider, index), run in runs.items():
        own = hints.runs[run] = replace(hints, runs={}) if len(runs) > 1 else hints
        own.target, own.parameters = run, parameters_of({"model": provider})
        own.totals = _pass_rate((prompts or {}).get(index)) if hints.metric == "pass" else []
    hints.runs = hints.runs if len(runs) > 1 else {}


def _run_names(results: list[PromptfooResult]) -> dict[tuple[str, int], str]:
    """A provider's name, or `NAME#N` for its Nth prompt if it has several."""
    columns = sorted({result.column for result in results})
    total, so_far = Counter(name for name, _ in columns), Counter[str]()
    names = {}
    for name, index in columns:
        so_far[name] += 1
        names[name, index] = name if total[name] == 1 else f"{name}#{so_far[name]}"
    return names


def _items(results: list[PromptfooResult], reading: TableReading) -> list[Record]:
    """A test's position moves when one is added, so it is known by its id or by its content.

    A variable that lists several values makes several tests of one id, which is then their group.
    """
    frees = [(result.test_case.metadata or {}) | result.given for result in results]
    names = {name: None for free in frees for name in free}
    column = next((name for name in names if "item" in fields_among([name], reading)), "")
    ids = ["" if free.get(column) is None else as_text(free[column]).strip() for free in frees]
    hashes = list(map(_content_hash, results))
    contents = defaultdict(set)
    for id_, hash_ in zip(ids, hashes, strict=True):
        contents[id_].add(hash_)
    return [
        {"description": result.test_case.description}
        | (
            {"test": f"{id_}/{hash_}", "group": id_}
            if id_ and len(contents[id_]) > 1
            else {"test": id_ or hash_}
        )
        for result, id_, hash_ in zip(results, ids, hashes, strict=True)
    ]


def _measured(
    results: list[PromptfooResult], items: list[Record], reading: TableReading
) -> set[str]:
    """A test that no assertion gives the named metric is outside that mean, and is not missing."""
    metric, tests = reading.options.metric, {item["test"] for item in items}
    graded = [(i["test"], r) for i, r in zip(items, results, strict=True) if r.grading_result]
    having = {test for test, result in graded if metric in (result.named_scores or ())}
    lacking = {test for test, result in graded if not _broke(result)} - having
    if not (having and lacking):
        return tests
    reading.note(f"{len(lacking):,} test(s) have no metric '{metric}', and were left out.")
    if "item" not in reading.options.map:
        reading.hints.planned_items = sorted(tests - lacking)
    return tests - lacking


def _broke(result: PromptfooResult) -> bool:
    grade = result.grading_result
    return result.failure_reason == _ERROR or bool(grade and grade.broke() and not result.success)


def _content_hash(result: PromptfooResult) -> str:
    content = [result.test_case.description, result.given, result.test_case.assertions]
    return (
        "t" + digest(compact_json(content).encode())[:12] if any(content) else str(result.test_idx)
    )


def _outcome(result: PromptfooResult, layout: LogLayout, hints: Hints) -> Record:
    grade, response = result.grading_result, result.response or PromptfooResponse()
    if result.failure_reason == _ERROR or (
        not result.failure_reason and result.error and not grade
    ):
        return failure(result.error)
    prompt = result.prompt.get("raw") if isinstance(result.prompt, dict) else None
    messages = [
        {"role": "user", "content": prompt},
        {"role": "assistant", "content": response.output},
    ]
    usage = response.token_usage or result.token_usage or {}
    outcome = {
        "messages": messages
        if isinstance(prompt, str) and isinstance(response.output, str)
        else None,
        "latencyMs": result.latency_ms,
        "cost": result.cost,
        **{name: usage.get(key) for name, key in _TOKENS.items()},
    }
    if grade and _broke(result):
        return outcome | {"completion": response.output} | failure(result.error or grade.reason)
    scores = {"score": result.score, **(result.named_scores or {})}
    outcome |= {layout.metric(name): value for name, value in scores.items()}
    return outcome | {
        "score": (scores | {"pass": result.success}).get(hints.metric or ""),
        "prediction": response.output,
        "reason": result.error or (grade.reason if grade else None),
    }


def _pass_rate(prompt: PromptfooPrompt | None) -> list[FileTotal]:
    counts = prompt.metrics if prompt and prompt.metrics else PromptfooCounts()
    tests = counts.test_pass_count + counts.test_fail_count + counts.test_error_count
    return [FileTotal("score", "pass rate", counts.test_pass_count / tests)] if tests else []
