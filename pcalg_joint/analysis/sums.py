"""Tests of many edges at once: those of one variable, and those of the whole network.

Differences that are each too small to call can add up. What the sum would be without any comes from flipping
the sign of each subject's part in the errors, which keeps the dependence among the edges and their readings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import chdtrc

from pcalg_joint.analysis import selective
from pcalg_joint.analysis.directions import Mask
from pcalg_joint.analysis.readings import (
    OpenFamilies,
    Readings,
    largest_by_edge,
    open_families,
    read_edges,
)
from pcalg_joint.analysis.regressions import Estimates, regress
from pcalg_joint.analysis.rows import Rows
from pcalg_joint.data.groups import Floats, Indices, batches
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.run import estimate

# On real data the flips miss the mean of a sum by a few percent, which thousands of edges would make a call.
_DOUBT_OF_THE_MEAN = 0.07


class Sums(NamedTuple):
    """The p-values of the summed statistics: for the edges that may point into each variable, and for all."""

    of_variables: Floats
    of_network: float


def blind_search(prepared: Prepared, constraints: Constraints) -> tuple[Graph, OpenFamilies]:
    """The DAG of a search that does not see the groups, and the families that it allows."""
    pooled = prepared.groups.pooled()
    blind = estimate(prepared.on(pooled), by_group=False)
    dag = member_dag(blind.graph, pooled.column_ranks)
    return dag, open_families(pooled, dag, blind.penalty or 0.0, constraints)


def summed_tests(dag: Graph, allowed: OpenFamilies, rows: Rows) -> Sums:
    """Sum over the edges of a `blind_search`.

    The joint search favours edges that differ by chance: on real data, by about a fifth of their sum.
    """
    readings = read_edges(dag, allowed, rows)
    estimates, errors = regress(rows, readings)
    best, observed, _ = selective.least_different(estimates, readings.edge)
    flipped = _flipped(estimates, errors, readings.edge, best)
    into, tested = edges_into(readings, len(dag.nodes)), 1.0 * ~readings.untestable[None]
    return Sums(_tail(into @ observed, into @ flipped), _tail(tested @ observed, tested @ flipped).item())


def edges_into(readings: Readings, size: int, is_left_out: Mask | bool = False) -> csr_array:
    """Variables by edges: 1 where the edge is tested and some reading has it point into the variable."""
    pairs = np.column_stack([readings.child, readings.edge])[
        ~(readings.untestable | is_left_out)[readings.edge]
    ]
    pairs = np.unique(pairs, axis=0)
    return csr_array((np.ones(len(pairs)), pairs.T), (size, len(readings.untestable)))


def with_single_edges(of_sums: Floats, sets: csr_array, p_values: Floats) -> Floats:
    """Test sets of edges: half of the level for their sum and half for Simes's test of their p-values."""
    sizes, owner = np.diff(sets.indptr), sets.tocoo().row
    rising = p_values[sets.indices][np.lexsort((p_values[sets.indices], owner))]
    least = of_sums.copy()
    np.minimum.at(least, owner, rising * sizes[owner] / (1 + np.arange(len(owner)) - sets.indptr[owner]))
    return np.minimum(2 * least, 1.0)


def _flipped(estimates: Estimates, errors: NDArray[np.float32], edge: Indices, best: Indices) -> Floats:
    """Draws (edges x flips) of each edge's least statistic, were its ``best`` reading's weights equal."""
    # Where one reading has equal weights, a change of noise moves the others. They keep their distance.
    distance = selective.deviations(estimates)
    distance -= distance[:, best[edge]]
    flipped = np.empty((len(errors), len(best)))
    for some in batches(len(errors), distance.size // 8):
        moved = selective.deviations(estimates, errors[some].astype(float)) + distance
        flipped[some] = -largest_by_edge(-np.square(moved).sum(axis=1), edge)
    return flipped.T


def _tail(observed: Floats, flipped: Floats) -> Floats:
    """By a scaled chi-square with the moments of each row of flips, and no lighter a tail than one edge's."""
    mean = np.maximum(flipped.mean(axis=1), np.finfo(float).eps)
    scale = np.maximum((flipped.var(axis=1, ddof=1) + (_DOUBT_OF_THE_MEAN * mean) ** 2) / (2 * mean), 1)
    return np.where(observed > 0, chdtrc(mean / scale, observed / scale), 1.0)
