"""What a shift of some equations does to every variable."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag, topological_order
from pcalg_joint.least_squares import MomentFit, fit_moments
from pcalg_joint.scores.base import GaussianScore

# DAGs drawn from the class, in pairs with opposite preferences; and weights drawn for each of them.
_PAIRS_OF_DAGS, _DRAWS = 8, 125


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
    for node, (term, stop) in enumerate(score.table.node_terms.tolist()):
        if term < stop:
            own = into[starts[node] : starts[node + 1]]
            family = np.append(dag.arcs[own, 0], node)
            fit, scales = fit_moments(score.covariance_matrices(term, stop, family)[0]), score.scales[term]
            weights[own] = fit.weights * scales[node] / scales[family[:-1]]
            variances[node] = fit.unexplained * scales[node] ** 2
    return weights, variances


class Predictor(NamedTuple):
    """A fitted DAG and its class, whose DAGs describe the data equally well but predict differently.

    ``ranks`` settles which of them are drawn, and ``rows`` is what the weights were fitted to.
    """

    graph: Graph
    arcs: Indices
    weights: Floats
    variances: Floats
    ranks: Indices
    rows: float

    def mean(self, shifts: Floats) -> Floats:
        """The response to each row of ``shifts``, averaged over the class."""
        total, count = np.zeros(shifts.shape), 0
        for dag, fits in self._members(np.unique(self.graph.lines)):
            is_kept = ~np.isin(self.arcs[:, 1], list(fits))
            parent_sets = dag.parent_sets()
            arcs = np.array([(i, j) for j in fits for i in parent_sets[j]], np.int64).reshape(-1, 2)
            weights = np.concatenate([self.weights[is_kept], *(fit.weights for fit in fits.values())])
            total += downstream(np.vstack([self.arcs[is_kept], arcs]), weights, shifts)
            count += 1
        return total / count

    def draws(self, shift: Floats, presence: Floats) -> Floats:
        """Responses under the doubt about directions, weights and each arc's ``presence``: one to a row."""
        rng, reached = np.random.default_rng(0), self.graph.reached_from(np.flatnonzero(shift))
        chance = {frozenset(arc): own for arc, own in zip(self.arcs.tolist(), presence, strict=True)}
        n_draws = _DRAWS if len(self.graph.lines) else 2 * _PAIRS_OF_DAGS * _DRAWS
        found = []
        for dag, fits in self._members(reached):
            changes, parent_sets = np.tile(shift, (n_draws, 1)), dag.parent_sets()
            for node in topological_order(dag, self.ranks).tolist():
                if node in fits and (parents := parent_sets[node]):
                    fit = fits[node]
                    spread = np.linalg.cholesky(np.linalg.inv(fit.gram)) * np.sqrt(
                        fit.unexplained / self.rows
                    )
                    weights = fit.weights + rng.normal(size=(n_draws, len(parents))) @ spread.T
                    weights *= rng.random(weights.shape) < [chance[frozenset((i, node))] for i in parents]
                    changes[:, node] += (weights * changes[:, parents]).sum(axis=1)
            found.append(changes)
        return np.vstack(found)

    def _members(self, nodes: Indices) -> Iterator[tuple[Graph, dict[int, MomentFit]]]:
        """Some DAGs of the class, each with its regressions of these nodes on their parents."""
        pairs = self.graph.ordered_pairs()
        needed = np.union1d(nodes, pairs[np.isin(pairs[:, 1], nodes), 0]).astype(np.int64)
        units = (needed[:, None] == np.arange(len(self.variances))).astype(float)
        # Against the arcs, a unit vector collects every noise that reaches its variable.
        sources = downstream(self.arcs[:, ::-1], self.weights, units)
        covariances = (sources * self.variances) @ sources.T
        known: dict[tuple[int, ...], MomentFit] = {}
        rng = np.random.default_rng(0)
        orders = [rng.permutation(len(self.ranks))[self.ranks] for _ in range(_PAIRS_OF_DAGS)]
        for ranks in [*orders, *(-order for order in orders)] if len(self.graph.lines) else [self.ranks]:
            dag, fits = member_dag(self.graph, ranks), {}
            parent_sets = dag.parent_sets()
            for node in nodes.tolist():
                family = (*parent_sets[node], node)
                if family not in known:
                    places = np.searchsorted(needed, family)
                    known[family] = fit_moments(covariances[np.ix_(places, places)])
                fits[node] = known[family]
            yield dag, fits
