"""Run the benchmarks: `python benchmarks [AREA...] [--size ROWS] [--seed N] [--repeats N]`."""

import argparse
import importlib
import secrets
import warnings
from pathlib import Path

from harness import run_area

from evalledger import LedgerWarning

AREAS = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)

parser = argparse.ArgumentParser(description="Time each feature beside its peer.")
parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
parser.add_argument(
    "--size", type=int, action="append", help="rows; 100,000 and 1,000,000 if left out"
)
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()
if unknown := set(options.areas) - set(AREAS):
    parser.error(f"there is no area {min(unknown)}")

warnings.simplefilter("ignore", LedgerWarning)  # the data is stale or held out on purpose
missed = []
for area in options.areas or AREAS:
    for size in options.size or (100_000, 1_000_000):
        print(f"\n## {area}, size {size:,}, seed {options.seed}\n")
        run = importlib.import_module(f"bench_{area}").run
        missed += (
            f"{work} ({size:,})" for work in run_area(run, size, options.seed, options.repeats)
        )
print(f"\nGoals missed: {'; '.join(missed) or 'none'}")
