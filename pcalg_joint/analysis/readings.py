"""The regressions that an edge may stand for, when the data leave the parents of its ends open."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from pcalg_joint.analysis.directions import Mask, cheap_reversals, firm_class
from pcalg_joint.analysis.rows import Rows
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.pattern import Pattern

# A node in a clique of 11 has this many parent sets. Past it, the node's edges are not tested.
MOST_PARENT_SETS = 1024


class Readings(NamedTuple):
    """Ways to read the edges of a DAG as a parent in a child's regression: edge by edge, the DAG's first."""

    edge: Indices
    source: Indices
    child: Indices
    # The child's other parents.
    others: list[list[int]]
    # Whether the child is read through its log odds.
    is_logistic: Mask
    # The version of the rows.
    version: Indices
    # For each edge, whether it has too many readings to list.
    untestable: Mask


class OpenFamilies(NamedTuple):
    """The parent sets that the data allow each child, and the children that have too many to list."""

    families: set[tuple[int, frozenset[int]]]
    crowded: Mask

    def joined(self, other: "OpenFamilies") -> "OpenFamilies":
        return OpenFamilies(self.families | other.families, self.crowded | other.crowded)


def open_families(groups: Groups, dag: Graph, penalty: float, constraints: Constraints) -> OpenFamilies:
    """The families of the DAG's class, and those that open up when an arrow is not firm."""
    turned = cheap_reversals(groups, dag, penalty, constraints)
    families = {(turn.source, turn.parents_of_source) for turn in turned}
    families |= {(turn.target, turn.parents_of_target) for turn in turned}
    crowded = np.zeros(len(dag.nodes), bool)
    own_class = class_of_arcs(dag.nodes, dag.arcs, constraints=constraints)
    for graph in own_class, firm_class(dag, {turn[:2] for turn in turned}, constraints):
        pattern = Pattern(graph.arcs.tolist(), graph.lines.tolist())
        for child in range(len(dag.nodes)):
            bound = MOST_PARENT_SETS + len(pattern.neighbours[child])
            sets = list(islice(parent_sets(pattern, child), bound + 1))
            if len(sets) > bound:
                crowded[child] = True
            else:
                families.update((child, parents) for parents in sets)
    return OpenFamilies(families, crowded)


def read_edges(dag: Graph, allowed: OpenFamilies, rows: Rows) -> Readings:
    """Every reading of the DAG's edges in its own families and in the others that are allowed."""
    own = list(enumerate(map(frozenset, dag.parent_sets())))
    families = [*own, *allowed.families.difference(own)]
    rank, is_discrete = rows.groups.column_ranks.tolist().__getitem__, rows.is_discrete.tolist()
    number = {pair: edge for edge, (a, b) in enumerate(dag.arcs.tolist()) for pair in ((a, b), (b, a))}
    found = [
        (number[source, child], source, child, is_logistic, version, sorted(parents - {source}, key=rank))
        for child, parents in families
        for source in parents
        if (source, child) in number
        for is_logistic in range(1 + is_discrete[child])
        for version in range(len(rows.values))
    ]
    found.sort(key=lambda reading: reading[0])
    edge, source, child, logistic, version = np.array([own[:-1] for own in found], np.int64).reshape(-1, 5).T
    others = [reading[-1] for reading in found]
    return Readings(edge, source, child, others, logistic > 0, version, allowed.crowded[dag.arcs].any(axis=1))


def first_of_edges(edge: Indices) -> Indices:
    """Where each edge's readings start, which is the DAG's own reading."""
    return np.flatnonzero(np.diff(edge, prepend=-1))


def largest_by_edge(values: Floats, edge: Indices) -> Floats:
    """The largest of each edge's readings, along the last axis."""
    return np.maximum.reduceat(values, first_of_edges(edge), axis=-1)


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
