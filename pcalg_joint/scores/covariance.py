"""Reading a term's covariances from a score table, in compiled code."""

import numpy as np

from pcalg_joint.compiled import entry, inlined, inner
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.table import SKETCH_ERROR, SKETCH_UNIT, ScoreTable

# numba would compile a function anew for each plain Python truth value passed to it.
TRIANGLE, RECTANGLE = np.array([True, False])
_ROUNDING_ERROR = 1e-14


@inlined
def _mean_product(columns: Floats, first: int, second: int, start: int, stop: int) -> float:
    """A range is often one sample long, and a slice would then cost several times as much as the product."""
    total = 0.0
    for sample in range(np.uint64(start), np.uint64(stop)):
        total += columns[np.uint64(first), sample] * columns[np.uint64(second), sample]
    return total * (1 / (stop - start))


@inner
def covariances(
    table: ScoreTable, term: int, variables: Indices, others: Indices, is_triangle: bool, out: Floats
) -> None:
    """The exact covariances of some variables, a row for each, with some others.

    A triangle has only the entries below the diagonal.
    """
    first_part = table.terms[term].first_part
    for number in range(first_part, table.terms[term].last_part):
        part, is_added = table.parts[number], number > first_part
        factor, matrix = part.factor, part.matrix
        for i in range(len(variables)):
            variable, count = variables[i], i if is_triangle else len(others)
            if matrix < 0:
                for j in range(count):
                    value = _mean_product(table.columns, variable, others[j], part.start, part.stop)
                    out[i, j] = factor * value + (out[i, j] if is_added else 0.0)
                continue
            row = table.matrices[matrix, variable]
            if is_added:
                for j in range(count):
                    out[i, j] += factor * row[np.uint64(others[j])]
            else:
                for j in range(count):
                    out[i, j] = factor * row[np.uint64(others[j])]


@inner
def covariance_row(table: ScoreTable, term: int, variable: int, out: Floats) -> float:
    """The covariance of one variable with all, from a sketch where there is one. Returns the error bound."""
    error = _ROUNDING_ERROR
    for other in range(len(out)):
        out[other] = 0.0
    for number in range(table.terms[term].first_part, table.terms[term].last_part):
        part = table.parts[number]
        factor = part.factor
        if part.matrix >= 0:
            row = table.matrices[part.matrix, variable]
            for other in range(len(out)):
                out[other] += factor * row[other]
        elif part.sketch >= 0:
            sketch = table.sketches[part.sketch, variable]
            for other in range(len(out)):
                out[other] += factor * SKETCH_UNIT * sketch[other]
            error += SKETCH_ERROR
        else:
            for other in range(len(out)):
                out[other] += factor * _mean_product(table.columns, variable, other, part.start, part.stop)
    return error


@entry
def fill_covariance_matrices(table: ScoreTable, terms: Indices, variables: Indices, out: Floats) -> None:
    """Fill ``out[r]`` with the covariance matrix of ``variables[r]`` in the term ``terms[r]``."""
    for row in range(len(out)):
        covariances(table, terms[row], variables[row], variables[row], RECTANGLE, out[row])
