"""The regressions that an edge may stand for, when the data leave the parents of its ends open."""

from collections import defaultdict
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
    """Ways to read edges as a parent in a child's regression: edge by edge, the DAG's own first."""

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

    def take(self, chosen: Indices) -> "Readings":
        """Some of the readings, among them at least one of every edge."""
        ends = self.edge[chosen], self.source[chosen], self.child[chosen]
        kinds = self.is_logistic[chosen], self.version[chosen]
        return Readings(*ends, [self.others[own] for own in chosen], *kinds, self.untestable)


class OpenFamilies(NamedTuple):
    """The parent sets that the data allow each child, and the children that have too many to list."""

    families: set[tuple[int, frozenset[int]]]
    crowded: Mask
    constraints: Constraints

    def joined(self, other: "OpenFamilies") -> "OpenFamilies":
        return OpenFamilies(self.families | other.families, self.crowded | other.crowded, self.constraints)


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
    return OpenFamilies(families, crowded, constraints)


def read_edges(dag: Graph, allowed: OpenFamilies, rows: Rows, voted: Graph | None = None) -> Readings:
    """Every reading of the DAG's edges, in its own families and in the others that are allowed.

    ``voted`` is a DAG that a seed may move. Its other edges are read beside the allowed parents of either
    end. It adds no reading to an edge of ``dag``.
    """
    families = dict.fromkeys([*enumerate(map(frozenset, dag.parent_sets())), *allowed.families])
    number = {frozenset(arc): edge for edge, arc in enumerate(dag.arcs.tolist())}
    found = [
        (number[pair], source, child, parents - {source})
        for child, parents in families
        for source in parents
        if (pair := frozenset((source, child))) in number
    ]
    found.sort(key=lambda reading: reading[0])
    sets_of = defaultdict(list)
    for child, parents in families:
        sets_of[child].append(parents)
    added = [arc for arc in (voted or dag).arcs.tolist() if frozenset(arc) not in number]
    for edge, arc in enumerate(added, dag.n_edges):
        for source, child in arc, arc[::-1]:
            if allowed.constraints.allows(source, child):
                found += [(edge, source, child, parents - {source}) for parents in sets_of[child]]

    rank, is_discrete = rows.groups.column_ranks.tolist().__getitem__, rows.is_discrete.tolist()
    kinds = [
        (place, is_logistic, version)
        for place, (_, _, child, _) in enumerate(found)
        for is_logistic in range(1 + is_discrete[child])
        for version in range(len(rows.values))
    ]
    places, logistic, versions = np.array(kinds, np.int64).reshape(-1, 3).T
    edges, sources, children = np.array([own[:3] for own in found], np.int64).reshape(-1, 3)[places].T
    others = [sorted(found[place][3], key=rank) for place in places.tolist()]
    first = first_of_edges(edges)
    untestable = allowed.crowded[sources[first]] | allowed.crowded[children[first]]
    return Readings(edges, sources, children, others, logistic > 0, versions, untestable)


def as_drawn(readings: Readings, dag: Graph, is_called: Mask, ranks: Indices) -> Readings:
    """One reading of each edge: the one in ``dag``, so that its weights are the network's, or else the first.

    An edge that is called keeps to the readings that were tested, as only those are sure to show why.
    """
    first, parents = first_of_edges(readings.edge), dag.parent_sets()
    own, bounds = readings.take(first), [*first.tolist(), len(readings.edge)]
    drawn = {frozenset(arc): arc for arc in dag.arcs.tolist()}
    for edge, pair in enumerate(zip(own.source.tolist(), own.child.tolist(), strict=True)):
        if frozenset(pair) not in drawn:
            continue
        source, child = drawn[frozenset(pair)]
        others = sorted(set(parents[child]) - {source}, key=ranks.__getitem__)
        tested = ((readings.child[k], readings.others[k]) for k in range(*bounds[edge : edge + 2]))
        if not is_called[edge] or (child, others) in tested:
            own.source[edge], own.child[edge], own.others[edge] = source, child, others
    return own


def first_of_edges(edge: Indices) -> Indices:
    """Where each edge's readings start."""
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
