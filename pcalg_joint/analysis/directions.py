"""Which arrows of a DAG the data would let turn round at little cost."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.selection.families import Families

Mask = NDArray[np.bool_]

# An arrow is firm when turning it loses this much score: odds of 20 to 1. With 100 rows a group and noise
# that differs between them, trusting every arrow doubles the false discoveries.
_FIRM_LEAD = 3.0


class Reversal(NamedTuple):
    """An arc turned round, with the parents that its ends then choose from those that either had."""

    source: int
    target: int
    parents_of_source: frozenset[int]
    parents_of_target: frozenset[int]


def cheap_reversals(groups: Groups, dag: Graph, penalty: float, constraints: Constraints) -> list[Reversal]:
    """The arcs that knowledge and the other arcs allow to be turned, and that the score hardly holds."""
    parents = [set(own) for own in dag.parent_sets()]
    arcs = _without_detours(dag, parents)
    arcs = arcs[constraints.allows(arcs[:, 1], arcs[:, 0])]
    families = Families(groups, [(end, list(parents[start] | parents[end])) for start, end in arcs.tolist()])
    found, codes = [], dag.arcs @ [len(parents), 1]
    for edges, gram, cross in families.blocks:
        size = edges.shape[1] + 1
        rows = np.maximum(groups.worth - size, 0)
        for some in batches(len(edges), 4 * len(gram) * size**2):
            ends = arcs[families.family[edges[some, 0]]].T
            members = np.column_stack([families.arcs[edges[some], 0], ends[1]])
            moments = np.ones((len(gram), len(members), size, size))
            moments[..., :-1, :-1] = gram[:, some]
            moments[..., -1, :-1] = moments[..., :-1, -1] = cross[:, some]
            # Four families: each end as it is, and each with all the parents that it may take once turned.
            before = np.isin(members * len(parents) + ends[..., None], codes)
            after = (members != ends[0, :, None]) & constraints.allows(members, ends[..., None])
            after[1, :, -1] = False
            children = (members == np.tile(ends, (2, 1))[..., None]).argmax(axis=-1)
            scores, kept = _pruned(moments, children, np.concatenate([before, after]), rows, penalty)
            for turn in np.flatnonzero([1, 1, -1, -1] @ scores < min(_FIRM_LEAD, penalty / 2)):
                chosen = (frozenset(members[turn, own].tolist()) for own in kept[2:, turn])
                found.append(Reversal(*ends[:, turn].tolist(), *chosen))
    return found


def firm_class(dag: Graph, doubtful: set[tuple[int, int]], constraints: Constraints) -> Graph:
    """The DAG's edges, with the arrows that follow from knowledge and from colliders of undoubted arcs."""
    pattern = Pattern([], dag.arcs.tolist())
    firm = set(map(tuple, dag.arcs[~constraints.allows(*dag.arcs.T[::-1])].tolist()))
    for child, parents in enumerate(dag.parent_sets()):
        for pair in combinations([parent for parent in parents if (parent, child) not in doubtful], 2):
            if not pattern.adjacent(*pair):
                firm.update((parent, child) for parent in pair)
    pattern.orient(sorted(firm))
    return Graph.from_indices(dag.nodes, pattern.arcs(), pattern.lines())


def _without_detours(dag: Graph, parents: list[set[int]]) -> Indices:
    """The arcs that are the only path from their source to their target."""
    ancestors, arcs = [0] * len(parents), []
    for node in topological_order(dag).tolist():
        for parent in parents[node]:
            ancestors[node] |= ancestors[parent]
        arcs += [(parent, node) for parent in parents[node] if not ancestors[node] >> parent & 1]
        ancestors[node] |= sum(1 << parent for parent in parents[node])
    return np.array(arcs, np.int64).reshape(-1, 2)


def _pruned(
    moments: Floats, children: Indices, is_parent: Mask, rows: Floats, penalty: float
) -> tuple[Floats, Mask]:
    """The scores and the parents of families, once every parent that is not worth the penalty has gone."""
    shape, size = children.shape, is_parent.shape[-1]
    is_parent = is_parent.reshape(-1, size).copy()
    matrix = np.tile(np.arange(shape[1]), shape[0])
    order = np.column_stack([np.tile(np.arange(size), (len(matrix), 1)), children.ravel()])
    scores, left = np.empty(len(matrix)), np.arange(len(matrix))
    while len(left):
        fit = fit_moments(
            moments[:, matrix[left, None, None], order[left, :, None], order[left, None]], is_parent[left]
        )
        unexplained = np.maximum(fit.unexplained, EXACT_FIT)
        scores[left] = -rows @ np.log(unexplained) / 2 - penalty * is_parent[left].sum(axis=1)
        explained = fit.weights**2 / np.abs(np.linalg.inv(fit.gram).diagonal(axis1=-2, axis2=-1))
        gains = np.tensordot(rows / 2, np.log1p(explained / unexplained[..., None]), 1)
        gains[~is_parent[left]] = np.inf
        goes = gains.min(axis=1) < penalty
        left = left[goes]
        is_parent[left, gains[goes].argmin(axis=1)] = False
    return scores.reshape(shape), is_parent.reshape(*shape, size)
