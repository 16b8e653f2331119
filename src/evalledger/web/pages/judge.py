"""Scoring a judge's sample without seeing the judge's own scores."""

import math
from dataclasses import replace

from starlette.responses import Response

from evalledger.api.ledger import CommandLedger
from evalledger.errors import InputError
from evalledger.quoting import command
from evalledger.report import scores
from evalledger.web.fields import keyed, laid_out, readable
from evalledger.web.pages.item import item_fields
from evalledger.web.pages.runs import known_runs
from evalledger.web.visit import Visit
from evalledger.workflows.viewing.sample import JudgeSample, output_of, sample_of


def _sample(visit: Visit) -> JudgeSample:
    return sample_of(visit.outlook, visit.need("name"), visit.need("trusted"), visit.number("size"))


def judge(visit: Visit) -> Response:
    visit.refuse_past()
    sample, trusted = _sample(visit), visit.need("trusted")
    run, withheld = sample.judge, visit.withheld(sample.judge.dataset)
    open_ = (at for at, trial in enumerate(sample.trials, 1) if trial not in sample.scores)
    place = visit.number("place") or next(open_, 0)
    if not 0 < place <= len(sample.trials):
        figure = visit.outlook.figure(CommandLedger.score, run.run, correct_with=trusted)
        shown = [replace(scores.score(figure, None), to=None)]
        return visit.render(
            "exhibits", title="The sample is scored", exhibits=shown, withheld=withheld
        )
    item, repetition = sample.trials[place - 1]
    output = output_of(visit.outlook, run, item, repetition)
    said = output and {"prediction": output.prediction, "trace": not output.steps and output.trace}
    low, high = run.score_min, run.score_max
    whole = math.isfinite(high - low) and high - low < 10 and low % 1 == high % 1 == 0
    return visit.render(
        "judge",
        sample=sample,
        place=place,
        done=sum(trial in sample.scores for trial in sample.trials),
        fields=item_fields(visit, run.dataset, item, (run.run,)),
        output=output,
        said=laid_out(visit, {name: value for name, value in (said or {}).items() if value}),
        readable=readable,
        keys=keyed([str(n) for n in range(int(low), int(high) + 1)] if whole else []),
        command=command("export", "items", dataset=run.dataset, sample=visit.number("size")),
        withheld=withheld,
    )


def score(visit: Visit) -> Response:
    """A score is replaced only if the page showed it."""
    sample, trusted, place = _sample(visit), visit.need("trusted"), visit.number("place")
    if not 0 < place <= len(sample.trials):
        raise InputError("That trial is not in the sample.")
    run, (item, repetition) = sample.judge, sample.trials[place - 1]
    new = trusted not in known_runs(visit)
    visit.ledger.append(
        "results",
        [
            {
                "item": item,
                "repetition": repetition,
                "score": visit.get("label") or visit.need("other"),
            }
        ],
        run=trusted,
        dataset=run.dataset,
        score_range=(run.score_min, run.score_max) if new else None,
        pass_threshold=run.pass_threshold if new else None,
        supersede=bool(visit.get("again")),
        message=f"Score an item of the sample as {trusted}",
    )
    return visit.back(place=None, saved=place)
