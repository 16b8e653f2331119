"""Student's and the beta distribution, from `scipy.special`.

Importing that takes longer than scoring a million groups, so large samples take the expansions
about the normal law, which are then as good.
"""

import math
import sys
from statistics import NormalDist

_LARGE = 2000
_FARTHEST = 37.0
"""The normal tail beyond this is about the smallest that a float holds."""


def normal_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(probability)


def normal_tail(z: float) -> float:
    """The chance of more than `z`; never 0."""
    return max(math.erfc(z / math.sqrt(2)) / 2, sys.float_info.min)


def t_quantile(probability: float, freedom: float) -> float:
    if freedom > _LARGE:
        z = normal_quantile(probability)
        return z + (z**3 + z) / 4 / freedom + (5 * z**5 + 16 * z**3 + 3 * z) / 96 / freedom**2
    from evalledger.compute.special import stdtrit

    return float(stdtrit(freedom, probability))


def t_tail(t: float, freedom: float) -> float:
    """The chance of more than `t`, which is not negative."""
    if freedom > _LARGE:
        return normal_tail(math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom)))
    from evalledger.compute.special import stdtr

    return float(stdtr(freedom, -t))


def gamma_lead(first: tuple[float, float], second: tuple[float, float]) -> float:
    """How surely one gamma variable exceeds another, as a normal deviate.

    Each is given by its mean and variance.
    """
    if not first[1] or not second[1]:
        return _FARTHEST if first[1] else -_FARTHEST
    a, b = first[0] ** 2 / first[1], second[0] ** 2 / second[1]
    if min(a, b) > _LARGE:
        # Paulson's formula: the cube root of a gamma variable is very nearly normal.
        root = math.cbrt(first[0] / second[0])
        spread = math.sqrt(root**2 / (9 * a) + 1 / (9 * b))
        return (root * (1 - 1 / (9 * a)) - (1 - 1 / (9 * b))) / spread
    from evalledger.compute.special import betainc, ndtri

    scales = first[0] / a, second[0] / b
    behind = betainc(a, b, scales[1] / sum(scales))
    return min(max(-float(ndtri(behind)), -_FARTHEST), _FARTHEST)
