"""The golden gate: a run repeats its reference run, trial by trial."""

from itertools import compress, product

from evalledger.derived.reading import Reading
from evalledger.errors import InputError, listed
from evalledger.state.snapshot import State
from evalledger.state.trials import PlannedTrials, read_trials
from evalledger.workflows.suites.memo import measured

_Outcomes = dict[tuple[str, int], tuple[float | None, str | None]]


def golden_differences(reading: Reading, dataset: str, reference: str, run: str) -> list[str]:
    """Nothing if every score and prediction is the same. A trial with no score never passes."""
    if run == reference:
        return [f"{run} is the reference itself. Name a later run."]

    def read(state: State) -> list[PlannedTrials]:
        return [_trials(state, dataset, name) for name in (reference, run)]

    def repeats(state: State) -> bool:
        first, second = read(state)
        return _columns(first) == _columns(second) and None not in first.scores

    try:
        if measured(reading.state, ["golden", dataset, reference, run], bool, repeats):
            return []
        first, second = read(reading.state)
    except InputError as error:
        return [str(error)]

    expected, actual = _outcomes(first), _outcomes(second)
    unscored: dict[str, None] = {}
    changed = {}
    for trial, (score, prediction) in expected.items():
        new_score, new_prediction = actual.get(trial, (None, None))
        if score is None or new_score is None:
            unscored[trial[0]] = None
        elif score != new_score:
            changed[trial[0]] = f"{trial[0]} (score {score:g} to {new_score:g})"
        elif prediction != new_prediction:
            changed[trial[0]] = f"{trial[0]} ({prediction!r:.40} to {new_prediction!r:.40})"
    for name in (reference, run):  # a difference is told with both scores
        reading.shows(dataset, name, lambda: sorted(changed))
    extra = sorted({item for item, _ in actual.keys() - expected.keys()})
    found = {
        f"differ between {reference} and {run}": list(changed.values()),
        f"lack a score in {reference} or {run}": list(unscored),
        f"have trials that {reference} lacks": extra,
    }
    return [f"{len(ids):,} item(s) {how}: {listed(ids)}." for how, ids in found.items() if ids]


def _trials(state: State, dataset: str, run: str) -> PlannedTrials:
    trials = read_trials(state, run, ["excluded"], ["prediction"])
    if trials.run.dataset != dataset:
        raise InputError(f"the run {run} is on '{trials.run.dataset}', not on '{dataset}'.")
    if not trials.scores:
        raise InputError(f"the run {run} has no trials.")
    return trials


def _columns(trials: PlannedTrials) -> list[object]:
    return [trials.items["item"], trials.scores, trials.results["prediction"]]


def _outcomes(trials: PlannedTrials) -> _Outcomes:
    grid = product(trials.items["item"], range(len(trials.repetitions)))  # 0 or 1 may come first
    outcomes = zip(trials.scores, trials.results["prediction"], strict=True)
    excluded = set(compress(trials.items["item"], trials.items["excluded"]))
    return {
        at: outcome for at, outcome in zip(grid, outcomes, strict=True) if at[0] not in excluded
    }
