"""The evidence for a node's parents when each may act in only some of the groups, in compiled code.

All parents are first fitted in every group. Then, weakest first, each is weighed: its z statistics give the
Bayes factor of the edge and the probability that each group holds it, and it leaves the groups where that is
under a half. The score is the full fit, with each parent's gain in likelihood exchanged for its Bayes factor.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from pcalg_joint.compiled import entry, inlined, inner, merged
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.least_squares import sweep
from pcalg_joint.scores.covariance import TRIANGLE, covariances
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.selection.sharing.patterns import Sharing, add_chances, sum_over_patterns
from pcalg_joint.selection.sharing.prior import ALIKE, N_FORMS, N_KNOTS, EdgeCounts, Prior

_IMPOSSIBLE = 1e-30
_NEGLIGIBLE = 1e-9


class Fits(NamedTuple):
    """Each group's regressions on the standardised columns.

    Attributes
    ----------
    arcs : ndarray of shape (E, 2)
        Parent and child, family after family.
    coefficients : ndarray of shape (K, E)
        Least squares on the arcs that the group keeps, and zero on the others.
    unexplained : ndarray of shape (K, p)
        The residual variances.
    probabilities : ndarray of shape (K, E)
        That the group holds the arc. It keeps those above a half.
    """

    arcs: Indices
    coefficients: Floats
    unexplained: Floats
    probabilities: Floats


class Scratch(NamedTuple):
    """Work arrays for one family.

    ``matrices`` holds the lower triangle of each group's correlations of the parents and then the node, swept
    on the ``n_fitted`` parents that the group holds: those have a negative diagonal, and their coefficient in
    the node's row.
    """

    members: Indices
    matrices: Floats
    n_fitted: Indices
    pivots: Floats
    probabilities: Floats
    strengths: Floats
    sharing: Sharing

    @classmethod
    def for_families(cls, most_parents: int, prior: Prior) -> Self:
        width, n_groups = most_parents + 1, len(prior.chances)
        return cls(
            members=np.empty(width, np.int64),
            matrices=np.empty((n_groups, width, width)),
            n_fitted=np.empty(n_groups, np.int64),
            pivots=np.empty(width),
            probabilities=np.empty((width, n_groups)),
            strengths=np.empty(width),
            sharing=Sharing.for_groups(n_groups),
        )


@inner
def family_evidence(
    table: ScoreTable,
    prior: Prior,
    node: int,
    parents: Indices,
    n_required: int,
    work: Scratch,
    counted: EdgeCounts,
) -> float:
    """The log posterior of a parent set, up to a constant.

    Unless ``counted`` is empty, counts go to it, and ``work`` is left with the groups' fits.
    """
    size = len(parents)
    score, first = 0.0, table.node_terms[node, 0]
    if first == table.node_terms[node, 1]:
        for parent in range(size):
            work.probabilities[parent, 0] = 0.0
        return -math.inf if size else 0.0
    members = work.members[: size + 1]
    members[size] = node
    for parent in range(size):
        members[parent], work.strengths[parent] = parents[parent], 0.0
    for group in range(len(work.n_fitted)):
        matrix, freedom = work.matrices[group], table.terms[first + group].freedom
        covariances(table, first + group, members, members, TRIANGLE, matrix)
        for row in range(size + 1):
            matrix[row, row] = table.variances[first + group, members[row]]
        fitted, variance = 0, matrix[size, size]
        for parent in range(size):
            pivot = matrix[parent, parent]
            left = matrix[size, size] * pivot - matrix[size, parent] ** 2
            if pivot > EXACT_FIT and left > EXACT_FIT * pivot and fitted + 1 < freedom:
                sweep(matrix, size, parent, work.pivots)
                # Each further parent gains more by chance, as the residual loses freedom.
                score -= 0.5 * fitted / (freedom - fitted - 1.5)
                fitted += 1
            else:
                # Past any correlation, so that it never reads as swept.
                matrix[parent, parent] = 2.0
        work.n_fitted[group] = fitted
        if fitted:
            score -= 0.5 * (freedom - 1.5) * math.log(matrix[size, size] / variance)
            for parent in range(size):
                work.strengths[parent] += freedom * _lost(matrix, size, parent)
    for turn in range(size):
        weakest: Any = np.int64(0)  # A plain 0 would have the callees compiled twice.
        for parent in range(size):
            if work.strengths[parent] < work.strengths[weakest]:
                weakest = parent
        work.strengths[weakest] = math.inf
        change, is_apart, is_alike = _weigh(table, first, prior, size, weakest, weakest < n_required, work)
        score += change
        # The score does not depend on which groups keep the last parent.
        if turn < size - 1 or len(counted.kinds):
            _choose_groups(prior, size, weakest, is_apart, is_alike, work, counted)
    return score


@inlined
def _lost(matrix: Floats, size: int, parent: int) -> float:
    """The share by which the residual variance would grow without a parent."""
    pivot = matrix[parent, parent]
    return matrix[size, parent] ** 2 / (-pivot * matrix[size, size]) if pivot < 0 else 0.0


@merged
def _weigh(
    table: ScoreTable, first: int, prior: Prior, size: int, parent: int, is_required: bool, work: Scratch
) -> tuple[float, float, float]:
    """Weigh one parent against the others that each group still holds.

    Returns its log posterior odds less its gain in likelihood, the probability that it is an edge of one of
    the kinds, and the probability that it is alike in all groups.
    """
    groups, leanings = work.sharing.groups, work.sharing.leanings
    gain = log_scale = pooled = pooled_freedom = 0.0
    fits_everywhere = True
    for group in range(len(groups)):
        matrix, freedom, own = work.matrices[group], table.terms[first + group].freedom, groups[group]
        effect = math.log(1 + _lost(matrix, size, parent))
        # With Bartlett's correction this root of the likelihood ratio is close to normal in small groups too.
        left = freedom - work.n_fitted[group] - 0.5
        gain += 0.5 * left * effect
        root = math.sqrt(effect) if matrix[size, parent] > 0 else -math.sqrt(effect)
        pooled, pooled_freedom = pooled + left * root, pooled_freedom + left
        log_factor, knot, past = _look_up(prior, group, math.sqrt(left * effect))
        own.knot = knot + (past > 0.5)
        if len(groups) == 1:
            # In a lone group every edge is alike, and the sum over kinds and forms is this one factor.
            log_odds = prior.log_odds + (log_factor if matrix[parent, parent] < 0 else math.log(_IMPOSSIBLE))
            return log_odds - gain, 0.0, 1.0 if is_required else 1 / (1 + math.exp(-log_odds))
        for form in range(N_FORMS):
            below, above = prior.leanings[group, knot, form], prior.leanings[group, knot + 1, form]
            # Neighbouring forms differ in sign alone.
            leanings[group, form ^ (root < 0)] = below + past * (above - below)
        # Likelihoods are scaled so that the larger is 1.
        smaller = math.exp(-min(abs(log_factor), 600.0))
        own.present, own.absent = (1.0, smaller) if log_factor > 0 else (max(smaller, _IMPOSSIBLE), 1.0)
        log_scale += max(log_factor, 0.0)
        if matrix[parent, parent] > 0:
            own.present, fits_everywhere = _IMPOSSIBLE, False
        if is_required:
            own.absent = 0.0

    log_apart = log_scale + sum_over_patterns(prior, work.sharing)
    log_alike = prior.log_alike + _look_up(prior, len(groups), abs(pooled) / math.sqrt(pooled_freedom))[0]
    if not fits_everywhere:
        log_alike = -math.inf
    log_factor = max(log_apart, log_alike) + math.log(1 + math.exp(-abs(log_apart - log_alike)))
    is_edge = 1.0 if is_required else 1 / (1 + math.exp(-prior.log_odds - log_factor))
    is_alike = is_edge * math.exp(log_alike - log_factor)
    return prior.log_odds + log_factor - gain, is_edge - is_alike, is_alike


@inlined
def _look_up(prior: Prior, row: int, z: float) -> tuple[float, int, float]:
    """The log Bayes factor of an effect against none, the knot below z, and the part of a step past it."""
    place = min(math.log(1 + z) / prior.knot_step, N_KNOTS - 1.001)
    knot = int(place)
    below, above = prior.log_factors[row, knot], prior.log_factors[row, knot + 1]
    return z * z / 2 + below + (place - knot) * (above - below), knot, place - knot


@merged
def _choose_groups(
    prior: Prior, size: int, parent: int, is_apart: float, is_alike: float, work: Scratch, counted: EdgeCounts
) -> None:
    """Find each group's probability of holding a parent, and drop it where that is not above a half."""
    is_counted, probabilities = len(counted.kinds) > 0, work.probabilities[parent]
    for group in range(len(probabilities)):
        probabilities[group] = is_alike
    if is_apart > _NEGLIGIBLE:
        add_chances(prior, work.sharing, is_apart, probabilities, counted)
    if is_counted:
        counted.totals[ALIKE] += is_alike
    for group in range(len(probabilities)):
        if is_counted:
            counted.knots[group, work.sharing.groups[group].knot] += probabilities[group]
        if probabilities[group] <= 0.5 and work.matrices[group, parent, parent] < 0:
            sweep(work.matrices[group], size, parent, work.pivots)
            work.n_fitted[group] -= 1


@entry
def fit_families(
    table: ScoreTable,
    prior: Prior,
    parents: Indices,
    starts: Indices,
    n_required: Indices,
    work: Scratch,
    counted: EdgeCounts,
    fits: Fits,
) -> float:
    """Fill in the fits of the families that lie between ``starts``, and return their evidence.

    ``parents`` is the first column of ``fits.arcs``. A child's ``n_required`` parents come first.
    """
    evidence = 0.0
    for family in range(len(starts) - 1):
        start, size = starts[family], starts[family + 1] - starts[family]
        node = fits.arcs[start, 1]
        evidence += family_evidence(
            table, prior, node, parents[start : start + size], n_required[node], work, counted
        )
        for group in range(len(work.n_fitted)):
            fits.unexplained[group, node] = work.matrices[group, size, size]
            for parent in range(size):
                is_held = work.matrices[group, parent, parent] < 0
                fits.coefficients[group, start + parent] = (
                    work.matrices[group, size, parent] if is_held else 0.0
                )
                fits.probabilities[group, start + parent] = min(work.probabilities[parent, group], 1.0)
    return evidence
