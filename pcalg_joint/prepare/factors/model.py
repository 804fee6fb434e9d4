"""Factors and a DAG, fitted together to each group's correlations by structural EM.

In a group, ``x = B x + L f + e``. Given the DAG, the standardised residuals are white but for the factors,
which are their leading eigenvectors. Given the factors, what they leave is the covariance of a plain DAG.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.prepare.counts.networks import least_signals
from pcalg_joint.prepare.factors.equations import Equations, apply, outer
from pcalg_joint.prepare.factors.refill import Refill
from pcalg_joint.prepare.factors.spectrum import leading_directions
from pcalg_joint.scores.joint import JointBIC
from pcalg_joint.search.builtin.engine import search
from pcalg_joint.search.options import SearchOptions
from pcalg_joint.search.reorder import DENSE, SEARCH_NOISE, reorder

_MOST_EM_STEPS, _SEARCHES = 15, 6
# EM ends when a step gains this share of what a search must gain.
_CONVERGED = 0.1
# By then true factors have most of their strength, and false ones have not yet dug in.
_STEPS_BEFORE_COUNTING = 2
# One step is too few for the tightest modules. After more, false factors close in on single genes.
_STEPS_TO_SHARPEN = 2
# A sparse DAG's modules keep more of their variance, or one variable gives more of their strength.
_LITTLE_NOISE, _MOST_FROM_ONE = 0.17, 0.25
# Gains fall off quickly, so a trial that is this many of its last gain behind will not catch up.
_HOPELESS = 4
# A loading costs half of BIC's half log n: at the full price, false edges are cheaper than a factor on a
# third of the variables. Below this many rows in a group the price stops falling, since noise then grows.
_PRICE_PER_LOG_ROW, _FEWEST_ROWS_PRICED = 1 / 4, 200
# With few rows in all, edges are so dear that factors would take even the sure ones. The price then rises.
# So it does for a factor that other groups lack, whose rival edges are paid for in every group.
_AMPLE_ROWS, _MOST_SURCHARGE = 500, 4 / 3
# A sparse graph never makes up for a factor that earns its price this many times over.
_SAFE_GAIN = 4
# A factor goes only if the fit gains this share of its price. On real tables many numbers fit about equally
# well, and a factor too few makes edges that other samples do not confirm.
DROP_MARGIN = 0.3
# Reordering mends a search that has stalled on a dense graph, and is quick on this many variables.
_MOST_REORDERED = 100
# A search on confounded data is slow, unless its nodes may have few more parents than they have now.
_MORE_PARENTS = 3


class Solution(NamedTuple):
    """A DAG with factors, for K groups of p variables. A group with fewer than q factors has zero columns."""

    arcs: Indices
    value: float  # The penalised log-likelihood
    whitener: csr_array  # Kp x Kp: from variables to standardised residuals
    loadings: Floats  # K x p x q: what the factors add to each variable, by all paths
    strengths: Floats  # K x q: the standardised residuals' variance along each factor; 1 is none
    filters: Floats  # K x p x q: from variables to scores of variance 1
    refill: Refill

    @property
    def counts(self) -> Indices:
        return (self.strengths > 1).sum(axis=1)

    @property
    def is_dense(self) -> bool:
        size = self.loadings.shape[1]
        return size <= _MOST_REORDERED and len(self.arcs) > DENSE * size


class Model:
    """The groups' correlations, ready to be fitted from any start.

    ``lost`` (K x p x r) holds the weighted sums of the variables that do not vary. Unless ``is_priced``,
    no factor is dropped for being weak.
    """

    def __init__(self, groups: Groups, lost: Floats, is_priced: bool) -> None:
        self.score = JointBIC(groups)
        self.score.strict = False
        self.correlations, self.lost = self.score.table.matrices, lost
        self.scales = np.where(groups.scales > 0, groups.scales, groups.scales.max())[:, :, None]
        self.ranks, self.worth = groups.column_ranks, groups.worth
        self.noise = np.zeros_like(groups.scales)
        if groups.noise is not None:
            np.divide(groups.noise, groups.scales**2, out=self.noise, where=groups.scales > 0)
            self.noise = np.minimum(self.noise, 1 - least_signals(groups))
        self.is_small = len(self.ranks) <= _MOST_REORDERED
        self.tried: list[Solution] = []
        self.ceiling: Indices = np.full(len(self.worth), len(self.ranks))  # No rival may have more factors
        per_loading = _PRICE_PER_LOG_ROW * np.log(np.maximum(self.worth, _FEWEST_ROWS_PRICED))
        self.surcharge = np.clip(np.sqrt(_AMPLE_ROWS / self.worth.sum()), 1, _MOST_SURCHARGE)
        self.is_priced = is_priced
        self.prices = is_priced * len(self.ranks) * self.surcharge * per_loading[:, None]

    def net_gains(self, strengths: Floats) -> Floats:
        """What factors of these strengths (K x q) add to the log-likelihood, less their price."""
        strengths = np.maximum(strengths, 1)
        return self.worth[:, None] * (strengths - 1 - np.log(strengths)) / 2 - self.prices

    def least_gain(self, arcs: Indices) -> float:
        """A smaller gain on this DAG may be the luck of one search."""
        return float(self.score.table.cost[1] * max(SEARCH_NOISE * len(arcs), 1))

    def is_weak(self, strengths: Floats) -> NDArray[np.bool_]:
        """Whether edges might make up for each factor. More rows pay for edges too, so make none safer."""
        rows = np.minimum(self.worth, _FEWEST_ROWS_PRICED)[:, None]
        return (strengths > 1) & (rows * (strengths - 1 - np.log(strengths)) / 2 < _SAFE_GAIN * self.prices)

    def next_factor(self, solution: Solution) -> tuple[Floats, Floats]:
        """The strength (K x 1) and the loadings (K x p x 1) of the best factor that a solution lacks."""
        first, second = _taken(solution.loadings, solution.refill)
        forward, backward = solution.whitener, solution.whitener.T

        def covariances(basis: Floats) -> Floats:
            filters = apply(backward, np.broadcast_to(basis, (len(first), *basis.shape[1:])))
            return self.correlations @ filters - first @ (second.swapaxes(1, 2) @ filters)

        strength, direction = leading_directions(lambda v: apply(forward, covariances(v)), self.ranks, 1)
        strength = np.maximum(strength, 1)
        return strength, covariances(direction) * (np.sqrt(strength - 1) / strength)[:, None]

    def settle(self, start: Solution, afresh: bool = False, to_beat: float = -np.inf) -> Solution:
        """Search and fit in turn, while that gains enough."""
        best = start
        for _ in range(_SEARCHES if best.loadings.size + self.lost.size else 0):
            last, best = best, max(best, self.step(best, best.loadings, afresh), key=lambda own: own.value)
            if best.value - last.value < max(self.least_gain(best.arcs), (to_beat - best.value) / _HOPELESS):
                break
        self.tried.append(best)
        return best

    def step(self, last: Solution, loadings: Floats, afresh: bool = False, dearness: float = 1) -> Solution:
        """Search for what ``loadings`` leave, with edges at ``dearness`` times their cost, and fit."""
        most_parents = int(np.bincount(last.arcs[:, 1], minlength=1).max()) + _MORE_PARENTS
        if last.is_dense and dearness == 1:
            score = self._score(loadings, last.refill, most_parents, 1)
            graph = Graph.from_indices(score.nodes, last.arcs)
            arcs = member_dag(reorder(score, graph, ranks=self.ranks, progress=False), self.ranks).arcs
        else:
            arcs = self.search(loadings, last.refill, most_parents, dearness)
        return self.fit(arcs, loadings, last.refill, afresh)

    def sharpened(self, components: Floats, refill: Refill) -> tuple[Floats, Floats]:
        """The strengths and loadings of components, refitted with a noise variance for each variable."""
        equations, loadings = Equations(self.correlations, np.empty((0, 2), np.int64)), components
        for _ in range(_STEPS_TO_SHARPEN):
            whitener = equations.whitener(*_taken(loadings, refill))[0]
            strengths, _, loadings = self._factors(whitener, loadings, refill)
        return strengths, loadings

    def search(self, loadings: Floats, refill: Refill, most_parents: int, dearness: float) -> Indices:
        """The arcs of a DAG for what the factors leave."""
        score = self._score(loadings, refill, most_parents, dearness)
        return member_dag(search(score, SearchOptions(progress=False)), self.ranks).arcs

    def _score(self, loadings: Floats, refill: Refill, most_parents: int, dearness: float) -> JointBIC:
        left = outer(*_taken(loadings, refill))
        np.subtract(self.correlations, left, out=left)
        score = copy.copy(self.score)
        score.table = score.table._replace(matrices=left, variances=left.diagonal(axis1=1, axis2=2).copy())
        return score.with_cost(dearness * score.table.cost[: min(most_parents, score.max_parents) + 1])

    def fit(self, arcs: Indices, loadings: Floats, refill: Refill, afresh: bool = False) -> Solution:
        """Fit the weights and the factors of one DAG. Factors that do not earn their price are dropped.

        ``afresh`` lets the edges explain all they can first. EM is very slow to hand a false factor's share
        back to the edges, while a true factor soon takes its own.
        """
        equations = Equations(self.correlations, arcs)
        if afresh and loadings.size:
            whitener = equations.whitener(*refill.change())[0]
            loadings = self._factors(whitener, loadings, refill)[2]
        found = self._em_step(equations, loadings, refill)
        for step in range(_MOST_EM_STEPS):
            if not loadings.size + self.lost.size:
                break
            last = found
            if step == _STEPS_BEFORE_COUNTING and self.is_priced and last.loadings.size:
                last = last._replace(loadings=_kept(last.loadings, self._worth_keeping(equations, last)))
            found = self._em_step(equations, loadings := last.loadings, last.refill)
            gain = found.value - last.value
            if step >= _STEPS_BEFORE_COUNTING and gain < _CONVERGED * self.least_gain(arcs):
                break
        return found

    def _em_step(self, equations: Equations, loadings: Floats, refill: Refill) -> Solution:
        taken = _taken(loadings, refill)
        whitener, variances = equations.whitener(*taken)
        misfit = np.log(variances).sum(axis=1) + np.einsum(
            "kpm,kpm->k", *(apply(whitener, own) for own in taken)
        )
        if self.lost.size:
            refill, added = refill.updated(whitener, self.correlations, self.lost)
            misfit += added
        strengths, filters = np.ones((len(loadings), 0)), loadings
        if loadings.size:
            strengths, filters, loadings = self._factors(whitener, loadings, refill)
            is_kept = self.net_gains(strengths) > 0
            filters, loadings = _kept(filters, is_kept), _kept(loadings, is_kept)
            strengths = np.where(is_kept, strengths, 1)[:, : loadings.shape[2]]
        value = self.net_gains(strengths)[strengths > 1].sum() - self.worth @ misfit / 2
        value -= self.score.table.cost[equations.degrees].sum() + self._unshared_price(strengths > 1)
        return Solution(equations.arcs, float(value), whitener, loadings, strengths, filters, refill)

    def _worth_keeping(self, equations: Equations, solution: Solution) -> NDArray[np.bool_]:
        """Each group's best number of leading factors, once weights and variances make up for the others."""
        costs = np.log(solution.strengths) + 2 * (1 - DROP_MARGIN) * self.prices / self.worth[:, None]
        misfits = equations.nested_misfits(*solution.refill.change(), solution.loadings)
        misfits[:, 1:] += costs.cumsum(axis=1)
        return np.arange(costs.shape[1]) < misfits.argmin(axis=1)[:, None]

    def _unshared_price(self, is_held: NDArray[np.bool_]) -> float:
        alone = 1 - (is_held.sum(axis=0) - 1) / max(len(is_held) - 1, 1)
        return float((self.prices * is_held * alone).sum() * (_MOST_SURCHARGE / self.surcharge - 1))

    def _factors(
        self, whitener: csr_array, loadings: Floats, refill: Refill
    ) -> tuple[Floats, Floats, Floats]:
        """Strengths, filters and loadings, strongest first, after one step of subspace iteration."""
        basis = np.linalg.qr(apply(whitener, refill.completed(loadings)))[0]
        filters = refill.on_given_rows(apply(whitener.T, basis * loadings.any(axis=1, keepdims=True)))
        covariances = refill.completed(self.correlations @ filters)
        strengths, rotation = np.linalg.eigh(filters.swapaxes(1, 2) @ covariances)
        strengths = strengths[:, ::-1].clip(1)
        rotation = rotation[:, :, ::-1] / np.sqrt(strengths)[:, None]
        return strengths, filters @ rotation, covariances @ rotation * np.sqrt(1 - 1 / strengths)[:, None]


def are_tight(strengths: Floats, loadings: Floats) -> NDArray[np.bool_]:
    """Whether each factor (K x q) leaves many variables little noise, and none so little as a hub has."""
    squares = np.square(loadings)
    told = squares / (1 - squares.sum(axis=2, keepdims=True)).clip(EXACT_FIT)
    is_spread = told.max(axis=1) < _MOST_FROM_ONE * told.sum(axis=1)
    return is_spread & (squares.sum(axis=1) < _LITTLE_NOISE * strengths)


def _kept(columns: Floats, is_kept: NDArray[np.bool_]) -> Floats:
    return (columns * is_kept[:, None])[:, :, : is_kept.sum(axis=1).max()]


def _taken(loadings: Floats, refill: Refill) -> tuple[Floats, Floats]:
    """Two stacks whose outer product, taken from the correlations, leaves those of a plain DAG."""
    first, second = refill.change()
    return np.concatenate([loadings, first], axis=2), np.concatenate([loadings, second], axis=2)
