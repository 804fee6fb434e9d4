"""The regressions of step 2, reduced to correlations and batched by their number of parents."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcalg_joint.compiled import entry
from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.least_squares import fit_moments

Family = tuple[int, Sequence[int]]

# Compiled code returns to Python after about this many products, so that Ctrl-C is heard.
_PRODUCTS_A_CALL = 10**8


class Block(NamedTuple):
    """The m families that have d parents, in K groups."""

    edges: np.ndarray  # m x d: positions in Families.arcs
    gram: np.ndarray  # K x m x d x d: correlations among the parents
    cross: np.ndarray  # K x m x d: correlations of the parents with the child


class Families:
    """Children with their candidate parents. A child may come several times, with different parents.

    Attributes
    ----------
    groups : Groups
    arcs : ndarray of shape (n_edges, 2)
        Parent and child, family after family.
    family : ndarray of shape (n_edges,)
        The family that each arc belongs to.
    required : ndarray of bool, of shape (n_edges,)
        The arcs that every group must keep.
    blocks : list of Block
    """

    def __init__(
        self, groups: Groups, families: Sequence[Family], constraints: Constraints | None = None
    ) -> None:
        self.groups = groups
        # In canonical sequence, even an unfinished iteration is free of the columns' order.
        rank = groups.column_ranks.tolist().__getitem__
        arcs: list[tuple[int, int]] = []
        starts = defaultdict(list)
        for child, parents in families:
            starts[len(parents)].append(len(arcs))
            arcs.extend((parent, child) for parent in sorted(parents, key=rank))
        self.arcs = np.array(arcs, dtype=np.int64).reshape(-1, 2)
        self.family = np.repeat(np.arange(len(families)), [len(parents) for _, parents in families])
        required = set() if constraints is None else set(map(tuple, constraints.required.tolist()))
        self.required = np.array([arc in required for arc in arcs], dtype=bool)
        group_of_sample = np.repeat(np.arange(len(groups.sizes)), groups.sizes)
        self.blocks = []
        for d in sorted(starts.keys() - {0}):
            edges = np.add.outer(starts[d], np.arange(d))
            sums = self.product_sums(edges, group_of_sample, len(groups.sizes))
            moments = sums / np.reshape(groups.sizes, (-1, 1, 1, 1))
            # A column that is constant in a subsample is all zeros: this keeps it apart and harmless.
            moments[..., np.arange(d), np.arange(d)] = 1.0
            self.blocks.append(Block(edges, moments[..., :d, :d], moments[..., :d, d]))

    @classmethod
    def of_dag(cls, groups: Groups, dag: Graph, constraints: Constraints | None = None) -> "Families":
        """Each node with its parents in `dag`, so that `family` is the child."""
        return cls(groups, list(enumerate(dag.parent_sets())), constraints)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a table of coefficients: groups by arcs."""
        return len(self.groups.sizes), len(self.arcs)

    def product_sums(self, edges: np.ndarray, part_of_sample: np.ndarray, n_parts: int) -> np.ndarray:
        """Sums of products in each part of the samples: n_parts x m x (d + 1) x (d + 1), the child last."""
        members = np.column_stack([self.arcs[edges, 0], self.arcs[edges[:, 0], 1]])
        first, second = np.triu_indices(members.shape[1])
        left, right = members[:, first].ravel(), members[:, second].ravel()
        sums = np.zeros((len(left), n_parts))
        step = max(1, _PRODUCTS_A_CALL // len(part_of_sample))
        for start in range(0, len(left), step):
            some = slice(start, start + step)
            _add_products(self.groups.columns, left[some], right[some], part_of_sample, sums[some])
        square = np.empty((n_parts, *members.shape, members.shape[1]))
        square[..., first, second] = square[..., second, first] = sums.T.reshape(n_parts, len(members), -1)
        return square

    def least_squares(self, is_parent: np.ndarray | None = None) -> np.ndarray:
        """Each group's coefficients on all of the arcs, or on those that are its parents: K x n_edges."""
        coefficients = np.zeros(self.shape)
        for edges, gram, cross in self.blocks:
            moments = np.ones((*cross.shape[:2], cross.shape[2] + 1, cross.shape[2] + 1))
            moments[..., :-1, :-1], moments[..., :-1, -1] = gram, cross
            coefficients[:, edges] = fit_moments(
                moments, None if is_parent is None else is_parent[:, edges]
            ).weights
        return coefficients

    def unexplained(self, coefficients: np.ndarray) -> np.ndarray:
        """The share of each variable's variance that the coefficients leave: K x p. For a DAG's families."""
        shares = np.ones(self.groups.scales.shape)
        for edges, gram, cross in self.blocks:
            a = coefficients[:, edges]
            fitted = (gram @ a[..., None])[..., 0]
            shares[:, self.arcs[edges[:, 0], 1]] -= (a * (2 * cross - fitted)).sum(axis=-1)
        return np.maximum(shares, 0.0)


@entry
def _add_products(
    columns: np.ndarray, left: np.ndarray, right: np.ndarray, part: np.ndarray, sums: np.ndarray
) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        # Samples of one part mostly come in runs, which are summed in a register.
        current, total = part[0], 0.0
        for i in range(len(part)):
            if part[i] != current:
                sums[pair, current] += total
                current, total = part[i], 0.0
            total += columns[a, i] * columns[b, i]
        sums[pair, current] += total
