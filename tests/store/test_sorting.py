"""Sorting an input, in memory and on disk."""

import random
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing

import pytest

from evalledger import Ledger
from evalledger.errors import InputError
from evalledger.events.batch import Batch
from evalledger.events.encoding import pack
from evalledger.store import merging, sorting, spilling

CELLS = [1, 1.0, True, "1", 2**64 - 1, -0.5, [[1], [1.5]], [{"a": 1}, {"b": 2}], "é\0", 0, None]


@pytest.mark.parametrize("in_memory", [10**6, 40])
def test_rows_come_back_in_order_and_exactly_as_they_were(in_memory, tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "ROWS_IN_MEMORY", in_memory)
    monkeypatch.setattr(sorting, "MOST_CELLS", 1000)
    monkeypatch.setattr(spilling, "RUN_BYTES", 4000)
    monkeypatch.setattr(spilling, "BLOCK_BYTES", 400)
    monkeypatch.setattr(merging, "WINDOW_ROWS", 10)
    draw = random.Random(1)
    rows = []
    with closing(sorting.Sorter("item", tmp_path)) as sorter:
        for alike in CELLS:
            added = [
                {
                    "item": draw.choice(["q", "q ", "é", "\U0001f600", "\uffff"]) + str(n % 9),
                    "n": len(rows) + n,
                    "@alike": alike,
                    "@^mixed$": draw.choice(CELLS),
                    f"@rare{draw.randrange(200)}": draw.choice(CELLS),
                }
                for n in range(draw.choice([5, 60]))
            ]
            sorter.add(batch := Batch.from_rows(added))
            rows += batch.rows()
        parts = list(sorter)
    expected = sorted(rows, key=lambda row: row["item"])
    assert pack([row for part in parts for row in part.rows()]) == pack(expected)
    items = {row["item"] for row in rows}
    assert sum(len(set(part["item"])) for part in parts) == len(items) > len(parts) > 5


@pytest.mark.parametrize(
    "odd",
    [
        {"score": 1.5},
        {"score": -2.0},
        {"score": None},
        {"item": "q3"},
        {"attempt": 2},
        {"group": "é" * 200},
        {"x": -0.0},
        {"x": None},
    ],
    ids=lambda odd: next(iter(odd)),
)
def test_one_odd_cell_is_judged_alike_in_memory_and_on_disk(odd, ledger, monkeypatch):
    usual = {"score": 0.5, "attempt": 1, "x": 1.0}
    rows = [{"item": f"q{n}", "group": f"g{n}", **usual} for n in range(9)]
    rows[2] |= {"x": -1.0}
    rows[5] |= odd
    start, outcomes = ledger.store.root, []
    for in_memory in (10**6, 1):
        monkeypatch.setattr(sorting, "ROWS_IN_MEMORY", in_memory)
        copy = Ledger(shutil.copytree(start, start.with_name(str(in_memory))))
        try:
            copy.append("results", rows, run="a")
            outcomes.append(sorted(path.name for path in copy.store.segments.iterdir()))
        except InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


def test_memory_does_not_follow_the_number_of_sparse_attributes(ledger):
    rows = [{"item": f"q{n}", f"a{n % 1000}": n} for n in range(4000)]
    ledger.append("items", rows[:1])
    tracemalloc.start()
    ledger.append("items", rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1000 * len(rows) / 2  # half of what one dense copy would take
    assert ledger.append("items", rows[::7]).commit is None


def test_a_small_append_does_not_import_polars(ledger):
    program = (
        "import sys, evalledger; evalledger.Ledger().append('items', [{'id': 1}]); "
        "assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_item_read_without_its_other_fields_is_still_corrected_by_its_whole_id(ledger):
    rows = [{"item": f"q{n}", "group": "g", "answer": "A", "text": f"Text {n}"} for n in range(5)]
    ledger.append("items", rows)
    ledger.append("items", [{"item": "q2", "group": "h"}], supersede=True)
    assert ledger.status().conflicts == []
    found = ledger.sql("select \"group\", answer from items where item = 'q2'")
    assert [tuple(row.values()) for row in found.rows] == [("h", "A")]
