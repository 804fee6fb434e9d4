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
from pcalg_joint.graphs.labelled import Records, records
from pcalg_joint.lasso.informed_prior import AGREEING, ALIKE, N_KNOTS, Prior, Tally
from pcalg_joint.scores.covariance import covariances
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.search.parent_sets import ParentSets

_TINY = 1e-100
_IMPOSSIBLE = 1e-30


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
    the group holds: those have a negative diagonal, and their coefficient in the node's row. ``groups`` holds
    the likelihoods that the parent being weighed has a positive effect, a negative one, or none.
    """

    matrices: Floats
    probabilities: Floats
    strengths: Floats
    groups: Records
    kinds: Records

    @classmethod
    def for_sets(cls, sets: ParentSets, prior: Prior) -> Self:
        width, (n_groups, n_kinds) = sets.members.shape[1] + 1, prior.chances.shape
        return cls(
            matrices=np.empty((n_groups, width, width)),
            probabilities=np.empty((width, n_groups)),
            strengths=np.empty(width),
            groups=records(n_groups, "n_fitted knot", "up down absent"),
            kinds=records(2 * n_kinds, "n_rescaled", "some every"),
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
        work.groups[group].n_fitted = fitted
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
    groups = work.groups
    gain = log_scale = pooled = pooled_freedom = 0.0
    fits_everywhere = True
    for group in range(len(groups)):
        matrix, freedom, own = work.matrices[group], table.terms[group].freedom, groups[group]
        effect = math.log(1 + _lost(matrix, size, parent))
        gain += 0.5 * (freedom - 1.5) * effect
        # With Bartlett's correction this root of the likelihood ratio is close to normal in small groups too.
        left = freedom - own.n_fitted - 0.5
        root = math.sqrt(effect) if matrix[size, parent] > 0 else -math.sqrt(effect)
        pooled, pooled_freedom = pooled + left * root, pooled_freedom + left
        log_factor, opposite, own.knot = _look_up(prior, group, math.sqrt(left * effect))
        # Likelihoods are scaled so that the larger is 1.
        smaller = math.exp(-min(abs(log_factor), 600.0))
        present, absent = (1.0, smaller) if log_factor > 0 else (max(smaller, _IMPOSSIBLE), 1.0)
        log_scale += max(log_factor, 0.0)
        if matrix[parent, parent] > 0:
            present, fits_everywhere = _IMPOSSIBLE, False
        own.up, own.down = (present, present * opposite) if root > 0 else (present * opposite, present)
        own.absent = 0.0 if is_required else absent

    log_apart = log_scale + _sum_over_kinds(prior, work)
    log_factor, opposite, _ = _look_up(prior, len(groups), abs(pooled) / math.sqrt(pooled_freedom))
    log_alike = log_factor + math.log(prior.alike * (1 + opposite) / 2) if fits_everywhere else -math.inf
    log_factor = max(log_apart, log_alike) + math.log(1 + math.exp(-abs(log_apart - log_alike)))
    is_edge = 1.0 if is_required else 1 / (1 + math.exp(-prior.log_odds - log_factor))
    is_alike = is_edge * math.exp(log_alike - log_factor)
    is_counted = len(tally.kinds) > 0
    if is_counted:
        tally.totals[ALIKE] += is_alike
    for group in range(len(groups)):
        own, probability = groups[group], is_alike
        for signed in range(len(work.kinds)):
            kind, sums = signed >> 1, work.kinds[signed]
            chance = prior.chances[group, kind]
            along, against = (own.down, own.up) if signed & 1 else (own.up, own.down)
            agreeing = chance * prior.agreement * along
            held = agreeing + chance * (1 - prior.agreement) * against
            weight = (is_edge - is_alike) * sums.every / (held + (1 - chance) * own.absent)
            probability += weight * held
            if is_counted:
                tally.held[group, kind] += weight * held
                tally.totals[AGREEING] += weight * agreeing
                tally.kinds[kind] += (is_edge - is_alike) * sums.some / len(groups)
        work.probabilities[parent, group] = min(probability, 1.0)
        if is_counted:
            tally.knots[group, own.knot] += probability
        if probability <= 0.5 and work.matrices[group, parent, parent] < 0:
            _sweep(work.matrices[group], size, parent)
            own.n_fitted -= 1
    return prior.log_odds + log_factor - gain


@inner
def _look_up(prior: Prior, row: int, z: float) -> tuple[float, float, int]:
    """The log Bayes factor for z's own sign, the other sign's factor against it, and the nearest knot."""
    place = min(math.log(1 + z) / prior.knot_step, N_KNOTS - 1.001)
    knot = int(place)
    low, high = knot + 1 - place, place - knot
    log_factor = low * prior.log_factors[row, knot] + high * prior.log_factors[row, knot + 1]
    opposite = low * prior.opposites[row, knot] + high * prior.opposites[row, knot + 1]
    return z * z / 2 + log_factor, opposite, int(place + 0.5)


@inner
def _sum_over_kinds(prior: Prior, work: Scratch) -> float:
    """The log of prior times likelihood, summed over every way for some groups to hold an edge.

    Each kind comes twice, for edges whose own sign is up and down. It is left with its share of that sum,
    ``some``, and with ``every``, which also counts the way in which no group holds the edge.
    """
    fewest = len(work.groups)
    for signed in range(len(work.kinds)):
        kind, sums = signed >> 1, work.kinds[signed]
        some, none, sums.n_rescaled = 0.0, 0.5 * prior.kinds[kind], 0
        up = 1 - prior.agreement if signed & 1 else prior.agreement
        for group in range(len(work.groups)):
            own, chance = work.groups[group], prior.chances[group, kind]
            held, lacked = chance * (up * own.up + (1 - up) * own.down), (1 - chance) * own.absent
            some, none = some * (held + lacked) + none * held, none * lacked
            if some + none < _TINY:
                some, none = some / _TINY, none / _TINY
                sums.n_rescaled += 1
        sums.some, sums.every = some, some + none
        fewest = min(fewest, sums.n_rescaled)
    total = 0.0
    for sums in work.kinds:
        scale = 1.0 if sums.n_rescaled == fewest else _TINY if sums.n_rescaled == fewest + 1 else 0.0
        sums.some *= scale
        sums.every *= scale
        total += sums.some
    for sums in work.kinds:
        sums.some /= total
        sums.every /= total
    return math.log(total) + fewest * math.log(_TINY)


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
