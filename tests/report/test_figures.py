import re
import subprocess
from collections import Counter

import pytest
from report.reporting import AWKWARD, CANDIDATE, Parsed, append, page_of, results
from store.helpers import clone

from evalledger.quoting import command


@pytest.fixture(scope="module")
def page(study_page):
    return Parsed(study_page.read_text(encoding="utf-8"))


def test_each_command_runs_gives_its_figures_and_records_no_new_one(
    study, page, cli, tmp_path, monkeypatch
):
    copy, checked = clone(study, tmp_path / "copy"), 0
    monkeypatch.setenv("LEDGER_STORE", str(copy.store.root))
    for article in page.articles:
        assert article.commands, article.title
        printed = ""
        for line in article.commands:
            _, name, rest = line.split(" ", 2)
            printed += cli(name, "--json", rest).out
            if name == "reproduce":
                printed += (tmp_path / "reproduced" / "analysis.json").read_text(encoding="utf-8")
        given = {round(float(number), 4) for number in re.findall(r"-?\d+\.\d+", printed)}
        assert article.figures <= given | {0, 1}, article.title
        checked += len(article.figures)
    assert checked > 60
    assert copy.status().kinds["analysis"] == study.status().kinds["analysis"]


def test_a_shell_reads_a_command_back_word_for_word():
    words = [*AWKWARD, CANDIDATE, "two\nlines \\ '\u202e7", "", "a  b"]
    line = command("score", *words, at=None)
    shell = subprocess.run(
        ["bash", "-c", f"ledger() {{ printf '%s\\0' \"$@\"; }}; {line}"],
        capture_output=True,
        check=True,
    )
    assert shell.stdout.decode().split("\0")[:-1] == ["score", "--", *words]


def test_coverage_and_moves_are_those_of_the_frozen_pools(study, page):
    old, new = (
        {item: pool for pool, items in study.audit(ref).pools.items() for item in items}
        for ref in ("release@1", "release@2")
    )
    pools = ["public", "hidden"]
    moves = Counter((old[item], new[item]) for item in old)
    assert page["What moved"].rows[1:] == [[a, *(str(moves[a, b]) for b in pools)] for a in pools]
    cells = Counter((AWKWARD[int(item[1:]) % 4], pool) for item, pool in new.items())
    for type_ in AWKWARD:
        assert [f"type={type_}", *(str(cells[type_, p]) for p in pools)] in page["Cell"].rows
        shares = [f"type={type_}", f"{cells[type_, 'hidden'] / 30:.1%}", "25.0%"]
        assert shares in [[row[0], *row[2:4]] for row in page["Shares in hidden"].rows]


def test_a_split_by_defects_shows_what_trainval_holds_of_each_cell(ledger, cli):
    append(ledger, "results", results(lambda n: n % 3), run="base")
    errors = {n: ("search_failure", "reasoning_failure")[n % 8 == 0] for n in range(0, 120, 3)}
    rows = [
        {"item": f"q{n:03}", "error_type": e, "cause_category": "defect"} for n, e in errors.items()
    ]
    append(ledger, "diagnoses", rows, run="base", fingerprint="rules")
    with open("params.yaml", "w", encoding="utf-8") as file:
        file.write(ledger.calibrate("base").yaml)
    ledger.split()
    test, page = ledger.audit().pools["test"], page_of(ledger)
    header, *body = page["Cell coverage"].rows
    for type_, *tiles in body:
        for error, tile in zip(header[1:], tiles, strict=True):
            cell = [f"q{n:03}" for n in errors if (AWKWARD[n % 4], errors[n]) == (type_, error)]
            assert tile == (f"{len(set(cell) - set(test))}/{len(cell)}" if cell else "–")
    assert len(body) == 4
    assert ["the baseline's accuracy", "66.7%"] in [row[::3] for row in page["Shares in test"].rows]
    cli(page["Cell coverage"].commands[0].removeprefix("ledger"))


def test_confusion_matrices_count_labels_and_say_that_a_model_gave_them(page):
    agreement, flags = page["Agreement on steps"], page["Flags of flagger"]
    assert agreement.rows[:3] == [
        ["<i>b</i> \\ a", "error", "ok"],
        ["error", "10", "2"],
        ["ok", "0", "28"],
    ]
    assert flags.rows[1:3] == [["error", "5", "5"], ["other", "5", "23"]]
    assert "model-labelled" in agreement.text
    assert "model-labelled" in flags.text


def test_a_comparison_has_the_interval_that_its_command_prints(study, page, cli, monkeypatch):
    monkeypatch.setenv("LEDGER_STORE", str(study.store.root))
    printed = cli(f'compare --baseline base --candidate "{CANDIDATE}" --candidate partial').out
    rows = page["2 candidates against base"].rows[1:3]
    assert [row[2] for row in rows] == re.findall(r"Difference  (\S+ \[.*?\])", printed)
    assert rows[1][0].startswith("partial 100 of 120 pairs; bounds")


def test_a_gate_shows_its_latest_outcome_its_failures_and_newer_data(ledger):
    ledger.append("prereg", {"id": "ship", "scores": [{"run": "new", "minimum": 0.5}]})
    append(ledger, "results", results(lambda n: 0), run="new")
    ledger.gate("ship")
    append(ledger, "results", results(lambda n: 1), run="new", supersede=True)
    gate = page_of(ledger)["Gate ship"]
    assert gate.rows[1][1] == "failed"
    assert gate.badges[:2] == ["was failed", "stale"]
    ledger.gate("ship")
    gate = page_of(ledger)["Gate ship"]
    assert gate.rows[1][1] == "passed"
    assert "1 of its other outcomes failed" in gate.text
    assert "stale" not in gate.text


def test_agreement_on_a_batch_is_not_outdated_by_the_next_batch(ledger):
    def label(batch, items, first="x", **options):
        rows = [
            {"item": n, "annotator": who, "label": "y" if n % 2 else first}
            for n in items
            for who in "ab"
        ]
        append(ledger, "annotations", rows, batch=batch, **options)

    label("first", range(6))
    terms = {"dataset": "default", "batch": "first", "statistic": "kappa", "minimum": 0.5}
    ledger.append("prereg", {"id": "labels", "agreement": terms})
    ledger.gate("labels")
    label("second", range(6, 12))
    assert "stale" not in ledger.report("-", format="markdown").text
    label("first", range(6), first="z", supersede=True)
    page = page_of(ledger)
    assert "stale" in page["Gate labels"].text
    assert "stale" in page["Agreement on default, batch first"].text


def test_public_data_gives_its_published_figures(data, ledger):
    for run in ("8b", "70b"):
        ledger.append(
            "results", data / "mmlu-pro" / f"llama-3.1-{run}.csv", run=run, map={"group": "src"}
        )
    ledger.compare("70b", "8b")
    text = ledger.report("-", format="markdown").text
    for figure in (f"{5317 / 12032:.4f}", f"{7559 / 12032:.4f}", "+0.1863", "| 3,056 | 814 |"):
        assert figure in text
