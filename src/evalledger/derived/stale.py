"""A derived fact that its inputs have left behind."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalledger.errors import Refused


@dataclass(frozen=True)
class Stale:
    kind: str
    """`split`, `gold`, `difficulty`, or the command of a figure."""
    name: str
    cause: str
    renew: str
    """The command that brings it up to date."""

    def __str__(self) -> str:
        verb = "Withdraw" if self.renew.startswith("ledger retract") else "Renew"
        return f"The {self.kind} {self.name} is stale: {self.cause}. {verb} it with `{self.renew}`."


def refuse_stale(facts: Iterable[Stale | None]) -> None:
    """For a command that would build on these facts."""
    for fact in filter(None, facts):
        raise Refused(f"{fact} Nothing was written.", stale=[fact])
