"""What the commands and the report say of rankings, suspects and corrected means."""

import re
from pathlib import Path

import pytest

from evalledger.report.wording import span


def reported(ledger):
    ledger.report("report.md")
    return Path("report.md").read_text().replace("\\", "")


def test_a_report_gives_away_no_held_out_answer(ledger, add, hide):
    answers = [f"key{n}" for n in range(40)]
    for run in "ab":
        said = ["hush", "open", *answers[2:]]
        add(run, said, "prediction", answer=answers, scorer="exact")
    hide(40)
    assert [each.suggested for each in ledger.suspects().items] == ["hush", "open"]
    ledger.suspects(split="release", pool="public")
    text = reported(ledger)
    assert "some may be held out" in text
    assert "key1" in text
    assert not re.search("key0|hush", text)


def test_missing_trials_bring_the_interval_over_the_plan(ledger, cli, add):
    add("whole", [n % 2 for n in range(100)])
    add("partial", [None if n < 30 else n % 2 for n in range(100)])
    planned = ledger.score("partial", record=True).planned_ci
    whole, partial = ledger.rank().runs
    assert (whole.planned_ci, partial.planned_ci) == (whole.ci, pytest.approx(planned))
    assert partial.ci[1] < 0.5 < planned[1]
    assert span(planned) in cli("rank").out
    text = reported(ledger)
    assert f"missing, over the plan {span(planned)})" in text
    assert f"| {span(planned)} |" in text


def test_a_ranking_says_why_it_has_no_interval(cli, add):
    add("a", [1])
    add("b", [0])
    assert cli("rank").out.count("only one group") == 1


def test_each_attribute_of_a_ranking_has_its_own_table(ledger, add):
    for run in "ab":
        add(run, [1, 0, 1, 1], type=list("xxyy"), level=list("pqpq"))
    ledger.rank(by=["type", "level"])
    assert "| level | a | b |" in reported(ledger)


def test_the_advised_sample_can_be_drawn_from_a_small_dataset(ledger, cli, add):
    add("judge", [n % 2 for n in range(60)], type=["x", "y", "z"] * 20)
    add("trusted", [1] * 20)
    found = ledger.score("judge", correct_with="trusted", by="type")
    advice = re.search("`ledger (.*?)`", found.warnings[0])[1]
    assert len(cli(advice).out.splitlines()) == 31
    assert "Only the overall mean is corrected" in found.warnings[1]


def test_a_listing_gives_the_interval_over_the_plan(ledger, cli, add):
    add("whole", [n % 2 for n in range(100)])
    assert "over plan" not in cli("runs").out
    add("partial", [None if n < 30 else n % 2 for n in range(100)])
    planned = ledger.score("partial").planned_ci
    assert {run.run: run.planned_ci for run in ledger.runs().runs}["partial"] == planned
    assert span(planned) in cli("runs").out


def test_runs_that_are_stale_alike_share_a_warning(ledger, add):
    for run in "abc":
        add(run, [1, 0, 1, 1], answer=list("wxyz"))
    ledger.append("items", [{"item": "1", "answer": "q"}], supersede=True)
    for found in ledger.runs(), ledger.rank():
        (stale,) = (warning for warning in found.warnings if "stale" in warning)
        assert all(f"'{run}'" in stale for run in "abc")
