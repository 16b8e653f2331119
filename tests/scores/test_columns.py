"""The arrays that runs are read from: never stale, never trusted when damaged, never needed."""

import shutil

import numpy as np
import pytest

from evalledger import Ledger
from evalledger.catalog.trust import from_the_events
from evalledger.events.results import Result
from evalledger.projections.columns import rosters, shelf
from evalledger.state import bundles
from evalledger.state.trials import read_trials
from evalledger.store.files import Store
from evalledger.workflows.scores.sheet import Sheet


def rows(scores, start=0, **columns):
    return [
        {"item": f"q{start + at:03}", "score": score} | {k: v[at] for k, v in columns.items()}
        for at, score in enumerate(scores)
    ]


def kept(ledger):
    return sorted((ledger.store.projections / "columns").iterdir())


def figures(ledger, **options):
    return (
        ledger.score("a", by="type", record=False, **options),
        ledger.compare("b", "a", by="type", record=False, **options),
        ledger.runs(**options),
    )


@pytest.fixture
def two_runs(ledger):
    shape = {"group": [f"g{n // 2}" for n in range(12)], "type": ["x", "y"] * 6}
    ledger.append("results", rows([1, 0, 0] * 4, **shape), run="a")
    return ledger.append("results", rows([1, 1, 0] * 4), run="b").commit


def kinds_opened(monkeypatch):
    """A list that gains the kind of every segment which is read from now on."""
    read, opened = Store.read_segment, []

    def noting(store, ref, *rest):
        opened.append(ref.kind)
        return read(store, ref, *rest)

    monkeypatch.setattr(Store, "read_segment", noting)
    return opened


def test_a_second_read_opens_no_result_and_decodes_no_id(two_runs, ledger, monkeypatch):
    first, opened = figures(ledger), kinds_opened(monkeypatch)
    monkeypatch.setattr(rosters.Roster, "ids", property(lambda _: pytest.fail("ids were read")))
    assert figures(ledger) == first
    assert opened
    assert {"result", "item"}.isdisjoint(opened)


def test_every_change_of_the_facts_shows_and_the_past_stays(two_runs, ledger, tmp_path):
    before = figures(ledger)
    changes = [
        lambda: ledger.append("results", rows([0]), run="a", supersede=True),
        lambda: ledger.append("items", [{"item": "q001", "group": "g5"}], supersede=True),
        lambda: ledger.append("items", [{"item": "q002", "type": "z"}], supersede=True),
        lambda: ledger.append("results", rows([1], start=12), run="a"),
        lambda: ledger.append("items", [{"item": "q003", "excluded": "broken"}]),
        lambda: ledger.retract(ledger.state().heads[0], reason="it was fine"),
    ]
    last = before
    for number, change in enumerate(changes):
        change()
        copy = tmp_path / str(number) / "store"
        shutil.copytree(ledger.store.root, copy, ignore=shutil.ignore_patterns("projections"))
        now = figures(ledger)
        assert now == figures(Ledger(copy))
        assert now != last
        last = now
    assert figures(ledger, at=two_runs) == before


def test_equal_facts_have_one_fingerprint_however_they_arrived(two_runs, ledger, tmp_path):
    other = Ledger.init(tmp_path / "other")
    shape = {"group": [f"g{n // 2}" for n in range(12)], "type": ["x", "y"] * 6}
    for row in reversed(rows([1, 1, 0] * 4, **shape)):
        other.append("results", [row], run="b")
    other.append("results", rows([1, 0, 0] * 4), run="a")
    assert figures(other) == figures(ledger)


def test_a_pools_figure_ignores_what_changes_outside_it(release, ledger):
    ledger.append("results", rows([1, 0] * 20, kind=["u", "v"] * 20), run="a")
    before = ledger.score("a", by="kind", split="release", pool="public")
    ledger.append("results", rows([0], start=38, kind=["new"]), run="a", supersede=True)
    assert ledger.score("a", by="kind", split="release", pool="public").event == before.event


@pytest.mark.parametrize("harm", ["flip", "cut", "swap", "delete"])
def test_damage_to_any_entry_changes_no_figure(two_runs, ledger, harm):
    expected, files = figures(ledger), kept(ledger)
    for path, other in zip(files, files[1:] + files[:1], strict=True):
        data = path.read_bytes()
        spoiled = {"flip": data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "cut": data[:20]}
        path.write_bytes(spoiled.get(harm, other.read_bytes()))
        if harm == "delete":
            path.unlink()
        assert figures(ledger) == expected
        path.write_bytes(data)


def test_a_store_that_cannot_keep_them_gives_the_same_figures(two_runs, ledger):
    expected, folder = figures(ledger), ledger.store.projections / "columns"
    shutil.rmtree(folder)
    folder.write_text("in the way")
    assert figures(ledger) == expected


def test_the_shelf_stays_bounded_and_touches_no_other_file(ledger, monkeypatch):
    monkeypatch.setattr(shelf, "SPARE_BYTES", 10 * 8 * 2**10)
    for number in range(8):
        ledger.append("results", rows([1], start=number), run="a")
        assert ledger.score("a").planned == number + 1
        (ledger.store.projections / "columns" / "notes.txt").touch()
    assert len(kept(ledger)) <= 11
    assert kept(ledger)[-1].name == "notes.txt"


def test_reproduce_trusts_no_entry(two_runs, ledger):
    event = ledger.score("a", record=True).event
    for path in kept(ledger):
        if "fates" in (entry := shelf._load(path)):
            shelf._save(path, entry | {"numbers": entry["numbers"][::-1].copy()})
    assert ledger.score("a").mean == pytest.approx(2 / 3)  # the forgery took
    assert ledger.reproduce(event, out="again").identical
    ledger.rebuild()
    assert ledger.score("a").mean == pytest.approx(1 / 3)


def test_a_sheet_on_any_plan_holds_what_the_events_say(ledger):
    draw = np.random.default_rng(0)
    trials = [(f"q{n:02}", r) for n in range(30) for r in (1, 3) if draw.random() < 0.8]
    given = {trial: float(draw.random()) for trial in trials}
    ledger.append(
        "results",
        [{"item": i, "repetition": r, "score": s, "ms": s * 9} for (i, r), s in given.items()],
        run="a",
    )
    state, ids = ledger.state(), [f"q{n:02}" for n in range(5, 40, 2)]
    sheet = Sheet.read(state, "a")
    own = read_trials(state, "a").scores
    np.testing.assert_array_equal(sheet.scores, np.array(own, dtype=float))
    laid = sheet.over(ids, [1, 2, 3])
    expected = np.array([given.get((item, r), np.nan) for item in ids for r in (1, 2, 3)])
    np.testing.assert_array_equal(laid.scores, expected)
    np.testing.assert_array_equal(laid.values("ms"), expected * 9)
    np.testing.assert_array_equal(laid.unattempted, np.isnan(expected))


def test_small_commits_read_in_bundles_as_they_do_one_by_one(ledger, monkeypatch):
    monkeypatch.setattr(bundles, "SEGMENTS", 4)
    draw, commits = np.random.default_rng(1), []
    for number in draw.integers(0, 12, 30):
        row = rows([float(draw.random())], start=number, ms=[int(number)])
        commits.append(ledger.append("results", row, run="a", supersede=True).commit)
    ledger.retract(commits[17], reason="a slip")

    def read(at=None):
        return ledger.state(at).read(Result, "a", ids=True).columns

    with from_the_events():
        expected = [read(), read(commits[10])]
    assert [read(), read(commits[10])] == expected

    opened = kinds_opened(monkeypatch)
    assert read() == expected[0]
    assert len(opened) < 10  # of thirty
