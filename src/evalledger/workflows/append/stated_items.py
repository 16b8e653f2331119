"""The items that rows of another kind state."""

from collections.abc import Collection

from evalledger.errors import InputError, Refused, listed
from evalledger.events.batch import ATTRIBUTE, ORIGIN, Batch, Row, count_blanks
from evalledger.events.encoding import as_text
from evalledger.events.items import Item
from evalledger.state.reconcile import Outcome, Policy
from evalledger.state.transaction import Transaction
from evalledger.workflows.append.intake import ROW_BITS, Intake
from evalledger.workflows.append.items import ITEM_FIELDS, STATED

OF_ITEM = "_item@"
"""Starts the name of a column that holds an attribute of the row's item."""


class StatedItems:
    """Creates the items that rows of another kind name, and holds those rows to the dataset.

    Such rows never correct an item, even under --supersede: other runs rest on the same items.
    """

    def __init__(
        self, tx: Transaction, dataset: str, rows: Intake, *, scored: bool = False
    ) -> None:
        """`scored` says that the rows are results."""
        self.writer = tx.writer(Item, dataset, policy=Policy(), origins=self if scored else rows)
        self.on_repeat, self.where = rows.on_repeat, rows.where
        self._scored = scored
        self._contradicted: set[str] = set()
        self.known = 0
        """How many of the items met so far the dataset already had."""
        self._dataset = dataset
        self._rows = rows
        self._request = rows.request
        self._warnings = rows.warnings

    @staticmethod
    def columns(batch: Batch) -> Batch:
        return batch.select(
            ["item", *STATED, ORIGIN, *(n for n in batch.columns if n.startswith(OF_ITEM))]
        )

    def put(self, batch: Batch, fresh: Collection[str], *, answers: bool = False) -> Outcome:
        """`fresh` holds the items that have a new row. An old file's old values are let pass."""
        wanted = _Lazily(fresh)
        stated = {
            n.replace(OF_ITEM, ATTRIBUTE, 1): c for n, c in self.columns(batch).columns.items()
        }
        also = [ATTRIBUTE + name for each in self._rows.inputs for name in each.caveats.item_data]
        also += ["answer"] * answers
        outcome = self.writer.check(Batch(stated, len(batch)), also, revive=wanted)
        items = outcome.offered["item"]
        live = [clash for clash in outcome.outdated if clash.recorded]
        outcome.clashes += [clash for clash in live if items[clash.position] in wanted]
        outcome.outdated = [clash for clash in live if items[clash.position] not in wanted]
        self._contradicted.update(name for clash in outcome.clashes for name in clash.offered)
        self.known += len(items) - count_blanks(outcome.recorded["item"])
        if revived := len(outcome.new) - outcome.new["replaces"].count(None):
            self._warnings.append(f"{revived:,} retracted item(s) have new rows, and are restored.")
        self._check_caveats(batch, outcome)
        self.writer.write(outcome)
        return outcome

    def _check_caveats(self, batch: Batch, outcome: Outcome) -> None:
        for number, source in enumerate(self._rows.inputs):
            if source.caveats.partial and None in outcome.recorded["item"]:
                raise InputError(
                    f"{source.name} does not list every item that was tried, and the dataset "
                    f"'{self._dataset}' lacks some that it does list. Nothing was written. Append "
                    "all the items first, with `ledger append items`."
                )
            for name in (ATTRIBUTE + column for column in source.caveats.item_data):
                if name in outcome.recorded and name in batch:
                    known = dict(zip(outcome.offered["item"], outcome.recorded[name], strict=True))
                    for item, origin, cell in batch.keys(["item", ORIGIN, name]):
                        texts = {as_text(each).strip() for each in (cell, known[item])}
                        if origin >> ROW_BITS == number and len(texts - {""}) > 1:
                            raise InputError(
                                f"{self._rows.where(origin)}: its '{name[1:]}' is not that of item "
                                f"{item}, so its ids are the tool's own. Nothing was written. "
                                "Append the full JSON export, which keeps the data's ids."
                            )

    def finish(self) -> None:
        self.writer.refuse_repeats()
        if outdated := self.writer.outdated:
            self._warnings.append(
                f"{outdated.count:,} item value(s) were corrected earlier, and stay so:{outdated}"
                "`ledger append items --restore` brings them back."
            )
        if clashes := self.writer.clashes:
            raise Refused(
                f"The input contradicts the dataset '{self._dataset}' in {clashes.count:,} item "
                f"value(s):{clashes}{_all_of(clashes.leads)}Nothing was written. "
                f"{self._ways_out(self._contradicted)} If the dataset is wrong, correct it first.",
                items=clashes.leads,
                correct_with=self._correction(),
            )

    def repeat_advice(self, first: Row, second: Row) -> str:
        """For rows that disagree about an item, which in two files is seldom a slip."""
        if first[ORIGIN] >> ROW_BITS == second[ORIGIN] >> ROW_BITS:
            return self._rows.repeat_advice(first, second)
        differing = {name for name in first.keys() & second.keys() if first[name] != second[name]}
        ways = self._ways_out(differing - {ORIGIN})
        return f"Append the file that is right on its own, and then the others. {ways}"

    def _ways_out(self, contradicted: set[str]) -> str:
        edition = "If this is another edition of the dataset, append it with another --dataset."
        if not self._scored:
            return edition
        unread = [name for name in STATED if name in contradicted]
        if contradicted.difference(STATED):
            options = " ".join(f"--map {name}=" for name in (*unread, "prompt"))
            if not unread:
                return f"{edition} If the items are the same, and only worded anew, pass {options}."
            return edition
        fields = {field for each in self._rows.inputs for field in each.columns.values()}
        if "answer" in unread and "score" in fields:
            if "prediction" not in fields:
                return f"It has no predictions to score against the dataset's answers. {edition}"
            unread.append("score")
        aim = (
            "score it against the dataset's answers" if "answer" in unread else "use the dataset's"
        )
        return f"To {aim}, pass {' '.join(f'--map {name}=' for name in unread)} as well. {edition}"

    def _correction(self) -> list[str]:
        request, names = self._request, {field.name for field in ITEM_FIELDS}
        files = [
            str(source) if hasattr(source, "__fspath__") else source for source in request.sources
        ]
        words = ["ledger", "append", "items", *(f if isinstance(f, str) else "FILE" for f in files)]
        for name, column in request.map.items():
            words += ["--map", f"{name}={column}"] if name in names else []
        for column, values in request.where.items():
            for value in values if isinstance(values, list) else [values]:
                words += ["--where", f"{column}={value}"]
        for name in ("format", "sheet", "rows", "filter", "encoding"):
            words += [f"--{name}", value] if (value := getattr(request, name)) else []
        return [*words, "--dataset", self._dataset, "--no-attributes", "--supersede"]


def _all_of(items: list[str]) -> str:
    names = list(dict.fromkeys(items))
    return (
        f"The items include {listed([f'{name:.20}' for name in names], 50)}.\n"
        if len(names) > 10
        else ""
    )


class _Lazily:
    """A set that is built only if something is looked up in it."""

    def __init__(self, members: Collection[str]) -> None:
        self._members = members

    def __contains__(self, member: object) -> bool:
        if not isinstance(self._members, set):
            self._members = set(self._members)
        return member in self._members
