"""Rankings and corrected scores: how often they hold, and `rank`'s time beside that of `runs`.

The simulations run at the usual size only. Widths are set against ppi-python, if it is installed.
"""

import warnings
from pathlib import Path

import numpy as np
from harness import Bench
from insight_cases import BOARDS, JUDGES, corrections, rank_coverage, redux_precision

from evalledger import Ledger

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DATASETS = 2000
RUNS = 200


def run(bench: Bench) -> None:
    commands(bench)
    if bench.size > 100_000:
        return
    for name, draw in BOARDS.items():
        coverage(bench, f"rank: {name}", rank_coverage(draw, DATASETS, bench.seed))
    judges(bench)
    if DATA.is_dir():
        for name, rows in (("all rows", slice(None)), ("held-back rows", slice(1, None, 2))):
            ours, votes = redux_precision(DATA, rows)
            work = f"suspects: average precision on MMLU-Redux, {name}"
            bench.figure(work, f"{ours:.3f}", f"votes: {votes:.3f}", 1.05, ours >= 1.05 * votes)


def coverage(bench: Bench, work: str, share: float, peer: str = "") -> None:
    """The goal is missed if the share is two of its standard errors short."""
    error = (0.94 * 0.06 / DATASETS) ** 0.5
    bench.figure(work, f"covers {share:.1%}", peer, "94% ± 1.5", share >= 0.94 - 2 * error)


def judges(bench: Bench) -> None:
    try:
        from ppi_py import ppi_mean_ci
    except ImportError:
        ppi_mean_ci = None

    def peer(*scores):
        with warnings.catch_warnings(action="ignore"):
            return np.ravel(ppi_mean_ci(*scores, alpha=0.05))

    for name in JUDGES:
        for labels in (30, 100, 300):
            found = corrections(name, labels, DATASETS, bench.seed, ppi_mean_ci and peer)
            covered, width = found["ours"]
            others = f"{width / found['alone'][1]:.2f} times the width of the trusted scores alone"
            if "peer" in found:
                theirs = found["peer"]
                others += f", {width / theirs[1]:.2f} of ppi-python's, which covers {theirs[0]:.1%}"
            coverage(bench, f"correction from {labels} labels: {name}", covered, others)


def commands(bench: Bench) -> None:
    """Half of the pairs are close, which is the slow case. The usual size has 12,000 items."""
    ledger, draw = Ledger.init(bench.folder), np.random.default_rng(bench.seed)
    runs = RUNS if bench.size <= 100_000 else RUNS // 10
    items = bench.size * 12 // 100
    ease, answers = draw.normal(0, 1, items), draw.integers(0, 4, items)
    rows = ({"item": n, "group": n // 130, "answer": "ABCD"[answers[n]]} for n in range(items))
    ledger.append("items", rows)
    for number in range(runs):
        knows = ease + draw.normal(number / runs / 4, 1, items) > 0
        said = np.where(knows, answers, draw.integers(0, 4, items)).tolist()
        rows = ({"item": n, "prediction": "ABCD"[choice]} for n, choice in enumerate(said))
        ledger.append("results", rows, run=f"run {number}", scorer="exact")
    listing, ranking = (bench.command("ledger", name) for name in ("runs", "rank"))
    bench.compare(f"rank, {runs} runs of {items:,} items", ranking, "ledger runs", listing, 1 / 3)
    bench.timed("suspects, the same", bench.command("ledger", "suspects"))
