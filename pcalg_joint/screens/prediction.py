"""What a shift of some equations does to every variable."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag, topological_order
from pcalg_joint.least_squares import MomentFit, fit_moments, weight_covariances
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.screens.cells import Cells
from pcalg_joint.selection.intervals import arcs_by_family_size

# DAGs drawn from the class, in pairs with opposite preferences; and weights drawn for each of them.
_PAIRS_OF_DAGS, _DRAWS = 8, 125
_SURE = 0.98
# The count model is an approximation. In simulations its weights err by this share beyond sampling.
_ERROR_OF_COUNTS = 0.05


def downstream(arcs: Indices, weights: Floats, shifts: Floats) -> Floats:
    """The changes in the variables' means that follow from each row of ``shifts`` to their equations."""
    size = shifts.shape[1]
    if not len(shifts):
        return shifts
    effects = csc_array((weights, arcs[:, ::-1].T.astype(np.int32)), (size, size))
    return splu(csc_array(eye_array(size) - effects)).solve(shifts.T).T


def fitted_weights(score: GaussianScore, dag: Graph) -> tuple[Floats, Floats]:
    """Each arc's weight and each noise variance, in the user's units, from a score with one term a node."""
    weights, variances = np.zeros(len(dag.arcs)), np.zeros(len(dag.nodes))
    into = np.argsort(dag.arcs[:, 1], kind="stable")
    starts = np.searchsorted(dag.arcs[into, 1], np.arange(len(dag.nodes) + 1))
    terms, stops = score.table.node_terms.T
    for size in np.unique(np.diff(starts)[terms < stops]):
        nodes = np.flatnonzero((np.diff(starts) == size) & (terms < stops))
        own = into[starts[nodes, None] + np.arange(size)]
        fit, scales = score.fit_families(np.column_stack([dag.arcs[own, 0], nodes]))
        weights[own] = fit.weights * scales[:, -1:] / scales[:, :-1]
        variances[nodes] = fit.unexplained * scales[:, -1] ** 2
    return weights, variances


def errors_on_counts(cells: Cells, arcs: Indices) -> Floats:
    """Each weight's standard error in the user's units, by how well its own genes are counted."""
    errors = np.empty(len(arcs))
    for own in arcs_by_family_size(arcs[:, 1]):
        families = np.column_stack([arcs[own, 0], arcs[own[:, 0], 1]])
        fit = fit_moments(cells.products(families) / cells.freedom.sum())
        errors[own] = np.sqrt(_doubt(fit, cells.noise[families], cells.mean_rows.sum()).diagonal(0, 1, 2))
    return errors * cells.scale[arcs[:, 1]] / cells.scale[arcs[:, 0]]


def _doubt(fit: MomentFit, noise: Floats, rows: float) -> Floats:
    """The covariance of a family's weights."""
    systematic = np.square(_ERROR_OF_COUNTS * fit.weights) * noise.any(axis=-1, keepdims=True)
    return weight_covariances(fit, noise) / rows + systematic[..., None] * np.eye(systematic.shape[-1])


class Predictor(NamedTuple):
    """A fitted DAG and its class, whose DAGs describe the data equally well but predict differently.

    ``ranks`` settles which of them are drawn. The weights were fitted to so many ``rows``, in which each
    variable had counting ``noise`` of this variance.
    """

    graph: Graph
    arcs: Indices
    weights: Floats
    variances: Floats
    ranks: Indices
    rows: float
    noise: Floats

    def mean(self, shifts: Floats) -> Floats:
        """The response to each row of ``shifts``, averaged over the class."""
        unsettled, dags = np.unique(self.graph.lines), self._members()
        regress, is_settled = self._regressions(unsettled), ~np.isin(self.arcs[:, 1], unsettled)
        total = np.zeros(shifts.shape)
        for dag in dags:
            arcs = dag.arcs[np.isin(dag.arcs[:, 1], unsettled)]
            parts = [(self.arcs[is_settled], self.weights[is_settled])]
            for own in arcs_by_family_size(arcs[:, 1]):
                families = np.column_stack([arcs[own, 0], arcs[own[:, 0], 1]])
                parts.append((arcs[own.ravel()], regress(families).weights.ravel()))
            total += downstream(
                np.vstack([a for a, _ in parts]), np.concatenate([w for _, w in parts]), shifts
            )
        return total / len(dags)

    def draws(self, shift: Floats, presence: Floats, direction: Floats) -> Floats:
        """Responses, one to a row, given the chance that each arc is there and that it points its way."""
        rng, size = np.random.default_rng(0), len(shift)
        chance = {frozenset(arc): own for arc, own in zip(self.arcs.tolist(), presence, strict=True)}
        is_doubted = (direction < _SURE) & np.isin(self.arcs @ [size, 1], self.graph.arcs @ [size, 1])
        ways = np.vstack([self.graph.lines, self.arcs[is_doubted]])
        reached = Graph.from_indices(self.graph.nodes, self.graph.arcs, ways).reached_from(
            np.flatnonzero(shift)
        )
        is_doubted &= np.isin(self.arcs[:, 1], reached)
        regress, found = self._regressions(reached), []
        for dag in islice(cycle(self._members()), 2 * _PAIRS_OF_DAGS):
            dag = _turned(dag, self.arcs[is_doubted & (rng.random(len(direction)) > direction)])
            changes, parent_sets = np.tile(shift[reached], (_DRAWS, 1)), dag.parent_sets()
            order = topological_order(dag, self.ranks)
            for node in order[np.isin(order, reached)].tolist():
                if parents := parent_sets[node]:
                    family = np.append(parents, node)
                    fit = regress(family)
                    spread = np.linalg.cholesky(_doubt(fit, self.noise[family], self.rows))
                    weights = fit.weights + rng.normal(size=(_DRAWS, len(parents))) @ spread.T
                    weights *= rng.random(weights.shape) < [chance[frozenset((i, node))] for i in parents]
                    is_moved = np.isin(parents, reached)
                    passed = (
                        weights[:, is_moved]
                        * changes[:, np.searchsorted(reached, np.array(parents)[is_moved])]
                    )
                    changes[:, np.searchsorted(reached, node)] += passed.sum(axis=1)
            found.append(changes)
        responses = np.zeros((len(found) * _DRAWS, size))
        responses[:, reached] = np.vstack(found)
        return responses

    def _members(self) -> list[Graph]:
        """Some DAGs of the class."""
        if not len(self.graph.lines):
            return [self.graph]
        rng = np.random.default_rng(0)
        orders = [rng.permutation(len(self.ranks))[self.ranks] for _ in range(_PAIRS_OF_DAGS)]
        return [member_dag(self.graph, sign * ranks) for ranks in orders for sign in (1, -1)]

    def _regressions(self, nodes: Indices) -> Callable[[Indices], MomentFit]:
        """What regresses one of these nodes, the last of a family, on any of its neighbours."""
        needed = np.union1d(nodes, self.arcs[np.isin(self.arcs, nodes).any(axis=1)]).astype(np.int64)
        units = (needed[:, None] == np.arange(len(self.variances))).astype(float)
        # Against the arcs, a unit vector collects every noise that reaches its variable.
        sources = downstream(self.arcs[:, ::-1], self.weights, units)
        covariances = (sources * self.variances) @ sources.T

        def regress(families: Indices) -> MomentFit:
            places = np.searchsorted(needed, families)
            return fit_moments(covariances[places[..., :, None], places[..., None, :]])

        return regress


def _turned(dag: Graph, arcs: Indices) -> Graph:
    """The DAG with these arcs reversed, where that closes no cycle."""
    for source, target in arcs.tolist():
        others = dag.arcs[(dag.arcs != (source, target)).any(axis=1)]
        if target not in Graph.from_indices(dag.nodes, others).reached_from([source]):
            dag = Graph.from_indices(dag.nodes, np.vstack([others, (target, source)]))
    return dag
