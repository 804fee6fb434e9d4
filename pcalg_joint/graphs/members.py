"""The DAGs that an essential graph stands for.

Where several would do, ``ranks`` (one number for each node; see `Groups.column_ranks`) settles the
choice. Without it the nodes' names do, so the order of the columns never matters.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from pcalg_joint.data.groups import Indices
from pcalg_joint.errors import InputError, listed
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.pattern import Pattern


def topological_order(graph: Graph, ranks: ArrayLike | None = None) -> Indices:
    """The nodes' positions, parents first, in one DAG of the class. Nodes of lower rank come early.

    This is the algorithm of Dor and Tarsi (1992). It raises InputError if the class holds no DAG.
    """
    # Flat lists of numbers, since every stage of a fit comes here several times.
    size = len(graph.nodes)
    by_turn = np.argsort(-_ranks_of(graph, ranks), kind="stable")
    turns, n_children = np.argsort(by_turn), np.bincount(graph.arcs[:, 0], minlength=size)
    waiting = np.sort(turns[n_children == 0]).tolist()
    nodes, turn, children_left = by_turn.tolist(), turns.tolist(), n_children.tolist()
    sources = graph.arcs[np.argsort(graph.arcs[:, 1]), 0].tolist()
    starts = [0, *np.bincount(graph.arcs[:, 1], minlength=size).cumsum().tolist()]
    neighbours = dict(Pattern((), graph.lines.tolist()).neighbours)
    parents = [sources[start:stop] for start, stop in pairwise(starts)]
    is_left, sinks = [True] * size, []
    while waiting:
        node = nodes[heapq.heappop(waiting)]
        if node in neighbours:
            if not (is_left[node] and _can_be_sink(node, parents, neighbours)):
                continue
            for other in neighbours[node]:
                neighbours[other].remove(node)
                if not children_left[other]:
                    heapq.heappush(waiting, turn[other])
        is_left[node] = False
        sinks.append(node)
        for other in parents[node]:
            children_left[other] -= 1
            if not children_left[other]:
                heapq.heappush(waiting, turn[other])
    if any(is_left):
        names = listed(graph.nodes[node] for node in np.flatnonzero(is_left))
        raise InputError(f"The graph stands for no DAG: it has a cycle among {names}.")
    return np.array(sinks[::-1], np.int64)


def _can_be_sink(node: int, parents: list[list[int]], neighbours: dict[int, set[int]]) -> bool:
    """Whether directing all of a childless node's lines into it makes no new collider."""
    for one in neighbours[node]:
        for other in chain(neighbours[node], parents[node]):
            if not (
                other == one or other in parents[one] or other in neighbours[one] or one in parents[other]
            ):
                return False
    return True


def member_dag(graph: Graph, ranks: ArrayLike | None = None) -> Graph:
    """One DAG of the class."""
    place = np.argsort(topological_order(graph, ranks))
    forwards = place[graph.lines[:, :1]] < place[graph.lines[:, 1:]]
    oriented = np.where(forwards, graph.lines, graph.lines[:, ::-1])
    return Graph.from_indices(graph.nodes, np.concatenate([graph.arcs, oriented]))


def chain_components(graph: Graph) -> list[Indices]:
    """The sets of two or more nodes that undirected edges join. Each is oriented apart from the others."""
    component = _components(graph.lines, len(graph.nodes), "weak")
    joined = np.unique(graph.lines)
    joined = joined[np.argsort(component[joined], kind="stable")]
    return np.split(joined, np.flatnonzero(np.diff(component[joined])) + 1) if len(joined) else []


def check_acyclic(graph: Graph, what: str = "The graph's edges") -> None:
    """Refuse a graph with a directed cycle."""
    component = _components(graph.arcs, len(graph.nodes), "strong")
    on_cycle = np.flatnonzero(np.bincount(component)[component] > 1)
    if len(on_cycle):
        raise InputError(f"{what} form a cycle among {listed(graph.nodes[node] for node in on_cycle)}.")


def _components(sorted_pairs: Indices, size: int, connection: str) -> Indices:
    starts = np.searchsorted(sorted_pairs[:, 0], np.arange(size + 1)).astype(np.int32)
    links = csr_array((np.ones(len(sorted_pairs)), sorted_pairs[:, 1].astype(np.int32), starts), (size, size))
    return connected_components(links, connection=connection)[1]


def orientations(
    graph: Graph, component: Sequence[int] | Indices, ranks: ArrayLike | None = None
) -> Iterator[list[tuple[int, int]]]:
    """Every way in which the class directs one component's lines, as (source, target) positions.

    There can be factorially many, so take only as many as you can use.
    """
    rank = _ranks_of(graph, ranks).tolist()
    inside = np.zeros(len(rank), bool)
    inside[component] = True
    arcs, lines = (pairs[inside[pairs].all(axis=1)].tolist() for pairs in (graph.arcs, graph.lines))
    known = set(map(tuple, arcs))
    branches: list[tuple[Pattern, list[tuple[int, int]]]] = [(Pattern(arcs, lines), [])]
    while branches:
        shared, choice = branches.pop()
        pattern = Pattern(shared.arcs(), shared.lines())
        pattern.orient(choice)
        if open_lines := pattern.lines():
            by_rank = (sorted(line, key=rank.__getitem__) for line in open_lines)
            a, b = min(by_rank, key=lambda line: (rank[line[0]], rank[line[1]]))
            branches += [(pattern, [(b, a)]), (pattern, [(a, b)])]
        else:
            yield sorted(set(pattern.arcs()) - known)


def _ranks_of(graph: Graph, ranks: ArrayLike | None) -> Indices:
    if ranks is None:
        return np.argsort(np.argsort([str(name) for name in graph.nodes]))
    return np.asarray(ranks)
