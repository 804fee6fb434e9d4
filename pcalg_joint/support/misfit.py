"""Whether a DAG's residuals are independent, which is when its posterior can be taken at its word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.least_squares import residuals_of
from pcalg_joint.scores.ranks import unit_rows

# More variables would add time, and tell no more. The more rows there are, the fewer it takes.
_FEWEST_VARIABLES, _MOST_VARIABLES, _MOST_VALUES = 32, 256, 10**6
# In standard errors. Simulations stay below 2, and expression tables of 80 genes have 7 or more.
_BEYOND_CHANCE = 3.5
# The weak edges that a fit misses add up to 0.05. Expression tables have 0.12 to 0.4.
_FROM_MISSED_EDGES = 0.07
# The correlation between the sizes of two genes' residuals in the cleanest of a dozen cohorts.
_SLIGHTEST_REAL_MISFIT = 0.008
# Counting alone gives up to this, as a shallow cell is noisy in all genes.
_FROM_COUNTING = 0.004


class Verdict(NamedTuple):
    """Whether the model ``fits`` as far as the residuals show, and whether they show enough to be sure."""

    fits: bool
    is_vouched: bool


def judge_residuals(
    groups: Groups, arcs: Indices, coefficients: Floats, n_factors: int, inflation: ArrayLike = 1
) -> Verdict:
    """A model fails if its residuals are correlated, or large in the same samples, beyond chance.

    Counting noise has lowered the rows' worth by ``inflation``, but the residuals' sizes show in all of them.
    """
    size = len(groups.names)
    most = np.clip(_MOST_VALUES // groups.sizes.sum(), _FEWEST_VARIABLES, _MOST_VARIABLES)
    tested = groups.some_variables(int(most))
    squares = sizes = slightest = from_counting = n_pairs = 0.0
    for group, (own, inflated) in enumerate(
        zip(coefficients, np.resize(inflation, len(coefficients)), strict=True)
    ):
        varying, freedom = tested[groups.scales[group, tested] > 0], groups.worth[group] - 1
        units = unit_rows(residuals_of(groups.block(group), arcs, own, varying))
        # Both products have the same sum of squares.
        gram = units @ units.T if len(units) < units.shape[1] else units.T @ units
        squares += (np.square(gram).sum() - len(units)) / 2 * freedom
        units, root = unit_rows(np.abs(units)), np.sqrt(freedom * inflated)
        sizes += (np.square(units.sum(axis=0)).sum() - np.square(units).sum()) / 2 * root
        n_pairs += (own_pairs := len(units) * (len(units) - 1) / 2)
        slightest += _SLIGHTEST_REAL_MISFIT * own_pairs * root
        from_counting += _FROM_COUNTING * (1 - 1 / inflated) * own_pairs * root
    # Taking factors out takes some of the chance correlations with them.
    excess = squares / (1 - n_factors / size) ** 2 - n_pairs
    by_chance = _BEYOND_CHANCE * np.sqrt(n_pairs)
    fits = sizes <= max(by_chance, from_counting)
    fits &= excess <= max(np.sqrt(2) * by_chance, _FROM_MISSED_EDGES * n_pairs)
    return Verdict(bool(fits), bool(fits and max(sizes, 0) + 2 * np.sqrt(n_pairs) < slightest))
