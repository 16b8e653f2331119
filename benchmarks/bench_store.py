"""Appending, rebuilding and verifying, beside sqlite-utils and eventsourcing."""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from harness import Bench, Timing
from synthetic import write_items, write_results

from evalledger import Ledger

FIRST_QUERY = "select count(*), avg(score) from results"
EVENTSOURCING = """
import json, sys
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate

class Result(Aggregate):
    def __init__(self, row):
        self.row = row

app = Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": sys.argv[2]})
with open(sys.argv[1]) as lines:
    app.save(*(Result(json.loads(line)) for line in lines))
app.notification_log.select(start=1, limit=1)
"""


def in_memory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None)


def both(first: Timing, second: Timing) -> Timing:
    return Timing(first.seconds + second.seconds, max(first.peak_mb or 0, second.peak_mb or 0))


def run(bench: Bench) -> None:
    folder, store = bench.folder, bench.folder / "store"

    def goal(ratio: float) -> float | None:
        return ratio if bench.size >= 1_000_000 else None

    items = write_items(folder / "items.jsonl", bench.size, bench.seed)
    results = write_results(folder / "results.jsonl", bench.size, bench.seed)
    known = Ledger.init(folder / "known").store.root
    bench.timed(
        "append items",
        bench.command("ledger", "append", "items", items, "--store", known, repeats=1),
    )

    def reset() -> None:
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(known, store)

    def forget_tables() -> None:
        (store / "projections" / "ledger.sqlite").unlink(missing_ok=True)

    append = bench.command("ledger", "append", "results", results, "--run", "a", before=reset)
    query = bench.command("ledger", "sql", FIRST_QUERY, before=forget_tables)
    ours = both(append, query)
    bench.timed("append results for known items", append)
    bench.timed("the first SQL query after it", query)

    with in_memory() as memory:
        database = Path(memory, "peer.db")

        def clear() -> None:
            for path in Path(memory).iterdir():
                path.unlink()

        insert = ["insert", database, "results", results, "--nl", "--batch-size", "10000"]
        peer = bench.command("sqlite-utils", *insert, before=clear)
        bench.compare("append, then first query", ours, "sqlite-utils insert", peer, goal(2))
        events = bench.command(
            "python", "-c", EVENTSOURCING, results, database, before=clear, repeats=1
        )
        bench.compare("append, then first query", ours, "eventsourcing", events, goal(5))
        clear()
        api_peer = bench.call(lambda: insert_with_sqlite_utils(results, database), repeats=1)

    def through_api() -> None:
        ledger = Ledger(store)
        ledger.append("results", results, run="a")
        ledger.sql(FIRST_QUERY)

    reset()
    api = bench.call(through_api, repeats=1)
    bench.compare("append, then first query (API)", api, "insert_all", api_peer, goal(2))
    bench.timed(
        "append the same file again",
        bench.command("ledger", "append", "results", results, "--run", "a"),
    )

    added = size_of(store) - size_of(known)
    share = added / results.stat().st_size
    bench.figure(
        "stored size", f"{added / 1e6:.2f} MB", f"{share:.3f} of the JSON Lines", "0.2", share < 0.2
    )

    # The store holds the items too, so these are set against appending both.
    shutil.rmtree(store)
    with chdir(folder):
        Ledger.init()
    whole = both(bench.command("ledger", "append", "items", items, repeats=1), append)
    bench.command("ledger", "append", "results", results, "--run", "a", repeats=1)
    bench.compare("rebuild", bench.command("ledger", "rebuild"), "our append", whole)
    bench.compare("verify", bench.command("ledger", "verify"), "our append", whole)


def insert_with_sqlite_utils(results: Path, database: Path) -> None:
    import sqlite_utils

    db = sqlite_utils.Database(database)
    with results.open() as lines:
        db["results"].insert_all(map(json.loads, lines), batch_size=10_000)
    db.close()


def size_of(store: Path) -> int:
    return sum(
        p.stat().st_size for name in ("commits", "segments") for p in (store / name).iterdir()
    )
