"""Agreement between annotators, from the labels as they were given before any ruling."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalledger.compute.agreement import Figures, Ratings, paradox, tables
from evalledger.compute.agreement.scale import Scale
from evalledger.compute.codes import members
from evalledger.compute.method import STATISTICS
from evalledger.compute.resampling import Resampling
from evalledger.derived.derivation import Derivation
from evalledger.derived.figure import Figure
from evalledger.derived.reading import Reading
from evalledger.derived.recording import derive
from evalledger.state.items import exclusion_notes
from evalledger.state.workspace import Workspace, operation
from evalledger.workflows.labels.annotators import Identity, labelled_by, same_model_warnings
from evalledger.workflows.labels.selection import AgreementParams, ChosenRatings

_MOST_NUMBERED_CATEGORIES = 10


@dataclass(frozen=True, kw_only=True)
class Agreement(Figure, Figures):
    dataset: str
    rubric: str
    by_rubric: dict[str, int]
    """How many of the ratings were given under each version of the rubric."""
    batch: str | None
    excluded: int
    """Annotated items that are excluded, and so count in no figure."""
    level: str
    weights: str | None
    seed: int
    iterations: int
    interval: str
    confidence: float
    annotators: list[Identity]
    labelled_by: str
    confusion: tables.ConfusionMatrix | None
    patterns: list[tables.Pattern]
    pairs: list[tables.AnnotatorPair]
    by: dict[str, dict[str, Figures]]
    """For each attribute, the figures for each of its values."""
    notes: list[str]


@operation
def agreement(
    ledger: Workspace,
    *,
    dataset: str | None = None,
    rubric: str | None = None,
    batch: str | None = None,
    annotator: Sequence[str] = (),
    level: str | None = None,
    weights: str | None = None,
    scale: Sequence[object] | None = None,
    by: str | Sequence[str] = (),
    seed: int = Resampling.seed,
    iterations: int = Resampling.iterations,
    interval: str = Resampling.interval,
    confidence: float = Resampling.confidence,
    record: bool = True,
    at: str | None = None,
) -> Agreement:
    """Every coefficient with its interval over groups. A past state's are not recorded."""
    params = AgreementParams(
        dataset=dataset,
        rubric=rubric,
        batch=batch,
        annotators=tuple(annotator),
        level=level,
        weights=weights,
        scale=tuple(map(str, scale)) if scale else None,
        by=(by,) if isinstance(by, str) else tuple(by),
        resampling=Resampling(
            seed=seed, iterations=iterations, interval=interval, confidence=confidence
        ),
    )
    return derive(ledger, AGREEMENT, params, at=at, record=None if record else False)


def compute(reading: Reading, asked: AgreementParams) -> Agreement:
    selection = ChosenRatings(reading.state, asked)
    reading.pinned = {"dataset": selection.source.dataset, "rubric": selection.source.rubric}
    reading.note(*selection.inputs())
    reading.warnings += same_model_warnings(selection.annotators)
    reading.warnings += exclusion_notes(selection.excluded)
    ratings, params = selection.ratings, selection.params
    figures = selection.measure(ratings)
    few_labels = len(ratings.scale.labels) <= tables.MOST_LABELS
    few_annotators = len(ratings.annotators) <= tables.MOST_ANNOTATORS
    categorical = figures.agreement.value is not None
    notes = remarks(ratings, figures)
    if selection.level == "nominal" and _look_like_scores(ratings.scale):
        notes.append(
            "These labels are numbers, but the nominal level counts a near miss like any other. "
            "If they are scores, pass --level interval or --level ordinal."
        )
    if selection.level == "nominal" and selection.has_sets:
        notes.append(
            "Some labels are sets, and only equal sets agree here. "
            "For partial overlap to count in alpha, pass --level masi or --level jaccard."
        )
    if categorical and not few_labels:
        notes.append(f"The confusion matrix is left out above {tables.MOST_LABELS} labels.")
    if categorical and not few_annotators:
        notes.append(
            f"Pairs are left out above {tables.MOST_ANNOTATORS} annotators. "
            "Pick some with --annotator."
        )
    return Agreement(
        **vars(figures),
        **vars(params.resampling),
        dataset=selection.source.dataset,
        rubric=selection.source.rubric,
        by_rubric=selection.by_rubric,
        batch=params.batch,
        excluded=selection.excluded,
        level=selection.level,
        weights=params.weights,
        annotators=selection.annotators,
        labelled_by=labelled_by(selection.annotators),
        confusion=tables.confusion(ratings) if categorical and few_labels else None,
        patterns=tables.patterns(ratings) if categorical else [],
        pairs=tables.pairs(ratings, params.weights) if categorical and few_annotators else [],
        by={
            name: {
                value: selection.measure(ratings.subset(entries))
                for value, entries in sorted(zip(values, members(codes), strict=True))
            }
            for name, (values, codes) in selection.strata.items()
        },
        notes=notes,
    )


def _look_like_scores(scale: Scale) -> bool:
    numbered = scale.numbers is not None and not scale.declared
    return numbered and len(scale.labels) > _MOST_NUMBERED_CATEGORIES


def remarks(ratings: Ratings, figures: Figures) -> list[str]:
    notes = [explanation] if (explanation := paradox(ratings, figures)) else []
    if alone := figures.items - figures.compared:
        notes.append(f"{alone:,} item(s) have one label only, and so show no agreement either way.")
    return notes


AGREEMENT = Derivation(
    command="agreement",
    method=STATISTICS,
    params=AgreementParams,
    compute=compute,
    subject=lambda params: f"on {params.dataset}" + f", batch {params.batch}" * bool(params.batch),
    options={"annotators": "--annotator", "scale": lambda labels: {"scale": ",".join(labels)}},
)
