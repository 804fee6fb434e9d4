"""Pairs of variables that go together only because a few extreme values happen to share rows.

A Gaussian score takes such a coincidence for a strong edge, and ranks do not. A pair is a coincidence when
its ranks fail to show a link, and its values claim far more than they do.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.progress import Progress
from pcalg_joint.scores.penalties import false_edge_level
from pcalg_joint.scores.ranks import Ranks, batches, row_weights, tempered_squares, unit_rows

# Pairs whose values have a larger p-value than this are not worth ranking.
_NOTABLE = 0.01
# How many times the p-value of the values that of the ranks must be.
_DISAGREEMENT = 30
# As for a false discovery rate, the level rises with the links found: for each, this many unrelated pairs
# may pass. Pairs get more room than edges, since a true edge can hide behind other paths.
_PASSES_PER_LINKED_PAIR, _PASSES_PER_EDGE = 2, 0.05
_LARGEST_TILE = 256
_PRODUCTS_PER_TILE = 4e9


class Coincidences:
    """Finds coincidences among all pairs before a search, and among its edges afterwards.

    Parameters
    ----------
    terms : sequence of ndarray of shape (p, n)
        The standardised samples of each regression that a node has: one for each group, or one for all.
    strata : ndarray of shape (n,), optional
        With one term, the centre that each of its samples was given.
    usable : ndarray of bool, of shape (conditions, p), optional
        With one term, whether each condition's samples count in each node's regression.
    conditions : ndarray of shape (n,), optional
        Each sample's row in ``usable``.
    """

    def __init__(
        self,
        terms: Sequence[Floats],
        strata: Indices | None = None,
        usable: NDArray[np.bool_] | None = None,
        conditions: Indices | None = None,
    ) -> None:
        self._size, sizes = len(terms[0]), [values.shape[1] for values in terms]
        self._n_rows, self._conditions = sum(sizes), conditions
        self._usable = np.ones((1, self._size), bool) if usable is None else usable
        self._level = false_edge_level(self._size, self._n_rows)
        self._terms = [
            (values, np.zeros(size, np.int64) if strata is None else strata, row_weights(values))
            for values, size in zip(terms, sizes, strict=True)
        ]

    def among_pairs(self, order: Indices, bar: Progress) -> Bits:
        """A symmetric matrix of bits, from plain correlations. ``order`` is free of the columns' order."""
        ranks = [Ranks.of(*term) for term in self._terms]
        # Tiles are whole bytes wide, and small enough for Ctrl-C to be heard.
        width = int(np.clip(np.sqrt(_PRODUCTS_PER_TILE / self._n_rows), 8, _LARGEST_TILE)) // 8
        sample = order[:: 1 + self._size // (8 * width)]
        (first, second), _, ranked = self._notable_pairs(ranks, sample, sample)
        n_linked = np.count_nonzero((ranked < self._level) & (first != second))
        level = max(self._level, _PASSES_PER_LINKED_PAIR * n_linked / len(sample) ** 2)

        bits = np.zeros((self._size, (self._size + 7) // 8), np.uint8)
        for top, left in combinations_with_replacement(range(0, bits.shape[1], width), 2):
            rows, columns = (slice(8 * start, 8 * (start + width)) for start in (top, left))
            at, gaussian, ranked = self._notable_pairs(ranks, rows, columns)
            tile = np.zeros((len(bits[rows]), len(bits[columns])), bool)
            tile[at] = _disagree(gaussian, ranked, level)
            bits[rows, left : left + width] = np.packbits(tile, axis=1, bitorder="little")
            bits[columns, top : top + width] = np.packbits(tile.T, axis=1, bitorder="little")
            bar.advance()
        return bits

    def among_edges(self, dag: Graph, bar: Progress) -> Indices:
        """The arcs that are coincidences, given the other parents of their targets."""
        alike = defaultdict(list)
        for child, parents in enumerate(dag.parent_sets()):
            if parents and self._usable[:, child].any():
                alike[len(parents), self._usable[:, child].tobytes()].append([*parents, child])
        found = [dag.arcs[:0]]
        level = max(self._level, _PASSES_PER_EDGE * 2 * dag.n_edges / self._size**2)
        for families in map(np.array, alike.values()):
            rows = (
                slice(None) if self._conditions is None else self._usable[self._conditions, families[0, -1]]
            )
            for some in batches(len(families), families.shape[1] * self._n_rows // len(self._terms)):
                by_term = [
                    _partial_chi_squares(values[families[some]][..., rows], strata[rows], weights[rows])
                    for values, strata, weights in self._terms
                ]
                gaussian, ranked = _p_values(*_sum_and_largest(by_term), len(by_term))
                family, parent = np.nonzero(_disagree(gaussian, ranked, level))
                found.append(np.column_stack([families[some][family, parent], families[some][family, -1]]))
                bar.advance()
        return np.concatenate(found)

    def _notable_pairs(self, ranks: list[Ranks], rows: Any, columns: Any) -> tuple[Any, Floats, Floats]:
        """Where in a tile the values seem linked, and there the p-values of the values and of the ranks."""
        n_terms = len(ranks)
        summed, largest = _sum_and_largest(
            _chi_squares(np.square(values[rows] @ values[columns].T / len(strata)), len(strata))
            for values, strata, _ in self._terms
        )
        at = np.nonzero((summed > chdtri(n_terms, _NOTABLE)) | (largest > chdtri(1, _NOTABLE / n_terms)))

        def rank_chi_squares(own: Ranks) -> Floats:
            correlations, n_rows = (own.scores[rows] @ own.scores[columns].T)[at], own.scores.shape[1]
            skewness = own.lumpiness[rows][at[0]] * own.lumpiness[columns][at[1]]
            return _chi_squares(tempered_squares(correlations, skewness, n_rows), n_rows)

        ranked = _p_values(*_sum_and_largest(map(rank_chi_squares, ranks)), n_terms)
        return at, _p_values(summed[at], largest[at], n_terms), ranked


def _partial_chi_squares(families: Floats, strata: Indices, weights: Floats) -> Floats:
    """The statistics of the values, and of the ranks, for each family and parent. The child comes last."""
    families = unit_rows(families)
    parents, child = families[:, :-1], families[:, -1:]
    _, n_parents, n_rows = parents.shape
    gram = parents @ parents.transpose(0, 2, 1) + EXACT_FIT * np.eye(n_parents)
    influence = np.linalg.inv(gram) @ parents
    residual = child - child @ influence.transpose(0, 2, 1) @ parents
    # What the other parents leave of each parent, and of the child.
    sources = unit_rows(influence)
    targets = unit_rows(residual + sources @ child.transpose(0, 2, 1) * sources)
    first, second = (
        Ranks.of(ends.reshape(-1, n_rows) * np.sqrt(n_rows), strata, weights) for ends in (sources, targets)
    )
    plain = np.einsum("ijk,ijk->ij", sources, targets)
    ranked = np.einsum("ij,ij->i", first.scores, second.scores)
    tempered = tempered_squares(ranked, first.lumpiness * second.lumpiness, n_rows).reshape(plain.shape)
    return _chi_squares(np.array([plain**2, tempered]), n_rows - n_parents + 1)


def _chi_squares(squares: Floats, n_rows: int) -> Floats:
    """Likelihood ratio statistics with Bartlett's correction, in the place of the squared correlations."""
    np.log1p(-np.clip(squares, 0, 1 - EXACT_FIT, out=squares), out=squares)
    squares *= min(2.5 - n_rows, 0)
    return squares


def _sum_and_largest(by_term: Iterable[Floats]) -> tuple[Floats, Floats]:
    summed: Any = 0.0
    largest: Any = 0.0
    for statistics in by_term:
        summed += statistics
        largest = np.maximum(largest, statistics)
    return summed, largest


def _p_values(summed: Floats, largest: Floats, n_terms: int) -> Floats:
    """For a link in all terms or in one, whichever is clearer."""
    return np.minimum(chdtrc(n_terms, summed), n_terms * chdtrc(1, largest))


def _disagree(gaussian: Floats, ranked: Floats, level: float) -> NDArray[np.bool_]:
    return ranked > np.maximum(level, _DISAGREEMENT * gaussian)
