"""Holding what was read from a file to the totals that the file states."""

import math
from dataclasses import dataclass, field, replace

from evalledger.errors import InputError
from evalledger.events.batch import ATTRIBUTE, ORIGIN, Batch
from evalledger.events.results import Result, Run
from evalledger.events.runs import StatedFigure
from evalledger.readers.hints import FileTotal
from evalledger.state.trials import passed_over, scores_of
from evalledger.workflows.append.intake import ROW_BITS, Intake
from evalledger.workflows.append.request import Request
from evalledger.workflows.append.run_names import RowSet

_PLACES = 3
"""A stated figure may have been rounded to this many decimal places, or more."""


def agrees(stated: float, ours: float) -> bool:
    rounded = (round(ours, places) for places in range(_PLACES, 7))
    return stated in rounded or math.isclose(stated, ours, rel_tol=1e-6, abs_tol=1e-9)


def differences(figures: list[StatedFigure]) -> list[str]:
    """Ours is not given, since that would be a look at results which may be held out."""
    return [
        f"'{each.run}': the file's {each.name} of {each.value:.4g} is not ours: {each.why}."
        for each in figures
        if each.why and each.metric == "score"
    ]


@dataclass
class _Sums:
    total: float = 0.0
    scored: int = 0
    of_item_means: float = 0.0
    items: int = 0

    def add(self, items: list[str], values: list[object]) -> None:
        by_item: dict[str, list[float]] = {}
        for item, value in zip(items, values, strict=True):
            if isinstance(value, int | float):
                by_item.setdefault(item, []).append(value)
        self.total += math.fsum(map(math.fsum, by_item.values()))
        self.scored += sum(map(len, by_item.values()))
        self.of_item_means += math.fsum(sum(each) / len(each) for each in by_item.values())
        self.items += len(by_item)


@dataclass
class TotalCheck:
    """One file's rows for one run, summed as `score` will sum them."""

    run: Run
    rows: Intake
    source: RowSet
    _sums: dict[str, _Sums] = field(default_factory=dict)
    _trials: int = 0
    _items: int = 0

    def add(self, batch: Batch) -> None:
        own = [at for at, o in enumerate(batch[ORIGIN]) if o >> ROW_BITS == self.source.input]
        batch = batch.take(own).sorted_by(Result.key_fields)
        dropped = passed_over(self.run, batch)
        batch = batch.take([at for at in range(len(batch)) if at not in dropped])
        self._trials += len(batch)
        self._items += len(set(batch["item"]))
        for column in {total.column for total in self.source.hints.totals}:
            is_score = column == "score"
            values = (
                scores_of(self.run, batch, batch["answer"])[0]
                if is_score
                else batch[ATTRIBUTE + column]
            )
            self._sums.setdefault(column, _Sums()).add(batch["item"], list(values))

    def figures(self, planned: int) -> list[StatedFigure]:
        """`planned` is how many trials the whole run has. Refuses a file that was misread."""
        sums = self._sums
        totals = [
            t
            for t in self.source.hints.totals
            if sums.get(t.column, _Sums()).scored or t.column == "score"
        ]
        return [self._figure(total, sums.get(total.column, _Sums()), planned) for total in totals]

    def _figure(self, total: FileTotal, sums: _Sums, planned: int) -> StatedFigure:
        run, scale = self.run, self.source.hints.scales.get(total.column)
        low, high = (scale.low, scale.high) if scale else (None, None)
        if total.column == "score":
            low, high = run.score_min, run.score_max
        ours = sums.total / sums.scored if sums.scored else None
        if sums.scored and low is not None and high is not None and math.isfinite(high - low):
            worst = high if run.better == "lower" and total.column == "score" else low
            ours = (sums.total + (planned - sums.scored) * worst) / planned
        if (
            ours is not None
            and high == 1 < total.value <= 100
            and (total.unlike or not total.plain)
        ):
            total = replace(total, name=f"{total.name} / 100", value=total.value / 100)
        same = ours is not None and agrees(total.value, ours)
        why = None if same else self._why(total, sums, planned)
        return StatedFigure(
            run=run.run, metric=total.column, name=total.name, value=total.value, ours=ours, why=why
        )

    def _why(self, total: FileTotal, sums: _Sums, planned: int) -> str:
        if total.unlike:
            return total.unlike
        if total.counted not in (None, self._items):
            return f"it covers {total.counted:,} items, and the file holds {self._items:,}"
        missing, scored = planned - sums.scored, max(sums.scored, 1)
        means = (sums.total / scored, sums.of_item_means / max(sums.items, 1))
        if missing and sums.scored and any(agrees(total.value, mean) for mean in means):
            return f"it covers only {sums.scored:,} of the {planned:,} planned trials"
        if missing and agrees(total.value, sums.total / max(self._trials, 1)):
            return f"it counts trials that have no score as 0, and there are {missing:,}"
        if self.source.hints.stands not in (None, self.run.stands):
            return "in this run another attempt stands for a trial"
        if option := _changing_option(self.rows.request, self.run):
            return f"the rows were read with {option}"
        if not total.plain:
            return "the file does not say how it was computed"
        if total.column != "score":
            return "the file's rows do not give it"
        raise InputError(
            f"{self.rows.inputs[self.source.input].name}: it states {total.name} {total.value:.6g} "
            f"as a plain mean, but its {self._trials:,} trials give {means[0]:.6g}. Either the "
            "file was changed or cut short, or ledger has misread it. Nothing was written. If the "
            "rows are right, pass --map score=score to take them as they stand."
        )


def _changing_option(request: Request, run: Run) -> str | None:
    """What the user has asked for that can move the mean away from the file's own."""
    mapped = sorted(request.map.keys() & {"score", "item", "repetition", "attempt", "stop_reason"})
    given = [name for name in ("missing", "on_repeat") if getattr(request, name)]
    options = [f"--map {name}" for name in mapped] + [f"--{n.replace('_', '-')}" for n in given]
    return next(iter(options), f"--scorer {run.match}" if run.match else None)
