"""Freezing gold labels, and making the frozen files again from the events they came from."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import msgspec

from evalledger.derived.freezing import Freezing, Remade, sha256s
from evalledger.errors import Conflict, InputError, Refused
from evalledger.events.gold import GoldFreeze, GoldVersion
from evalledger.quoting import command
from evalledger.state.annotations import find_labels, rubric_names
from evalledger.state.snapshot import State
from evalledger.state.versions import GOLDS, Frozen
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.labels.gold import Gold, gold_labels
from evalledger.workflows.labels.gold_summary import LAYOUT, GoldSummary, summarise
from evalledger.writers.outputs import check_folder, json_bytes, write_outputs


@operation
def gold(
    ledger: Workspace,
    *,
    dataset: str | None = None,
    rubric: str | None = None,
    components: Mapping[str, str] | None = None,
    freeze: bool = False,
    supersede: bool = False,
    out: str | Path | None = None,
    at: str | None = None,
) -> GoldSummary:
    """Count the gold labels. `freeze` records them as a version and writes its files to `out`.

    `supersede` settles a version that merged copies both made, instead of adding one.
    """
    if supersede and not freeze:
        raise InputError("--supersede settles frozen versions, so it goes with --freeze.")
    if freeze and at is not None:
        raise InputError("The past cannot be frozen. `ledger reproduce` rebuilds a past freeze.")
    if out:
        check_folder(Path(out), ledger.store)
    if freeze:
        return _freeze(ledger, dataset, rubric, components, Path(out) if out else None, supersede)
    found, summary = _current(ledger.state(at), dataset, rubric, components)
    if out:
        _write(Path(out), frozen_files(found, summary))
    return replace(summary, out=str(out) if out else None)


def _current(
    state: State, dataset: str | None, rubric: str | None, components: Mapping[str, str] | None
) -> tuple[Gold, GoldSummary]:
    """Components that are not given are those of the latest freeze."""
    gold = gold_labels(state, dataset, rubric)
    latest = GOLDS.latest(state, gold.source.dataset)
    summary = summarise(state, gold, _inherited(latest) if components is None else components)
    if [each.freeze.fingerprint for each in latest] == [summary.fingerprint]:
        summary = replace(summary, ref=latest[0].ref)
    return gold, summary


def _inherited(latest: list[Frozen[GoldVersion, GoldFreeze]]) -> dict[str, str]:
    components: dict[str, str] = {}
    for each in latest:
        for name, version in each.freeze.components.items():
            if components.setdefault(name, version) != version:
                raise Refused(
                    f"Merged copies each made {each.ref}, with the component '{name}' at "
                    f"{components[name]} and at {version}. Give each that holds now with "
                    "--component NAME=VERSION."
                )
    return components


def _freeze(
    ledger: Workspace,
    dataset: str | None,
    rubric: str | None,
    components: Mapping[str, str] | None,
    out: Path | None,
    settle: bool,
) -> GoldSummary:
    with ledger.write("Freeze gold labels") as tx:
        gold, summary = _current(tx.state, dataset, rubric, components)
        if not gold.rows:
            raise Refused(
                "No item has a gold label yet, so there is nothing to freeze. "
                "`ledger disagreements` lists what needs a ruling."
            )
        folder = out or ledger.store.root.parent / "frozen" / f"gold-{quote(summary.dataset, '')}"
        _refuse_other_manifest(folder)
        files = frozen_files(gold, summary)
        latest = GOLDS.latest(tx.state, summary.dataset)
        version = GOLDS.point(tx, summary.dataset, summary.fingerprint, settle=settle)
        tx.message = f"Freeze {version.ref}"
        tx.add(
            GoldFreeze(
                fingerprint=summary.fingerprint,
                dataset=summary.dataset,
                rubric=summary.rubric,
                components=summary.components,
                files=sha256s(files),
            )
        )
        if latest and summary.ref is None:
            summary = replace(
                summary, moved=_moved(_as_frozen(tx.state, latest[0].freeze)[0], gold)
            )
    write_outputs(folder, files)
    return replace(summary, ref=version.ref, out=str(folder), commit=tx.commit)


def frozen_files(gold: Gold, summary: GoldSummary) -> dict[str, bytes]:
    columns = [gold.rows[name] for name in ("item", "group", "label", "consensus")]
    labels = msgspec.json.Encoder().encode_lines(map(_Line, *columns))
    shown = "fingerprint dataset rubric components items labels consensus annotators arbiters"
    manifest = {name: getattr(summary, name) for name in shown.split()}
    manifest |= {
        "layout": LAYOUT,
        "labelled_by": summary.labelled_by,
        "unresolved": gold.unresolved,
        "gold_sha256": sha256(labels).hexdigest(),
    }
    if gold.terms.extends:
        manifest["by_rubric"] = summary.by_rubric
    return {"gold.jsonl": labels, "manifest.json": json_bytes(manifest)}


class _Line(msgspec.Struct, gc=False):
    item: str
    group: str
    label: str
    consensus: str


def _as_frozen(state: State, freeze: GoldFreeze) -> tuple[Gold, GoldSummary]:
    basis = state.basis_of(freeze)
    gold = gold_labels(basis, freeze.dataset, freeze.rubric)
    return gold, summarise(basis, gold, freeze.components)


def _moved(before: Gold, after: Gold) -> dict[str, int]:
    old, new = (dict(zip(g.rows["item"], g.rows["label"], strict=True)) for g in (before, after))
    return {
        "added": len(new.keys() - old.keys()),
        "removed": len(old.keys() - new.keys()),
        "relabelled": sum(old.get(item, label) != label for item, label in new.items()),
    }


def _refuse_other_manifest(folder: Path) -> None:
    if (folder / "manifest.json").exists() and not (folder / "gold.jsonl").exists():
        raise InputError(
            f"{folder} holds a manifest.json that is not of gold labels. Choose another --out."
        )


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    _refuse_other_manifest(folder)
    write_outputs(folder, files)


def _rubric_now(state: State, freeze: GoldFreeze) -> str:
    """The freeze's own, unless a version that extends it has been declared since."""
    with suppress(InputError, Conflict):
        latest = find_labels(state, freeze.dataset)
        extended = [terms.version for terms in latest.lineage(state)[:-1]]
        if freeze.rubric in extended and latest.rubric not in rubric_names(
            state.basis_of(freeze), freeze.dataset
        ):
            return latest.rubric
    return freeze.rubric


def _fingerprint(state: State, freeze: GoldFreeze) -> str:
    gold = gold_labels(state, freeze.dataset, _rubric_now(state, freeze))
    return summarise(state, gold, freeze.components).fingerprint


GOLD_FREEZING = Freezing(
    kind="gold",
    versions=GOLDS,
    fingerprint=_fingerprint,
    remake=lambda state, freeze: Remade(frozen_files(*_as_frozen(state, freeze))),
    write=_write,
    renew=lambda state, frozen: command(
        "gold", freeze=True, dataset=frozen.freeze.dataset, rubric=_rubric_now(state, frozen.freeze)
    ),
)
