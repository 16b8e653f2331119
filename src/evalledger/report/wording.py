"""Numbers and times, as the commands, the report and the viewer all write them."""

from collections.abc import Mapping, Sequence
from typing import Any


def number(value: float | None, sign: str = "") -> str:
    """Four places, or three digits of a figure as small as a cost can be."""
    if value is None:
        return "undefined"
    return format(value, sign + (".2e" if 1e-10 < abs(value) < 5e-4 else "z.4f"))


def percentile(percent: float) -> str:
    return "Median" if percent == 50 else f"p{percent:g}"


def span(ends: Sequence[float | None] | None) -> str:
    return f"[{', '.join(map(number, ends))}]" if ends else ""


def estimate(
    value: float | None, ci: Sequence[float] | None, reason: str | None = None, sign: str = ""
) -> str:
    because = f": {reason}" if reason else ""
    if value is None:
        return f"undefined{because}"
    return f"{number(value, sign)} {span(ci) or f'(no interval{because})'}"


def p_value(value: float | None, least: float = 1e-12) -> str:
    return "undefined" if value is None else f"<{least:g}" if value < least else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def moment(time: str) -> str:
    return f"{time[:10]} {time[11:16]}"


def on_pool(figure: Mapping[str, Any]) -> str:
    return f" on {figure['split']} {figure['pool']}" if figure.get("pool") else ""


def method(figure: Mapping[str, Any]) -> str:
    level = f"{100 * figure['confidence']:g}%"
    if figure["interval"] != "percentile":
        return f"{level} intervals over groups."
    draws = f"{figure['iterations']:,} draws, seed {figure['seed']}"
    return f"{level} percentile intervals over groups; {draws}."


def scores(values: Sequence[float | None]) -> str:
    """An item's, one for each repetition."""
    return " ".join("missing" if value is None else f"{value:.4g}" for value in values)


def excerpt(text: str | None, most: int) -> str:
    """The start of a text, on one line. Never for a name: those may differ only at their ends."""
    line = " ".join((text or "")[: 4 * most].split())
    return line if len(line) <= most else f"{line[:most]}…"
