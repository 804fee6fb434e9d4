"""The pairs that may be edges which the union lacks."""

from functools import partial

import numpy as np

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.least_squares import residuals_of
from pcalg_joint.progress import Progress
from pcalg_joint.scores.kernel import score_with_each
from pcalg_joint.scores.links import Evidence, chi_squares
from pcalg_joint.scores.ranks import unit_rows
from pcalg_joint.scores.table import ScoreTable, workspace
from pcalg_joint.search.parent_sets import ParentSets, neighbour_lists, within_two_steps
from pcalg_joint.threads import in_threads

_MOST_NEAR = 20
_MOST_FOR_A_NODE = 5
_USUAL_SPREAD = 1.3
_PRODUCTS_AT_ONCE, _MOST_TARGETS_AT_ONCE = 2**31, 64


def candidate_pairs(
    groups: Groups, table: ScoreTable, sets: ParentSets, coefficients: Floats, bar: Progress
) -> Indices:
    """The pairs that a revision of the DAG tries. ``coefficients`` has a column for each of its arcs."""
    arcs = sets.arcs()
    # Descendants would close a cycle, and go with a node's residual anyway.
    closed = _descendants(Graph.from_indices(groups.names, arcs))
    if len(sets.banned):
        closed |= sets.banned
    near = _near_pairs(table, sets, groups.column_ranks, closed, bar)
    return np.concatenate([arcs, near, _promising_pairs(groups, arcs, coefficients, closed, bar)])


def _near_pairs(table: ScoreTable, sets: ParentSets, ranks: Indices, closed: Bits, bar: Progress) -> Indices:
    """The pairs within two steps. In a dense graph that is most pairs, so a node keeps its best sources."""
    size, work = len(ranks), workspace(table)
    starts, nearby = neighbour_lists(within_two_steps(sets.arcs(), size), size)
    counts = np.diff(starts)
    kept = np.repeat(counts <= _MOST_NEAR, counts)
    for node in np.flatnonzero(counts > _MOST_NEAR).tolist():
        places = np.arange(starts[node], starts[node + 1])
        places = places[np.unpackbits(closed[node], bitorder="little")[nearby[places]] == 0]
        gains = np.empty(len(places))
        score_with_each(table, node, sets.members[node, : sets.sizes[node]], nearby[places], gains, work)
        kept[places[np.lexsort((ranks[nearby[places]], -gains))[: _MOST_NEAR // 2]]] = True
        bar.advance()
    return np.column_stack([nearby, np.repeat(np.arange(size), counts)])[kept]


def _promising_pairs(
    groups: Groups, arcs: Indices, coefficients: Floats, closed: Bits, bar: Progress
) -> Indices:
    """Pairs (source, target) where the source goes with the target's residual, in one group or over all.

    About one false pair a node passes each of the two tests.
    """
    size = len(groups.names)
    # The matrices save time only where they are smaller than the rows.
    stored = groups.correlations if groups.sizes.mean() > size else None
    blocks = [groups.block(group) for group in range(len(groups.labels))]
    level, most = 1 / max(size, 10), min(_MOST_FOR_A_NODE, size)
    # Every batch reads all of the data, so batches are as large as Ctrl-C and memory allow.
    step = int(np.clip(_PRODUCTS_AT_ONCE // (size * groups.sizes.max()), 1, _MOST_TARGETS_AT_ONCE))

    def against_all(group: int, targets: Indices, residuals: Floats) -> Floats:
        """The likelihood ratio statistic of each residual against each variable."""
        if stored is None:
            products = residuals @ blocks[group].T / groups.sizes[group]
        else:
            products = residuals_of(stored[group], arcs, coefficients[group], targets)
        variances = np.einsum("ij,ij->i", residuals, residuals) / groups.sizes[group] + EXACT_FIT
        return chi_squares(np.square(products) / variances[:, None], groups.worth[group])

    def from_target(first: int) -> Indices:
        some = np.arange(first, min(first + step, size))
        residuals = [
            residuals_of(block, arcs, own, some) for block, own in zip(blocks, coefficients, strict=True)
        ]
        statistics = (against_all(group, some, left) for group, left in enumerate(bar.over(residuals)))
        promise = Evidence.of(statistics).strength(level)
        is_closed = np.unpackbits(closed[some], axis=1, count=size, bitorder="little").view(bool)
        promise[is_closed] = 0
        best = np.argpartition(promise, -most, axis=1)[:, -most:]
        targets, places = np.nonzero(np.take_along_axis(promise, best, axis=1) > 1)
        pairs = np.column_stack([best[targets, places], targets])
        robust = Evidence.of(
            map(partial(_robust_chi_squares, pairs), map(unit_rows, residuals), blocks, groups.worth)
        )
        return pairs[robust.strength(level) > 1] + [0, first]

    return np.concatenate(in_threads(from_target, range(0, size, step)))


def _robust_chi_squares(pairs: Indices, residuals: Floats, block: Floats, worth: int) -> Floats:
    """The statistics of some pairs of a variable and a residual, lowered where a few samples make them."""
    sums, spreads = np.empty((2, len(pairs)))
    for some in batches(len(pairs), block.shape[1]):
        products = block[pairs[some, 0]]
        products *= residuals[pairs[some, 1]]
        # Under independence the squared products sum to about 1.
        sums[some], spreads[some] = products.sum(axis=1), np.einsum("ij,ij->i", products, products)
    return chi_squares(sums**2 / block.shape[1], worth) / np.maximum(spreads / _USUAL_SPREAD, 1)


def _descendants(dag: Graph) -> Bits:
    """For each node, a row of bits for itself and its descendants."""
    nodes = np.arange(len(dag.nodes))
    bits = np.zeros((len(nodes), (len(nodes) + 7) // 8), np.uint8)
    bits[nodes, nodes >> 3] = 1 << (nodes & 7)
    places = np.argsort(topological_order(dag, nodes))
    for source, target in dag.arcs[np.argsort(-places[dag.arcs[:, 1]])].tolist():
        bits[source] |= bits[target]
    return bits
