"""Turning sorted rows of one kind and scope into staged segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, Protocol

from evalledger.errors import InputError, Refused
from evalledger.events.batch import ORIGIN, Batch, Row, ascending
from evalledger.events.validation import InvalidCell, validated
from evalledger.state.history import History
from evalledger.state.liveness import same_value, value_of
from evalledger.state.reconcile import Clash, Outcome, Policy, reconcile
from evalledger.state.rivals import describe_key, describe_values
from evalledger.state.window import joined
from evalledger.store.segments import MOST_ROWS, pack_segments
from evalledger.store.staging import Staging

_DESCRIBED, _NAMED = 5, 50


class Origins(Protocol):
    """What a writer needs to know of the files that its rows came from."""

    @property
    def on_repeat(self) -> str | None: ...

    def where(self, origin: int) -> str: ...

    def repeat_advice(self, first: Row, second: Row) -> str: ...


class Offences:
    """Counts every offending row, names the first ones, and describes what fits a screen."""

    def __init__(self) -> None:
        self.count = 0
        self.lines: list[str] = []
        self.leads: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.count)

    def add(self, lead: str, line: str) -> None:
        self.count += 1
        if len(self.lines) < _DESCRIBED:
            self.lines.append(line if len(line) <= 155 else f"{line[:105]} ... {line[-45:]}")
        if len(self.leads) < _NAMED:
            self.leads.append(lead)

    def __str__(self) -> str:
        more = [f"and {self.count - len(self.lines):,} more"] if self.count > _DESCRIBED else []
        return "".join(f"\n  {line}" for line in self.lines + more) + "\n"


class Writer:
    """Takes batches whose leads ascend from one batch to the next, and never divide a lead."""

    def __init__(
        self, history: History, staged: Staging, policy: Policy, origins: Origins | None
    ) -> None:
        self.history = history
        self.kind = history.kind
        self.added = self.corrections = 0
        self.clashes, self.outdated = Offences(), Offences()
        self._repeats = Offences()
        self._staged = staged
        self._policy = policy
        self._origins = origins
        self._advice = ""

    def put(self, rows: Batch) -> Outcome:
        outcome = self.check(rows)
        self.write(outcome)
        return outcome

    def put_all(self, rows: Batch) -> None:
        """For rows in any order that are all in memory."""
        for part in _parts(rows.sorted_by(self.kind.key_fields[:1]), self.kind.key_fields[0]):
            self.put(part)

    def check(self, rows: Batch, also: Collection[str] = (), **policy: Any) -> Outcome:
        """What these rows would do, under the writer's policy with any changes given.

        Where fields merge, only those that the rows state are read, and `also`.
        """
        try:
            rows = validated(self.kind, rows)
        except InvalidCell as error:
            where = self._where(rows.row(error.position)) or f"A '{self.kind.kind}' event"
            raise InputError(f"{where}: {error}. Nothing was written.") from None
        rows = self._one_for_each_key(rows)
        if (at := self.history.erased_again(rows)) is not None:
            where = self._where(rows.row(at)) or f"A '{self.kind.kind}' event"
            raise InputError(
                f"{where}: it has an id or a name that was erased from this store, and would bring "
                "it back. Leave it out, or write it as the store now has it, such as `[erased]`. "
                "Nothing was written."
            )
        rows = self.history.without_erased_text(rows)
        leads = rows[self.kind.key_fields[0]]
        if self.kind.merges_fields:
            window = self.history.glance(leads, {*rows.columns, *also})
        else:
            window = self.history.lookup(leads)
        return reconcile(window, rows, replace(self._policy, **policy))

    def write(self, outcome: Outcome) -> None:
        self.note(self.clashes, outcome, outcome.clashes)
        self.note(self.outdated, outcome, outcome.outdated)
        self.added += len(outcome.new)
        self.corrections += outcome.corrections
        if self.clashes or self._repeats:
            return  # the commit will be refused; the rest is read only to say how much is wrong
        kind, lead = self.kind, self.kind.key_fields[0]
        for part in _parts(outcome.new, lead):
            for segment in pack_segments(kind.kind, kind.version, self.history.scope, lead, part):
                self._staged.add(segment)

    def note(self, findings: Offences, outcome: Outcome, clashes: Iterable[Clash]) -> None:
        for clash in clashes:
            row = outcome.offered.row(clash.position)
            values = describe_values([*clash.recorded, clash.offered])
            values = f"recorded {values}" if clash.recorded else "retracted"
            where = f" ({self._where(row)})" if ORIGIN in row else ""
            findings.add(row[self.kind.key_fields[0]], f"{self._key(row)}: {values}{where}")

    def refuse_outdated(self) -> None:
        """For computed events, where leaving out a superseded value would pass for success."""
        if self.outdated and not self.clashes:
            self.clashes = self.outdated

    def refuse_repeats(self) -> None:
        if self._repeats:
            raise InputError(
                f"The input gives {self._repeats.count:,} {self.kind.kind} key(s) more than one "
                f"value:{self._repeats}Nothing was written. {self._advice}".rstrip(),
                keys=self._repeats.leads,
            )

    def finish(self) -> None:
        self.refuse_repeats()
        if self.clashes:
            scope = describe_key(dict(zip(self.kind.scope_fields, self.history.scope, strict=True)))
            raise Refused(
                f"{self.clashes.count:,} {self.kind.kind} value(s){scope and ' of '}{scope} differ "
                f"from what is recorded:{self.clashes}Nothing was written. If the new values are "
                "corrections, record them with --supersede.",
                keys=self.clashes.leads,
                retry_with="--supersede",
            )

    def _one_for_each_key(self, rows: Batch) -> Batch:
        kind = self.kind
        if ascending(rows[kind.key_fields[0]]):
            return rows
        keys = rows.keys(kind.key_fields)
        if not ascending(keys):
            rows = rows.sorted_by(kind.key_fields)
            keys = rows.keys(kind.key_fields)
        if ascending(keys):
            return rows
        choice = self._origins.on_repeat if self._origins else None
        if choice == "first":
            backwards = range(len(rows) - 1, -1, -1)
            return joined(kind, rows.take(backwards), keys[::-1])[0].sorted_by(kind.key_fields)
        single, differing = joined(kind, rows, keys)
        for key in sorted(differing) if choice is None else ():
            self._note_repeat(rows.slice(bisect_left(keys, key), bisect_right(keys, key)))
        return single

    def _note_repeat(self, rivals: Batch) -> None:
        seen: dict[str | None, tuple[Row, Row]] = {}
        for row in rivals.rows():
            whole = value_of(self.kind, row, None)
            for facet in whole if self.kind.merges_fields else [None]:
                value = value_of(self.kind, row, facet)
                first, earlier = seen.setdefault(facet, (row, value))
                if not same_value(earlier, value):
                    places = (
                        f" ({self._where(first)} and {self._where(row)})" if ORIGIN in row else ""
                    )
                    line = f"{self._key(row)}: {describe_values([earlier, value])}{places}"
                    self._repeats.add(row[self.kind.key_fields[0]], line)
                    if self._origins and not self._advice:
                        self._advice = self._origins.repeat_advice(first, row)
                    return

    def _key(self, row: Row) -> str:
        return describe_key({name: row[name] for name in self.kind.key_fields})

    def _where(self, row: Row) -> str:
        return self._origins.where(row[ORIGIN]) if self._origins and ORIGIN in row else ""


def _parts(rows: Batch, lead: str) -> Iterable[Batch]:
    """Even slices that fit a segment, cut between leads so that no two segments overlap."""
    leads, start = rows[lead], 0
    while left := len(rows) - start:
        stop = start + -(-left // -(-left // MOST_ROWS))
        if stop < len(rows):
            between = bisect_left(leads, leads[stop], start)
            stop = between if between > start else stop
        yield rows.slice(start, stop)
        start = stop
