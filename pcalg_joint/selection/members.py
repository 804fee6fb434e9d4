"""The DAG on which step 2 runs: the sparsest of a class, or one made from a graph that is no class."""

import heapq
from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.errors import InputError, listed, warn_user
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import chain_components, member_dag, orientations
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.progress import Progress
from pcalg_joint.selection.families import Families

# A component has factorially many members. A clique of six nodes has this many.
MOST_MEMBERS = 720
# Past this many undirected edges, even the first members take long to list.
MOST_LINES = 100

Member = list[tuple[int, tuple[int, ...]]]


def sparsest_member(
    groups: Groups,
    graph: Graph,
    solve: Callable[[Families], Floats],
    constraints: Constraints | None,
    progress: Progress,
) -> Graph:
    """The DAG of the class in which ``solve`` leaves the groups the fewest edges (Remark 4.12).

    Chain components are oriented independently, so each is settled alone. Ties go to `member_dag`'s choice.
    """
    parents, fixed = member_dag(graph, groups.column_ranks).parent_sets(), graph.parent_sets()
    n_lines = np.bincount(graph.lines[:, 0], minlength=len(graph.nodes))
    choices, cut_short = [], []
    for component in chain_components(graph):
        most = MOST_MEMBERS if n_lines[component].sum() <= MOST_LINES else -1
        members = [[(node, tuple(parents[node])) for node in component.tolist()]]
        for arcs in islice(orientations(graph, component, groups.column_ranks), most + 1):
            members.append(_member(component, fixed, arcs))
            progress.advance(0)
        if len(members) > most + 1:
            cut_short.append(graph.nodes[component[0]])
        choices.append(members)
    if cut_short:
        message = f"Too many equivalent DAGs around {listed(cut_short)}: the sparsest may have been missed."
        warn_user(message)

    distinct = sorted({family for members in choices for member in members for family in member})
    families = Families(groups, distinct, constraints)
    kept = np.bincount(families.family, np.count_nonzero(solve(families), axis=0), len(distinct))
    n_kept = dict(zip(distinct, kept, strict=True))
    for members in choices:
        for node, own in min(members, key=lambda member: sum(map(n_kept.__getitem__, member))):
            parents[node] = list(own)
    return Graph.from_in_edges(graph.nodes, parents)


def _member(component: Indices, fixed: list[list[int]], arcs: list[tuple[int, int]]) -> Member:
    parents = {node: fixed[node].copy() for node in component.tolist()}
    for source, target in arcs:
        parents[target].append(source)
    return [(node, tuple(sorted(own))) for node, own in parents.items()]


def nearest_dag(graph: Graph, ranks: Indices, constraints: Constraints | None) -> Graph:
    """A DAG with the adjacencies of any graph, such as the edges that stability selection keeps.

    It is a member of the graph's class if there is one. Otherwise the edges on directed cycles lose their
    directions, and undirected edges are directed so as to make few new colliders. Knowledge comes first.
    """
    pairs, required = graph.ordered_pairs(), graph.arcs[:0]
    if constraints is not None:
        required = constraints.required
        pairs = np.concatenate([pairs[constraints.allows(*pairs.T)], required])
    graph = Graph.from_indices(graph.nodes, pairs)
    try:
        return member_dag(graph, ranks)
    except InputError:
        links = coo_matrix((np.ones(len(graph.arcs)), graph.arcs.T), shape=(len(ranks), len(ranks)))
    cycle = connected_components(links, connection="strong")[1]
    on_cycle = cycle[graph.arcs[:, 0]] == cycle[graph.arcs[:, 1]]
    lines = np.concatenate([graph.lines, graph.arcs[on_cycle]])
    pattern = Pattern([*graph.arcs[~on_cycle].tolist(), *required.tolist()], lines.tolist())
    place = _places_by_cardinality(pattern, ranks.tolist())
    arcs = np.where(place[pairs[:, :1]] < place[pairs[:, 1:]], pairs, pairs[:, ::-1])
    return Graph.from_indices(graph.nodes, arcs if constraints is None else arcs[constraints.allows(*arcs.T)])


def _places_by_cardinality(pattern: Pattern, ranks: list[int]) -> Indices:
    """Place next, among the nodes whose parents are placed, the one with the most placed neighbours."""
    place, placed_beside = [-1] * len(ranks), [0] * len(ranks)
    waiting = [(len(pattern.parents[node]), 0, rank, node) for node, rank in enumerate(ranks)]
    heapq.heapify(waiting)
    n_placed = 0
    while waiting:
        node = heapq.heappop(waiting)[-1]
        if place[node] < 0:
            place[node] = n_placed
            n_placed += 1
            for other in pattern.children[node] | pattern.neighbours[node]:
                pattern.parents[other].discard(node)
                placed_beside[other] += 1
                key = len(pattern.parents[other]), -placed_beside[other], ranks[other]
                heapq.heappush(waiting, (*key, other))
    return np.array(place)
