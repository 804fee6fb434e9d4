"""The pairs that may be edges which the union lacks."""

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.progress import Progress
from pcalg_joint.scores.kernel import score_with_each
from pcalg_joint.scores.links import Evidence, chi_squares
from pcalg_joint.scores.ranks import unit_rows
from pcalg_joint.scores.table import ScoreTable, workspace
from pcalg_joint.search.parent_sets import ParentSets, neighbour_lists, within_two_steps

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
    blocks = [groups.block(group) for group in range(len(groups.labels))]
    starts = np.searchsorted(arcs[:, 1], np.arange(size + 1))
    level, most = 1 / max(size, 10), min(_MOST_FOR_A_NODE, size)
    pairs = []
    # Every batch reads all of the data, so batches are as large as Ctrl-C and memory allow.
    step = int(np.clip(_PRODUCTS_AT_ONCE // (size * groups.sizes.max()), 1, _MOST_TARGETS_AT_ONCE))
    for first in range(0, size, step):
        some = slice(first, min(first + step, size))
        targets, own = np.arange(size)[some], slice(starts[some.start], starts[some.stop])
        is_child = targets[:, None] == arcs[own, 1]
        residuals = [
            unit_rows(block[some] - (is_child * weights[own]) @ block[arcs[own, 0]])
            for block, weights in zip(blocks, coefficients, strict=True)
        ]
        promise = Evidence.of(map(_chi_squares, residuals, bar.over(blocks), groups.worth)).strength(level)
        is_closed = np.unpackbits(closed[some], axis=1, count=size, bitorder="little").view(bool)
        promise[is_closed] = 0
        best = np.argpartition(promise, -most, axis=1)[:, -most:]
        sources = (block[best] for block in blocks)
        robust = Evidence.of(map(_robust_chi_squares, residuals, sources, groups.worth))
        passes = np.minimum(robust.strength(level), np.take_along_axis(promise, best, axis=1)) > 1
        pairs.append(np.column_stack([best[passes], np.repeat(targets, passes.sum(axis=1))]))
    return np.concatenate(pairs)


def _chi_squares(residuals: Floats, block: Floats, worth: int) -> Floats:
    """The likelihood ratio statistic of each residual against each variable."""
    products = residuals / np.sqrt(block.shape[1]) @ block.T
    return chi_squares(np.square(products, out=products), worth)


def _robust_chi_squares(residuals: Floats, sources: Floats, worth: int) -> Floats:
    """The same against each residual's own few variables, scaled down where a few samples make the link."""
    products = sources * residuals[:, None]
    # Under independence the squared products sum to about 1.
    spread = np.einsum("ijk,ijk->ij", products, products)
    squares = products.sum(axis=2) ** 2 / sources.shape[2]
    return chi_squares(squares, worth) / np.maximum(spread / _USUAL_SPREAD, 1)


def _descendants(dag: Graph) -> Bits:
    """For each node, a row of bits for itself and its descendants."""
    nodes = np.arange(len(dag.nodes))
    bits = np.zeros((len(nodes), (len(nodes) + 7) // 8), np.uint8)
    bits[nodes, nodes >> 3] = 1 << (nodes & 7)
    places = np.argsort(topological_order(dag, nodes))
    for source, target in dag.arcs[np.argsort(-places[dag.arcs[:, 1]])].tolist():
        bits[source] |= bits[target]
    return bits
