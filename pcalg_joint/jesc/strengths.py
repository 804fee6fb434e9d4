"""What the strengths of a set's parents add to its log posterior, in one group and under the learned prior.

A parent's *strength* is the size of its partial correlation with the node, given the other parents. So adding
or dropping one parent alters the strengths of all.
"""

import math

import numpy as np

from pcalg_joint.compiled import inlined, inner
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.state import Regression
from pcalg_joint.scores.kernel import factorise
from pcalg_joint.scores.table import ScoreTable


@inner
def regress(table: ScoreTable, term: int, node: int, parents: Indices, fit: Regression) -> float:
    """Fill in the coefficients and the inverse Gram matrix, and return the residual variance."""
    size, factor, inverse = len(parents), fit.kernel.factor, fit.inverse
    residual = factorise(table, term, node, parents, fit.kernel)
    # The factor's transpose times the inverse is lower triangular, which gives the rows from the last up.
    for i in range(size - 1, -1, -1):
        scale, coefficient = 1.0 / factor[i, i], factor[size, i]
        for j in range(size - 1, i - 1, -1):
            value = scale if j == i else 0.0
            for k in range(i + 1, size):
                value -= factor[k, i] * inverse[j, k]
            inverse[i, j] = inverse[j, i] = value * scale
        for k in range(i + 1, size):
            coefficient -= factor[k, i] * fit.coefficients[k]
        fit.coefficients[i] = coefficient * scale
    return residual


@inlined
def strength(coefficient: float, precision: float, residual: float) -> float:
    """From a parent's coefficient and its entry on the inverse Gram's diagonal. Nonsense gives 1."""
    square = coefficient * coefficient / (coefficient * coefficient + precision * residual)
    return math.sqrt(square if 0 <= square < 1 else 1.0)


@inner
def weigh_additions(slab: Floats, size: int, residual: float, gains: Floats, fit: Regression) -> None:
    """Add each candidate's change to its gain. The kernel's rows must be as `addition_gains` left them."""
    rows, factor, count = fit.kernel.rows, fit.kernel.factor, len(gains)
    coefficients, precisions, residuals = rows[size], rows[size + 1], rows[size + 2]
    for slot in range(count):
        precisions[slot] = 1.0 / precisions[slot]
        residuals[slot] = residual - coefficients[slot] ** 2 * precisions[slot]
        coefficients[slot] *= precisions[slot]
        gains[slot] += _weight(slab, coefficients[slot], precisions[slot], residuals[slot])
    for i in range(size - 1, -1, -1):
        # Back substitution turns the row into this parent's coefficient in each candidate's regression.
        for k in range(i + 1, size):
            multiple = factor[k, i]
            for slot in range(count):
                rows[i, slot] -= multiple * rows[k, slot]
        scale, coefficient, precision = 1.0 / factor[i, i], fit.coefficients[i], fit.inverse[i, i]
        before = _weight(slab, coefficient, precision, residual)
        for slot in range(count):
            rows[i, slot] = shared = rows[i, slot] * scale
            altered = coefficient - shared * coefficients[slot]
            after = _weight(slab, altered, precision + shared**2 * precisions[slot], residuals[slot])
            gains[slot] += after - before


@inner
def weigh_parent(slab: Floats, size: int, residual: float, place: int, fit: Regression) -> float:
    """What the set has with one of its parents, less what it would have without."""
    coefficients, inverse, change = fit.coefficients, fit.inverse, 0.0
    left = residual + coefficients[place] ** 2 / inverse[place, place]
    for i in range(size):
        change += _weight(slab, coefficients[i], inverse[i, i], residual)
        if i != place:
            shared = inverse[place, i] / inverse[place, place]
            altered = coefficients[i] - shared * coefficients[place]
            change -= _weight(slab, altered, inverse[i, i] - shared * inverse[place, i], left)
    return change


@inlined
def _weight(slab: Floats, coefficient: float, precision: float, residual: float) -> float:
    place = strength(coefficient, precision, residual) * (len(slab) - 1)
    below = np.uint32(min(place, len(slab) - 2))
    return slab[below] + (place - below) * (slab[below + np.uint32(1)] - slab[below])
