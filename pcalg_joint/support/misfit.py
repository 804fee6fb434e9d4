"""Whether a DAG's residuals are independent, which is when its posterior can be taken at its word."""

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.least_squares import residuals_of
from pcalg_joint.scores.ranks import unit_rows

# More variables would add time, and tell no more. The more rows there are, the fewer it takes.
_FEWEST_VARIABLES, _MOST_VARIABLES, _MOST_VALUES = 32, 256, 10**6
# In standard errors. Simulations stay below 2, and expression tables of 80 genes have 7 or more.
_BEYOND_CHANCE = 3.5
# The weak edges that a fit misses add up to 0.03. Expression tables have 0.12 to 0.4.
_FROM_MISSED_EDGES = 0.04


def misfits(groups: Groups, arcs: Indices, coefficients: Floats, n_factors: int) -> bool:
    """Whether the residuals are correlated, or large in the same samples, beyond chance."""
    size = len(groups.names)
    most = np.clip(_MOST_VALUES // groups.sizes.sum(), _FEWEST_VARIABLES, _MOST_VARIABLES)
    tested = groups.some_variables(int(most))
    squares = sizes = n_pairs = 0.0
    for group, own in enumerate(coefficients):
        varying, freedom = tested[groups.scales[group, tested] > 0], groups.worth[group] - 1
        units = unit_rows(residuals_of(groups.block(group), arcs, own, varying))
        # Both products have the same sum of squares.
        gram = units @ units.T if len(units) < units.shape[1] else units.T @ units
        squares += (np.square(gram).sum() - len(units)) / 2 * freedom
        units = unit_rows(np.abs(units))
        sizes += (np.square(units.sum(axis=0)).sum() - np.square(units).sum()) / 2 * np.sqrt(freedom)
        n_pairs += len(units) * (len(units) - 1) / 2
    # Taking factors out takes some of the chance correlations with them.
    excess = squares / (1 - n_factors / size) ** 2 - n_pairs
    by_chance = _BEYOND_CHANCE * np.sqrt(n_pairs)
    return bool(sizes > by_chance or excess > max(np.sqrt(2) * by_chance, _FROM_MISSED_EDGES * n_pairs))
