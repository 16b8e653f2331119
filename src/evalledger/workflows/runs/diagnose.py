"""Turning a run's failures into diagnoses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from evalledger.errors import InputError, listed
from evalledger.events.batch import Batch, Row
from evalledger.events.diagnoses import Diagnosis, tier_of
from evalledger.events.items import Item
from evalledger.events.model_work import Judge
from evalledger.events.results import Result
from evalledger.execution.executors import open_workers
from evalledger.execution.loop import Finished, Task
from evalledger.readers.documents import DocumentSource
from evalledger.state.diagnoses import diagnosis_fingerprints, judged_results
from evalledger.state.items import exclusion_notes
from evalledger.state.snapshot import State
from evalledger.state.trials import PlannedTrials, read_traces, read_trials
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.runs.fields import named_fields
from evalledger.workflows.runs.jobs import open_job
from evalledger.workflows.runs.judges import NO_TRACE, choose_judge
from evalledger.workflows.runs.model_choice import Function, ModelOptions
from evalledger.workflows.scores.looking import look_at_runs

_TRACES_IN_MEMORY = 2_000
_BINDING = ("item", "repetition", "result")
_ALWAYS_SHOWN = ("item", "type", "answer", "prediction", "score", "stop_reason")


@dataclass(frozen=True)
class Diagnosed:
    run: str
    fingerprint: str
    model: str
    failures: int
    added: int
    """Diagnoses recorded now. The counts below cover the earlier ones of this fingerprint too."""
    tiers: dict[str, int]
    error_types: dict[str, int]
    uncertain: dict[str, int]
    """The uncertain diagnoses, by reason."""
    commit: str | None
    warnings: list[str] = field(default_factory=list)
    looks: int | None = None
    seen: int | None = None


@operation
def diagnose(
    ledger: Workspace,
    run: str,
    *,
    judge: Function | None = None,
    prompt: str | Path | None = None,
    fields: Sequence[str] | None = None,
    code_version: str | None = None,
    params: DocumentSource | None = None,
    force: bool = False,
    concurrency: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **model: Unpack[ModelOptions],
) -> Diagnosed:
    """Diagnose the failures that this judge has not yet, or whose result was corrected since.

    `judge` is `"rules"` or a callable from a case to its findings; without it, `model` and
    `endpoint` name a language model. `fields` limits the attributes that the judge is shown.
    If no judge or model is named, the `diagnose` block of `params` supplies these options.
    """
    options = {"judge": judge, "prompt": prompt, "fields": fields, "code_version": code_version}
    judging = choose_judge(options | model, params)
    with open_job(ledger, f"diagnosing {run}", "diagnose", run, judging.fingerprint()) as job:
        state = ledger.state()
        trials = read_trials(state, run, ["excluded"], ["trace", "trace_hash"])
        failures = _failures(state, trials)
        setup = judging.event(state, run, force=False)
        pending = _undiagnosed(state, setup, failures)
        # Typing a stopped `--force` command again resumes its set, as it would any other.
        if force and not (setup.counter and pending and job.journal.interrupted):
            setup, pending = judging.event(state, run, force=True), failures
        plain, traced = _divide(pending)
        recorder = _Recorder(ledger, setup, plain)
        if traced:
            tasks = _tasks(state, trials, setup, traced, judging.fields)
            with open_workers(executor, scheduler, concurrency) as workers:
                job.work(tasks, len(traced), judging, recorder.record, workers)
        elif plain:
            recorder.record([])
    report = _report(ledger.state(), trials, failures, recorder)
    return replace(report, **look_at_runs(ledger, "diagnose", [run], warnings=report.warnings))


def _failures(state: State, trials: PlannedTrials) -> Batch:
    failed, excluded = trials.failures(), trials.items["excluded"]
    traces = trials.results.select(["trace", "trace_hash"]).take([*failed.values()])
    rows = judged_results(state, trials).with_columns(traces.columns)
    return rows.take([at for at, item in enumerate(failed) if not excluded[item]])


def _undiagnosed(state: State, setup: Judge, failures: Batch) -> Batch:
    done = set(state.read(Diagnosis, setup.run, setup.fingerprint, columns=["result"])["result"])
    return failures.take([at for at, result in enumerate(failures["result"]) if result not in done])


def _divide(pending: Batch) -> tuple[list[Row], Batch]:
    """The diagnoses that need no judge, and the failures that do."""
    plain, traced = [], []
    for at, row in enumerate(pending.rows()):
        has_trace = any([row.pop("trace", None), row.pop("trace_hash", None)])
        if row["infra"]:
            plain.append(row | {"degraded": False})
        elif has_trace:
            traced.append(at)
        else:
            plain.append(row | NO_TRACE)
    return plain, pending.take(traced)


def _tasks(
    state: State, trials: PlannedTrials, setup: Judge, pending: Batch, fields: Sequence[str] | None
) -> Iterator[Task]:
    items = state.read(Item, trials.run.dataset, leads=pending["item"])
    items = items.aligned(items["item"], pending["item"])
    results = state.read(Result, setup.run, leads=pending["item"], ids=True)
    results = results.aligned(results["_id"], pending["result"])
    known = sorted({*items.attributes, *results.attributes})
    if unknown := sorted(set(fields or ()).difference(known, _ALWAYS_SHOWN)):
        raise InputError(f"--field: the failures have no {listed(unknown)}, only {listed(known)}.")
    shown = [*_ALWAYS_SHOWN, *(known if fields is None else fields)]
    facts = named_fields(items, shown), named_fields(results, shown), results.select(_ALWAYS_SHOWN)
    bindings = pending.select(_BINDING)

    def tasks() -> Iterator[Task]:
        for start in range(0, len(pending), _TRACES_IN_MEMORY):
            traces = read_traces(state, pending.slice(start, start + _TRACES_IN_MEMORY))
            for at, trace in enumerate(traces, start):
                case = {name: value for part in facts for name, value in part.row(at).items()}
                yield bindings.row(at) | {"set": setup.counter, "case": case, "trace": trace}

    return tasks()


@dataclass
class _Recorder:
    """Writes nothing until the judge has answered, so a mistyped model leaves no set behind."""

    ledger: Workspace
    setup: Judge
    waiting: list[Row]
    added: int = 0
    commit: str | None = None

    def record(self, finished: Finished) -> None:
        setup, unflagged = self.setup, {"infra": False, "degraded": False}
        rows = self.waiting + [
            unflagged | {name: task[name] for name in _BINDING} | outcome
            for task, outcome in finished
        ]
        with self.ledger.write(f"Diagnose {len(rows):,} failures of {setup.run}") as tx:
            tx.add(setup)
            scope = setup.run, setup.fingerprint
            tx.add_rows(Diagnosis, *scope, rows=Batch.from_rows(rows), supersede=True)
        self.waiting, self.added, self.commit = [], self.added + len(rows), tx.commit


def _report(state: State, trials: PlannedTrials, failures: Batch, recorder: _Recorder) -> Diagnosed:
    setup = recorder.setup
    columns = ["infra", "degraded", "cause_category", "error_type", "note"]
    rows = state.read(Diagnosis, setup.run, setup.fingerprint, columns=columns)
    rows = rows.aligned(rows["item"], failures["item"])
    tiers = list(map(tier_of, rows["infra"], rows["degraded"], rows["cause_category"]))
    notes = [note for note, tier in zip(rows["note"], tiers, strict=True) if tier == "uncertain"]
    reasons = Counter((note or "unstated").partition(":")[0] for note in notes)
    excluded, width = trials.items["excluded"], len(trials.repetitions)
    warnings = exclusion_notes(sum(map(bool, excluded)))
    if lacking := sum(not excluded[at // width] for at in trials.unattempted):
        warnings.append(f"{lacking:,} planned trials have no result to diagnose.")
    if unusable := reasons["unusable reply"]:
        warnings.append(
            f"The judge gave no usable reply for {unusable:,} failures. "
            'To see why: ledger sql "select item, note, reply from diagnoses where degraded"'
        )
    if recorder.added and len(diagnosis_fingerprints(state, setup.run)) > 1:
        warnings.append(
            f"'{setup.run}' has several sets of diagnoses. To split on this one, set "
            f'diag_fingerprint: "{setup.fingerprint}"'
        )
    return Diagnosed(
        run=setup.run,
        fingerprint=setup.fingerprint,
        model=setup.model,
        failures=len(failures),
        added=recorder.added,
        tiers={tier: tiers.count(tier) for tier in ("T0", "T1", "T2", "uncertain")},
        error_types=dict(sorted(Counter(filter(None, rows["error_type"])).items())),
        uncertain=dict(sorted(reasons.items())),
        commit=recorder.commit,
        warnings=warnings,
    )
