"""A DAG as one editable row of parents for each node, and the pairs that lie close together in it."""

from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.compiled import inlined
from pcalg_joint.data.groups import Indices
from pcalg_joint.graphs.knowledge import Bits, Constraints
from pcalg_joint.graphs.pairs import are_among
from pcalg_joint.hashing import distinct

# Joining all the neighbours of a larger hub would take quadratic time.
_MOST_NEIGHBOURS_JOINED = 40


class ParentSets(NamedTuple):
    """Row j starts with node j's ``sizes[j]`` parents. Rows past the nodes' are scratch.

    The first ``n_required[j]`` parents never leave, and ``banned`` says which may never enter.
    """

    members: Indices
    sizes: Indices
    n_required: Indices
    banned: Bits

    @classmethod
    def of_arcs(
        cls, arcs: Indices, ranks: Indices, width: int, n_scratch: int, constraints: Constraints | None
    ) -> Self:
        """The sets of a DAG, with room for at least ``width`` parents, in the order of their ranks.

        A target past the nodes stands for that node in a further DAG, whose sets take the scratch rows.
        """
        n_nodes = len(ranks)
        is_required = np.zeros(len(arcs), bool)
        if constraints is not None:
            is_required = are_among(arcs % n_nodes, constraints.required, n_nodes)
        sources, targets = arcs[np.lexsort((ranks[arcs[:, 0]], ~is_required, arcs[:, 1]))].T
        sizes = np.bincount(targets, minlength=n_nodes + n_scratch)
        members = np.zeros((len(sizes), max(width, int(sizes.max())) + 1), np.int64)
        members[targets, _places_in_runs(sizes)] = sources
        banned = np.zeros((0, 0), np.uint8) if constraints is None else constraints.banned
        return cls(members, sizes, np.bincount(arcs[is_required, 1], minlength=n_nodes), banned)

    def arcs(self) -> Indices:
        """The (source, target) pairs, row after row."""
        sizes = self.sizes[: len(self.n_required)]
        targets = np.repeat(np.arange(len(sizes)), sizes)
        return np.column_stack([self.members[targets, _places_in_runs(sizes)], targets])


def neighbour_lists(pairs: Indices, n_nodes: int) -> tuple[Indices, Indices]:
    """Where each node's neighbours start, and the neighbours, each once."""
    codes = distinct(np.concatenate([pairs @ [n_nodes, 1], pairs @ [1, n_nodes]]))
    return np.searchsorted(codes, np.arange(n_nodes + 1) * n_nodes), codes % n_nodes


def within_two_steps(arcs: Indices, n_nodes: int) -> Indices:
    """The pairs that are adjacent or have a neighbour in common, some more than once."""
    starts, neighbours = neighbour_lists(arcs, n_nodes)
    degrees = np.diff(starts)
    earlier = _places_in_runs(degrees) * np.repeat(degrees <= _MOST_NEIGHBOURS_JOINED, degrees)
    first = np.repeat(np.arange(len(neighbours)), earlier)
    second = first - 1 - _places_in_runs(earlier)
    return np.concatenate([arcs, np.column_stack([neighbours[first], neighbours[second]])])


def _places_in_runs(lengths: Indices) -> Indices:
    """0, 1, 2, ... afresh for each length."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


@inlined
def place_of(sets: ParentSets, row: int, parent: int) -> int:
    """Where a parent stands in a row, or -1."""
    for place in range(sets.sizes[row]):
        if sets.members[row, place] == parent:
            return place
    return -1


@inlined
def append(sets: ParentSets, row: int, parent: int) -> None:
    sets.members[row, sets.sizes[row]] = parent
    sets.sizes[row] += 1


@inlined
def remove_at(sets: ParentSets, row: int, place: int) -> None:
    sets.sizes[row] -= 1
    sets.members[row, place] = sets.members[row, sets.sizes[row]]


@inlined
def copy_row(sets: ParentSets, source: int, target: int) -> None:
    sets.sizes[target], place = sets.sizes[source], 0
    # A loop of known length would become vector code, which takes longer to set up than a row takes to copy.
    while place < sets.sizes[target]:
        sets.members[target, place] = sets.members[source, place]
        place += 1
