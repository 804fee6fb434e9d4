"""From a DAG to the essential graph of its class."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Indices
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.labelled import empty_dag, load_arcs
from pcalg_joint.graphs.members import check_acyclic
from pcalg_joint.graphs.pairs import are_among
from pcalg_joint.graphs.pattern import Pattern


def essential_graph(
    dag: Graph, targets: Iterable[Iterable[int]] = (), constraints: Constraints | None = None
) -> Graph:
    """The graph in which an edge is directed only if all DAGs equivalent to ``dag`` agree on it.

    Parameters
    ----------
    dag : Graph
    targets : iterable of iterables of int
        The positions of each condition's intervention targets.
    constraints : Constraints, optional
        Background knowledge, which ``dag`` honours. DAGs that do not are left out of the class.
    """
    if len(dag.lines):
        raise InputError("A DAG is needed, but the graph has undirected edges.")
    check_acyclic(dag)
    return class_of_arcs(dag.nodes, dag.arcs, targets, constraints)


def class_of_arcs(
    nodes: Sequence[Hashable],
    arcs: Indices,
    targets: Iterable[Iterable[int]] = (),
    constraints: Constraints | None = None,
) -> Graph:
    """`essential_graph` for arcs that are known to be acyclic, such as some of a checked DAG's."""
    is_line = _are_lines(arcs, target_signatures(len(nodes), targets))
    return with_known_directions(Graph.from_indices(nodes, arcs[~is_line], arcs[is_line]), constraints)


def are_directed(
    nodes: Sequence[Hashable],
    arcs: Indices,
    is_kept: NDArray[np.bool_],
    targets: Iterable[Iterable[int]],
    constraints: Constraints | None,
) -> NDArray[np.bool_]:
    """Which of several DAGs' ``arcs`` (D, m, 2) stay arrows in `class_of_arcs` of those that each keeps."""
    size, is_arrow = len(nodes), is_kept.copy()
    if constraints is None:
        side_by_side = (arcs + size * np.arange(len(arcs))[:, None, None])[is_kept]
        is_arrow[is_kept] = ~_are_lines(side_by_side, np.tile(target_signatures(size, targets), len(arcs)))
        return is_arrow
    for own, kept, out in zip(arcs, is_kept, is_arrow, strict=True):
        out[kept] = are_among(own[kept], class_of_arcs(nodes, own[kept], targets, constraints).arcs, size)
    return is_arrow


def _are_lines(arcs: Indices, signatures: Indices) -> NDArray[np.bool_]:
    labelled = empty_dag(signatures, len(arcs))
    load_arcs(labelled, arcs.copy())
    # Edges are numbered from 1, as they are added.
    return labelled.edges["is_line"][1 : len(arcs) + 1] != 0


def target_signatures(n_nodes: int, targets: Iterable[Iterable[int]]) -> Indices:
    """A number for each node, equal for nodes that the same conditions target, and 0 for no condition."""
    signatures = np.zeros(n_nodes, np.int64)
    numbered: dict[tuple[int, int], int] = {}
    for condition, own in enumerate(targets):
        for node in own:
            signatures[node] = numbered.setdefault((condition, int(signatures[node])), len(numbered) + 1)
    return signatures


def with_known_directions(graph: Graph, constraints: Constraints | None) -> Graph:
    """Direct the lines that knowledge allows only one way, and those whose direction follows."""
    if constraints is None:
        return graph
    either_way = np.concatenate([graph.lines, graph.lines[:, ::-1]])
    known = either_way[~constraints.allows(either_way[:, 1], either_way[:, 0])]
    if not len(known):
        return graph
    pattern = Pattern(graph.arcs.tolist(), graph.lines.tolist())
    pattern.orient(known.tolist())
    return Graph.from_indices(graph.nodes, pattern.arcs(), pattern.lines())
