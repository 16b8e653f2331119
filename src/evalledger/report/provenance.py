"""What every figure says of itself, wherever it is shown."""

from evalledger.quoting import command
from evalledger.report.page import Badge, Tone
from evalledger.report.wording import counted, method, moment
from evalledger.workflows.report.figures import ShownFigure


def commands(figure: ShownFigure, pin: str | None) -> list[str]:
    """None of these writes to the store."""
    if figure.time:
        return [command("reproduce", figure.fingerprint[:12], out="reproduced", at=pin)]
    return [command(figure.command, *figure.arguments, **figure.params, at=pin)]


def verdict(text: str, tone: Tone, figure: ShownFigure) -> Badge:
    """Green is kept for what holds now, with nothing to be said against it."""
    if figure.stale:
        return Badge(f"was {text}")
    if figure.cautions and tone == "good":
        return Badge(f"{text}, with caution", "warn")
    return Badge(text, tone)


def standing(figure: ShownFigure) -> list[Badge]:
    return [
        *[Badge("stale", "warn")] * bool(figure.stale),
        *[Badge(counted(figure.looks, "look"))] * bool(figure.looks),
        *[Badge(f"{figure.seen:,} seen", "warn")] * bool(figure.seen),
    ]


def cautions(figure: ShownFigure) -> list[str]:
    return [*[str(figure.stale)] * bool(figure.stale), *figure.cautions]


def provenance(figure: ShownFigure) -> str:
    """When and how it was made."""
    parts = [f"Recorded {moment(figure.time)} UTC."] if figure.time else []
    if "iterations" in (how := figure.params.get("resampling", figure.result)):
        parts.append(method(how))
    if figure.params.get("without_held_out"):
        parts.append("Held-out items are left out.")
    if figure.earlier:
        parts.append(f"It was recorded {counted(len(figure.earlier), 'other time')}.")
    return " ".join(parts)
