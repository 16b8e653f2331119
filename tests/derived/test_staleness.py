"""A derived fact says when it is stale, and the command that it names renews it."""

import shlex
from dataclasses import dataclass, replace

import pytest
from splits.projects import RESULTS, STRATIFIED, files, places, results, save
from store.helpers import clone, merge

from evalledger import Refused
from evalledger.derived import declarations
from evalledger.workflows.scores import score

RULES = {
    "version": "v1",
    "dataset": "tasks",
    "parts": "steps",
    "counts": {"errors": {"all": [{"feature": "gold", "one_of": ["error"]}]}},
    "rules": [{"level": "hard", "all": [{"feature": "errors", "at_least": 1}]}, {"level": "easy"}],
}
BY_DIFFICULTY = STRATIFIED | {"dataset": "tasks", "strata": ["difficulty"]}
PARTS = {"name": "parts", "method": "given", "dataset": "steps", "parent": "main"}


def correct(ledger, run, at=0):
    row = results()[at]
    ledger.append("results", [row | {"score": 0.5}], run=run, supersede=True)


def renew_all(ledger, cli):
    for _ in range(10):
        if not (stale := ledger.status().stale):
            return
        cli(*map(shlex.quote, shlex.split(stale[0].renew)[1:]))
    raise AssertionError(stale)


def label(ledger, tasks, errors, **options):
    rows = [
        {
            "item": f"t{n}-s",
            "group": f"t{n}",
            "annotator": who,
            "label": ["ok", "error"][n in errors],
        }
        for n in tasks
        for who in "AB"
    ]
    ledger.append("items", [{"item": f"t{n}"} for n in tasks], dataset="tasks")
    ledger.append("annotations", rows, dataset="steps", **options)


@pytest.fixture
def labelled(ledger):
    label(ledger, range(20), range(8))
    ledger.gold(freeze=True, components={"engine": "1"})
    ledger.difficulty(RULES)
    ledger.split(BY_DIFFICULTY)
    return ledger


def test_a_corrected_result_moves_no_group(frozen):
    before, first = places(), frozen.audit().fingerprint
    correct(frozen, "base")
    assert [each.name for each in frozen.status().stale] == ["main@1"]
    assert frozen.audit().stale.renew == "ledger split --renew main"
    second = frozen.split()
    assert (second.version, second.changes.moved, places()) == (2, 0, before)
    assert frozen.split().commit is None
    assert frozen.status().stale == []
    assert frozen.reproduce("main@2", out="again").identical
    frozen.append("results", results()[:1], run="base", supersede=True)
    assert frozen.split().fingerprint == first


def test_other_parameters_and_back_return_to_the_extended_version(frozen):
    frozen.append("results", results(range(40, 44)), run="base")
    grown, written = frozen.split().fingerprint, files()
    frozen.split(RESULTS | {"seed": 8})
    assert (frozen.split().fingerprint, files()) == (grown, written)


def test_facts_that_break_a_constraint_are_refused_until_a_reason_deals_again(frozen, cli):
    before = places()
    mended = [row | {"score": 1} for row in results() if before[row["item"]] == "val"]
    frozen.append("results", mended, run="base", supersede=True)
    refusal = cli("split", code=1).err
    assert "val_wrong_min" in refusal
    assert "--reason" in refusal
    assert places() == before
    save(RESULTS, val_wrong_min=0, extends="main@1")
    assert cli("split --dry-run --json").json["changes"]["moved"] == 0
    save(RESULTS)
    assert cli("split --reason mended --json").json["changes"]["moved"] > 0


def test_a_given_column_that_moves_a_group_needs_a_reason(ledger, cli):
    rows = [{"item": str(n), "fold": ["train", "test"][n % 2]} for n in range(6)]
    ledger.append("items", rows)
    save({"name": "main", "method": "given", "dataset": "default", "column": "fold"})
    cli("split")
    ledger.append("items", [{"item": "0", "fold": "test"}], supersede=True)
    assert "would change its pool" in cli("split", code=1).err
    assert cli("split --reason 'as published' --json").json["changes"]["moved"] == 1


def test_relabelling_makes_gold_difficulty_and_then_the_split_stale(labelled, cli):
    before = places()
    label(labelled, range(20), range(9), supersede=True)
    assert [each.kind for each in labelled.status().stale] == ["gold", "difficulty"]
    labelled.gold(freeze=True)
    save(BY_DIFFICULTY)
    assert "ledger difficulty tasks@v1" in cli("split", code=1).err
    assert "is stale" in cli("status").out
    renew_all(labelled, cli)
    assert (labelled.audit("main").version, places()) == (2, before)


def test_a_gold_freeze_after_a_merge_keeps_its_components(labelled, cli, tmp_path):
    other = clone(labelled, tmp_path / "other")
    for copy, errors in ((labelled, range(9)), (other, [*range(8), 12])):
        label(copy, range(20), errors, supersede=True)
        copy.gold(freeze=True, out=tmp_path / "gold")
    merge(other, into=labelled)
    refusal = cli("reproduce gold:steps --out x", code=1).err
    settled = cli(refusal.split("`")[-2].removeprefix("ledger "), "--json").json
    assert (settled["components"], settled["ref"]) == ({"engine": "1"}, "gold:steps@2")
    assert not labelled.status().conflicts


def test_supersede_settles_an_earlier_number_too(frozen, tmp_path):
    other = clone(frozen, tmp_path / "other")
    frozen.split(RESULTS | {"seed": 8})
    other.split(RESULTS | {"seed": 9}, out="theirs")
    merge(other, into=frozen)
    assert frozen.split(RESULTS | {"seed": 8}).version == 3
    assert frozen.status().conflicts
    frozen.split(RESULTS | {"seed": 8}, supersede=True)
    assert not frozen.status().conflicts


def test_parts_follow_their_whole_and_grow_with_it(labelled, cli):
    def follow():
        return {f"{task}-s": pool for task, pool in places().items()} == places("frozen/parts")

    labelled.split(PARTS)
    assert follow()
    label(labelled, range(20, 26), [21])
    with pytest.raises(Refused, match="no item of the split 'main'"):
        labelled.split(PARTS)
    renew_all(labelled, cli)
    assert follow()
    assert len(places("frozen/parts")) == 26
    assert labelled.reproduce("parts@1", out="again").identical
    labelled.append(
        "results",
        [{"item": i, "score": 1} for i in places("frozen/parts")],
        run="r",
        dataset="steps",
    )
    labelled.score("r", split="parts", pool="hidden")
    assert labelled.audit("main").looks == 1
    with pytest.raises(Refused, match="has been analysed"):
        labelled.split(BY_DIFFICULTY | {"seed": 1})


@pytest.mark.parametrize(
    "command",
    [
        "score new --by type --seed 3 --split main --pool val",
        "score new --by type --weight count=1 --weight order=2 --weight text=0",
        "compare --candidate new --baseline base --confidence 0.9",
        "gap new --split main --tolerance 0.2",
        "power --baseline new --difference 0.1",
    ],
)
def test_a_figure_goes_stale_with_what_it_read_and_nothing_else(frozen, cli, command):
    cli(command)
    frozen.append("results", results(), run="unrelated")
    frozen.append("items", [{"item": "v00-0", "source": "x"}])
    assert frozen.status().stale == []
    correct(
        frozen, "new", [row["item"] for row in results()].index(min(frozen.audit().pools["val"]))
    )
    assert [each.kind for each in frozen.status().stale] == [command.split()[0]]
    frozen.rebuild()
    assert len(cli("status --json").json["stale"]) == 1
    renew_all(frozen, cli)


def test_a_figure_on_a_retracted_run_is_stale_until_it_is_retracted_too(ledger, cli):
    made = ledger.append("results", results(), run="a")
    ledger.score("a", record=True)
    ledger.retract(made.commit, reason="wrong file")
    assert "cannot be computed" in ledger.status().stale[0].cause
    renew_all(ledger, cli)


@pytest.fixture
def later_release(monkeypatch):
    def declare(**changes):
        monkeypatch.setattr(score, "SCORE", replace(score.SCORE, **changes))
        declarations.derivation_of.cache_clear()

    yield declare
    declarations.derivation_of.cache_clear()


def test_a_new_field_leaves_recorded_figures_identical(frozen, later_release):
    @dataclass(frozen=True, kw_only=True)
    class Wider(score.Score):
        median: float = 0.5

    event = frozen.score("new").event
    later_release(compute=lambda reading, params: Wider(**vars(score.compute(reading, params))))
    assert frozen.reproduce(event, out="again").identical


@pytest.mark.parametrize("raised", [0, 1])
def test_another_figure_is_a_failure_unless_the_method_changed(frozen, cli, later_release, raised):
    event = frozen.score("new").event
    later_release(
        method=score.SCORE.method + raised,
        compute=lambda reading, params: replace(score.compute(reading, params), ci=(0.25, 0.75)),
    )
    shown = cli("reproduce --out again", event, code=1 - raised).out
    assert ("version" in shown, "[0.25,0.75]" in shown) == (bool(raised), True)
    assert frozen.status().stale == []


def test_cautions_are_recorded_with_the_figure(frozen, cli):
    biased = frozen.compare("new", "base", split="main", pool="val", allow_selection_bias=True)
    assert "chosen for the failures" in cli("reproduce --out again", biased.event).err


def test_results_on_the_parts_of_a_held_out_whole_are_held_out_with_no_split_of_their_own(labelled):
    rows = [{"item": f"t{n}-s", "score": n % 2} for n in range(20)]
    labelled.append("results", rows, run="r", dataset="steps")
    public = labelled.audit("main").sizes["public"]
    assert labelled.without_held_out().score("r").planned == public
    assert labelled.audit("main").looks == 0
    assert labelled.score("r").looks == labelled.audit("main").looks == 1


def test_a_figure_in_conflict_is_to_be_renewed_and_not_withdrawn(frozen, tmp_path):
    frozen.score("new")
    other = clone(frozen, tmp_path / "other")
    correct(frozen, "new")
    other.append("results", [results()[0] | {"score": 0.25}], run="new", supersede=True)
    merge(other, into=frozen)
    (stale,) = frozen.status().stale
    assert ("conflict" in stale.cause, stale.renew) == (True, "ledger score new --record")


def test_a_run_whose_name_looks_like_an_option_is_renewed(frozen, cli):
    frozen.append("results", results(), run="-b")
    frozen.score("-b")
    correct(frozen, "-b")
    renew_all(frozen, cli)


def test_a_figure_on_a_retracted_version_is_renewed_on_the_latest(frozen, cli):
    frozen.score("new", split="main", pool="test")
    frozen.retract(frozen.audit().commit, reason="too early")
    audited = cli("audit main --json").json
    assert (audited["looks"], "was retracted" in audited["warnings"][0]) == (1, True)
    assert "Withdraw it with `ledger retract" in cli("status").out
    frozen.split(RESULTS | {"seed": 8}, reason="again")
    assert frozen.status().stale[0].renew == "ledger score new --split main --pool test"
    renew_all(frozen, cli)


def test_a_figure_that_read_erased_text_says_why_it_differs(ledger, cli):
    rows = [{"item": n, "score": n % 2, "type": ["private", "other"][n % 2]} for n in range(4)]
    ledger.append("results", rows, run="a")
    event = ledger.score("a", by="type", record=True).event
    cli("erase --text private --reason asked --yes")
    assert "Text has been erased since" in cli("reproduce --out again", event, code=1).out


def test_a_split_whose_run_was_retracted_has_a_way_out(frozen, cli):
    frozen.retract("base", reason="wrong model")
    assert "There is no run 'base'" in frozen.status().stale[0].cause
    renew_all(frozen, cli)
    assert frozen.reproduce("main@1", out="again").identical
