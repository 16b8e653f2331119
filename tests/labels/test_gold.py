import csv
import io
import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from labels.labelling import label, rule

from evalledger import InputError, Refused


@pytest.fixture
def disputed(ledger):
    """i0 is agreed, i1 to i3 are disputed, and i4 has one label."""
    label(ledger, "A", "aaaaa")
    label(ledger, "B", "abbb")
    return ledger


def reasons(ledger):
    return {each.item: each.reason for each in ledger.disagreements().disagreements}


def fill(path, labels):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    with path.open("w", encoding="utf-8", newline="") as lines:
        sheet = csv.DictWriter(lines, rows[0])
        sheet.writeheader()
        sheet.writerows(row | {"label": labels.get(row["item"], "")} for row in rows)
    return path


def test_consensus_follows_the_ruling_and_nothing_is_guessed(disputed):
    rule(disputed, "i1", "b")
    rule(disputed, "i2", "c")
    disputed.append("items", [{"item": "never labelled"}])
    gold = disputed.gold()
    assert gold.labels == {"a": 1, "b": 1, "c": 1}
    assert gold.consensus == {"strong": 1, "medium": 1, "weak": 1}
    assert (gold.unresolved, gold.unlabelled) == (2, 1)
    assert reasons(disputed) == {"i3": "disputed", "i4": "too few labels"}


def test_a_rubric_can_accept_a_single_annotator(ledger):
    ledger.append("rubric", {"version": "v1", "min_annotators": 1})
    label(ledger, "A", "ab")
    assert (ledger.gold().items, ledger.gold().unresolved) == (2, 0)


def test_a_ruling_goes_stale_with_its_annotations_and_an_old_file_does_not_renew_it(disputed):
    rule(disputed, "i1", "a")
    change = label(disputed, "B", "_c", supersede=True)
    assert reasons(disputed)["i1"] == "stale ruling"
    assert disputed.sql("select stale from arbitrations").rows == [{"stale": 1}]
    again = rule(disputed, "i1", "a")
    assert again.commit is None
    assert "stale" in again.warnings[0]
    disputed.retract(change.commit, reason="a slip")
    assert "i1" not in reasons(disputed)


def test_superseding_renews_a_stale_ruling(disputed):
    rule(disputed, "i1", "a")
    label(disputed, "B", "_c", supersede=True)
    rule(disputed, "i1", "a", supersede=True)
    assert "i1" not in reasons(disputed)


@pytest.mark.parametrize("third, stands", [("_a", True), ("_b", False)])
def test_a_later_annotator_unsettles_a_ruling_only_by_disputing_it(disputed, third, stands):
    rule(disputed, "i1", "a")
    label(disputed, "C", third)
    assert ("i1" not in reasons(disputed)) == stands


def test_a_ruling_needs_annotations(disputed):
    with pytest.raises(InputError, match="nothing to rule on"):
        rule(disputed, "i9", "a")


def test_a_sheet_is_filled_in_and_appended(cli, disputed):
    disputed.append("items", [{"item": "i1", "text": "=1+1"}])
    cli("disagreements --out sheet.csv")
    assert ",=1+1" not in Path("sheet.csv").read_text()
    sheet = fill(Path("sheet.csv"), {"i1": "B", "i2": "a"})
    assert "may hold rulings" in cli("disagreements --out sheet.csv", code=1).err
    assert cli("append arbitrations --annotator Z --json", sheet).json["added"] == 2
    assert disputed.sql("select label, attributes from arbitrations order by item").rows == [
        {"label": "b", "attributes": None},
        {"label": "a", "attributes": None},
    ]


def test_a_sheet_rules_only_on_the_annotations_that_it_showed(disputed):
    rule(disputed, "i1", "a")
    disputed.disagreements(out="old.csv")
    label(disputed, "B", "_cc", supersede=True)
    with pytest.raises(Refused, match="changed since this list was made"):
        disputed.append("arbitrations", fill(Path("old.csv"), {"i2": "a"}), supersede=True)
    disputed.disagreements(out="new.csv")
    disputed.append("arbitrations", fill(Path("new.csv"), {"i1": "c", "i2": "a"}))
    assert sorted(reasons(disputed)) == ["i3", "i4"]


def test_arbitrate_saves_each_ruling_until_the_arbiter_stops(cli, disputed, monkeypatch):
    typed = ["b", "B is right", "", "typo", "n", "c", "y", "", ":q"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    done = cli("arbitrate --annotator Z --json").json
    assert (done["ruled"], done["remaining"]) == (2, 2)
    assert disputed.sql("select item, label, note from arbitrations order by item").rows == [
        {"item": "i1", "label": "b", "note": "B is right"},
        {"item": "i3", "label": "c", "note": None},
    ]


def test_an_interrupt_at_the_note_saves_no_ruling(cli, disputed, monkeypatch):
    typed = ["b"]

    def answer(prompt):
        if not typed:
            raise KeyboardInterrupt
        return typed.pop()

    monkeypatch.setattr("builtins.input", answer)
    assert cli("arbitrate --annotator Z --json").json["ruled"] == 0
    assert disputed.gold().rulings == 0


def test_frozen_gold_is_rebuilt_from_its_events_after_they_are_corrected(cli, disputed):
    rule(disputed, "i1", "b")
    first = disputed.gold(freeze=True, components={"engine": "1.0"})
    files = {path.name: path.read_bytes() for path in Path(first.out).iterdir()}
    assert json.loads(files["manifest.json"])["components"] == {"engine": "1.0"}
    assert disputed.gold(freeze=True).commit is None

    rule(disputed, "i1", "a", supersede=True)
    second = disputed.gold(freeze=True)
    assert (second.ref, second.moved["relabelled"]) == ("gold:default@2", 1)
    shutil.rmtree("frozen")
    for ref in ("gold:default@1", first.fingerprint):
        assert cli(f"reproduce {ref} --out again --json").json["identical"]
        assert {path.name: path.read_bytes() for path in Path("again").iterdir()} == files

    rule(disputed, "i1", "b", restore=True)
    third = disputed.gold(freeze=True)
    assert (third.ref, third.fingerprint) == ("gold:default@3", first.fingerprint)
    assert disputed.gold(components={"engine": "2.0"}).ref is None


def test_frozen_files_have_a_fixed_layout(disputed):
    rule(disputed, "i1", "b")
    folder = Path(disputed.gold(freeze=True).out)
    assert (folder / "gold.jsonl").read_text().splitlines() == [
        '{"item":"i0","group":"i0","label":"a","consensus":"strong"}',
        '{"item":"i1","group":"i1","label":"b","consensus":"medium"}',
    ]
    assert sha256((folder / "manifest.json").read_bytes()).hexdigest()[:16] == "01518aa683c8203e"


@pytest.mark.parametrize(
    ("out", "cause"), [("taken", "is a file"), ("store/x", "inside the store")]
)
def test_a_folder_that_cannot_take_the_files_is_refused_before_the_freeze(disputed, out, cause):
    Path("taken").touch()
    with pytest.raises(InputError, match=cause):
        disputed.gold(freeze=True, out=out)
    assert disputed.gold().ref is None


def test_a_retracted_item_leaves_gold_and_agreement(disputed):
    (row,) = disputed.sql("select id from items where item = 'i1'").rows
    disputed.retract(row["id"], reason="a duplicate")
    assert "i1" not in reasons(disputed)
    assert disputed.agreement().items == 4


def test_a_ruling_with_a_label_that_nobody_has_used_is_pointed_out(disputed):
    assert "No annotator has used the label bb" in rule(disputed, "i1", "bb").warnings[0]


def test_a_ruling_keeps_the_batch_that_its_row_names(disputed):
    disputed.append("arbitrations", [{"item": "i1", "label": "a", "batch": "second"}])
    assert disputed.sql("select batch from arbitrations").rows == [{"batch": "second"}]


def test_ids_that_a_spreadsheet_would_run_come_back_from_a_sheet(ledger):
    ledger.append("annotations", [{"item": "=A1", "A": "a", "B": "b"}], wide=True)
    ledger.disagreements(out="sheet.csv")
    ledger.append("arbitrations", fill(Path("sheet.csv"), {"'=A1": "a"}))
    assert ledger.gold().consensus["medium"] == 1
