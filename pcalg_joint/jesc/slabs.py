"""How strong real edges are. Unless that is known, an edge that one group lacks passes for a weak one.

A *slab* is a distribution of an edge's true partial correlation, on Fisher's z scale. Densities here are
relative to the standard normal's at 0, which is the height of the flat prior that a parent's cost assumes.
"""

import math
from functools import cache

import numpy as np
from scipy.special import betaln, gammaln, logsumexp, softmax, xlogy

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.state import STRENGTHS

_Z = np.arctanh(STRENGTHS.clip(max=1 - STRENGTHS[1] / 2))
_WIDTHS = np.gradient(_Z) * np.where(_Z > 0, 1, 0.5)
# No slab is piled up at 0, where it could not be told from the absence of an edge.
_ROOT_MEAN_SQUARES = np.geomspace(0.15, 1.5, 24)
# A share of edges, and this many more, stay standard normal: a few edges say little about the rest.
_VAGUE_SHARE, _VAGUE_EDGES = 0.01, 10
_MOST_TAIL_ROWS = 3
# Where groups are too small to tell edges from noise, this tips what is learned towards sparsity.
_MARGIN = 0.5
# Strength past this earns no more, and the bound falls in small groups. There the parents of an overfitted
# set would all earn it from one another.
_STRONG, _ROWS_FOR_STRONG = 0.5, 40


def tail_rows(sizes: Indices) -> Floats:
    """The rows that the likelihood leaves uncounted, which gives the slab an upper tail.

    A tail on each parent's strength would reward a false parent for diluting a very strong one.
    """
    return np.minimum(2 * (sizes - 2) / 3, _MOST_TAIL_ROWS)


def parent_costs(sizes: Indices, n_variables: int, cap: int) -> Floats:
    """The cost of each group's first, second, ... parent, which makes a Bayes factor of the fit and the slab.

    Each parent uses up a row that the likelihood goes on counting. So later ones also pay what that adds,
    on average, to the Bayes factor of a false parent.
    """
    used, tail = np.arange(cap), tail_rows(sizes)[:, None, None]
    freedom = np.maximum(sizes[:, None] - 2 - used, 1)
    cosh = np.cosh(_reach_of_chance(freedom, n_variables)[..., None] * (np.arange(16) + 0.5) / 16)
    excess = logsumexp(used[:, None] * np.log(cosh), axis=2, b=cosh**-tail) - np.log(
        (cosh**-tail).sum(axis=2)
    )
    return _log_height_of_chance(freedom) + excess + _MARGIN / freedom


class Slabs:
    """Every slab that may be learned, as the density of the strengths seen in groups of these sizes."""

    def __init__(self, sizes: Indices, n_variables: int) -> None:
        # Groups within a tenth of one another in size are of one kind.
        log_freedoms, self._kinds = np.unique(np.log(sizes - 2).round(1), return_inverse=True)
        freedom = np.exp(log_freedoms)[:, None]
        blur = sum(np.cosh(_Z[:, None] + z) ** -freedom[..., None] for z in (_Z, -_Z)) * _WIDTHS[:, None]
        observed = _true_densities() @ (blur / blur.sum(axis=1, keepdims=True))
        self._vague = observed[:, 0]
        self._densities = _VAGUE_SHARE * observed[:, :1] + (1 - _VAGUE_SHARE) * observed
        self._log_densities = np.log(self._densities)

        self._is_graded = np.minimum(freedom / _ROWS_FOR_STRONG, 1) * _STRONG >= STRENGTHS
        tail = tail_rows(freedom + 2)
        self._tails = np.cosh(_Z) ** -tail
        # The last width takes in all the strengths beyond it.
        self._chance_widths = (_reach_of_chance(freedom, n_variables) >= _Z) * (
            _WIDTHS + (STRENGTHS == 1) / tail
        )

    def fitted(self, counts: Floats) -> Floats:
        """`Prior.slab` from each group's count of parents by strength."""
        densities = self._averaged(counts)
        slab = np.maximum.accumulate(densities / self._tails * self._is_graded, axis=1)
        # Sparsity can be learned only if a false parent's Bayes factor averages no more than 1.
        excess = np.average(slab * self._tails, 1, self._chance_widths)
        excess /= np.average(densities, 1, self._chance_widths)
        return np.log(slab / excess[:, None])[self._kinds]

    def log_factors(self, counts: Floats, strengths: Floats, freedom: Indices) -> Floats:
        """The log Bayes factor of an edge against none, for each group's row of strengths."""
        tables = np.log(self._averaged(counts))[self._kinds]
        slab = np.array(
            [np.interp(own, STRENGTHS, table) for own, table in zip(strengths, tables, strict=True)]
        )
        return slab - freedom / 2 * np.log1p(-(strengths**2)) - _log_height_of_chance(freedom)

    def _averaged(self, counts: Floats) -> Floats:
        """Each kind's density: the slabs, averaged by likelihood."""
        by_kind = np.zeros_like(self._vague)
        np.add.at(by_kind, self._kinds, counts)
        densities = softmax(np.einsum("ks,kms->m", by_kind, self._log_densities)) @ self._densities
        return densities + (self._vague - densities) * _VAGUE_EDGES / (_VAGUE_EDGES + counts.sum())


def _log_height_of_chance(freedom: Indices) -> Floats:
    """The density of a false parent's z at 0."""
    return math.log(2 * math.pi) / 2 - betaln(0.5, freedom / 2)


def _reach_of_chance(freedom: Floats, n_variables: int) -> Floats:
    """About the largest z that chance gives any pair."""
    return np.arccosh(n_variables ** (2 / freedom))


@cache
def _true_densities() -> Floats:
    """The standard normal, then pairs of normals either side of 0, then chi distributions, which shun 0."""
    size, shape = (grid.reshape(-1, 1) for grid in np.meshgrid(_ROOT_MEAN_SQUARES, np.geomspace(1, 16, 12)))
    centre, spread = size * np.sqrt(1 - 1 / shape), size / np.sqrt(shape)
    normals = sum(np.exp(-(((z - centre) / spread) ** 2) / 2) for z in (_Z, -_Z)) / (2 * spread)
    rate = shape / (2 * size**2)
    log_chis = xlogy(shape - 1, _Z) - rate * _Z**2 + shape / 2 * np.log(rate) - gammaln(shape / 2)
    return np.vstack([np.exp(-(_Z**2) / 2), normals, np.exp(log_chis) * math.sqrt(2 * math.pi)])
