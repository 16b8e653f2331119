"""Many runs beside a Polars script; ranking them; and checking the figures on record."""

import shutil
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from harness import Bench

from evalledger import Ledger

PEER = Path(__file__).with_name("peer_scores.py")
ITEMS = 12_000
GOAL_RUNS = 200


def run(bench: Bench) -> None:
    bench.repeats = max(bench.repeats, 3)  # what is repeated is brief, and so is noisy
    runs = bench.size // 5000
    draw, ledger = np.random.default_rng(bench.seed), Ledger.init(bench.folder)
    number, names = pl.int_range(ITEMS), (f"r{n}" for n in count())
    items = pl.select(item=pl.format("q{}", number), group=pl.format("g{}", number % 91))

    def add() -> pl.DataFrame:
        scores = pl.Series((draw.random(ITEMS) < draw.uniform(0.3, 0.7)).astype(float))
        rows = items.with_columns(score=scores, run=pl.lit(next(names)))
        ledger.append("results", rows)
        return rows

    def forget(*folders: str) -> None:
        for folder in folders:
            shutil.rmtree(ledger.store.projections / folder, ignore_errors=True)

    pl.concat([add() for _ in range(runs)]).write_parquet(bench.folder / "all.parquet")
    peer, goal = bench.command("python", PEER, "all.parquet"), 1 if runs >= GOAL_RUNS else None
    work = f"runs, {runs} of {ITEMS:,} items"
    first = bench.command("ledger", "runs", before=lambda: forget("columns", "memos"), repeats=1)
    bench.compare(f"{work}, first read", first, "Polars", peer)
    computed = bench.command("ledger", "runs", before=lambda: forget("memos"))
    bench.compare(f"{work}, every mean computed from kept arrays", computed, "Polars", peer)
    listed = bench.command("ledger", "runs")
    bench.compare(f"{work}, listed before", listed, "Polars", peer, goal)
    one_new = bench.command("ledger", "runs", before=add)
    bench.compare(f"{work}, one new", one_new, "Polars", peer)

    bench.command("ledger", "rank", repeats=1)
    again = bench.command("ledger", "rank")
    bench.compare("rank, ranked before", again, "runs, listed before", listed, goal and 1 / 3)
    anew = bench.command("ledger", "rank", before=add)
    bench.compare("rank, one new", anew, "runs, one new", one_new, goal and 1 / 3)

    for number in range(runs // 2):
        ledger.compare(candidate=f"r{number + 1}", baseline=f"r{number}")
    work, status = (
        f"status, {runs // 2} recorded comparisons",
        partial(bench.command, "ledger", "status"),
    )
    bench.timed(f"{work}, in a fresh clone", status(before=lambda: forget(""), repeats=1))
    ledger.append("items", [{"item": "q1", "group": "other"}], supersede=True)
    bench.timed(f"{work}, after a correction", status(repeats=1))
    bench.timed(f"{work}, the next time", status())
