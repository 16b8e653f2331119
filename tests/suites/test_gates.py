import copy
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import rel_entr

from evalledger.compute.coverage import measure_dimension, psi, read_declared
from evalledger.errors import InputError
from evalledger.events.analyses import Analysis


def test_a_sound_suite_passes_and_a_second_look_writes_nothing(project, cli):
    first = cli("validate --json --out verdict.json", project.save()).json
    assert [(gate["name"], gate["passed"]) for gate in first["gates"]] == [
        ("manifest", True),
        ("contamination", True),
        ("coverage", True),
        ("golden", True),
    ]
    written = Path("verdict.json").read_bytes()
    assert first["commit"]
    assert cli("validate --json --out verdict.json").json["commit"] == first["commit"]
    assert Path("verdict.json").read_bytes() == written
    assert "demo.qa v1.0.0 is fit to release." in cli("validate").out


@pytest.mark.parametrize(
    ("spoil", "rule", "named"),
    [
        (lambda p: p.correct(4, group="g0"), "DATA.LEAKAGE", "g0"),
        (lambda p: p.correct(4, scene="s2"), "DATA.LEAKAGE", "s2"),
        (lambda p: p.correct(4, timewindow=["w1", "w0"]), "DATA.LEAKAGE", "w0"),
        (lambda p: p.task.update(leakage_guard={"per-scene": "site"}), "DATA.LEAKAGE", "site"),
        (lambda p: p.set_split("train", [1, 2, 3]), "DATA.ONE_SPLIT", "q00"),
        (lambda p: p.set_split("train", [0, 1, 2, 3, 77]), "DATA.UNKNOWN_ITEM", "q77"),
        (lambda p: Path("zh.index").write_text("q01\nq02\n"), "DATA.SUBTASK_SLICE", "q02"),
    ],
)
def test_the_data_is_checked(project, spoil, rule, named):
    spoil(project)
    [finding] = project.findings()
    assert finding.rule == rule
    assert named in finding.message
    assert list(project.failures()) == ["manifest"]


def test_one_tasks_train_may_not_be_anothers_test(project):
    other = copy.deepcopy(project.task) | {"id": "other"}
    project.document["tasks"].append(other)
    assert project.failures() == {}
    project.set_split("train", range(8, 12), other)
    project.set_split("test", range(4), other)
    assert (
        "across the tasks on qa, items are in both train and test" in project.failures()["manifest"]
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: p.task.update(dataset_ref="datasets/absent@v1.0"),
        lambda p: p.task.pop("splits"),
        lambda p: p.task.update(io_mode="batch"),
        lambda p: Path("rules.csv").unlink(),
    ],
)
def test_gates_that_cannot_run_do_not_pass(project, cli, spoil):
    spoil(project)
    gates = cli("validate --json", project.save(), code=1).json["gates"]
    assert [gate["passed"] for gate in gates] == [False] * 4


@pytest.mark.parametrize(
    ("spoil", "gate", "cause"),
    [
        (lambda p: p.suite.update(id="Bad"), "manifest", "SUITE.ID_FORMAT"),
        (lambda p: p.correct(5, question="See rule-1"), "contamination", "id of RULE-1"),
        (
            lambda p: Path("prompt.txt").write_text("Hint: check the comets first."),
            "contamination",
            "prompt.txt holds the title of RULE-1",
        ),
        (
            lambda p: p.correct(9, question="Question 0 on tides"),
            "contamination",
            "identical texts in test (q09) and train (q00)",
        ),
        (
            lambda p: p.correct(9, question="QUESTION 0, on tides?"),
            "contamination",
            "near-identical",
        ),
        (lambda p: p.task.pop("visible"), "contamination", "'rules' of item q00"),
        (lambda p: p.task.update(visible=["qestion"]), "contamination", "qestion"),
        (
            lambda p: p.suite["coverage_matrix"].update(locale={"en": "80%", "zh": "20%"}),
            "coverage",
            f"PSI on test is {0.3 * math.log(4):.3f}",
        ),
        (
            lambda p: p.suite["coverage_matrix"].update(modality={"text": "99%", "image": "1%"}),
            "coverage",
            "no item in image",
        ),
        (lambda p: p.task.pop("attributes"), "coverage", "no item has the attribute 'difficulty'"),
        (
            lambda p: p.suite["coverage"]["inventories"]["rules"].update(required=["RULE-9"]),
            "coverage",
            "never exercised: RULE-9",
        ),
        (lambda p: p.task.pop("golden"), "golden", "no reference run"),
        (lambda p: p.task["golden"].update(run="absent"), "golden", "no run 'absent'"),
    ],
)
def test_each_gate_fails_alone(project, spoil, gate, cause):
    spoil(project)
    failures = project.failures()
    assert list(failures) == [gate]
    assert cause in failures[gate]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"q00": "B", "q02": "A"}, "q00 (score 1 to 0), q02 (score 0 to 1)"),
        ({"q02": "C"}, "q02 ('B' to 'C')"),
        ({"q07": None}, "lack a score in reference or later: q07"),
    ],
)
def test_golden_compares_item_by_item(project, cli, changes, cause):
    project.add_run("later", changes)
    assert cause in cli("validate --golden-run later", project.save(), code=1).out


def test_golden_asks_nothing_of_an_excluded_item(project):
    project.add_run("later", {"q03": None})
    project.task["golden"]["run"] = "later"
    assert "q03" in project.failures()["golden"]
    project.ledger.append("items", [{"item": "q03", "excluded": "broken"}], dataset="qa")
    assert project.failures() == {}


def test_the_reference_cannot_vouch_for_itself(project, cli):
    assert "itself" in cli("validate --golden-run reference", project.save(), code=1).out


def test_exemptions_need_a_reason_and_are_shown(project, cli):
    project.correct(9, question="Question 0 on tides")
    rules = project.suite["coverage"]["inventories"]["rules"]
    rules.update(required=["RULE-9"], exempt={"RULE-9": " "})
    assert project.rules() == ["SCHEMA"]
    rules["exempt"]["RULE-9"] = "withdrawn"
    project.suite["contamination"]["allow_duplicates"] = "stems repeat"
    project.suite["risks"][0]["threshold"] = 2
    project.task["golden"] = {"exempt": "no stable target"}
    out = cli("validate", project.save()).out
    assert "stems repeat" in out
    assert "no stable target" in out
    assert "RULE-9 is exempt: withdrawn" in cli("coverage").out


def test_coverage_never_counts_train(project, cli):
    project.correct(0, locale="fr")
    report = cli("coverage --json", project.save()).json
    [locale] = [each for each in report["dimensions"] if each["dimension"] == "locale"]
    assert {each["bucket"]: each["counts"] for each in locale["buckets"]} == {
        "en": {"val": 2, "test": 2, "val+test": 4},
        "zh": {"val": 2, "test": 2, "val+test": 4},
    }
    query = "SELECT suite, sum(count) AS n FROM coverage WHERE dimension = 'locale'"
    assert project.ledger.sql(query).rows == [{"suite": "demo.qa@v1.0.0", "n": 8}]


def test_psi_is_the_symmetric_divergence():
    expected, observed = np.random.RandomState(0).dirichlet(np.ones(6), size=2)
    divergence = (rel_entr(expected, observed) + rel_entr(observed, expected)).sum()
    assert psi(dict(enumerate(expected)), dict(enumerate(observed))) == pytest.approx(divergence)


def test_opposite_skews_do_not_cancel():
    counts = {"val": {"a": 50}, "test": {"b": 50}}
    measured = measure_dimension("d", {"a": "50%", "b": "50%"}, counts, 0.2)
    assert measured.psi["val+test"] == 0
    assert ["PSI on test" in failure for failure in measured.failures] == [True]
    assert ["PSI on val" in warning for warning in measured.warnings] == [True]


@pytest.mark.parametrize(
    ("buckets", "are_counts"),
    [
        ({"a": 900, "b": 100}, True),
        ({"a": 60, "b": 40}, False),
        ({"a": 0.6, "b": 0.4}, False),
        ({"a": "33%", "b": "33 %", "c": "33%", "d": 0}, False),
    ],
)
def test_counts_are_told_from_percentages(buckets, are_counts):
    assert read_declared(buckets)[1] is are_counts


def test_recorded_figures_are_recomputed_without_the_files(project):
    ledger = project.ledger
    ledger.validate(project.save())
    ledger.score_suite(runs=["rerun"])
    project.correct(4, group="g0")
    assert not ledger.validate().ok
    for path in Path().glob("*.*"):
        path.unlink()
    state = ledger.state()
    analyses = state.events(Analysis)
    assert {each.command for each in analyses} == {"validate", "coverage", "score-suite"}
    assert all(ledger.reproduce(each.id, out="again").identical for each in analyses)


def test_prompts_can_be_scanned_with_no_store(draft):
    Path("prompt.txt").write_text("Apply RULE-2.")
    report = draft.ledger.scan(prompts=["prompt.txt"], protected=["rules.csv"])
    assert [(hit.prompt, hit.protected) for hit in report.hits] == [("prompt.txt", "RULE-2")]
    assert not report.ok


def test_a_scan_with_nothing_to_look_for_is_refused(project):
    with pytest.raises(InputError, match="Nothing to look for"):
        project.ledger.scan(dataset="qa")


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("one.yaml", "rule_id: R-7\ntitle: Mind the sign", "title"),
        ("many.yaml", "rules:\n  - {id: R-7, title: Mind the sign}", "title"),
        ("rubric.md", "# Rules\nMind the sign of every number that you give.", "run"),
    ],
)
def test_protected_texts_come_from_yaml_and_plain_text(draft, name, text, kind):
    Path(name).write_text(text)
    Path("prompt.txt").write_text("Please mind the sign of every number that you give.")
    report = draft.ledger.scan(prompts=["prompt.txt"], protected=[name])
    assert [hit.kind for hit in report.hits] == [kind]


def test_a_table_without_the_column_is_not_told_to_use_an_option_that_is_not_there(draft):
    Path("rules.csv").write_text("code,title\nR-7,Mind the sign\n")
    inventory, protected = (finding.message for finding in draft.findings())
    assert "inventory's 'column'" in inventory
    assert "needs an `id`" in protected


def test_a_scan_of_every_attribute_says_how_to_narrow_it(project):
    del project.task["visible"]
    assert "Every attribute was searched" in project.failures()["contamination"]


def test_the_coverage_table_shows_a_split_as_it_was_frozen(project):
    split = {"name": "main", "method": "stratified", "dataset": "qa", "seed": 1, "strata": ["type"]}
    project.ledger.split({"split": split | {"pools": {"public": 0.67, "hidden": 0.33}}})
    project.correct(0, type="sea")
    query = "SELECT bucket, sum(count) AS n FROM coverage WHERE split = 'main' AND version = 1"
    assert project.ledger.sql(f"{query} GROUP BY 1").rows == [
        {"bucket": "type=earth", "n": 6},
        {"bucket": "type=sky", "n": 6},
    ]
