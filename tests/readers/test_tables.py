"""CSV as people save it, and how columns and cells are understood."""

import csv
import gzip
import io
import sys
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.errors import InputError
from evalledger.readers.formats import text

gzipped = partial(gzip.compress, mtime=0)  # or the time would be in a test's id

CLEAN = "question_id,score,prediction\n007,0.5,Café\nq2,1,B\n"
ROWS = [
    {"item": "007", "score": 0.5, "prediction": "Café"},
    {"item": "q2", "score": 1.0, "prediction": "B"},
]
SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded": CLEAN.replace(",", " , "),
    "title": "Results, March\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "every column of a sheet": CLEAN.replace("\n", "," * 16_381 + "\n"),
    "header in words": CLEAN.replace("question_id,score", "Question ID,SCORE"),
    "header again": CLEAN.replace("q2", "question_id,score,prediction\nq2"),
    "percentages": CLEAN.replace("0.5", "50%").replace(",1,", ",100 %,"),
    "full-width digits": CLEAN.replace("0.5", "０．５"),
    "gzip": gzipped(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way, file, read):
    assert read(file("run.csv", SAVED[way])) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(encoding, file, read):
    path = file("run.csv", CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("name,score\na,1\n", "no column gives 'item'.*name, score.*--map item=COLUMN"),
        ("id,score\n\n\na,high\n", "row 4: in 'score', 'high' is not a finite number"),
        ("id,score\na,inf\n", "row 2: .* not a finite number"),
        ("id,score\na,1_0\n", "row 2: .* not a finite number"),
        ('id,score\na,"1,234"\n', "could be 1.234 or 1234"),
        ("id,trial\na,1.5\n", "not a whole number"),
        ("id,score\na,1\n,0\n", "row 3: 'id' .* is blank"),
        ("id,score\na,1,x\n", "row 2: it has 3 cells, and the header has 2"),
        ("id,score\na\n", "row 2: it has 1 cells"),
        ('id,prediction\na,"open\nb,x\n', "row 2: a quoted cell"),
        ("id,score,score\na,1,0\n", "the header repeats score"),
        ("id,Score,SCORE\na,1,0\n", "could each be 'score'"),
        ("id,score\na,1\nb,0\nAverage,0.5\n", "row 4: 'Average' looks like a row of totals"),
        ("```csv\nid,score\na,1\n```\n", "Markdown code fence"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (gzipped(CLEAN.encode())[:-9], "damaged or cut short"),
    ],
)
def test_a_bad_table_is_refused_with_its_row_and_cause(content, message, file, read):
    with pytest.raises(InputError, match=f"run.csv.*{message}"):
        read(file("run.csv", content))


def test_an_item_may_be_called_total_in_plain_data(file, read):
    assert read(file("a.csv", "id\nTotal\n"), format="csv") == [{"item": "Total"}]
    assert read(file("a.csv", "id\nsum\n")) == [{"item": "sum"}]


def test_an_exports_apostrophes_keep_text_exact(file, read):
    assert read(file("a.csv", "id,'x ,ledger_escaped\na,'=1 ,\n")) == [{"item": "a", "@x ": "=1 "}]
    assert read(file("a.csv", "id,x\na,'-1'\n")) == [{"item": "a", "@x": "'-1'"}]


def test_ids_are_never_numbers(cli, file, select):
    ids = ["007", "7", "1e3", "1000", "NA"]
    cli("append items", file("items.csv", "\n".join(["id", *ids])))
    assert select("select item from items order by item") == [(each,) for each in sorted(ids)]


def test_ids_that_a_data_frame_made_floats_are_pointed_out(cli, file):
    assert "'1.0' is not the item '1'" in cli("append items", file("a.csv", "id\n1.0\n2.0\n")).out


def test_a_nan_score_is_a_missing_trial(cli, file, counts):
    cli("append results --run r", file("a.csv", "id,score\na,1\nb,0\nc,1\nd,0\ne,NaN\n"))
    assert counts()[:2] == (5, 4)


def test_words_are_read_whatever_their_spelling(file, read):
    rows = read(file("a.csv", "id,correct,stop_reason\na,TRUE,Parse Error\nb,no,Ｅrror.\n"))
    assert [(r["score"], r["stop_reason"]) for r in rows] == [(1, "parse_error"), (0, "error")]


def test_joined_ids_cannot_collide(file, read):
    rows = read(file("a.csv", "a,b\nx/y,z\nx,y/z\nx,z\n"), map={"item": "a+b"})
    assert [row["item"] for row in rows] == [r"x\/y/z", r"x/y\/z", "x/z"]


def test_ids_that_repeat_across_tasks_are_refused_until_joined(cli, file, select):
    path = file("a.csv", "task_id,step_id,label\nt1,s1,a\nt1,s2,a\nt2,s1,b\nt2,s2,b\n")
    refusal = cli("append annotations --annotator A --map item=step_id", path, code=2)
    assert "--map item=task_id+step_id" in refusal.err
    cli("append annotations --annotator A --map item=task_id+step_id", path)
    assert select("select count(*) from items") == [(4,)]


def test_a_column_mapped_to_the_prediction_is_not_also_the_answer(file, read):
    rows = read(file("a.csv", "id,answer\na,B\n"), map={"prediction": "answer"})
    assert rows == [{"item": "a", "prediction": "B"}]


def test_a_map_reaches_into_json_in_a_cell(file, read):
    path = file("a.csv", 'id,m\na,"{""acc"": [1]}"\nb,none\n')
    assert [row.get("score") for row in read(path, map={"score": "m.acc.0"})] == [1, None]
    with pytest.raises(InputError, match=r"no row has 'm\.f1'"):
        read(path, map={"score": "m.f1"})


def test_a_dry_run_shows_the_columns_and_writes_nothing(cli, file):
    path = file("a.csv", "Question ID,reward,seconds\na,1,3\n")
    columns = cli("append results --run r --dry-run --json", path).json["columns"]
    assert columns == {
        str(path): {"Question ID": "item", "reward": "score", "seconds": "attribute"}
    }
    assert cli("status --json").json["commits"] == 0


@pytest.mark.parametrize(
    "data", [b"id,score\na,1\n", b'{"id": "a", "score": 1}', gzipped(b"id,score\na,1\n")]
)
def test_standard_input_is_known_by_its_content(data, cli, counts, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    cli("append results - --run r")
    assert counts() == (1, 1, 1, 1)


@settings(max_examples=60)
@given(st.lists(st.text('ab,;"\n é', max_size=8), min_size=1, max_size=12))
def test_whatever_csv_writes_is_read_back_across_blocks(file, read, monkeypatch, cells):
    monkeypatch.setattr(text, "BLOCK_BYTES", 16)
    rows = [{"item": f"q{n}", "prediction": f"<{cell}>"} for n, cell in enumerate(cells)]
    writer = csv.DictWriter(written := io.StringIO(), ["item", "prediction"])
    writer.writeheader()
    writer.writerows(rows)
    assert read(file("a.csv", written.getvalue())) == rows
