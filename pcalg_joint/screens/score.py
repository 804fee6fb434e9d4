"""The score of a screen: every cell about its condition's mean, and each mean as one more row."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Floats, Indices, in_batches
from pcalg_joint.scores.base import GaussianScore, capped, parent_cap
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.table import Part, ScoreTable, no_matrices, sketch_matrices, term_records
from pcalg_joint.screens.cells import Cells

# What subtraction leaves of a variance below this share is rounding.
_ROUNDING = 1e-12
_FEWEST_ROWS = 2


class Interventions(NamedTuple):
    """What the conditions were found to do: all that a score needs beside the rows.

    Attributes
    ----------
    conditions, targets : ndarray of shape (m,)
        The equations that change. Each gets a free mean in that condition.
    weights : ndarray of shape (m,)
        What the condition's cells count in that equation: 1 under a shift, the usual noise variance over
        their own if it changes, and 0 if the parents are cut.
    batch : ndarray of shape (K,)
        The variance of the shifts in each condition that have no cause in the network, over the noise's.
    shared : ndarray of shape (K, p)
        The part of each mean that is a response shared among conditions, in the user's units.
    """

    conditions: Indices
    targets: Indices
    weights: Floats
    batch: Floats
    shared: Floats

    @classmethod
    def none(cls, n_conditions: int, n_variables: int) -> Self:
        """No equation changes, and the means say nothing."""
        empty, shared = np.empty(0, np.int64), np.zeros((n_conditions, n_variables))
        return cls(empty, empty, np.empty(0), np.full(n_conditions, np.inf), shared)

    @classmethod
    def cutting(cls, is_cut: NDArray[np.bool_]) -> Self:
        """The same, but these equations lose their parents."""
        conditions, targets = np.nonzero(is_cut)
        return cls.none(*is_cut.shape)._replace(
            conditions=conditions, targets=targets, weights=np.zeros(len(targets))
        )

    def changed_sets(self) -> tuple[tuple[int, ...], ...]:
        """Sets of variables such that any two with different regressions are apart in one of them."""
        sets: dict[tuple[int, float], list[int]] = {}
        for condition, target, weight in zip(self.conditions, self.targets, self.weights, strict=True):
            sets.setdefault((condition, weight), []).append(int(target))
        return tuple(sorted({(), *(tuple(sorted(own)) for own in sets.values())}))


class ScreenScore(GaussianScore):
    """One regression for each variable, over all cells and over the means of the conditions that spare it.

    A mean weighs as many rows as it is precise, so the shift downstream of a target is evidence, and a batch
    shift counts as one row. Variables with the same targets share one matrix, which keeps equivalent DAGs at
    equal scores.
    """

    def __init__(
        self,
        cells: Cells,
        nodes: tuple[Hashable, ...],
        done: Interventions,
        penalty: float | str = "auto",
        max_parents: int | None = None,
        strict: bool = False,
    ) -> None:
        self.nodes, self.strict = nodes, strict
        is_present = cells.worth[done.conditions] > 0
        done = done._replace(**{name: getattr(done, name)[is_present] for name in done._fields[:3]})
        self.targets = done.changed_sets()
        unit = np.where(cells.scale > 0, cells.scale, 1)
        means = cells.means - done.shared / unit
        precision = _precisions(cells, means, done.batch)
        # About this mean, the term of all untargeted variables needs no centre of its own.
        middle = precision @ means / (precision.sum() or 1)
        means -= middle
        term_of_node, changes = _terms(done, len(nodes))
        freed, lost, is_cut = _by_term(changes, len(means))

        kept = np.maximum(precision.sum() - freed @ precision, 0)
        totals = precision @ means - freed @ (precision[:, None] * means)
        centres = np.divide(totals, kept[:, None], out=np.zeros_like(totals), where=kept[:, None] > _ROUNDING)
        squares = precision[:, None] * means**2
        whole = cells.squares @ (cells.worth > 0) + squares.sum(axis=0)
        reweighted = np.unique(done.conditions[done.weights != 1])
        variances = whole - freed @ squares - kept[:, None] * centres**2
        variances -= lost @ cells.squares.T
        variances[variances < _ROUNDING * whole] = 0
        largest = np.maximum(whole, variances.max(axis=0))
        norm = np.sqrt(np.where(largest > 0, largest, 1))

        n_means = np.maximum(np.count_nonzero(precision) - freed @ (precision > 0) - 1, 0)
        rows = cells.freedom.sum() - is_cut @ cells.freedom + n_means
        has_rows = rows[term_of_node] >= _FEWEST_ROWS
        node_terms = (term_of_node[:, None] + [0, 1]) * has_rows[:, None]
        fewest = max(rows[term_of_node[has_rows]].min(initial=rows.max()), _FEWEST_ROWS)
        cap = parent_cap(max_parents, int(fewest), len(nodes))

        extra = np.vstack([np.sqrt(precision)[:, None] * means, np.sqrt(kept)[:, None] * centres]).T
        columns, parts, matrices, sketches = _parts(cells, reweighted, extra, norm, changes)
        self.table = ScoreTable(
            node_terms,
            *term_records(rows / 2, rows.astype(np.int64), parts),
            variances / norm**2,
            columns,
            matrices,
            sketches,
            capped(edge_costs(penalty, fewest + 1, len(nodes), cap)),
        )
        self.means = cells.centre + (middle + centres) * unit
        self.scales = unit * norm / np.sqrt(np.maximum(rows, 1))[:, None]
        self.places = [""] * len(rows)


# A term's changes: (condition, the weight of its cells) for each condition that targets its variables.
Changes = tuple[tuple[int, float], ...]


def _precisions(cells: Cells, means: Floats, batch: Floats) -> Floats:
    """The rows that each mean is worth."""
    precision = (cells.worth > 0) / (cells.mean_errors + batch)
    # No relation is exactly linear, so one far mean may not outweigh all of the cells.
    return np.minimum(precision, cells.freedom.sum() / np.maximum(np.square(means).max(axis=1), 1))


def _terms(done: Interventions, n_nodes: int) -> tuple[Indices, list[Changes]]:
    """Each variable's term, and each term's changes."""
    own: list[list[tuple[int, float]]] = [[] for _ in range(n_nodes)]
    for condition, target, weight in zip(*(values.tolist() for values in done[:3]), strict=True):
        own[target].append((condition, weight))
    numbers: dict[Changes, int] = {}
    term_of_node = [numbers.setdefault(tuple(sorted(changes)), len(numbers)) for changes in own]
    return np.array(term_of_node, np.int64), list(numbers)


def _by_term(changes: list[Changes], n_conditions: int) -> list[csr_array]:
    """Terms by conditions: 1 where the mean is free, the cells' lost share of weight, and 1 if cut."""
    flat = np.array([change for own in changes for change in own]).reshape(-1, 2)
    places = flat[:, 0].astype(np.int64), np.cumsum([0, *map(len, changes)])
    entries = np.ones(len(flat)), 1 - flat[:, 1], flat[:, 1] == 0
    return [csr_array((own, *places), (len(changes), n_conditions)) for own in entries]


def _parts(
    cells: Cells, reweighted: Indices, extra: Floats, norm: Floats, changes: list[Changes]
) -> tuple[Floats, list[list[Part]], Floats, NDArray[np.int16]]:
    """Each term as all rows less a few.

    ``extra`` has a sample for each mean, and then for each term's centre.
    """
    # Beside a stored matrix, the kernel reads only the cells that some term weighs otherwise.
    n_conditions = len(cells.worth)
    # A tall condition's own matrix is no larger than its cells, and far quicker to read.
    is_tall = (cells.sizes[reweighted] >= len(norm)) & (cells.scatter is not None)
    stored = {condition: place for place, condition in enumerate(reweighted[is_tall].tolist(), 1)}
    held = np.arange(n_conditions) if cells.scatter is None else reweighted[~is_tall]
    columns = np.hstack([*map(cells.block, held), extra])
    columns /= norm[:, None]
    edges = np.cumsum([0, *cells.sizes[held]]).tolist()
    ranges, first_mean = dict(zip(held.tolist(), pairwise(edges), strict=True)), edges[-1]
    n_rows = first_mean + n_conditions
    if (scatter := cells.scatter) is None:
        matrices = no_matrices()
        # The sketch is of mean products, which four digits hold only if they are near 1.
        columns *= np.sqrt(n_rows)
        sketches, size = sketch_matrices([columns[:, :n_rows]]), 1 / n_rows
        whole = Part(0, n_rows, sketch=len(sketches) - 1)
    else:
        matrices = np.empty((1 + len(stored), *scatter.shape))
        means = columns[:, first_mean:n_rows]

        def fill(some: slice) -> None:
            np.matmul(means[some], means.T, out=matrices[0, some])
            matrices[0, some] += scatter[some] / np.outer(norm[some], norm)

        in_batches(fill, *scatter.shape)
        for condition, place in stored.items():
            matrices[place] = cells.scatter_of(condition) / np.outer(norm, norm)
        whole, sketches, size = Part(0, n_rows, matrix=0), no_matrices(np.int16), 1.0

    def less(start: int, stop: int, *, share: float = 1.0) -> Part:
        return Part(start, stop, -share * size * (stop - start))

    def less_cells(condition: int, share: float) -> Part:
        return (
            Part(0, 0, -share, stored[condition])
            if condition in stored
            else less(*ranges[condition], share=share)
        )

    parts = [
        [
            whole,
            *([less(n_rows + term, n_rows + term + 1)] if own else []),
            *(less(first_mean + k, first_mean + k + 1) for k, _ in own),
            *(less_cells(k, 1 - weight) for k, weight in own if weight != 1),
        ]
        for term, own in enumerate(changes)
    ]
    return np.ascontiguousarray(columns), parts, matrices, sketches
