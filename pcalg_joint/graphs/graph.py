"""The named, immutable graph that every method returns."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcalg_joint.data.groups import Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.tables import name_index, positions_by_name, unique_names
from pcalg_joint.errors import InputError
from pcalg_joint.hashing import distinct
from pcalg_joint.lookup import NameIndex

Pair = tuple[Hashable, Hashable]
_EDGES_SHOWN = 20


class Graph:
    """A graph with directed and undirected edges: a DAG, or the essential graph of a class of DAGs.

    Two graphs are equal when they have the same nodes and edges, in any order.

    Parameters
    ----------
    nodes : sequence
        The variables' names.
    directed, undirected : iterable of (source, target)
        Edges by name. An edge directed both ways is undirected.

    Attributes
    ----------
    nodes : tuple
    arcs, lines : ndarray of shape (n, 2)
        The directed and the undirected edges by position, sorted. A line has its smaller end first.

    Examples
    --------
    >>> Graph("ABC", directed=[("A", "C")], undirected=[("A", "B")])
    Graph(3 nodes, 2 edges: A -- B, A -> C)
    """

    __slots__ = ("_arcs", "_lines", "_nodes")

    def __init__(
        self, nodes: Iterable[Hashable], directed: Iterable[Pair] = (), undirected: Iterable[Pair] = ()
    ) -> None:
        names = unique_names(list(nodes))
        index = NameIndex(names, "node")
        arcs, lines = ([(index[a], index[b]) for a, b in pairs] for pairs in (directed, undirected))
        self._set(names, arcs, lines)

    @classmethod
    def from_indices(cls, nodes: Sequence[Hashable], arcs: ArrayLike = (), lines: ArrayLike = ()) -> "Graph":
        """A graph from (source, target) positions."""
        graph = cls.__new__(cls)
        graph._set(tuple(nodes), arcs, lines)
        return graph

    @classmethod
    def from_in_edges(cls, nodes: Sequence[Hashable], in_edges: Iterable[Iterable[int]]) -> "Graph":
        """A graph from the positions of each node's parents. An undirected edge is listed at both ends."""
        return cls.from_indices(nodes, [(a, b) for b, sources in enumerate(in_edges) for a in sources])

    def _set(self, nodes: tuple[Hashable, ...], arcs: ArrayLike, lines: ArrayLike) -> None:
        arcs, lines = (np.asarray(pairs, np.int64).reshape(-1, 2) for pairs in (arcs, lines))
        sources, targets = np.concatenate([arcs, lines, lines[:, ::-1]]).T
        if (sources == targets).any():
            raise InputError(f"Node {nodes[sources[sources == targets][0]]!r} has an edge to itself.")
        codes = distinct(sources * len(nodes) + targets)
        pairs = np.column_stack(np.divmod(codes, max(len(nodes), 1)))
        reverse = pairs[:, 1] * len(nodes) + pairs[:, 0]
        both_ways = codes.take(np.searchsorted(codes, reverse), mode="clip") == reverse
        self._nodes = nodes
        self._arcs = pairs[~both_ways]
        self._lines = pairs[both_ways & (pairs[:, 0] < pairs[:, 1])]
        self._arcs.flags.writeable = self._lines.flags.writeable = False

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        return self._nodes

    @property
    def arcs(self) -> Indices:
        return self._arcs

    @property
    def lines(self) -> Indices:
        return self._lines

    @property
    def n_edges(self) -> int:
        return len(self._arcs) + len(self._lines)

    @property
    def directed_edges(self) -> list[Pair]:
        """The directed edges, as (source, target) names."""
        return [(self._nodes[a], self._nodes[b]) for a, b in self._arcs.tolist()]

    @property
    def undirected_edges(self) -> list[Pair]:
        """The undirected edges, each once, as pairs of names."""
        return [(self._nodes[a], self._nodes[b]) for a, b in self._lines.tolist()]

    def ordered_pairs(self) -> Indices:
        """Every (source, target) by position, with an undirected edge both ways."""
        return np.concatenate([self._arcs, self._lines, self._lines[:, ::-1]])

    def parent_sets(self) -> list[list[int]]:
        """The sorted positions of the nodes with a directed edge into each node."""
        return self._sources_by_target(self._arcs)

    def in_edges(self) -> list[list[int]]:
        """Like `parent_sets`, with each undirected edge at both of its ends, as pcalg lists them."""
        return [sorted(sources) for sources in self._sources_by_target(self.ordered_pairs())]

    def _sources_by_target(self, pairs: Indices) -> list[list[int]]:
        sources: list[list[int]] = [[] for _ in self._nodes]
        for source, target in pairs.tolist():
            sources[target].append(source)
        return sources

    def reached_from(self, sources: ArrayLike) -> Indices:
        """The sorted positions of these nodes, and of all to which arcs and lines can lead from them."""
        pairs, is_reached = self.ordered_pairs(), np.isin(np.arange(len(self._nodes)), sources)
        while len(new := pairs[is_reached[pairs[:, 0]] & ~is_reached[pairs[:, 1]], 1]):
            is_reached[new] = True
        return np.flatnonzero(is_reached)

    def degree(self) -> pd.Series:
        """The number of edges at each node."""
        ends = np.concatenate([self._arcs, self._lines]).ravel()
        return pd.Series(
            np.bincount(ends, minlength=len(self._nodes)), name_index(self._nodes), name="degree"
        )

    def edges(self) -> pd.DataFrame:
        """One row for each edge, with the columns source, target and directed."""
        pairs = np.concatenate([self._arcs, self._lines])
        order = np.lexsort(pairs.T[::-1])
        sources, targets = (name_index(self._nodes).take(ends) for ends in pairs[order].T)
        return pd.DataFrame({"source": sources, "target": targets, "directed": order < len(self._arcs)})

    def to_pandas(self) -> pd.DataFrame:
        """The boolean adjacency matrix: [i, j] means i -> j, and both set means undirected."""
        size = len(self._nodes)
        check_memory(size**2, f"A matrix of {size:,} nodes", "Use edges().")
        matrix = np.zeros((size, size), bool)
        matrix[tuple(self.ordered_pairs().T)] = True
        return pd.DataFrame(matrix, name_index(self._nodes), name_index(self._nodes), copy=False)

    @classmethod
    def from_pandas(cls, matrix: pd.DataFrame) -> "Graph":
        """The inverse of `to_pandas`. Any value but zero is an edge; rows are matched to columns by name."""
        nodes = unique_names(matrix.columns.tolist())
        values = matrix.to_numpy()[positions_by_name(matrix.index.tolist(), nodes, "the matrix's index")]
        if pd.isna(values).any():
            raise InputError("The adjacency matrix has missing values.")
        return cls.from_indices(nodes, np.argwhere(values))

    def to_networkx(self) -> Any:
        """A DiGraph. An undirected edge goes both ways, and has the attribute ``directed=False``."""
        import networkx

        graph: Any = networkx.DiGraph()
        graph.add_nodes_from(self._nodes)
        graph.add_edges_from(self.directed_edges, directed=True)
        for a, b in self.undirected_edges:
            graph.add_edges_from([(a, b), (b, a)], directed=False)
        return graph

    @classmethod
    def from_networkx(cls, graph: Any) -> "Graph":
        """The inverse of `to_networkx`. All edges of an undirected networkx graph are undirected."""
        return cls(graph.nodes, graph.to_directed(as_view=True).edges())

    def to_pcalg(self) -> Any:
        """pcalg's EssGraph, as an rpy2 object. Needs R."""
        from pcalg_joint.rsession.classes import to_essgraph

        return to_essgraph(self._nodes, self.in_edges())

    @classmethod
    def from_pcalg(cls, graph: Any) -> "Graph":
        """A graph from an rpy2 object of one of pcalg's graph classes."""
        from pcalg_joint.rsession.classes import from_r_graph

        return cls.from_in_edges(*from_r_graph(graph))

    def _content(self) -> tuple[frozenset[Hashable], frozenset[Pair]]:
        pairs = ((self._nodes[a], self._nodes[b]) for a, b in self.ordered_pairs().tolist())
        return frozenset(self._nodes), frozenset(pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph.from_indices, (self._nodes, self._arcs, self._lines)

    def __repr__(self) -> str:
        shown = self.edges().head(_EDGES_SHOWN).itertuples(index=False)
        edges = [f"{a} {'->' if directed else '--'} {b}" for a, b, directed in shown]
        listing = ", ".join(edges + ["..."] * (self.n_edges > _EDGES_SHOWN))
        return f"Graph({len(self._nodes)} nodes, {self.n_edges} edges{': ' if edges else ''}{listing})"
