"""The regressions that an edge may stand for, when its class leaves the parents of its ends open."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.selection.families import Families

# A node in a clique of 11 has this many parent sets. Past it, the node's edges are not tested.
MOST_PARENT_SETS = 1024


class Readings:
    """Every way in which some classes read the edges of one DAG: as a parent in a child's regression.

    Attributes
    ----------
    families : Families
        The regressions. The DAG's own come first, so its edges are the first arcs.
    edges : ndarray of shape (n_edges, 2)
    arcs, edge : ndarray of shape (n_readings,)
        Each reading's position in ``families.arcs``, and the edge that it reads.
    untestable : ndarray of bool, of shape (n_classes, n_edges)
        Where a class has too many readings to list.
    """

    def __init__(self, groups: Groups, dag: Graph, classes: Sequence[Graph]) -> None:
        numbers = {(child, frozenset(parents)): child for child, parents in enumerate(dag.parent_sets())}
        crowded = np.zeros((len(classes), len(dag.nodes)), bool)
        self._families_of_class = []
        for graph, too_many in zip(classes, crowded, strict=True):
            pattern, own = Pattern(graph.arcs.tolist(), graph.lines.tolist()), []
            for child in np.unique(graph.ordered_pairs()[:, 1]).tolist():
                bound = MOST_PARENT_SETS + len(pattern.neighbours[child])
                sets = list(islice(parent_sets(pattern, child), bound + 1))
                if len(sets) > bound:
                    too_many[child] = True
                else:
                    own += [numbers.setdefault((child, parents), len(numbers)) for parents in sets]
            self._families_of_class.append(own)
        self.families = Families(groups, [(child, list(parents)) for child, parents in numbers])
        self.edges = self.families.arcs[: dag.n_edges]
        position = {frozenset(edge): number for number, edge in enumerate(self.edges.tolist())}
        edge = np.array([position.get(frozenset(arc), -1) for arc in self.families.arcs.tolist()], np.int64)
        self.arcs = np.flatnonzero(edge >= 0)
        self.edge = edge[self.arcs]
        self.untestable = crowded[:, self.edges].any(axis=-1)

    def largest_by_class(self, values: Floats) -> Floats:
        """The largest of the readings' values for each class and edge; -inf where it lacks the edge."""
        family = self.families.family[self.arcs]
        held = (np.flatnonzero(np.isin(family, own)) for own in self._families_of_class)
        return np.array([largest_by_edge(values[own], self.edge[own], len(self.edges)) for own in held])


def largest_by_edge(values: Floats, edge: Indices, n_edges: int) -> Floats:
    """The largest value for each edge, along the last axis."""
    largest = np.full((*values.shape[:-1], n_edges), -np.inf)
    np.maximum.at(largest.T, edge, values.T)
    return largest


def parent_sets(pattern: Pattern, node: int) -> Iterator[frozenset[int]]:
    """A node's parents in each DAG of a class: those it is sure of, and any clique of its neighbours."""
    waiting = [(frozenset(pattern.parents[node]), pattern.neighbours[node])]
    while waiting:
        parents, candidates = waiting.pop()
        yield parents
        for other in candidates:
            sides = (pattern.neighbours, pattern.parents, pattern.children)
            later = {beside for side in sides for beside in candidates & side[other] if beside > other}
            waiting.append((parents | {other}, later))
