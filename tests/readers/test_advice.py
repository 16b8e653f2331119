"""Each refusal fits a screen, and doing what it says gives the right figure.

Every input here stands for the same four results, of which three are right.
"""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest
import zstandard

from evalledger.readers import limits
from evalledger.readers.formats import archives, json_files
from evalledger.readers.limits import MAX_COLUMNS

SCORES = {"a": 1, "b": 1, "c": 1, "d": 0}
ROWS = [{"id": item, "score": score} for item, score in SCORES.items()]
CSV = "id,score\na,1\nb,1\nc,1\nd,0\n"
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
ARRAY = json.dumps(ROWS)
PARQUET = pd.DataFrame(ROWS).to_parquet()
TABLE = [line.split(",") for line in CSV.split()]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(method):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.csv", CSV)
    return saved.getvalue()


def encrypted(archive):
    marked = bytearray(archive)
    marked[archive.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(marked)


def with_column(name, *cells):
    return "".join(
        f"{line},{cell}\n" for line, cell in zip(CSV.split(), (name, *cells), strict=True)
    )


def keyed(value):
    return {item: value(score) for item, score in SCORES.items()}


BOOK = workbook(run=TABLE)
TWO_SHEETS = workbook(old=[["id", "score"], ["a", 0]], new=TABLE)
OK = CSV.replace("score", "ok")
NESTED = [{"id": item, "score": {"acc": score}} for item, score in SCORES.items()]
EVENTS = [{"kind": "spec"}, *({"kind": "match"} | row for row in ROWS)]
HALVES = {"x": ROWS[:2], "y": [{"id": "a", "score": 1}, {"id": "b", "score": 0}]}
PREDICTIONS = "id,answer,m\na,A,A\nb,B,B\nc,C,C\nd,D,A\n"

# The input, the options that are refused, the advice, and the options that follow it.
BY_OPTION = [
    (CSV, "--format cvs", "Choose from csv", "--format csv"),
    (CSV, "--format xlsx", "Leave out --format", ""),
    (PARQUET, "--format csv", "Leave out --format", ""),
    (CSV.encode("utf-16"), "", "--encoding utf-16", "--encoding utf-16"),
    (CSV.encode("utf-16-le"), "", "--encoding utf-16-le", "--encoding utf-16-le"),
    (with_column(*"éabcd").encode("cp1252"), "--encoding ansii", "Try cp1252", "--encoding cp1252"),
    (OK, "--metric ok", "--map score=COLUMN", "--map score=ok"),
    (with_column("f", *"xxxx") + "a,0,y\n", "--filter x", "--where COLUMN=VALUE", "--where f=x"),
    (CSV, "--sheet a", "leave it out", ""),
    (CSV, "--where f=x", "Its columns are: id, score", ""),
    (with_column("f", *"xxxx"), "--where f=y", "'f' has x", "--where f=x"),
    (EVENTS, "", "--where COLUMN=VALUE", "--where kind=match"),
    (OK, "--map ok=score", "--map FIELD=COLUMN", "--map score=ok"),
    (OK, "--map score=okay", "id, ok. Name one of them", "--map score=ok"),
    (CSV.replace("id", "name"), "", "--map item=COLUMN", "--map item=name"),
    (
        with_column("SCORE", 0, 0, 0, 0).replace("score", "Score"),
        "",
        "--map FIELD=COLUMN",
        "--map score=Score",
    ),
    (with_column("trial", *"wxyz"), "", "pass --map repetition=.", "--map repetition="),
    (NESTED, "", "--map score=COLUMN.KEY", "--map score=score.acc"),
    (NESTED, "--map score=score.f1", "no row has 'score.f1'", "--map score=score.acc"),
    (CSV.replace("d,0", "d,ERROR"), "", "--missing VALUE", "--missing ERROR"),
    (CSV.replace("d,0", "Total,0"), "", "--format csv", "--format csv"),
    (
        'id\tx\tscore\na\t"x\t1\nb\tx\t1\n\nc\t1"\t1\nd\tx\t0\n',
        "",
        "tsv-unquoted",
        "--format tsv-unquoted",
    ),
    (
        'id\tx\tscore\na\t"x" y\t1\nb\tx\t1\nc\tx\t1\nd\tx\t0\n',
        "",
        "tsv-unquoted",
        "--format tsv-unquoted",
    ),
    (
        'id\tx\tscore\na\t"x\ty\nz\tx"\t1\nb\tx\t1\nc\tx\t1\nd\tx\t0\n',
        "",
        "--format tsv.",
        "--format tsv",
    ),
    (TWO_SHEETS, "", "Choose one with --sheet", "--sheet new"),
    (TWO_SHEETS, "--sheet New", "Its sheets are old, new", "--sheet new"),
    (workbook(a=[], b=TABLE), "--sheet a", "Choose another with --sheet", "--sheet b"),
    ({"n": 1, "old": ROWS[:1], "new": ROWS}, "", "--rows PATH", "--rows new"),
    ({"n": 1, "new": ROWS}, "--rows rows", "there are: new", "--rows new"),
    ({"n": 1, "eval": keyed(lambda score: {"score": score})}, "", "--rows KEY", "--rows eval"),
    ({"cfg": {"n": 1}, "eval": keyed(lambda s: {"score": s})}, "", "--rows KEY", "--rows eval"),
    (keyed(lambda score: {"ok": score}), "", "--map score=KEY", "--map score=ok"),
    (SCORES, "", "--map score=value", "--map score=value"),
    ({"model": SCORES}, "", "--map score=value", "--map score=value"),
    ({"wins": [*"abc"], "losses": ["d"]}, "", "--map score=KEY", "--map score=wins"),
    (keyed(lambda score: {"model": {"score": score}}), "", "--map item=key", "--map item=key"),
    (
        {"v": {"a": ROWS[0], "b": ROWS[1]}, "w": {"c": ROWS[2], "d": ROWS[3]}},
        "",
        "--map group=key",
        "--map group=key",
    ),
    ({"r": {"results": ROWS}, "s": {"results": ROWS}}, "", "--map run=key", "--map run=key"),
    (HALVES, "", "--map item=key+id", "--map item=key+id"),
    ({"r": ROWS, "other": ROWS[:1]}, "", "--map run=key", "--map run=key"),
    (OK, "--wide --map score=ok", "leave out --map score", "--wide"),
    (OK, "--wide --map runs=okay", "--map runs=COLUMN", "--wide --map runs=ok"),
    (with_column("mean", 1, 1, 1, 0), "--wide", "--map 'runs=score'", "--wide --map 'runs=score'"),
    (with_column("text", *"wxzv"), "--wide", "--map runs=COLUMN", "--wide --map runs=score"),
    (PREDICTIONS, "--wide", "--scorer choice", "--wide --scorer choice"),
    (PREDICTIONS, "--map pred=m", "where FIELD is one of", "--map prediction=m"),
    (PREDICTIONS, "--map prediction=m --missing x", "leave it out", "--map prediction=m"),
    (NESTED, "--wide", "--map runs=COLUMN", "--wide --map runs=score"),
]

# The input, the advice, and the input once that has been done.
BY_EDIT = [
    (bz2.compress(CSV.encode()), "Unpack it, or use gzip", gzip.compress(CSV.encode())),
    (lzma.compress(CSV.encode()), "Unpack it", CSV),
    (zstandard.compress(CSV.encode()), "Unpack it", CSV),
    (zipped(zipfile.ZIP_DEFLATED), "Unpack it", CSV),
    (zipped(zipfile.ZIP_LZMA), "Unpack it", CSV),
    (gzip.compress(CSV.encode())[:-9], "Copy it again", gzip.compress(CSV.encode())),
    (BOOK[:-40], "Copy it again", BOOK),
    (encrypted(BOOK), "Save it without a password", BOOK),
    (PARQUET[:-20], "Write it again", PARQUET),
    (b"\xd0\xcf\x11\xe0", "Save it as .xlsx", BOOK),
    (workbook(run=[*TABLE[:4], ["d", "=1-1"]]), "recalculate it and save it", BOOK),
    ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull", CSV),
    (f"```\n{CSV}```\n", "Remove the lines of backticks", CSV),
    (with_column("score", 0, 0, 0, 0), "Rename one", with_column("old", 0, 0, 0, 0)),
    (CSV.replace("b,", ","), "Fill it in", CSV),
    (CSV.replace("b,1", "b"), "Complete the row", CSV),
    (CSV + "Total,3\n", "Remove it", CSV),
    (CSV.replace("a,1", "a,1,0"), "Put double quotes around", CSV.replace("a,1", 'a,"1,0"')),
    (CSV.replace("a,1", 'a,"1,000"'), "write the one that is meant", CSV.replace("a,1", "a,1.000")),
    (with_column("x", '"y" z', *"yyy"), "twice", with_column("x", '"""y"" z"', *"yyy")),
    (with_column(*[",".join(map(str, range(MAX_COLUMNS)))] * 5), "Drop some", CSV),
    (ARRAY.replace("}]", "},]"), "remove the comma", ARRAY),
    (ARRAY.replace('"', "'"), "straight double quotes", ARRAY),
    (ARRAY.replace("}]", "} // last\n]"), "remove this one", ARRAY),
    (LINES.replace(", ", ",\n"), "write each on one line", LINES),
    (LINES + "[1]\n", "Each row is an object", LINES),
    (LINES.replace('"a"', "1e17"), "save ids as text", LINES.replace('"a"', '"1e17"')),
    (LINES.replace('"a"', '"a\\ud83d"'), "remove it", LINES),
    (
        {"id": [*"abcd"], "score": [1]},
        "a value for every id",
        {"id": [*"abcd"], "score": [1, 1, 1, 0]},
    ),
    (
        {"columns": TABLE[0], "data": [["a"]]},
        "a value for each of 'columns'",
        {"columns": TABLE[0], "data": TABLE[1:]},
    ),
    ([{"questions": ROWS}, {}], "may be empty", [{"questions": ROWS}, {"questions": []}]),
    (
        {"passed": [*"abcd"], "failed": ["d"]},
        "Remove one of each",
        {"passed": [*"abc"], "failed": ["d"]},
    ),
]


@pytest.fixture
def follow(cli, file, counts):
    def check(refused, options, advice, mended, new_options):
        message = cli("append results --run r", file("input", refused), options, code=2).err
        assert advice in message
        assert sum(len(line) // 80 + 1 for line in message.splitlines()) <= 24
        cli("append results --run r", file("input", mended), new_options)
        planned, _, _, mean = counts()
        assert (planned, mean) == (4, 0.75)

    return check


@pytest.mark.parametrize("case", BY_OPTION, ids=lambda case: case[2])
def test_advice_to_pass_an_option(case, follow):
    content, options, advice, new_options = case
    follow(content, options, advice, content, new_options)


@pytest.mark.parametrize("case", BY_EDIT, ids=lambda case: case[1])
def test_advice_to_edit_the_file(case, follow):
    content, advice, mended = case
    follow(content, "", advice, mended, "")


@pytest.mark.parametrize(
    ("options", "rubric", "ratings"), [("--missing 'NA'", None, 3), ("", ["NA", "x"], 4)]
)
def test_na_in_a_table_of_ratings_is_a_gap_or_a_label_as_told(options, rubric, ratings, cli, file):
    path = file("a.csv", "id,rater,label\n1,A,x\n1,B,NA\n2,A,x\n2,B,x\n")
    message = cli("append annotations", path, code=2).err
    assert "--missing 'NA'" in message
    assert "ledger append rubric" in message
    if rubric:
        cli("append rubric", file("rubric.json", {"version": "v1", "labels": rubric}))
    assert cli("append annotations --json", path, options).json["added"] == ratings


@pytest.mark.parametrize("kind", ["items", "results"])
def test_a_refusal_of_many_long_rows_fits_a_screen(kind, cli, file):
    def rows(word):
        return [{"id": n, "score": 1} | dict.fromkeys("abcdef", word * 99) for n in range(99)]

    cli("append", kind, file("r.jsonl", rows("old")))
    clash = cli("append", kind, file("r.jsonl", rows("new")), code=1).err
    no_header = cli("append", kind, file("b.csv", ",".join(c * 500 for c in "abcdefghijk")), code=2)
    for message in (clash, no_header.err):
        assert sum(len(line) // 80 + 1 for line in message.splitlines()) <= 24


def test_unquoted_text_may_end_in_totals_too(follow):
    options, table = "--format tsv-unquoted", CSV.replace(",", "\t")
    refused = table.replace("d\t0", "Total\t0")
    follow(refused, options, "move it up", "id\tscore\nTotal\t0\na\t1\nb\t1\nc\t1\n", options)


PADDED = CSV + "\n" * 500_000
BY_SIZE = [
    (json_files, "MAX_WHOLE_BYTES", json.dumps({"rows": ROWS}, indent=1), "as JSON Lines", LINES),
    (archives, "MAX_WHOLE_BYTES", BOOK, "Use CSV or JSON Lines", CSV),
    (limits, "FREELY_UNPACKED_BYTES", gzip.compress(PADDED.encode()), "without compr", PADDED),
]


@pytest.mark.parametrize("case", BY_SIZE, ids=lambda case: case[3])
def test_advice_at_a_size_limit(case, follow, monkeypatch):
    module, limit, content, advice, mended = case
    monkeypatch.setattr(module, limit, 50)
    follow(content, "", advice, mended, "")


RUBRIC = "version: v1\nlabels:\n  - good\n  - bad\n"
DOCUMENTS = [
    (f"{RUBRIC}---\n{RUBRIC}", "keep one a file", RUBRIC),
    (f"version: v0\n{RUBRIC}", "keep one", RUBRIC),
    (RUBRIC.replace("v1", "!x v1"), "quote the value", RUBRIC.replace("v1", "'!x v1'")),
    (RUBRIC.replace("v1", "v1\x07"), "control character; remove it", RUBRIC),
    (RUBRIC.replace("  -", "\t-"), "use spaces", RUBRIC),
    (f"```yaml\n{RUBRIC}```\n", "remove the Markdown code fence", RUBRIC),
    (RUBRIC.replace("v1", "v: 1"), "quote text", RUBRIC.replace("v1", "'v: 1'")),
    (RUBRIC.replace(": v1", ":v1"), "space after", RUBRIC),
    (RUBRIC.replace(": v1", ":\xa0v1"), "as a space", RUBRIC),
    (RUBRIC.replace("labels", "lables"), "spelling", RUBRIC),
    (RUBRIC.replace("v1", "\xe9").encode("cp1252"), "as UTF-8", RUBRIC.replace("v1", "\xe9")),
]


@pytest.mark.parametrize("case", DOCUMENTS, ids=lambda case: case[1])
def test_advice_to_edit_a_document(case, cli, file):
    content, advice, mended = case
    assert advice in cli("append rubric", file("rubric.yaml", content), code=2).err
    cli("append rubric", file("rubric.yaml", mended))
    cli("append annotations", file("a.csv", "id,rater,label\n1,A,good\n2,A,bad\n"))
    other = cli("append annotations", file("b.csv", "id,rater,label\n3,A,fair\n"), code=2)
    assert "good, bad" in other.err


def test_advice_to_choose_a_control_without_regions(cli, file, select):
    result = [
        {"from_name": name, "type": "choices", "value": {"choices": [label]}}
        for name, label in [("span", "x"), ("span", "y"), ("verdict", "good")]
    ]
    tasks = [{"id": 1, "data": {}, "annotations": [{"completed_by": 1, "result": result}]}]
    path = file("export.json", tasks)
    assert "another control with --filter" in cli("append annotations", path, code=2).err
    cli("append annotations --filter verdict", path)
    assert select("select label from annotations") == [("good",)]


def test_a_column_that_was_mapped_to_the_group_is_asked_for_as_group(cli, ledger):
    rows = [{"id": n, "src": n // 2, "score": n % 2, "A": "x", "B": "y"} for n in range(4)]
    ledger.append("results", rows, run="r", map={"group": "src"})
    ledger.append("annotations", rows, wide=True, map={"raters": "A+B", "group": "src"})
    for asked in ("score r --by {}", "agreement --by {}", "items --where {}=0"):
        assert "it is called group" in cli(asked.format("src"), code=2).err
        cli(asked.format("group"))
