"""The coefficients of one set of ratings, each with its interval or the reason it has none."""

from dataclasses import dataclass, fields

import numpy as np

from evalledger.compute.agreement.bundles import Bundles, Coefficient, value_of
from evalledger.compute.agreement.intervals import estimate_all
from evalledger.compute.agreement.kappas import cohen_kappa, fleiss_kappa, gwet_ac1, raw_agreement
from evalledger.compute.agreement.krippendorff import krippendorff_alpha
from evalledger.compute.agreement.profiles import condensed
from evalledger.compute.agreement.ratings import Ratings
from evalledger.compute.estimate import Estimate
from evalledger.compute.resampling import Resampling

CONTINUOUS_FROM = 256
"""So many different values, on an ordered level with no declared scale, are not categories."""

_NOTHING_COMPARED = "no item has labels from two annotators"
_ONE_LABEL = "only one label was used, so agreement cannot be told from chance"
_CONTINUOUS = "the labels are continuous scores, where exact matches mean little; read alpha"
_CROWD = "there are too few ratings to estimate each annotator's rate of each label; read alpha"


@dataclass(frozen=True)
class Figures:
    items: int
    compared: int
    """Items with two ratings or more."""
    groups: int
    """Groups with a compared item."""
    ratings: int
    agreement: Estimate
    kappa: Estimate
    """Weighted, if weights were asked for."""
    fleiss: Estimate
    alpha: Estimate
    ac1: Estimate
    kappa_unweighted: Estimate | None = None
    """Given beside a weighted kappa."""


def is_continuous(ratings: Ratings, level: str) -> bool:
    scale = ratings.scale
    return level != "nominal" and not scale.declared and len(scale.labels) >= CONTINUOUS_FROM


def alpha(ratings: Ratings, level: str, resampling: Resampling | None = None) -> Estimate:
    """Krippendorff's alpha alone, with an interval only if `resampling` is given."""
    ratings.scale.check(level, None)
    few = condensed(ratings) if resampling is None else None
    if not (few[0] if few else ratings).compared.any():
        return Estimate.undefined(_NOTHING_COMPARED)
    if resampling is None:
        ratings, times = few or (ratings, np.ones(1, dtype=np.int64))
        bundles = Bundles.each_item(ratings) if few else Bundles.single(ratings)
        value = value_of(krippendorff_alpha(ratings, bundles, level), times)
        return Estimate.undefined(_ONE_LABEL) if value is None else Estimate(value)
    bundles = Bundles.of_groups(ratings, resampling.seed)
    coefficients = {"alpha": krippendorff_alpha(ratings, bundles, level)}
    found = estimate_all(coefficients, ratings, bundles, resampling)
    return found.get("alpha", Estimate.undefined(_ONE_LABEL))


def measure(ratings: Ratings, level: str, weights: str | None, resampling: Resampling) -> Figures:
    ratings.scale.check(level, weights)
    names = [each.name for each in fields(Figures) if each.type is Estimate]
    names += ["kappa_unweighted"] * bool(weights)
    sizes = np.bincount(ratings.group_of_item[ratings.compared])
    estimates = dict.fromkeys(names, Estimate.undefined(_NOTHING_COMPARED))
    if sizes.any():
        bundles = Bundles.of_groups(ratings, resampling.seed)
        coefficients, skipped = _coefficients(ratings, bundles, level, weights)
        found = estimate_all(coefficients, ratings, bundles, resampling)
        for name in names:
            reason = _ONE_LABEL if name in coefficients else skipped
            estimates[name] = found.get(name, Estimate.undefined(reason))
    return Figures(
        items=ratings.items,
        compared=int(sizes.sum()),
        groups=int(np.count_nonzero(sizes)),
        ratings=len(ratings.item),
        **estimates,
    )


def _coefficients(
    ratings: Ratings, bundles: Bundles, level: str, weights: str | None
) -> tuple[dict[str, Coefficient], str]:
    """The coefficients that suit these ratings, and why any other does not."""
    found = {"alpha": krippendorff_alpha(ratings, bundles, level)}
    continuous = is_continuous(ratings, level)
    rates = len(ratings.annotators) * len(ratings.scale.labels)
    crowd = rates > max(10_000, 2 * len(ratings.item))
    if not crowd and (weights or not continuous):
        found["kappa"] = cohen_kappa(ratings, bundles, weights)
    if continuous:
        return found, _CONTINUOUS
    if weights and not crowd:
        found["kappa_unweighted"] = cohen_kappa(ratings, bundles)
    found["agreement"] = raw_agreement(ratings, bundles)
    found["fleiss"] = fleiss_kappa(ratings, bundles)
    found["ac1"] = gwet_ac1(ratings, bundles)
    return found, _CROWD


def paradox(ratings: Ratings, figures: Figures) -> str | None:
    """Explain a kappa that a dominant label holds far below the raw agreement."""
    kappa = (figures.kappa_unweighted or figures.kappa).value
    agreement, ac1 = figures.agreement.value, figures.ac1.value
    if kappa is None or agreement is None or ac1 is None or agreement < 0.7 or ac1 - kappa < 0.15:
        return None
    counts = np.bincount(ratings.label)
    share = counts.max() / counts.sum()
    if share < 0.7:
        return None
    commonest = ratings.scale.labels[int(counts.argmax())]
    return (
        f"Kappa is {kappa:.2f} although agreement is {agreement:.2f}, because {share:.0%} of the "
        f"labels are '{commonest}': kappa credits most agreement on "
        "it to chance, and rests on the rare labels (the kappa paradox). "
        f"AC1, at {ac1:.2f}, does not. Report both."
    )
