"""`method: results`, from a run and its diagnoses to frozen files."""

import json
from collections import Counter
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from splits.projects import RESULTS, failures, files, places, pools, results, save

from evalledger.errors import InputError, Refused
from evalledger.workflows.splits.by_results import ByResults
from evalledger.workflows.splits.method import Choice

LOOSE = RESULTS | {"floor_k": 0, "epsilon": 1, "val_wrong_min": 0, "n_trainval": 2}
DEFECTS = RESULTS | {"signal": "defects"}


def diagnose(ledger, items, fingerprint="aaaa", **fields):
    usual = {"error_type": "search_failure", "cause_category": "defect"}
    rows = [{"item": item} | usual | fields for item in items]
    ledger.append("diagnoses", rows, run="base", fingerprint=fingerprint)


def test_the_folder_holds_pools_indexes_and_a_manifest_that_hashes_them(base, cli):
    shown = cli("split --json").json
    frozen, rows = files(), results()
    assert set(frozen) == {"pools.json", "manifest.json", "train.index", "val.index", "test.index"}
    listing, manifest = json.loads(frozen["pools.json"]), json.loads(frozen["manifest.json"])
    assert (shown["name"], shown["version"], [shown["commit"]]) == ("main", 1, base.status().heads)
    assert manifest["fingerprint"] == shown["fingerprint"]
    assert (manifest["seed"], manifest["baseline_run_id"], manifest["diag_fingerprint"]) == (
        7,
        "base",
        None,
    )
    assert manifest["pools_sha256"] == sha256(frozen["pools.json"]).hexdigest()
    for pool, items in listing["pools"].items():
        assert frozen[f"{pool}.index"].decode().splitlines() == items == sorted(items)
        assert manifest["index_sha256"][pool] == sha256(frozen[f"{pool}.index"]).hexdigest()
    assert listing["correctness"] == {row["item"]: bool(row["score"]) for row in rows}
    val = [listing["correctness"][item] for item in listing["pools"]["val"]]
    assert listing["baseline_val_accuracy"] == pytest.approx(np.mean(val))
    for unwanted in ("main", shown["commit"][:12], str(Path.cwd())):
        assert unwanted.encode() not in b"".join(frozen.values())


def test_pools_hold_whole_groups_and_the_report_counts_what_they_hold(base):
    report, rows, place = base.split().coverage_report, results(), places()
    assert sum(map(len, pools().values())) == len(place) == len(rows)
    groups = Counter(pool for _, pool in {(row["group"], place[row["item"]]) for row in rows})
    assert groups == report["groups"] == {"train": 9, "val": 3, "test": 28}
    for pool in groups:
        scores = [row["score"] for row in rows if place[row["item"]] == pool]
        assert report["baseline_accuracy"][pool] == pytest.approx(np.mean(scores))
    signal = Counter(r["type"] for r in rows if not r["score"] and place[r["item"]] != "test")
    assert {name: floor["selected"] for name, floor in report["floors"].items()} == signal
    assert min(signal.values()) >= 2
    assert report["cells_covered"] == report["cells_reachable"] == report["cells_possible"] == 3
    assert report["max_deviation"] == max(each["deviation"] for each in report["deviations"])


def test_only_types_that_reach_the_report_floor_are_held_to_epsilon(base):
    for floor, types in ((40, 3), (41, 0)):
        deviations = base.split(RESULTS | {"report_floor": floor}).coverage_report["deviations"]
        assert sum(each["measure"].startswith("type") for each in deviations) == types


def test_accuracy_is_held_even_where_the_buckets_agree(ledger):
    rows = [
        {"item": f"{group}-{n}", "group": str(group), "score": int(n >= wrong)}
        for group, wrong in enumerate([1, 1, 10, 10])
        for n in range(30)
    ]
    ledger.append("results", rows, run="base")
    with pytest.raises(Refused, match=r"epsilon: 0\.15"):
        ledger.split(LOOSE | {"n_trainval": 3, "epsilon": 0.1})


def test_val_gets_its_minimums_and_trainval_can_be_a_share_of_items(base):
    save(RESULTS, n_trainval=None, trainval_share=0.4, val_wrong_min=7, eval_min_per_class=4)
    report = base.split().coverage_report
    assert report["items"] == {"train": 36, "val": 12, "test": 72}
    assert len(set(failures(results())) & set(pools()["val"])) >= 7
    assert min(by_pool["val"] for by_pool in report["types"].values()) >= 4


def test_an_item_is_wrong_when_half_its_repetitions_miss_the_threshold(ledger):
    scores = {"a": [0.9, 0.8], "b": [0.9, 0.7], "c": [0.1, 0.2], "d": [1, 1]}
    rows = [{"item": i, "trial": n, "score": s} for i in scores for n, s in enumerate(scores[i])]
    ledger.append("results", rows, run="base", pass_threshold=0.8)
    ledger.split(LOOSE)
    correctness = json.loads(files()["pools.json"])["correctness"]
    assert correctness == {"a": True, "b": False, "c": False, "d": True}


def test_infrastructure_failures_are_wrong_but_no_signal_and_no_use_to_val(ledger):
    rows = [{"item": item, "score": 1} for item in "abc"] + [{"item": "d", "score": 0}]
    rows += [{"item": item, "stop_reason": "error"} for item in "ef"]
    ledger.append("results", rows, run="base")
    report = ledger.split(LOOSE).coverage_report
    assert report["baseline_accuracy"]["all"] == pytest.approx(3 / 6)
    assert (report["cells_reachable"], report["tier_counts"]["T0"]) == (1, 2)
    with pytest.raises(Refused, match=r"val_wrong_min needs 2 .* the run has 1"):
        ledger.split(LOOSE | {"val_wrong_min": 2})


def test_a_retry_adds_no_item_and_the_first_attempt_stands(ledger):
    rows = results()
    ledger.append("results", [*rows, rows[0] | {"score": 0}], run="base", on_repeat="attempts")
    assert sum(ledger.split(RESULTS).sizes.values()) == 120
    assert json.loads(files()["pools.json"])["correctness"][rows[0]["item"]]


def test_a_baseline_must_have_attempted_every_planned_trial(ledger):
    ledger.append("items", [{"item": "extra"}, {"item": "v00-0"}])
    ledger.append("results", results(), run="base")
    with pytest.raises(Refused, match=r"no attempt .* extra"):
        ledger.split(RESULTS)


def test_only_defects_are_signal_and_each_has_a_cell(base):
    wrong = failures(results())
    diagnose(base, wrong[:20])
    diagnose(base, wrong[20:21], error_type="mixed")
    diagnose(base, wrong[21:27], error_type="reasoning_failure", cause_category="lapse")
    diagnose(base, wrong[27:30], error_type="extraction_failure", degraded=True)
    diagnose(base, wrong[30:], error_type=None, infra=True)
    report = base.split(DEFECTS).coverage_report
    assert report["tier_counts"] == {"T0": 2, "T1": 6, "T2": 21, "uncertain": 3}
    assert [report[f"cells_{n}"] for n in ("covered", "reachable", "possible")] == [4, 4, 12]
    assert places()[wrong[20]] != "test"
    assert "no other group in trainval covers" in base.audit(item=wrong[20]).places[0].why


def test_undiagnosed_and_stale_failures_refuse_the_split(base):
    first, *others = failures(results())
    with pytest.raises(Refused, match="undiagnosed"):
        base.split(DEFECTS)
    diagnose(base, others)
    with pytest.raises(Refused, match=f"1 failure.*undiagnosed.*{first}"):
        base.split(DEFECTS)
    diagnose(base, [first])
    base.append("results", [{"item": first, "score": 0.5}], run="base", supersede=True)
    with pytest.raises(Refused, match="1 went stale"):
        base.split(DEFECTS)


def test_a_split_uses_one_diagnosis_fingerprint(base, cli):
    diagnose(base, failures(results()))
    first = base.split(DEFECTS)
    diagnose(base, failures(results()), "bbbb", error_type="mixed")
    with pytest.raises(InputError, match="aaaa, bbbb"):
        base.split(DEFECTS)
    assert base.split(DEFECTS | {"diag_fingerprint": "aaaa"}).commit is None
    base.split(DEFECTS | {"diag_fingerprint": "bbbb"})
    assert json.loads(files()["manifest.json"])["diag_fingerprint"] == "bbbb"
    assert cli("audit --fingerprint aaaa --json").json["fingerprint"] == first.fingerprint


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"val_wrong_min": 33}, 1, "val_wrong_min needs 33 wrong items"),
        ({"floor_k": {"count": 99}}, 1, "floor_k for count needs 99"),
        ({"epsilon": 0}, 1, "infeasible"),
        ({"n_trainval": 40}, 1, "n_trainval: 3"),
        ({"group_size": 4}, 1, "v00 has 3"),
        ({"floor_k": {"cuont": 1}}, 2, "cuont"),
        ({"epsilon": None}, 2, "split.epsilon: this key is missing"),
        ({"epsilom": 0.1}, 2, "split.epsilom: this key is not known"),
        ({"seed": True}, 2, "split.seed"),
        ({"trainval_share": 0.3}, 2, "either n_trainval"),
        ({"diag_fingerprint": "aaaa"}, 2, "only with `signal: defects`"),
        ({"run": "bass"}, 2, "no run 'bass'"),
    ],
)
def test_a_refused_split_says_why_and_writes_nothing(base, cli, changes, code, message):
    save(RESULTS, **changes)
    assert message in cli("split", code=code).err
    assert base.status().commits == 1
    assert not Path("frozen").exists()


def test_a_choice_that_breaks_a_constraint_is_never_frozen(base, monkeypatch):
    monkeypatch.setattr(ByResults, "choose", lambda self: Choice(np.arange(40) % 3))
    with pytest.raises(Refused, match=r"fails its checks .*n_trainval"):
        base.split()
    assert base.status().commits == 1


def test_a_dry_run_shows_the_split_and_writes_nothing(base, cli):
    shown = cli("split --dry-run --json").json
    assert (shown["commit"], Path("frozen").exists()) == (None, False)
    assert base.split().fingerprint == shown["fingerprint"]


def test_an_excluded_item_has_a_pool_but_counts_for_nothing(base):
    broken = ["v02-0", "v04-0", "v04-1", "v04-2"]
    others = [item for item in failures(results()) if item not in broken]
    diagnose(base, others)
    base.append("items", [{"item": item, "excluded": "broken"} for item in broken])
    made = base.split(DEFECTS | {"group_size": 3})
    report, placed = made.coverage_report, places()
    assert made.warnings == ["4 excluded item(s) are left out."]
    assert (placed["v02-0"], placed["v04-0"]) == (placed["v02-1"], "test")
    assert made.sizes == Counter(placed.values()) and len(placed) == 120
    totals = [sum(report[key].values()) for key in ("items", "groups", "wrong_items")]
    assert totals == [116, 39, len(others)]
    assert base.audit(item="v04-0").places[0].trait == "excluded"
    assert base.reproduce("main", out="again").identical
    assert base.calibrate("base").reasons["run"] == f"116 items, {len(others)} of them wrong"


def test_excluding_a_group_later_moves_nothing(base):
    first = base.split(LOOSE | {"n_trainval": None, "trainval_share": 0.3})
    group = pools()["test"][:3]
    base.append("items", [{"item": item, "excluded": "broken"} for item in group])
    assert [each.name for each in base.status().stale] == ["main@1"]
    assert base.split(renew="main").changes.moves == []
    assert all(base.reproduce(ref, out=ref).identical for ref in ("main@1", "main@2"))
    base.append("items", [{"item": item, "excluded": False} for item in group], supersede=True)
    assert base.split(renew="main").fingerprint == first.fingerprint
