"""Factors and a DAG, fitted together to each group's correlations by structural EM.

In a group, ``x = B x + L f + e``. Given the DAG, the standardised residuals are white but for the factors,
which are their leading eigenvectors. Given the factors, what they leave is the covariance of a plain DAG.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import splu

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.prepare.factors.spectrum import leading_directions
from pcalg_joint.scores.joint import JointBIC
from pcalg_joint.search.builtin.engine import search
from pcalg_joint.search.options import SearchOptions
from pcalg_joint.search.reorder import reorder

_EM_STEPS, _SEARCHES, _FIRST_PARENTS = 5, 3, 3
# A loading costs half of BIC's half log n: at the full price, false edges are cheaper than a factor on a
# third of the variables. Below this many rows in a group the price stops falling, since noise then grows.
_PRICE_PER_LOG_ROW, _FEWEST_ROWS_PRICED = 1 / 4, 200
# With few rows in all, edges are so dear that factors would take even the sure ones. The price then rises.
# So it does for a factor that other groups lack, whose rival edges are paid for in every group.
_AMPLE_ROWS, _MOST_SURCHARGE = 500, 4 / 3
# GES stalls on graphs with more edges a node than this. Reordering mends that, and is quick on few variables.
_DENSE, _MOST_REORDERED = 1.5, 100
# More rows than this show every error of guessed loadings as edges, which are slow to find and of no use.
_ROWS_FOR_A_GUESS = 3000


class Solution(NamedTuple):
    """A DAG with factors, for K groups of p variables. A group with fewer than q factors has zero columns."""

    arcs: Indices
    value: float  # The penalised log-likelihood
    whitener: csr_array  # Kp x Kp: from variables to standardised residuals
    loadings: Floats  # K x p x q: what the factors add to each variable, by all paths
    strengths: Floats  # K x q: the standardised residuals' variance along each factor; 1 is none
    filters: Floats  # K x p x q: from variables to scores of variance 1
    refill: Floats  # K x p x r: the variation that an adjustment of the table took away
    is_settled: bool = True  # False if the last search still gained

    @property
    def counts(self) -> Indices:
        return (self.strengths > 1).sum(axis=1)

    @property
    def is_dense(self) -> bool:
        size = self.loadings.shape[1]
        return size <= _MOST_REORDERED and len(self.arcs) > _DENSE * size


class Model:
    """The groups' correlations, ready to be fitted from any start.

    ``lost`` (K x p x r) holds the weighted sums of the variables that do not vary. Unless ``is_priced``,
    no factor is dropped for being weak.
    """

    def __init__(self, groups: Groups, lost: Floats, is_priced: bool) -> None:
        self.score = JointBIC(groups)
        self.score.strict = False
        self.correlations, self.lost = self.score.table.matrices, lost
        # Lost directions are wholly missing data, on which EM creeps.
        self.slowness = 3 if lost.size else 1
        self.scales = np.where(groups.scales > 0, groups.scales, groups.scales.max())[:, :, None]
        self.ranks, self.worth = groups.column_ranks, groups.worth
        self.noise = np.zeros_like(groups.scales)
        if groups.noise is not None:
            np.divide(groups.noise, groups.scales**2, out=self.noise, where=groups.scales > 0)
        self.is_small = len(self.ranks) <= _MOST_REORDERED
        self.tried: list[Solution] = []
        per_loading = _PRICE_PER_LOG_ROW * np.log(np.maximum(self.worth, _FEWEST_ROWS_PRICED))
        self.surcharge = np.clip(np.sqrt(_AMPLE_ROWS / self.worth.sum()), 1, _MOST_SURCHARGE)
        self.prices = is_priced * len(self.ranks) * self.surcharge * per_loading[:, None]

    def first_refill(self) -> Floats:
        """A guess at what was lost: the table was adjusted in its own units, or after standardising."""
        if not self.lost.size:
            return self.lost
        relative = self.scales / np.median(self.scales, axis=1, keepdims=True)
        in_units = np.linalg.qr(self.lost / relative)[0] * self.lost.any(axis=1, keepdims=True) / relative
        nothing = self.lost[:, :, :0]
        fits = [
            self.fit(self.search(nothing, guess, _FIRST_PARENTS, False), nothing, guess)
            for guess in (self.lost, in_units)
        ]
        return max(fits, key=lambda fit: fit.value).refill

    def net_gains(self, strengths: Floats) -> Floats:
        """What factors of these strengths (K x q) add to the log-likelihood, less their price."""
        strengths = np.maximum(strengths, 1)
        return self.worth[:, None] * (strengths - 1 - np.log(strengths)) / 2 - self.prices

    def next_factor(self, solution: Solution) -> tuple[Floats, Floats]:
        """The strength (K x 1) and the loadings (K x p x 1) of the best factor that a solution lacks."""
        left = self.correlations - _outer(solution.loadings) if solution.loadings.size else self.correlations
        forward, backward = solution.whitener, solution.whitener.T

        def multiply(basis: Floats) -> Floats:
            basis = np.broadcast_to(basis, (len(left), *basis.shape[1:]))
            return _apply(forward, left @ _apply(backward, basis))

        strength, direction = leading_directions(multiply, self.ranks, 1)
        strength = np.maximum(strength, 1)
        return strength, left @ _apply(backward, direction) * (np.sqrt(strength - 1) / strength)[:, None]

    def settle(self, start: Solution, loadings: Floats, most_parents: int | None = None) -> Solution:
        """Search and fit in turn, from other ``loadings``, until a search gains less than an edge costs."""
        arcs = self.search(loadings, start.refill, most_parents, start.is_dense, is_guess=True)
        best = self.fit(arcs, loadings, start.refill)
        searches = _SEARCHES * self.slowness - 1
        while best.loadings.size + best.refill.size:
            if not searches:
                best = best._replace(is_settled=False)
                break
            arcs, searches = (
                self.search(best.loadings, best.refill, most_parents, start.is_dense),
                searches - 1,
            )
            last, best = best, max(best, self.fit(arcs, best.loadings, best.refill), key=lambda s: s.value)
            if best.value < last.value + self.score.table.cost[1]:
                break
        self.tried.append(best)
        return best

    def search(
        self,
        loadings: Floats,
        refill: Floats,
        most_parents: int | None,
        is_dense: bool,
        is_guess: bool = False,
    ) -> Indices:
        """The arcs of a DAG for what the factors leave."""
        left = self.correlations - _outer(loadings)
        if refill.size:
            left += _outer(refill)
        score = copy.copy(self.score)
        score.table = score.table._replace(matrices=left, variances=left.diagonal(axis1=1, axis2=2).copy())
        cap = score.max_parents if most_parents is None else min(most_parents, score.max_parents)
        dearness = max(self.worth.sum() / _ROWS_FOR_A_GUESS, 1) if is_guess and loadings.size else 1
        score = score.with_cost(dearness * score.table.cost[: cap + 1])
        graph = search(score, SearchOptions(progress=False))
        if is_dense:
            graph = reorder(score, graph, ranks=self.ranks, progress=False)
        return member_dag(graph, self.ranks).arcs

    def fit(self, arcs: Indices, loadings: Floats, refill: Floats) -> Solution:
        """Fit the weights and the factors of one DAG. Factors that do not earn their price are dropped."""
        equations = _Equations(self.correlations, arcs)
        strengths, filters = np.ones((len(loadings), 0)), loadings
        for _ in range(_EM_STEPS * self.slowness if loadings.size + refill.size else 1):
            whitener, variances = equations.whitener(loadings, refill)
            direct = _apply(whitener, loadings)
            misfit = np.log(variances).sum(axis=1) + np.square(direct).sum(axis=(1, 2))
            if refill.size:
                misfit -= np.square(_apply(whitener, refill)).sum(axis=(1, 2))
                refill, log_determinant = self._refill(whitener)
                misfit += log_determinant
            if loadings.size:
                strengths, filters, loadings = self._factors(whitener, direct)
        value = self.net_gains(strengths)[strengths > 1].sum() - self.worth @ misfit / 2
        value -= self.score.table.cost[equations.degrees].sum() + self._unshared_price(strengths > 1)
        return Solution(arcs, float(value), whitener, loadings, strengths, filters, refill)

    def _unshared_price(self, is_held: NDArray[np.bool_]) -> float:
        alone = 1 - (is_held.sum(axis=0) - 1) / max(len(is_held) - 1, 1)
        return float((self.prices * is_held * alone).sum() * (_MOST_SURCHARGE / self.surcharge - 1))

    def _factors(self, whitener: csr_array, direct: Floats) -> tuple[Floats, Floats, Floats]:
        """One step of subspace iteration, from the last step's loadings on the residuals."""
        filters = _apply(whitener.T, np.linalg.qr(direct)[0] * direct.any(axis=1, keepdims=True))
        covariances = self.correlations @ filters
        strengths, rotation = np.linalg.eigh(filters.swapaxes(1, 2) @ covariances)
        is_kept = self.net_gains(strengths) > 0
        order = np.arange(direct.shape[2])[::-1][: is_kept.sum(axis=1).max()]
        strengths = np.where(is_kept, strengths, 1)[:, order]
        rotation = rotation[:, :, order] * (is_kept[:, order] / np.sqrt(strengths))[:, None]
        return strengths, filters @ rotation, covariances @ rotation * np.sqrt(1 - 1 / strengths)[:, None]

    def _refill(self, whitener: csr_array) -> tuple[Floats, Floats]:
        """What gives the residuals a variance of 1 in the lost directions, and their share of the misfit."""
        factors, flat = splu(whitener.tocsc()), (-1, self.lost.shape[2])
        is_lost = np.count_nonzero(self.lost, axis=1) > 0
        basis, triangle = np.linalg.qr(factors.solve(self.lost.reshape(flat), "T").reshape(self.lost.shape))
        refill = factors.solve((basis * is_lost[:, None]).reshape(flat)).reshape(self.lost.shape)
        # The likelihood is that of the variables given the lost sums, so the sums' own density is taken out.
        return refill, -2 * np.log(np.where(is_lost, np.abs(triangle.diagonal(axis1=1, axis2=2)), 1)).sum(
            axis=1
        )


class _Equations:
    """The regressions of one DAG in every group, batched by their number of parents."""

    def __init__(self, correlations: Floats, arcs: Indices) -> None:
        n_groups, size, _ = correlations.shape
        self.degrees = np.bincount(arcs[:, 1], minlength=size)
        # Row by row, the whitener holds a node's parents and then the node.
        entries = np.concatenate([arcs, np.arange(size).repeat(2).reshape(-1, 2)])
        members = entries[np.argsort(entries[:, 1], kind="stable"), 0]
        ends = np.cumsum(self.degrees + 1)
        self.batches = []
        for degree in np.unique(self.degrees):
            nodes = np.flatnonzero(self.degrees == degree)
            places = ends[nodes, None] + np.arange(-degree - 1, 0)
            families = members[places]
            moments = correlations[:, families[:, :, None], families[:, None, :]]
            self.batches.append((nodes, places, families, moments))
        self.columns = (members + size * np.arange(n_groups)[:, None]).ravel()
        self.starts = np.append(0, np.tile(self.degrees + 1, n_groups).cumsum())

    def whitener(self, loadings: Floats, refill: Floats) -> tuple[csr_array, Floats]:
        """The map to standardised residuals, and the residual variances, given the factors."""
        variances = np.empty(loadings.shape[:2])
        entries = np.ones((len(loadings), len(self.columns) // len(loadings)))
        for nodes, places, families, moments in self.batches:
            left = moments - _outer(loadings[:, families])
            fit = fit_moments(left + _outer(refill[:, families]) if refill.size else left)
            entries[:, places[:, :-1]], variances[:, nodes] = -fit.weights, fit.unexplained
        variances = np.maximum(variances, EXACT_FIT)
        entries /= np.sqrt(variances).repeat(self.degrees + 1, axis=1)
        return csr_array((entries.ravel(), self.columns, self.starts), shape=(variances.size,) * 2), variances


def _outer(columns: Floats) -> Floats:
    return columns @ np.ascontiguousarray(columns.swapaxes(-1, -2))


def _apply(matrix: csr_array, columns: Floats) -> Floats:
    return (matrix @ columns.reshape(matrix.shape[1], columns.shape[2])).reshape(columns.shape)
