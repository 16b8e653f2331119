"""How commands grow with a store's history: each shape at N and at ten times that."""

import random
import time
from statistics import median

from harness import Bench, Timing

from evalledger import Ledger

SECRET = "synthetic-password"


def rows_of(count: int, draw: random.Random) -> list[dict[str, object]]:
    return [{"id": f"q{n:06}", "score": draw.random()} for n in range(count)]


def growth(bench: Bench, work: str, small: float, large: float, unit: str, most: float) -> None:
    ratio = large / small
    figures = f"{small:.3g} {unit}, then {large:.3g} {unit}"
    bench.figure(work, figures, f"{ratio:.1f} times", f"at most {most}", ratio <= most)


def corrections(bench: Bench) -> None:
    ledger, draw, count = Ledger.init(bench.folder / "fixed"), random.Random(bench.seed), 1000
    ledger.append("results", rows_of(count, draw), run="a")
    appends, shows = {}, {}
    for number in range(1, 102):
        rows = [row | {"score": number % 2} for row in rows_of(count, draw)]
        start = time.perf_counter()
        ledger.append("results", rows, run="a", supersede=True)
        appends[number] = time.perf_counter() - start
        if number in (10, 100):
            shows[number] = bench.call(lambda: ledger.show("q000007", item=True)).seconds
    tenth, hundredth = (median(appends[n + step] for step in (-1, 0, 1)) for n in (10, 100))
    growth(bench, "append --supersede: 10th and 100th correction", tenth, hundredth, "s", 12)
    growth(bench, "show --item: 10 and 100 corrections", shows[10], shows[100], "s", 12)


def runs(bench: Bench) -> None:
    ledger, draw = Ledger.init(bench.folder / "runs"), random.Random(bench.seed)
    few, timings = max(bench.size // 10_000, 1), list[Timing]()
    for number in range(1, 10 * few + 1):
        ledger.append("results", rows_of(2000, draw), run=f"r{number}")
        if number in (few, 10 * few):
            store = ["--store", ledger.store.root]
            timings.append(bench.command("ledger", "verify", *store, repeats=1))
    small, large = timings
    shape = f"{few:,} and {10 * few:,} runs of 2,000 items"
    growth(bench, f"verify: {shape}", small.seconds, large.seconds, "s", 12)
    growth(bench, f"its memory: {shape}", small.peak_mb or 1, large.peak_mb or 1, "MB", 1.5)
    ledger.append("results", [{"id": "q000001", "score": 1, "trace": SECRET}], run="leaky")
    erase = ["erase", "--text", SECRET, "--reason", "benchmark", "--yes", *store]
    bench.timed("erase one trace among those", bench.command("ledger", *erase, repeats=1))


def run(bench: Bench) -> None:
    corrections(bench)
    runs(bench)
