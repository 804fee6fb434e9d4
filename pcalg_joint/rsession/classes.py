"""Graphs to and from pcalg's classes. In-edge lists are 0-based, with an undirected edge at both its ends."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.errors import InputError
from pcalg_joint.rsession.session import run


def r_names(nodes: Iterable[Hashable]) -> NDArray[np.object_]:
    """Node names as an R character vector."""
    return np.array([str(node) for node in nodes], dtype=object)


def r_indices(index_sets: Iterable[Iterable[int]]) -> list[NDArray[np.intc]]:
    """Sets of 0-based positions as an R list of sorted, 1-based vectors."""
    return [np.array(sorted(indices), dtype=np.intc) + 1 for indices in index_sets]


def to_essgraph(nodes: Sequence[Hashable], in_edges: Iterable[Iterable[int]]) -> Any:
    """A pcalg ``EssGraph``."""
    return run("essgraph_of", r_names(nodes), r_indices(in_edges))


def from_r_graph(graph: Any) -> tuple[list[str], list[list[int]]]:
    """The nodes and in-edges of an EssGraph, a ParDAG, a graphNEL, or a result of ``ges`` or ``pc``."""
    parts = run("graph_parts", graph)
    if parts is None:
        raise InputError("Expected an EssGraph, a ParDAG, a graphNEL, or what pcalg's ges() or pc() returns.")
    return parts["nodes"].tolist(), [(sources - 1).tolist() for sources in parts["in_edges"]]
