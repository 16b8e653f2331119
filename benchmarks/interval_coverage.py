"""How often the default intervals cover the truth, and how often tests find what is not there.

    python benchmarks/interval_coverage.py [--datasets N] [--seed N] [WORD]...

Prints a row for each case whose family or name holds one of the words, and exits 1 if one misses
its level by more than chance explains. The data is synthetic and seeded. `CR2` is the usual
cluster-robust interval on the same data, and `Width` is ours over its.
"""

import argparse
import math
import sys
import zlib

import numpy as np
from coverage_cases import agreement, comparisons, figures, means, planning
from coverage_cases.scores import Case

FAMILIES = {
    "means": means,
    "comparisons": comparisons,
    "figures": figures,
    "agreement": agreement,
    "power": planning,
}
MOST_MISSED = {"covers": 0.06, "errs": 0.055}


def simulate(case: Case, datasets: int, seed: int) -> tuple[list[str], bool]:
    """The cells of the case's row, and whether it kept its level."""
    state = np.random.RandomState([seed, zlib.crc32(case.name.encode())])
    outcomes = [case.draw(state) for _ in range(datasets)]
    hits = [one.hit for one in outcomes if one.hit is not None]
    peers = [one.peer for one in outcomes if one.peer is not None]
    widths = [one.widths for one in outcomes if one.widths]
    cells = [
        case.name,
        f"{case.kind} {np.mean(hits):.1%}" if hits else "",
        f"{1 - len(hits) / datasets:.0%}" if len(hits) < datasets else "",
        f"{np.mean(peers):.1%}" if peers else "",
        f"{np.divide(*np.mean(widths, axis=0)):.2f}" if widths else "",
    ]
    if case.kind not in MOST_MISSED or not hits:
        return cells, True
    missed, most = np.mean(hits), MOST_MISSED[case.kind]
    missed = 1 - missed if case.kind == "covers" else missed
    return cells, missed <= most + 2 * math.sqrt(most * (1 - most) / len(hits))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    print("| Case | Result | Undefined | CR2 | Width |\n" + "| --- " * 5 + "|")
    failed = 0
    for family, module in FAMILIES.items():
        for case in module.CASES:
            if any(word in f"{family}: {case.name}" for word in options.words or [""]):
                cells, kept = simulate(case, options.datasets, options.seed)
                print(f"| {' | '.join(cells)} |{'' if kept else ' MISSED'}", flush=True)
                failed += not kept
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
