import shlex

import pytest

from evalledger import InputError, Refused
from evalledger.events.runs import RunPart


def passing(count, of=200):
    return [int(n * 37 % of < count) for n in range(of)]


@pytest.fixture
def board(add):
    """Returns the last commit."""
    kinds = {"type": ["odd" if n % 2 else "even" for n in range(200)]}
    kinds["group"] = [f"g{n % 40}" for n in range(200)]
    for run, count in {"best": 180, "mid": 121, "next": 120, "worst": 40}.items():
        commit = add(run, passing(count), **kinds)
    return commit


def standings(table):
    return [(run.run, run.rank, run.rank_interval) for run in table.runs]


def test_each_run_has_the_interval_that_score_gives_and_a_range_of_ranks(ledger, cli, board):
    found = cli("rank --json").json
    assert (found["separated"], found["pairs"]) == (5, 6)
    assert [(r["run"], r["rank"], r["rank_interval"], r["tied_with"]) for r in found["runs"]] == [
        ("best", 1, [1, 1], []),
        ("mid", 2, [2, 3], ["next"]),
        ("next", 3, [2, 3], ["mid"]),
        ("worst", 4, [4, 4], []),
    ]
    for run in found["runs"]:
        own = ledger.score(run["run"])
        assert (run["mean"], tuple(run["ci"])) == (own.mean, own.ci)
    assert "5 of 6 pairs can be told apart" in cli("rank").out


def test_categories_are_those_of_score(ledger, board):
    tables = ledger.rank(["best", "worst"], by="type").by
    strata = ledger.score("best", by="type").by[0].strata
    assert [(t.value, t.items, t.runs[0].ci) for t in tables] == [
        (s.value, 100, s.ci) for s in strata
    ]


def test_a_result_may_state_the_category_unless_runs_disagree(ledger, add):
    add("a", [1, 1, 0, 0], level=["x", "x", "y", "y"], mood=["calm"] * 4)
    add("b", [1, None, 0, 1], level=["x", "x", "y", "y"], mood=["wild"] * 4)
    assert [(t.value, t.items) for t in ledger.rank(by="level").by] == [("x", 2), ("y", 2)]
    with pytest.raises(InputError, match="differ in 'mood'"):
        ledger.rank(by="mood")
    with pytest.raises(InputError, match="attribute 'absent'"):
        ledger.rank(by="absent")


def test_a_run_with_few_trials_could_hold_any_rank(ledger, add, board):
    add("partial", [1] * 10)
    found = ledger.rank()
    last = found.runs[-1]
    assert (last.run, last.missing, last.bounds) == ("partial", 190, (0.05, 1))
    assert (last.rank_interval, found.runs[0].rank_interval) == ((1, 5), (1, 2))
    assert "Not every trial was attempted by partial" in found.warnings[0]


def test_runs_keep_their_own_repetitions(ledger, board):
    rows = [{"item": str(n), "repetition": r, "score": 0} for n in range(200) for r in (1, 2, 3)]
    ledger.append("results", rows, run="thrice")
    found = ledger.rank(by="type")
    assert [run.missing for run in found.runs] == [0] * 5
    assert (found.runs[-1].ci, found.runs[-1].rank_interval) == (ledger.score("thrice").ci, (5, 5))


def test_a_metric_goes_by_its_direction_and_runs_by_their_parameters(ledger, cli, add):
    for run, size, base in (("quick", "s", 1), ("slow", "s", 5), ("other", "l", 3)):
        seconds = [base + n % 7 / 10 for n in range(60)]
        add(run, [1] * 60, seconds=seconds, lower_is_better="seconds", param={"size": size})
    assert standings(ledger.rank(metric="seconds", where={"size": "s"})) == [
        ("quick", 1, (1, 1)),
        ("slow", 2, (2, 2)),
    ]
    assert [run.rank for run in ledger.rank().runs] == [1, 1, 1]
    assert "only 'other' fits" in cli("rank --where size=l", code=2).err


def test_runs_made_of_tasks_are_ranked_by_their_weighted_means(ledger, add):
    for run, counts in {"a": (95, 150), "b": (20, 250)}.items():
        for task, size, count in zip("xy", (100, 400), counts, strict=True):
            add(f"{run}/{task}", passing(count, size), dataset=task)
            with ledger.write("Tasks") as tx:
                tx.add(RunPart(run=run, task=task, part=f"{run}/{task}", weight=0.5))
    found = ledger.rank(by="task")
    assert standings(found) == [("a", 1, (1, 1)), ("b", 2, (2, 2))]
    assert found.runs[0].ci == ledger.score("a").ci
    assert [table.runs[0].run for table in found.by] == ["a", "b"]
    assert ledger.suspects(where={"task": "y"}).dataset == "y"
    with pytest.raises(InputError, match="Choose a task"):
        ledger.suspects()
    assert ledger.rank(dataset="y").runs[0].run == "b/y"
    assert ledger.reproduce(found.event, out="again").ok


def test_what_moved_after_answers_were_corrected(ledger, cli, add):
    add("follows", ["A"] * 60, "prediction", answer=["A"] * 60, scorer="exact")
    before = add("knows", ["B"] * 40 + ["A"] * 20, "prediction", scorer="exact")
    assert ledger.rank(since=before).moved == []
    ledger.append("items", [{"item": str(n), "answer": "B"} for n in range(40)], supersede=True)
    add("new", ["C"] * 60, "prediction", scorer="exact")
    now, then = ledger.rank(since=before), ledger.rank(at=before)
    assert [run.run for run in then.runs] == ["follows", "knows"]
    assert now.moved == then.moved
    ranks = [(m.run, m.before and m.before.rank, m.after.rank) for m in now.moved]
    assert ranks == [("knows", 2, 1), ("follows", 1, 2), ("new", None, 3)]
    assert "absent" in cli("rank follows knows new --since", before).out
    assert "What moved is not known" in cli("rank knows new --since", before).err
    cli("rank --since nonsense", code=2)


def test_it_is_recorded_once_goes_stale_and_reproduces(ledger, cli, add, board):
    first = ledger.rank()
    assert ledger.rank(dataset="default").event == first.event
    add("late", passing(100))
    add("elsewhere", [1, 0], dataset="other")
    assert ledger.reproduce(first.event, out="again").ok
    (stale,) = ledger.status().stale
    assert "late" in cli(shlex.join(shlex.split(stale.renew)[1:])).out
    assert not ledger.status().stale
    assert "Choose one with --dataset" in cli("rank", code=2).err


def test_excluded_items_count_for_no_run(ledger, board):
    ledger.append("items", [{"item": "0", "excluded": "ambiguous"}])
    assert ledger.rank().items == 199


def test_held_out_results_take_a_look(ledger, cli, board, hide):
    hide(200)
    rows = [{"item": "0", "score": 1}]
    secret = ledger.append("results", rows, run="secret", split="release", pool="hidden").commit
    shown = cli("rank --without-held-out --json").json
    assert (shown["items"], len(shown["runs"])) == (150, 4)
    ledger.retract(secret, reason="A trial")
    assert ledger.rank(split="release", pool="public").looks is None
    with pytest.raises(Refused, match="recorded"):
        ledger.rank(record=False)
    assert [ledger.rank().looks for _ in range(2)] == [1, 1]
    assert ledger.rank(["best", "mid"], at=board).looks == ledger.audit("release").looks == 2


def test_runs_that_cannot_be_ranked_together_are_refused(cli, add, board):
    add("graded", [3] * 200, score_range=(1, 5))
    assert "different score ranges" in cli("rank", code=1).err
    assert "nobody" in cli("rank best nobody", code=2).err
    assert "two runs or more" in cli("rank best best", code=2).err


def test_a_repeated_ranking_is_not_computed_again_until_an_input_changes(
    ledger, add, board, monkeypatch
):
    first = ledger.rank(by="type")
    with monkeypatch.context() as patch:
        patch.setattr("evalledger.compute.ranking.order_runs", None)
        assert ledger.rank(by="type") == first
    assert ledger.rank(by="type", confidence=0.5).runs[0].ci != first.runs[0].ci
    ledger.append("items", [{"item": "0", "type": "odd"}], supersede=True)
    assert [table.items for table in ledger.rank(by="type").by] == [99, 101]
    ledger.append("results", [{"item": "0", "score": 0}], run="best", supersede=True)
    assert ledger.rank(by="type").runs[0].mean == 179 / 200
