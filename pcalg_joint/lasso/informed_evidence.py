"""The evidence for a node's parents when each may act in only some of the groups, in compiled code.

All parents are first fitted in every group. Then, weakest first, each is weighed: its z statistics give the
Bayes factor of the edge and the probability that each group holds it, and it leaves the groups where that is
under a half. The score is the full fit, with each parent's gain in likelihood exchanged for its Bayes factor.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.compiled import entry, inner
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.lasso.informed_prior import N_KNOTS, Prior, Tally
from pcalg_joint.scores.covariance import covariances
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.search.parent_sets import ParentSets

_TINY = 1e-100
_IMPOSSIBLE = 1e-30
# The columns of Scratch.groups and of Scratch.kinds.
_UP, _DOWN, _ABSENT, _KNOT, _FITTED = range(5)
_ANY, _ALL, _RESCALED = range(3)


class Fits(NamedTuple):
    """Each group's regressions on the standardised columns.

    Attributes
    ----------
    arcs : ndarray of shape (E, 2)
        The union DAG.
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

    ``matrices`` holds each group's correlations of the parents and then the node, swept on the parents that
    the group holds: those have a negative diagonal, and their coefficient in the node's row.
    """

    matrices: Floats
    probabilities: Floats
    strengths: Floats
    groups: Floats
    kinds: Floats

    @classmethod
    def for_sets(cls, sets: ParentSets, prior: Prior) -> Self:
        width, (n_groups, n_kinds) = sets.members.shape[1] + 1, prior.chances.shape
        return cls(
            matrices=np.empty((n_groups, width, width)),
            probabilities=np.empty((width, n_groups)),
            strengths=np.empty(width),
            groups=np.empty((n_groups, 5)),
            kinds=np.empty((2 * n_kinds, 3)),
        )


@inner
def family_evidence(
    table: ScoreTable, prior: Prior, node: int, parents: Indices, n_required: int, work: Scratch, tally: Tally
) -> float:
    """The log posterior of a parent set, up to a constant. Counts go to ``tally``, unless it is empty."""
    size = len(parents)
    score = 0.0
    for parent in range(size):
        work.strengths[parent] = 0.0
    for group in range(len(work.groups)):
        matrix, freedom = work.matrices[group], table.terms[group].freedom
        for row in range(size + 1):
            variable = parents[row] if row < size else node
            covariances(table, group, variable, parents[:row], matrix[row])
            matrix[row, row] = table.variances[group, variable]
            for column in range(row):
                matrix[column, row] = matrix[row, column]
        fitted = 0
        for parent in range(size):
            pivot = matrix[parent, parent]
            left = matrix[size, size] * pivot - matrix[size, parent] ** 2
            if pivot > EXACT_FIT and left > EXACT_FIT * pivot and fitted + 1 < freedom:
                _sweep(matrix, size, parent)
                fitted += 1
            else:
                # Past any correlation, so that it never reads as swept.
                matrix[parent, parent] = 2.0
        work.groups[group, _FITTED] = fitted
        if fitted:
            score -= 0.5 * (freedom - 1.5) * math.log(matrix[size, size])
            for parent in range(size):
                work.strengths[parent] += freedom * _lost(matrix, size, parent)
    for _ in range(size):
        weakest = 0
        for parent in range(size):
            if work.strengths[parent] < work.strengths[weakest]:
                weakest = parent
        work.strengths[weakest] = math.inf
        score += _weigh(table, prior, size, weakest, weakest < n_required, work, tally)
    return score


@inner
def _sweep(matrix: Floats, size: int, parent: int) -> None:
    """Put a parent into the regression, or take it out."""
    inverse = 1.0 / matrix[parent, parent]
    for row in range(size + 1):
        if row != parent:
            factor = matrix[row, parent] * inverse
            for column in range(size + 1):
                matrix[row, column] -= factor * matrix[parent, column]
            matrix[row, parent] = factor if inverse > 0 else -factor
    for column in range(size + 1):
        matrix[parent, column] = matrix[column, parent]
    matrix[parent, parent] = -inverse


@inner
def _lost(matrix: Floats, size: int, parent: int) -> float:
    """The share by which the residual variance would grow without a parent."""
    pivot = matrix[parent, parent]
    return matrix[size, parent] ** 2 / (-pivot * matrix[size, size]) if pivot < 0 else 0.0


@inner
def _weigh(
    table: ScoreTable, prior: Prior, size: int, parent: int, is_required: bool, work: Scratch, tally: Tally
) -> float:
    """Settle which groups keep a parent. Returns its log posterior odds less its gain in likelihood."""
    groups, kinds = work.groups, work.kinds
    log_odds, gain = prior.log_odds, 0.0
    for group in range(len(groups)):
        matrix, freedom = work.matrices[group], table.terms[group].freedom
        effect = math.log(1 + _lost(matrix, size, parent))
        gain += 0.5 * (freedom - 1.5) * effect
        # With Bartlett's correction this root of the likelihood ratio is close to normal in small groups too.
        z = math.sqrt((freedom - groups[group, _FITTED] - 0.5) * effect)
        place = min(math.log(1 + z) / prior.knot_step, N_KNOTS - 1.001)
        knot = int(place)
        low, high = knot + 1 - place, place - knot
        log_factor = (
            z * z / 2 + low * prior.log_factors[group, knot] + high * prior.log_factors[group, knot + 1]
        )
        opposite = low * prior.opposites[group, knot] + high * prior.opposites[group, knot + 1]
        # Likelihoods are scaled so that the larger is 1.
        smaller = math.exp(-min(abs(log_factor), 600.0))
        present, absent = (1.0, smaller) if log_factor > 0 else (max(smaller, _IMPOSSIBLE), 1.0)
        log_odds += max(log_factor, 0.0)
        if matrix[parent, parent] > 0:
            present = _IMPOSSIBLE
        up, down = (1.0, opposite) if matrix[size, parent] > 0 else (opposite, 1.0)
        groups[group, _UP], groups[group, _DOWN] = present * up, present * down
        groups[group, _ABSENT], groups[group, _KNOT] = 0.0 if is_required else absent, place + 0.5

    # Each kind comes twice: for edges whose own sign is up, and down.
    fewest_rescaled = math.inf
    for signed in range(len(kinds)):
        kind, sign = signed >> 1, signed & 1
        some, none, rescaled = 0.0, 0.5 * prior.kinds[kind], 0.0
        for group in range(len(groups)):
            chance = prior.chances[group, kind]
            held = chance * (
                prior.agreement * groups[group, sign] + (1 - prior.agreement) * groups[group, 1 - sign]
            )
            lacked = (1 - chance) * groups[group, _ABSENT]
            some, none = some * (held + lacked) + none * held, none * lacked
            if some + none < _TINY:
                some, none, rescaled = some / _TINY, none / _TINY, rescaled + 1
        kinds[signed, _ANY], kinds[signed, _ALL], kinds[signed, _RESCALED] = some, some + none, rescaled
        fewest_rescaled = min(fewest_rescaled, rescaled)
    total = 0.0
    for signed in range(len(kinds)):
        extra = kinds[signed, _RESCALED] - fewest_rescaled
        scale = 1.0 if extra == 0 else _TINY if extra == 1 else 0.0
        kinds[signed, _ANY] *= scale
        kinds[signed, _ALL] *= scale
        total += kinds[signed, _ANY]
    log_odds += math.log(total) + fewest_rescaled * math.log(_TINY)

    scale = (1.0 if is_required else 1 / (1 + math.exp(-log_odds))) / total
    is_counted = len(tally.kinds) > 0
    for group in range(len(groups)):
        probability = 0.0
        for signed in range(len(kinds)):
            kind, sign = signed >> 1, signed & 1
            chance = prior.chances[group, kind]
            agreeing = chance * prior.agreement * groups[group, sign]
            held = agreeing + chance * (1 - prior.agreement) * groups[group, 1 - sign]
            weight = scale * kinds[signed, _ALL] / (held + (1 - chance) * groups[group, _ABSENT])
            probability += weight * held
            if is_counted:
                tally.held[group, kind] += weight * held
                tally.agreeing[0] += weight * agreeing
                tally.kinds[kind] += scale * kinds[signed, _ANY] / len(groups)
        work.probabilities[parent, group] = min(probability, 1.0)
        if is_counted:
            tally.knots[group, int(groups[group, _KNOT])] += probability
        if probability <= 0.5 and work.matrices[group, parent, parent] < 0:
            _sweep(work.matrices[group], size, parent)
            groups[group, _FITTED] -= 1
    return log_odds - gain


@entry
def fit_families(
    table: ScoreTable,
    prior: Prior,
    sets: ParentSets,
    nodes: Indices,
    starts: Indices,
    work: Scratch,
    tally: Tally,
    fits: Fits,
) -> None:
    """Fill in the fits of some nodes, whose first arcs are at ``starts``."""
    for node in nodes:
        size = sets.sizes[node]
        family_evidence(table, prior, node, sets.members[node, :size], sets.n_required[node], work, tally)
        for group in range(len(work.groups)):
            fits.unexplained[group, node] = work.matrices[group, size, size]
            for parent in range(size):
                is_held = work.matrices[group, parent, parent] < 0
                fits.coefficients[group, starts[node] + parent] = (
                    work.matrices[group, size, parent] if is_held else 0.0
                )
                fits.probabilities[group, starts[node] + parent] = work.probabilities[parent, group]
