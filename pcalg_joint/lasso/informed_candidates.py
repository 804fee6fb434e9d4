"""The pairs that may be edges which the union lacks."""

import numpy as np
from scipy.special import chdtri

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.progress import Progress
from pcalg_joint.search.pacing import Pacer

_MOST_FOR_A_NODE = 5


def promising_pairs(
    groups: Groups, arcs: Indices, coefficients: Floats, banned: Bits, bar: Progress
) -> Indices:
    """Pairs (source, target) where the source goes with the target's residual, in one group or over all.

    ``arcs`` is sorted by target, and ``coefficients`` has a column for each. About one false pair a node
    passes each of the two tests. Descendants go with the residual anyway, so they are left out.
    """
    size, n_groups = len(groups.names), len(groups.labels)
    closed = _descendants(Graph.from_indices(groups.names, arcs))
    if len(banned):
        closed |= banned
    starts = np.searchsorted(arcs[:, 1], np.arange(size + 1))
    level, most = 1 / max(size, 10), min(_MOST_FOR_A_NODE, size)
    pairs = []
    for some in Pacer(bar).slices(size):
        targets, own = np.arange(size)[some], slice(starts[some.start], starts[some.stop])
        is_child = targets[:, None] == arcs[own, 1]
        summed, largest = np.zeros((2, len(targets), size))
        for group, rows in enumerate(groups.sizes):
            block = groups.block(group)
            residuals = block[some] - (is_child * coefficients[group, own]) @ block[arcs[own, 0]]
            squares = np.square(residuals @ block.T)
            squares /= np.einsum("ij,ij->i", residuals, residuals)[:, None] * -block.shape[1] - 1e-9
            squares = np.log1p(np.maximum(squares, -0.999999, out=squares), out=squares)
            squares *= 2.5 - rows
            summed += squares
            np.maximum(largest, squares, out=largest)
        promise = np.maximum(summed / chdtri(n_groups, level), largest / chdtri(1, level / n_groups))
        promise[np.unpackbits(closed[some], axis=1, count=size, bitorder="little").view(bool)] = 0
        best = np.argpartition(promise, -most, axis=1)[:, -most:]
        passes = np.take_along_axis(promise, best, axis=1) > 1
        pairs.append(np.column_stack([best[passes], np.repeat(targets, passes.sum(axis=1))]))
    return np.concatenate(pairs)


def _descendants(dag: Graph) -> Bits:
    """For each node, a row of bits for itself and its descendants."""
    nodes = np.arange(len(dag.nodes))
    bits = np.zeros((len(nodes), (len(nodes) + 7) // 8), np.uint8)
    bits[nodes, nodes >> 3] = 1 << (nodes & 7)
    places = np.argsort(topological_order(dag, nodes))
    for source, target in dag.arcs[np.argsort(-places[dag.arcs[:, 1]])].tolist():
        bits[source] |= bits[target]
    return bits
