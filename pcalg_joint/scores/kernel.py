"""The one compiled kernel behind every score.

One Cholesky factorisation of a node's parents gives its score, the gain of dropping each parent, and the gain
of adding each other variable. Scores are on the table's scale, so they differ from those in the user's units
by a constant for each node. A parent set that is singular, fits exactly or is past the cap scores -inf.
"""

import math

import numpy as np

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.dependence import EXACT_FIT, SPARE_FREEDOM
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.covariance import RECTANGLE, TRIANGLE, covariance_row, covariances
from pcalg_joint.scores.table import ScoreTable, Workspace


@inner
def factorise(table: ScoreTable, term: int, node: int, parents: Indices, work: Workspace) -> float:
    """Put the Cholesky factor of the parents, then the node, in ``work.factor``.

    Returns the node's residual variance, or 0 where the set is singular.
    """
    size = len(parents)
    members, factor = work.members, work.factor
    for i in range(size + 1):
        members[i] = parents[i] if i < size else node
        factor[i, i] = table.variances[term, members[i]]
    covariances(table, term, members[: size + 1], members, TRIANGLE, factor)
    residual = 0.0
    # Column by column, so that no entry waits for the one before it.
    for j in range(size + 1):
        residual = factor[j, j]
        if residual <= EXACT_FIT * table.variances[term, members[j]]:
            return 0.0
        factor[j, j] = math.sqrt(residual)
        scale, above = 1 / factor[j, j], factor[j]
        for below in range(size - j):
            row = factor[np.uint64(j + 1 + below)]
            value = row[j]
            for k in range(j):
                value -= row[k] * above[k]
            row[j] = value = value * scale
            row[np.uint64(j + 1 + below)] -= value * value
    return residual


@inner
def _partial_out(size: int, count: int, work: Workspace) -> None:
    """Take the parents out of ``count`` candidates.

    ``work.rows`` comes with their covariances with each parent and with the node, and then their variances.
    The last two rows leave as partial covariances and partial variances.
    """
    variances = work.rows[size + 1]
    for i in range(size + 1):
        row = work.rows[i]
        # Three rows at a time, since loading and storing ``row`` takes longer than the arithmetic.
        for j in range(0, i, 3):
            k, m = min(j + 1, i - 1), min(j + 2, i - 1)
            first, second, third = work.rows[j], work.rows[k], work.rows[m]
            a, b, c = work.factor[i, j], work.factor[i, k] * (k > j), work.factor[i, m] * (m > k)
            for candidate in range(count):
                row[candidate] -= a * first[candidate] + b * second[candidate] + c * third[candidate]
        if i < size:
            scale = 1.0 / work.factor[i, i]
            for candidate in range(count):
                value = row[candidate] * scale
                row[candidate] = value
                variances[candidate] -= value * value


@inner
def local_score(table: ScoreTable, node: int, parents: Indices, work: Workspace) -> float:
    if len(parents) >= len(table.cost) - 1:
        return -math.inf
    score = -table.cost[len(parents)]
    for term in range(table.node_terms[node, 0], table.node_terms[node, 1]):
        residual = factorise(table, term, node, parents, work)
        if residual > 0:
            score -= table.terms[term].weight * math.log(residual)
        elif len(parents):
            return -math.inf
    return score


@inner
def addition_gains(
    table: ScoreTable, node: int, parents: Indices, candidates: Indices, gains: Floats, work: Workspace
) -> None:
    """The change in the node's score from adding each candidate to its parents."""
    size, count = len(parents), len(candidates)
    is_full = size >= len(table.cost) - 2
    for index in range(count):
        gains[index] = -math.inf if is_full else table.cost[size] - table.cost[size + 1]
    for term in range(table.node_terms[node, 0], 0 if is_full else table.node_terms[node, 1]):
        residual = factorise(table, term, node, parents, work)
        if residual == 0:
            for index in range(count):
                gains[index] = -math.inf
            return
        covariances(table, term, work.members[: size + 1], candidates, RECTANGLE, work.rows)
        for index in range(count):
            work.rows[size + 1, index] = table.variances[term, candidates[index]]
        _partial_out(size, count, work)
        for index in range(count):
            covariance, variance = work.rows[size, index], work.rows[size + 1, index]
            explained = covariance * covariance / variance
            if variance <= EXACT_FIT * table.variances[term, candidates[index]] or candidates[index] == node:
                gains[index] = -math.inf
            elif residual - explained > EXACT_FIT * table.variances[term, node]:
                gains[index] -= table.terms[term].weight * math.log1p(-explained / residual)
            else:
                gains[index] = -math.inf
                if work.exact_fit[0] == 0 and table.terms[term].freedom - size > SPARE_FREEDOM:
                    work.exact_fit[0], work.exact_fit[1], work.exact_fit[2] = (
                        size + 2,
                        term,
                        candidates[index],
                    )
                    for i in range(size + 1):
                        work.exact_fit[3 + i] = work.members[i]


@inner
def removal_gains(table: ScoreTable, node: int, parents: Indices, gains: Floats, work: Workspace) -> None:
    """The change in the node's score from dropping each of its parents."""
    size = len(parents)
    factor, coefficients, precisions = work.factor, work.factor[-1], work.factor[-2]
    for dropped in range(size):
        gains[dropped] = table.cost[size] - table.cost[size - 1]
    for term in range(table.node_terms[node, 0], table.node_terms[node, 1]):
        residual = factorise(table, term, node, parents, work)
        # The factor's inverse, transposed, gives each parent's coefficient and precision. It goes on and
        # above the diagonal, a column at a time.
        for i in range(size):
            row, scale = factor[i], 1 / factor[i, i]
            coefficients[i] = precisions[i] = 0.0
            for dropped in range(i + 1):
                inverse, value = factor[dropped], 1.0 if dropped == i else 0.0
                for k in range(np.uint64(dropped), np.uint64(i)):
                    value -= row[k] * inverse[k]
                inverse[i] = value = value * scale
                coefficients[dropped] += value * factor[size, i]
                precisions[dropped] += value * value
        for dropped in range(size):
            lost = coefficients[dropped] ** 2 / (precisions[dropped] * residual) if residual > 0 else math.inf
            gains[dropped] -= table.terms[term].weight * math.log1p(lost)


@inner
def screen(table: ScoreTable, node: int, parents: Indices, bounds: Floats, work: Workspace) -> None:
    """An upper bound on the gain of adding each of the p variables: the hot loop, free of logarithms.

    The bounds of the node itself and of its parents mean nothing.
    """
    size, count = len(parents), len(bounds)
    is_full = size >= len(table.cost) - 2
    penalty = math.inf if is_full else table.cost[size + 1] - table.cost[size]
    for candidate in range(count):
        bounds[candidate] = -penalty
    for term in range(table.node_terms[node, 0], 0 if is_full else table.node_terms[node, 1]):
        residual = factorise(table, term, node, parents, work)
        if residual == 0:
            for candidate in range(count):
                bounds[candidate] = -math.inf
            return
        # The rows' errors are carried through the elimination, so that the bound is sure.
        errors = work.factor[-1]
        squared_error = 0.0
        for i in range(size + 1):
            errors[i] = covariance_row(table, term, work.members[i], work.rows[i])
            for j in range(i):
                errors[i] += abs(work.factor[i, j]) * errors[j]
            if i < size:
                errors[i] /= work.factor[i, i]
                squared_error += errors[i] * errors[i]
        covariance_error, variance_error = errors[size], 2 * math.sqrt(squared_error) + squared_error
        partial, variances, whole = work.rows[size], work.rows[size + 1], table.variances[term]
        for candidate in range(count):
            variances[candidate] = (whole[candidate] if whole[candidate] > 0 else 1.0) - variance_error
        _partial_out(size, count, work)
        half_weight = 0.5 * table.terms[term].weight
        for candidate in range(count):
            # With x the squared partial correlation, -log(1 - x) <= x (2 - x) / (2 (1 - x)).
            square = (abs(partial[candidate]) + covariance_error) ** 2
            product = variances[candidate] * residual
            bound = half_weight * square * (2 * product - square) / (product * (product - square))
            bounds[candidate] += bound if product > square else math.inf


@entry
def score_with_each(
    table: ScoreTable, node: int, parents: Indices, candidates: Indices, out: Floats, work: Workspace
) -> float:
    """Return the local score, and fill ``out`` with the gain of adding each candidate."""
    if len(candidates):
        addition_gains(table, node, parents, candidates, out, work)
    return local_score(table, node, parents, work)
