"""Reading a term's covariances from a score table, in compiled code."""

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.table import SKETCH_ERROR, SKETCH_UNIT, ScoreTable

_ROUNDING_ERROR = 1e-14


@inner
def _mean_product(first: Floats, second: Floats) -> float:
    total = 0.0
    for sample in range(len(first)):
        total += first[sample] * second[sample]
    return total / len(first)


@inner
def covariances(table: ScoreTable, term: int, variable: int, others: Indices, out: Floats) -> None:
    """The exact covariance of one variable with each of some others."""
    for index in range(len(others)):
        out[index] = 0.0
    for number in range(table.terms[term].first_part, table.terms[term].last_part):
        part = table.parts[number]
        if part.matrix >= 0:
            row = table.matrices[part.matrix, variable]
            for index in range(len(others)):
                out[index] += part.factor * row[others[index]]
        else:
            samples = table.columns[variable, part.start : part.stop]
            for index in range(len(others)):
                other = table.columns[others[index], part.start : part.stop]
                out[index] += part.factor * _mean_product(samples, other)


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
            samples = table.columns[variable, part.start : part.stop]
            for other in range(len(out)):
                out[other] += factor * _mean_product(samples, table.columns[other, part.start : part.stop])
    return error


@entry
def fill_covariance_matrices(table: ScoreTable, first_term: int, variables: Indices, out: Floats) -> None:
    """Fill ``out[r]`` with the covariance matrix of some variables in the term ``first_term + r``."""
    for offset in range(len(out)):
        for index in range(len(variables)):
            covariances(table, first_term + offset, variables[index], variables, out[offset, index])
