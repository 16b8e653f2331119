"""A split's pools, its coverage, and how well its held-out pool stands for the whole."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalledger.derived.stale import Stale
from evalledger.events.encoding import compact_json
from evalledger.quoting import command
from evalledger.report.page import Address, Badge, Exhibit, Link, Mark, PageTable, Tile, to
from evalledger.report.tiles import MOST_COLUMNS, MOST_ROWS, heat_map, largest
from evalledger.report.wording import counted
from evalledger.workflows.report.splits import SplitOverview

_Cell = Mapping[str, Any]
_MEASURES = {
    "accuracy": "the baseline's accuracy",
    "bucket 0": "groups with none wrong",
    "bucket 1": "groups up to 1/3 wrong",
    "bucket 2": "groups up to 2/3 wrong",
    "bucket 3": "groups over 2/3 wrong",
}


def splits(
    current: Sequence[SplitOverview], stale: Sequence[Stale], pin: str | None
) -> Iterator[Exhibit]:
    for split in current:
        audit = command("audit", split.ref, at=pin)
        if split.contested:
            audit = command("audit", fingerprint=split.handle, at=pin)
        yield _pools(split, audit, [s for s in stale if (s.kind, s.name) == ("split", split.ref)])
        report, listing = split.freeze.report, audit.replace("audit", "audit --json", 1)
        if "deviations" in report:
            diagnosed = any(cell["error_type"] for cell in report["cells"])
            yield _cells(split, listing) if diagnosed else _by_pool(split, listing, "Type")
            shares = [
                (_MEASURES.get(each["measure"], each["measure"]), each["test"], each["all"])
                for each in report["deviations"]
            ]
            yield _shares(split, "test", shares, listing)
        elif len(report.get("cells", ())) > 1:
            yield _by_pool(split, listing, "Stratum")
            pool = split.freeze.held_out or in_order(split.freeze.sizes)[-1]
            yield _shares(split, pool, _stratum_shares(split, pool), listing)


def split_name(split: SplitOverview) -> str:
    return f"{split.ref} ({split.handle})" if split.contested else split.ref


def in_order(pools: Mapping[str, int]) -> list[str]:
    usual = {"train": -3, "public": -2, "val": -1, "test": 1, "hidden": 2}
    return sorted(pools, key=lambda pool: (usual.get(pool, 0), pool))


def in_pools(
    split: SplitOverview, *pools: str, cell: str | None = None, also: Sequence[str] = ()
) -> Address:
    places = [*(f"{split.handle}/{pool}" for pool in pools), *also]
    return to("items", dataset=split.freeze.dataset, within=places, cell=cell)


def _pools(split: SplitOverview, audit: str, stale: list[Stale]) -> Exhibit:
    freeze, total = split.freeze, sum(split.freeze.sizes.values())
    rows = [
        (
            pool + " (held out)" * (pool == freeze.held_out),
            Link(freeze.sizes[pool], in_pools(split, pool)),
            f"{freeze.sizes[pool] / total:.1%}",
            freeze.report["groups"][pool],
        )
        for pool in in_order(freeze.sizes)
    ]
    exposure = split.exposure
    looks = counted(exposure.looks, "look") if exposure.looks else "no look"
    settings = ", ".join(f"{key} {spelled(value)}" for key, value in sorted(freeze.config.items()))
    return Exhibit(
        f"Split {split_name(split)}",
        f"{counted(total, 'item')} of the dataset {freeze.dataset}, "
        f"frozen as {freeze.fingerprint[:12]}.",
        [audit],
        [PageTable(["Pool", "Items", "Share", "Groups"], rows)],
        badges=[
            *[Badge(f"{looks} at {freeze.held_out}")] * bool(freeze.held_out),
            *[Badge(f"{exposure.seen:,} seen", "warn")] * bool(exposure.seen),
            *[Badge("stale", "warn")] * bool(stale),
        ],
        cautions=[*exposure.warnings, *map(str, stale)],
        notes=[f"Parameters: {settings}."],
        answer=", ".join(f"{freeze.sizes[p]:,} {p}" for p in in_order(freeze.sizes)[:4]),
        to=to("splits"),
    )


def spelled(value: Any) -> str:
    return "unset" if value is None else value if isinstance(value, str) else compact_json(value)


def _total(cell: _Cell) -> int:
    return int(sum(cell["pools"].values()))


def _covered(split: SplitOverview) -> Badge:
    report = split.freeze.report
    if "cells_reachable" in report:
        some, every, what = report["cells_covered"], report["cells_reachable"], "cells covered"
    else:
        some = sum(all(cell["pools"].values()) for cell in report["cells"])
        every, what = len(report["cells"]), "strata in every pool"
    return Badge(f"{some:,} of {every:,} {what}", "good" if some == every else "warn")


def _cells(split: SplitOverview, audit: str) -> Exhibit:
    report = split.freeze.report
    cells = {(cell["type"], cell["error_type"]): cell for cell in report["cells"]}
    types, cut_types = largest([(t, _total(c)) for (t, _), c in cells.items()], MOST_ROWS, "types")
    errors, cut_errors = largest(
        [(e, _total(c)) for (_, e), c in cells.items()], MOST_COLUMNS, "error types"
    )
    taken = {key: _total(cell) - cell["pools"]["test"] for key, cell in cells.items()}
    most = max(taken.values())

    def tile(key: tuple[str, str]) -> Tile:
        if not _total(cells[key]):
            return Tile("–", tone="muted")
        text = f"{taken[key]:,}/{_total(cells[key]):,}"
        items = in_pools(split, *split.freeze.sizes, cell=cells[key]["cell"])
        if not taken[key]:
            return Tile(text, 0.6, "warn", items)
        return Tile(text, taken[key] / most, to=items)

    tiles = [[tile((t, e)) for e in errors] for t in types]
    return Exhibit(
        f"Cell coverage of {split_name(split)}",
        "The baseline's failures that train and val hold, out of all in each cell. "
        "A dash is a cell with none.",
        [audit],
        [heat_map("Type \\ Error type", types, errors, tiles)],
        "Amber is one that only test has." * (_covered(split).tone == "warn"),
        badges=[_covered(split)],
        notes=cut_types + cut_errors,
    )


def _by_pool(split: SplitOverview, audit: str, row: str) -> Exhibit:
    cells = {cell["cell"]: cell for cell in split.freeze.report["cells"]}
    sizes = split.freeze.sizes
    names, cut_names = largest([(name, _total(c)) for name, c in cells.items()], MOST_ROWS, "rows")
    pools, cut_pools = largest([(p, sizes[p]) for p in in_order(sizes)], MOST_COLUMNS, "pools")
    most = max(cells[name]["pools"][pool] / sizes[pool] for name in names for pool in pools) or 1

    def tile(name: str, pool: str) -> Tile:
        if count := cells[name]["pools"][pool]:
            items = in_pools(split, pool, cell=name)
            return Tile(f"{count:,}", count / sizes[pool] / most, to=items)
        return Tile("0", 0.6, "warn")

    tiles = [[tile(name, pool) for pool in pools] for name in names]
    return Exhibit(
        f"Cell coverage of {split_name(split)}",
        f"{'Items' if row == 'Stratum' else 'Failures'} of each {row.lower()} in each pool.",
        [audit],
        [heat_map(f"{row} \\ Pool", names, pools, tiles)],
        "Shade is the share of the pool, so a balanced row has one shade. Amber is empty.",
        badges=[_covered(split)],
        notes=cut_names + cut_pools,
    )


def _stratum_shares(split: SplitOverview, pool: str) -> list[tuple[str, float, float]]:
    sizes = split.freeze.sizes
    return [
        (cell["cell"], cell["pools"][pool] / sizes[pool], _total(cell) / sum(sizes.values()))
        for cell in split.freeze.report["cells"]
    ]


def _shares(
    split: SplitOverview, pool: str, shares: Sequence[tuple[str, float, float]], audit: str
) -> Exhibit:
    apart = [(at, abs(own - whole)) for at, (_, own, whole) in enumerate(shares)]
    kept, cut = largest(apart, MOST_ROWS, "differences")
    rows = [
        (name, Mark(own, other=whole), f"{own:.1%}", f"{whole:.1%}", f"{100 * (own - whole):+z.1f}")
        for name, own, whole in map(shares.__getitem__, kept)
    ]
    return Exhibit(
        f"Shares in {pool} against the whole dataset, {split_name(split)}",
        "The two are at most "
        f"{100 * max(distance for _, distance in apart):.1f} percentage points apart.",
        [audit],
        [PageTable(["Share", "", pool, "Whole dataset", "Points apart"], rows, percent=True)],
        f"The dot is {pool}, and the ring the whole dataset.",
        notes=cut,
    )
