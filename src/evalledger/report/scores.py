"""A run's mean, and a suite's."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalledger.report.page import Address, Exhibit, Link, Mark, PageTable, TableCell, to
from evalledger.report.provenance import cautions, commands, provenance, standing
from evalledger.report.wording import counted, estimate, number, on_pool, percentile, span
from evalledger.workflows.report.figures import ShownFigure

Mean = Mapping[str, Any]
"""It has `mean`, `ci`, `planned` and `missing`, and perhaps `ci_reason`, `bounds` and
`planned_ci`."""
BAND = "A band shows how far missing trials could move a mean."


def in_pool(figure: ShownFigure) -> dict[str, str]:
    """What keeps a list of items to the figure's pool."""
    found = figure.params | figure.result
    return {"within": f"{found['split']}/{found['pool']}"} if found.get("pool") else {}


def mark_of(row: Mean) -> Mark:
    return Mark(row["mean"], row["ci"], row.get("bounds") if row["missing"] else None)


def over_plan(row: Mean) -> str:
    """With trials missing, a mean's own interval is only that of the worst case."""
    ends = row.get("planned_ci") if row["missing"] else None
    return f", over the plan {span(ends)}" if ends else ""


def why_undefined(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    reasons = dict.fromkeys(row.get("ci_reason") for row in rows if not row["ci"])
    return [f"Where there is no interval, {reason}." for reason in reasons if reason][:3]


def _means(
    heading: str, rows: Sequence[tuple[str, Mean, Address | None]], overall: float | None = None
) -> PageTable:
    missing = any(row["missing"] for _, row, _ in rows)

    def cells(name: str, row: Mean, items: Address | None) -> list[TableCell]:
        found: list[TableCell] = [name, mark_of(row), estimate(row["mean"], row["ci"])]
        found.append(Link(row["planned"], items))
        if missing:
            lost = items and items.page == "items" and row["missing"]
            gaps = to("items", **items.query, outcome="missing") if items and lost else None
            found += [Link(row["missing"], gaps), span(mark_of(row).bounds)]
            found.append(span(row.get("planned_ci") if row["missing"] else None))
        return found

    header = [heading, "", "Mean", "Trials", *["Missing", "Bounds", "Over plan"] * missing]
    lines = [overall] if overall is not None and len(rows) > 1 else []
    return PageTable(header, [cells(*each) for each in rows], lines=lines)


def _others(found: Mapping[str, Any]) -> PageTable:
    named = {"Accuracy": found["accuracy"], "Macro F1": found["macro_f1"], "ECE": found["ece"]}
    if named["Accuracy"] and named["Accuracy"]["value"] == found["mean"]:
        del named["Accuracy"]
    if corrected := found.get("corrected"):
        named[f"Mean, corrected with {corrected['trusted']}"] = corrected
        sample = f"{corrected['trusted']} alone, on {counted(corrected['sampled'], 'item')}"
        gaps = f", {counted(corrected['missing'], 'trial')} missing" * bool(corrected["missing"])
        named[sample + gaps] = corrected["alone"]
    named |= {percentile(each["percent"]): each for each in found.get("percentiles", ())}
    named |= {f"pass@{each['k']}": each for each in found["pass_at_k"]}
    named |= {f"pass^{each['k']}": each for each in found["pass_hat_k"]}
    rows = [(name, estimate(e["value"], e["ci"])) for name, e in named.items() if e]
    return PageTable(["Measure", "Value and interval"], rows)


def score(figure: ShownFigure, pin: str | None) -> Exhibit:
    found, run = figure.result, figure.result["run"]
    scope = {"run": run, **in_pool(figure)}
    tasks = [(task["task"], task, to("run", name=task["run"])) for task in found.get("tasks", ())]
    rows = [("Overall", found, None if tasks else to("items", **scope)), *tasks]
    for part in found["by"]:
        prefix = f"{part['attribute']} " * (len(found["by"]) > 1)
        for each in part["strata"]:
            items = to("items", **scope, where=f"{part['attribute']}={each['value']}")
            rows.append((prefix + (each["value"] or "(blank)"), each, None if tasks else items))
    by = " and ".join(part["attribute"] for part in found["by"])
    mean = "mean" if found["aggregate"] == "micro" else f"{found['aggregate']} mean"
    fixed = found.get("corrected")
    lower = " Lower is better." * (found.get("better") == "lower")
    logged = [
        f"Its file gives {each['name']} as {number(each['value'])}"
        + f": {each['why']}" * bool(each["why"])
        + "."
        for each in found.get("logged", ())
    ]
    return Exhibit(
        f"{run}{on_pool(figure.params)}{', as recorded' * bool(figure.time)}",
        f"The {mean} {found['metric'].replace('_', ' ')}{f', and by {by}' * bool(by)}.{lower}",
        commands(figure, pin),
        [_means(by or "Of", rows, found["mean"]), _others(found)],
        _key(rows),
        badges=standing(figure),
        cautions=cautions(figure),
        notes=[*logged, *excluded(found), *why_undefined([r[1] for r in rows]), provenance(figure)],
        answer=estimate(found["mean"], found["ci"])
        + over_plan(found)
        + (f", corrected {estimate(fixed['value'], fixed['ci'])}" if fixed else ""),
        to=to("run", name=run),
    )


def suite(figure: ShownFigure, pin: str | None) -> Exhibit:
    found = figure.result
    rows: list[tuple[str, Mean, Address | None]] = [("Overall", found, None)]
    for part in found["parts"]:
        name = " / ".join(filter(None, (part["task"], part["subtask"], part["run"])))
        rows.append((name, part, to("run", name=part["run"]) if part["run"] else None))
    return Exhibit(
        f"Suite {found['suite']} {found['version']} on {found['pool']}, as recorded",
        f"The {found['aggregation']} mean of the suite, and each task's with its run.",
        commands(figure, pin),
        [_means("Task", rows, found["mean"])],
        _key(rows),
        badges=standing(figure),
        cautions=cautions(figure),
        notes=[*why_undefined([row for _, row, _ in rows]), provenance(figure)],
        answer=estimate(found["mean"], found["ci"]),
    )


def excluded(found: Mapping[str, Any]) -> list[str]:
    count = found.get("excluded") or 0
    return [f"{count:,} excluded item(s) count for no run."] * bool(count)


def _key(rows: Sequence[tuple[str, Mean, Address | None]]) -> str:
    line = "The upright line is the overall mean. " * (len(rows) > 1)
    return line + BAND * any(row["missing"] for _, row, _ in rows)
