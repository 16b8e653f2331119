"""What moved from one version of a split to the next."""

from evalledger.quoting import command
from evalledger.report.page import Badge, Exhibit, Tile
from evalledger.report.splits import in_order, in_pools, spelled, split_name
from evalledger.report.tiles import MOST_COLUMNS, heat_map, largest
from evalledger.report.wording import counted
from evalledger.workflows.report.splits import Revision


def moves(revision: Revision, pin: str | None) -> Exhibit:
    before, after, moved = revision.before, revision.after, revision.moves
    sources, cut_sources = _pools(before.freeze.sizes, any(old is None for old, _ in moved))
    targets, cut_targets = _pools(after.freeze.sizes, any(new is None for _, new in moved))

    def leaving(pool: str | None) -> int:
        return sum(count for (old, _), count in moved.items() if old == pool)

    def tile(old: str | None, new: str | None) -> Tile:
        items = in_pools(after, new or "", also=[f"{before.handle}/{old or ''}"])
        if old is not None and old == new:
            return Tile(f"{before.freeze.sizes[old] - leaving(old):,}", 0.25, "muted", items)
        if count := moved.get((old, new)):
            held = old is not None and old == before.freeze.held_out
            weight = count / max(moved.values())
            return Tile(f"{count:,}", weight, "warn" if held else "accent", items)
        return Tile("0", tone="muted")

    exposed = leaving(before.freeze.held_out) if before.freeze.held_out else 0
    plot = heat_map(
        f"In {before.ref} \\ In {after.ref}",
        [pool or "(new)" for pool in sources],
        [pool or "(gone)" for pool in targets],
        [[tile(old, new) for new in targets] for old in sources],
    )
    added, removed = leaving(None), sum(n for (_, new), n in moved.items() if new is None)
    changes = [
        f"{key} went from {spelled(change.before)} to {spelled(change.after)}"
        for key, change in revision.parameters.items()
    ]
    return Exhibit(
        f"What moved from {split_name(before)} to {split_name(after)}",
        f"{counted(sum(moved.values()) - added - removed, 'item')} moved, {added:,} added and "
        f"{removed:,} removed.",
        [command("diff", before.handle, after.handle, at=pin)],
        [plot],
        f"Grey items stayed{', and amber ones left the held-out pool' * bool(exposed)}.",
        badges=[Badge(f"{exposed:,} left {before.freeze.held_out}", "warn")] * bool(exposed),
        notes=[
            f"Parameters: {'; '.join(changes) or 'the same, so the facts changed'}.",
            *[f"Reason given: {after.reason}"] * bool(after.reason),
            *dict.fromkeys(cut_sources + cut_targets),
        ],
    )


def _pools(sizes: dict[str, int], outside: bool) -> tuple[list[str | None], list[str]]:
    pools, cut = largest([(pool, sizes[pool]) for pool in in_order(sizes)], MOST_COLUMNS, "pools")
    return [*pools, *[None] * outside], cut
