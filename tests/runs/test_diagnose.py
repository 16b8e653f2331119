import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from runs.failures import append_failures, result, rows
from runs.model_server import FINDINGS, HANG, Raw

from evalledger import LedgerError
from evalledger.models.judging import diagnosis_fingerprint
from evalledger.models.traces import parse_trace


def command(server, more=""):
    return f"diagnose --run base --model tiny --endpoint {server.url} --json {more}"


def asked(server):
    return sorted(subject["item"] for subject in server.subjects)


def test_only_failures_with_a_trace_reach_the_judge_and_none_defaults_to_a_cause(
    ledger, cli, server
):
    results = [
        result("right", "A"),
        result("wrong", question="What colour?"),
        result("crashed", stop_reason="error"),
        result("bare", trace=None),
        result("empty", trace=[]),
        result("torn", trace='[{"thought": "cut'),
        result("garbled"),
    ]
    ledger.append("results", results, run="base")
    server.respond = lambda case: "Hmm." if case["item"] == "garbled" else FINDINGS
    report = cli(command(server)).json
    assert set(asked(server)) == {"wrong", "garbled"}
    assert any(case.get("question") == "What colour?" for case in server.subjects)
    assert report["tiers"] == {"T0": 1, "T1": 0, "T2": 1, "uncertain": 4}
    assert report["uncertain"] == {"broken trace": 1, "no trace": 2, "unusable reply": 1}
    query = "select item, error_type, cause_category, model, reply from diagnoses"
    assert rows(
        ledger, f"{query} where coalesce(error_type, cause_category, reply) is not null"
    ) == [
        ("garbled", None, None, "tiny", "Hmm."),
        ("wrong", "search_failure", "defect", "tiny", json.dumps(FINDINGS)),
    ]
    calls = len(server.requests)
    assert cli(command(server)).json["commit"] is None
    assert len(server.requests) == calls


def test_prompt_model_code_and_force_each_start_a_new_set(ledger, cli, server):
    append_failures(ledger, 1)
    Path("prompt.txt").write_bytes(b"Judge\nit.\n")
    Path("windows.txt").write_bytes(b"\xef\xbb\xbfJudge\r\nit.\r\n")
    changes = ["", "--prompt prompt.txt", "--model big", "--code-version 2", "--force", "--force"]
    marks = [cli(command(server, change)).json["fingerprint"] for change in changes]
    assert len(set(marks)) == len(server.requests) == 6
    assert cli(command(server)).json["fingerprint"] == marks[-1]
    assert cli(command(server, "--prompt windows.txt")).json["fingerprint"] == marks[1]
    recorded = rows(ledger, "select prompt, model, code_version, counter from judges")
    assert {diagnosis_fingerprint(*parts) for parts in recorded} == set(marks)


def test_an_outage_is_an_error_and_what_finished_is_not_paid_for_again(ledger, cli, server):
    append_failures(ledger, 5)
    server.script = [FINDINGS, Raw(429), FINDINGS, Raw(503), Raw(503)]
    stopped = cli(command(server, "--concurrency 1 --retries 1"), code=1)
    assert "HTTP 503" in stopped.err and stopped.json["remaining"] == 3
    assert rows(ledger, "select item, tier from diagnoses") == [("q00", "T2"), ("q01", "T2")]
    server.requests.clear()
    assert cli(command(server)).json["added"] == 3
    assert asked(server) == ["q02", "q03", "q04"]


def test_a_mistyped_model_leaves_nothing_behind(ledger, cli, server):
    ledger.append("results", [result("a"), result("b", stop_reason="error")], run="base")
    server.respond = lambda _: Raw(404, "no such model")
    assert "no such model" in cli(command(server), code=1).err
    assert ledger.status().commits == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_after_ctrl_c_or_a_kill_it_resumes(ledger, cli, server, stop):
    append_failures(ledger, 5)
    stuck = threading.Event()
    server.script = [FINDINGS] * 3
    server.respond = lambda _: stuck.set() or HANG
    words = [sys.executable, "-m", "evalledger", *command(server, "--concurrency 1").split()]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
        assert stuck.wait(60)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    server.requests.clear()
    server.respond = lambda _: FINDINGS
    assert cli(command(server)).json["tiers"]["T2"] == 5
    assert asked(server) == ["q03", "q04"]
    assert ledger.verify().ok


def test_a_corrected_result_is_judged_again(ledger, cli, server):
    append_failures(ledger, 2)
    cli(command(server))
    ledger.append("results", [result("q01", "C")], run="base", supersede=True)
    assert cli(command(server)).json["added"] == 1
    assert rows(ledger, "select count(*), sum(stale) from diagnoses") == [(2, 0)]


def test_fields_limit_what_the_judge_is_sent(ledger, cli, server):
    ledger.append("results", [result("a", question="Why?", email="x@example.org")], run="base")
    assert "typo" in cli(command(server, "--field typo"), code=2).err
    cli(command(server, "--field question"))
    assert server.subjects[0].keys() == {"item", "answer", "prediction", "question", "steps"}


def test_there_is_no_default_judge_but_params_can_name_one(ledger, cli, server):
    append_failures(ledger, 1)
    assert "no default" in cli("diagnose --run base --model tiny", code=2).err
    assert "--judge" in cli("diagnose --run base", code=2).err
    Path("params.yaml").write_text("diagnose: {judge: rules}")
    assert cli("diagnose --run base --json").json["model"] == "rules"
    assert cli(command(server)).json["model"] == "tiny"


def test_a_callable_judge_is_fingerprinted_by_its_code_and_runs_in_any_executor(ledger):
    append_failures(ledger, 3)
    marks = set()
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        for cause, tier in [("defect", "T2"), ("lapse", "T1"), ("unclear", "uncertain")]:
            findings = FINDINGS | {"cause": cause}
            Path("mine.py").write_text(f"def judge(case): return {findings!r}")
            report = ledger.diagnose("base", judge="mine.py:judge", executor=executor)
            assert report.tiers[tier] == 3
            marks.add(report.fingerprint)
    assert len(marks) == 3


def test_a_callable_that_raises_is_an_outage(ledger):
    append_failures(ledger, 1)
    with pytest.raises(LedgerError, match="KeyError: 'absent'"):
        ledger.diagnose("base", judge=lambda case: case["absent"])
    assert rows(ledger, "select * from diagnoses") == []


def test_tau_bench_failures_go_through_diagnose_into_a_frozen_split(data, ledger, cli):
    source = data / "tau-bench" / "gpt-4o-airline.json"
    logs = json.loads(source.read_bytes())
    for log in logs:
        steps = parse_trace(json.dumps(log["traj"]))
        outputs = [(m["name"], m["content"]) for m in log["traj"] if m["role"] == "tool"]
        assert [(step["tool"], step["output"]) for step in steps if "tool" in step] == outputs
    first_failed = {}
    for log in sorted(logs, key=lambda log: log["trial"]):
        if log["reward"] < 1:
            first_failed.setdefault(str(log["task_id"]), log["trial"])

    cli("append results", source, "--run airline")
    report = cli("diagnose --run airline --judge rules --json").json
    assert report["failures"] == report["tiers"]["T1"] + report["tiers"]["T2"] == 40
    assert dict(rows(ledger, "select item, repetition from diagnoses")) == first_failed
    Path("params.yaml").write_text(
        "split: {name: airline, method: results, run: airline, signal: defects, seed: 7,"
        " n_trainval: 16, val_ratio: 0.3, floor_k: 3, epsilon: 0.1, report_floor: 27,"
        " val_wrong_min: 2}"
    )
    cli("split")
    manifest = json.loads(Path("frozen/airline/manifest.json").read_bytes())
    assert manifest["diag_fingerprint"] == report["fingerprint"]
    assert cli("reproduce airline --out again --json").json["identical"]


def test_a_stopped_force_resumes_when_it_is_typed_again(ledger, cli, server):
    append_failures(ledger, 3)
    first = cli(command(server)).json["fingerprint"]
    forced = command(server, "--force --concurrency 1 --retries 0")
    server.script = [FINDINGS, FINDINGS, Raw(503)]
    cli(forced, code=1)
    resumed = cli(forced).json
    assert (resumed["added"], resumed["tiers"]["T2"]) == (1, 3)
    assert len({first, resumed["fingerprint"], cli(forced).json["fingerprint"]}) == 3


def test_the_failure_of_an_excluded_item_is_neither_judged_nor_counted(ledger, cli, server):
    ledger.append("items", [{"item": item, "answer": "A"} for item in ("q00", "q01", "unrun")])
    append_failures(ledger, 2)
    ledger.append("items", [{"item": item, "excluded": "broken"} for item in ("q00", "unrun")])
    report = cli(command(server)).json
    assert (asked(server), report["failures"], report["tiers"]["T2"]) == (["q01"], 1, 1)
    assert report["warnings"] == ["2 excluded item(s) are left out."]
