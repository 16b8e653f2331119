"""Copies are told of an erasure, never bring the text back, and delete it only if asked to."""

import shutil

import pytest
from store.helpers import SECRET, clone, git, holding, leak, merge, put, save, scores

from evalledger import Damaged, Ledger
from evalledger.workflows.erasing.scrubbing import Scrubber

pytestmark = pytest.mark.filterwarnings("ignore::evalledger.errors.LedgerWarning")


def in_use(ledger, text="hunter"):
    read = ledger.export("results").records, ledger.sql("select * from events").rows, ledger.log()
    return text in str(read)


def erase(ledger, text=SECRET):
    return ledger.erase(text, reason="a password", yes=True)


@pytest.fixture
def other(ledger, tmp_path):
    put(ledger, run="earlier", q1=1)
    leak(ledger, message=f"with {SECRET}")
    put(ledger, run="later", q1=1)
    return clone(ledger, tmp_path / "other")


def test_a_copy_is_told_and_deletes_only_when_its_owner_agrees(cli, ledger, other, place):
    ledger.sync(place.url)
    erase(ledger)
    put(other, run="theirs", q1=0)
    told = ledger.sync(place.url)
    assert told.ok and len(told.remnants) == 3 and "still holds erased text" in told.warnings[-1]
    assert "ledger erase --pending" in other.sync(place.url).warnings[0]
    assert ledger.sync(place.url, check=True).received.commits == 1
    assert holding(ledger) == [] != holding(other)
    assert other.verify().ok and not in_use(other)

    preview = other.erase(pending=True)
    assert [commit.message for commit in preview.pending] == ["Erase: a password"]
    assert holding(other)
    assert other.erase(pending=True, yes=True).commit is None
    assert other.sync(place.url).ok
    assert holding(other) == other.status().warnings == []
    assert other.status() == ledger.status() and scores(other) == scores(ledger)


@pytest.mark.parametrize("options", [{}, {"push": False}])
def test_a_copy_that_has_not_heard_cannot_send_it_back(ledger, other, options):
    erase(ledger)
    put(other, run="theirs", q1=0)
    assert ledger.sync(other.store.root, **options).ok
    put(other, run="theirs", q2=0)
    assert other.sync(ledger.store.root, pull=False).ok
    assert holding(ledger) == [] and ledger.verify().ok
    assert scores(ledger, "theirs") == {"q1": 0, "q2": 0}


def test_a_new_copy_gets_the_whole_history_without_the_text(ledger, other, place, tmp_path):
    erase(ledger)
    erase(ledger, "log in with")
    ledger.sync(place.url)
    new = Ledger.init(tmp_path / "new")
    received = new.sync(place.url).received
    assert (received.commits, received.mended) == (5, [])
    assert new.sync(place.url).received.commits == 0
    assert new.verify().ok and new.log() == ledger.log()
    assert holding(new) == holding(new, "log in with") == []


def test_the_same_event_in_another_file_is_never_read_with_the_text(ledger, tmp_path):
    other = Ledger.init(tmp_path / "other")
    leak(ledger)
    leak(other, more=[{"id": "q4", "score": 1, "trace": "another long trace " * 20}])
    erase(ledger)
    assert "--pending" in ledger.sync(other.store.root).warnings[0]
    for copy in (ledger, other):
        assert not in_use(copy) and copy.status().conflicts == []
        assert copy.erase(pending=True, yes=True).erased
        assert holding(copy) == []
    ledger.sync(other.store.root)
    assert ledger.verify().ok and len(scores(ledger)) == 4


def test_a_correction_made_before_hearing_of_it_brings_nothing_back(ledger, other):
    ledger.erase(SECRET, reason="a password", yes=True)
    fixed = [{"id": "q1", "score": 0, "trace": f"log in with {SECRET}"}]
    other.append("results", fixed, run="a", supersede=True)
    ledger.sync(other.store.root)
    first = ledger.export("results").records[0]
    assert (first["score"], first["trace"]) == (0, "log in with [erased]")
    for copy in (ledger, other):
        assert copy.erase(pending=True, yes=True).erased
        assert (holding(copy), copy.verify().ok) == ([], True)
    ledger.sync(other.store.root)
    assert (holding(ledger), scores(ledger)["q1"], ledger.status().conflicts) == ([], 0, [])


def test_copies_that_erased_different_texts_lose_both(ledger, other):
    erase(ledger)
    erase(other, "log in")
    assert ledger.sync(other.store.root).ok
    for copy in (ledger, other):
        assert not in_use(copy) and not in_use(copy, "log in")
        copy.erase(pending=True, yes=True)
        assert holding(copy) == holding(copy, "log in") == []
        assert copy.verify().ok and scores(copy) == {"q1": 1, "q2": 0, "q3": 1}


def test_an_erasure_that_changes_a_score_is_not_accepted(ledger, other, monkeypatch):
    def rows(self, batch, scrub=Scrubber.rows):
        batch = scrub(self, batch)
        return batch.with_columns({"score": [1.0] * len(batch)}) if "score" in batch else batch

    monkeypatch.setattr(Scrubber, "rows", rows)
    erase(other)
    with pytest.raises(Damaged, match="more than text"):
        ledger.sync(other.store.root)
    assert scores(ledger)["q2"] == 0
    merge(other, into=ledger)
    assert "more than text" in ledger.verify().problems[0].message
    with pytest.raises(Damaged, match="nothing was deleted"):
        ledger.erase(pending=True, yes=True)


@pytest.mark.parametrize("suffix", ["json", "zst", "commit"])
@pytest.mark.parametrize("lost", [True, False])
def test_damage_to_an_erasure_is_named_and_mended(ledger, other, tmp_path, suffix, lost):
    erase(ledger)
    ledger.sync(tmp_path / "spare")
    path = next((ledger.store.root / "erasures").glob(f"*.{suffix}"))
    path.unlink() if lost else path.write_bytes(b"spoiled")
    assert any(path.name in problem.file for problem in ledger.verify().problems)
    with pytest.raises(Damaged):
        ledger.sync(other.store.root)
    assert holding(ledger) == []
    assert ledger.sync(tmp_path / "spare").ok and ledger.verify().ok
    assert holding(ledger) == []


def test_git_merges_an_erasure_and_is_told_what_history_to_rewrite(ledger, tmp_path):
    git(tmp_path, "init", "-b", "main")
    leak(ledger, message=f"with {SECRET}")
    save(tmp_path)
    git(tmp_path, "switch", "-c", "work")
    put(ledger, q2=1, supersede=True)
    save(tmp_path)
    git(tmp_path, "switch", "main")
    report = erase(ledger)
    assert all(f"--path store/{name}" in report.still_to_do[1] for name in report.files)
    save(tmp_path)
    git(tmp_path, "switch", "work")
    assert in_use(ledger)
    git(tmp_path, "merge", "main")
    assert ledger.verify().ok and not in_use(ledger)
    assert (holding(ledger), scores(ledger)["q2"]) == ([], 1)

    put(ledger, q4=1)
    save(tmp_path)
    git(tmp_path, "revert", "--no-edit", "main")  # which brings the erased files back
    with pytest.raises(Damaged, match="--from-git"):
        ledger.status()
    assert ledger.verify(from_git=True).ok and not in_use(ledger)
    ledger.erase(pending=True, yes=True)
    shutil.rmtree(ledger.store.segments)
    assert ledger.verify(from_git=True).ok and holding(ledger) == []


def test_verify_says_when_git_has_undone_an_erasure(ledger, tmp_path):
    git(tmp_path, "init", "-b", "main")
    leak(ledger)
    save(tmp_path)
    erase(ledger)
    save(tmp_path)
    assert ledger.verify().notes == []
    git(tmp_path, "revert", "--no-edit", "HEAD")
    assert in_use(ledger)
    assert "erased elsewhere in git's history" in ledger.verify().notes[0]
    erase(ledger, "swordfish")
    assert ledger.verify().notes == []
