"""Pairs of variables that go together only because a few extreme values happen to share rows.

A Gaussian score takes such a coincidence for a strong edge, and ranks do not. A pair is a coincidence when
its ranks fail to show a link, and its values claim far more than they do.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices, batches
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.least_squares import fit_rows
from pcalg_joint.progress import Progress
from pcalg_joint.scores.links import Evidence, chi_squares
from pcalg_joint.scores.penalties import false_edge_level
from pcalg_joint.scores.ranks import Ranks, row_weights, tempered_squares, unit_rows
from pcalg_joint.threads import in_threads

Mask = NDArray[np.bool_]

# A pair whose values have a larger p-value than this is no threat.
_NOTABLE = 0.01
# In a coincidence the ranks' p-value is at least this many times the values'.
_DISAGREEMENT = 30
# As for a false discovery rate, the level rises with the links found: for each, this many unrelated pairs
# may pass. Pairs get more room than edges, since a true edge can hide behind other paths.
_PASSES_PER_LINKED_PAIR, _PASSES_PER_EDGE = 2, 0.05
_HIGHEST_LEVEL = 0.99
_LARGEST_TILE = 256
_PRODUCTS_PER_TILE = 4e9

# The parents, and then the child.
Family = tuple[int, ...]


class Conditions(NamedTuple):
    """How one term pools several conditions.

    Attributes
    ----------
    of_rows, strata : ndarray of shape (n,)
        Each sample's condition, and a number shared by the samples that were centred together.
    targeted : ndarray of bool, of shape (conditions, p)
        Where a condition's samples stay out of a node's regression.
    """

    of_rows: Indices
    strata: Indices
    targeted: Mask


class Coincidences:
    """Finds coincidences among all pairs before a search, and among its edges afterwards.

    Parameters
    ----------
    terms : sequence of ndarray of shape (p, n)
        The standardised samples of each regression that a node has: one for each group, or one for all.
    conditions : Conditions, optional
        What the one term is made of.
    """

    def __init__(self, terms: Sequence[Floats], conditions: Conditions | None = None) -> None:
        self._size, self._n_rows = len(terms[0]), sum(values.shape[1] for values in terms)
        self._level = false_edge_level(self._size, self._n_rows)
        self._conditions = conditions
        self._tested: dict[Family, Floats] = {}
        self._terms = [
            (values, conditions.strata if conditions else np.zeros(len(values.T), int), row_weights(values))
            for values in terms
        ]

    def among_pairs(self, order: Indices, bar: Progress) -> Bits:
        """A symmetric matrix of bits, from plain correlations. ``order`` is free of the columns' order."""
        ranks = [Ranks.of(*term, bar) for term in self._terms]
        # Tiles are whole bytes wide, and small enough for Ctrl-C to be heard.
        width = int(np.clip(np.sqrt(_PRODUCTS_PER_TILE / self._n_rows), 8, _LARGEST_TILE)) // 8
        sample = order[:: 1 + self._size // (8 * width)]
        (first, second), _, ranked = self._notable_pairs(ranks, sample, sample)
        n_linked = np.count_nonzero((ranked.strength(self._level) > 1) & (first != second))
        level = min(max(self._level, _PASSES_PER_LINKED_PAIR * n_linked / len(sample) ** 2), _HIGHEST_LEVEL)

        bits = np.zeros((self._size, (self._size + 7) // 8), np.uint8)
        for top, left in combinations_with_replacement(range(0, bits.shape[1], width), 2):
            rows, columns = (slice(8 * start, 8 * (start + width)) for start in (top, left))
            at, plain, ranked = self._notable_pairs(ranks, rows, columns)
            tile = np.zeros((len(bits[rows]), len(bits[columns])), bool)
            tile[at] = _are_coincidences(plain, ranked, level)
            bits[rows, left : left + width] = np.packbits(tile, axis=1, bitorder="little")
            bits[columns, top : top + width] = np.packbits(tile.T, axis=1, bitorder="little")
            bar.advance()
        return bits

    def among_edges(self, dag: Graph, bar: Progress, doubtful: Indices | None = None) -> Indices:
        """The arcs that are coincidences, given the other parents of their targets.

        Each ``doubtful`` arc is judged too, as if it alone were added to the DAG.
        """
        level = max(self._level, _PASSES_PER_EDGE * 2 * dag.n_edges / self._size**2)
        sets = dag.parent_sets()
        # Each family, and the place of the first parent that is to be judged.
        judged = {(*parents, child): 0 for child, parents in enumerate(sets) if parents}
        for source, child in [] if doubtful is None else doubtful.tolist():
            judged[(*sets[child], source, child)] = len(sets[child])
        self._test([family for family in judged if family not in self._tested], bar)
        judged = {family: first for family, first in judged.items() if family in self._tested}
        if not judged:
            return dag.arcs[:0]
        statistics = np.concatenate([self._tested[own][..., first:] for own, first in judged.items()], -1)
        plain, ranked = (Evidence(summed, largest, len(self._terms)) for summed, largest in statistics)
        arcs = np.array([(parent, own[-1]) for own, first in judged.items() for parent in own[first:-1]])
        return arcs[_are_coincidences(plain, ranked, level)]

    def _test(self, families: list[Family], bar: Progress) -> None:
        """Keep the evidence of each family's values and ranks, since the next DAG will have most of them."""

        def test(alike: Indices, rows: Any) -> None:
            summed, largest, _ = Evidence.of(
                _partial_chi_squares(values[alike][..., rows], strata[rows], weights[rows], bar)
                for values, strata, weights in self._terms
            )
            by_family = np.stack([summed, largest]).transpose(2, 1, 0, 3)
            self._tested.update(zip(map(tuple, alike.tolist()), by_family, strict=True))

        for alike, rows in self._alike(families):
            parts = batches(len(alike), alike.shape[1] * self._n_rows // len(self._terms))
            in_threads(partial(test, rows=rows), [alike[some] for some in parts])

    def _alike(self, families: list[Family]) -> Iterable[tuple[Indices, Any]]:
        """Families of one size whose regressions use the same rows, and those rows, if there are any."""
        alike, pool = defaultdict(list), self._conditions
        for family in families:
            alike[len(family), pool and pool.targeted[:, family[-1]].tobytes()].append(family)
        for own in map(np.array, alike.values()):
            rows = (
                ~pool.targeted[pool.of_rows, own[0, -1]]
                if pool and pool.targeted[:, own[0, -1]].any()
                else np.s_[:]
            )
            if len(self._terms[0][1][rows]):
                yield own, rows

    def _notable_pairs(self, ranks: list[Ranks], rows: Any, columns: Any) -> tuple[Any, Evidence, Evidence]:
        """Where in a tile the values seem linked, and there the evidence of the values and of the ranks."""
        plain = Evidence.of(
            chi_squares(np.square(values[rows] @ values[columns].T / len(strata)), len(strata))
            for values, strata, _ in self._terms
        )
        at = np.nonzero(plain.strength(_NOTABLE) > 1)

        def rank_chi_squares(own: Ranks) -> Floats:
            correlations, n_rows = (own.scores[rows] @ own.scores[columns].T)[at], own.scores.shape[1]
            skewness = own.lumpiness[rows][at[0]] * own.lumpiness[columns][at[1]]
            return chi_squares(tempered_squares(correlations, skewness, n_rows), n_rows)

        return at, plain.at(at), Evidence.of(map(rank_chi_squares, ranks))


def _are_coincidences(plain: Evidence, ranked: Evidence, level: float) -> Mask:
    found = ranked.strength(level) <= 1
    found[found] = ranked.at(found).p_values() > _DISAGREEMENT * plain.at(found).p_values()
    return found


def _partial_chi_squares(families: Floats, strata: Indices, weights: Floats, bar: Progress) -> Floats:
    """The statistics of the values, and of the ranks, for each family and parent."""
    families = unit_rows(families)
    parents, child = families[:, :-1], families[:, -1:]
    _, n_parents, n_rows = parents.shape
    fit = fit_rows(parents, child[:, 0])
    # What the other parents leave of each parent, and of the child.
    sources = unit_rows(fit.influence)
    targets = unit_rows(fit.residuals[:, None] + sources @ child.transpose(0, 2, 1) * sources)
    first, second = (
        Ranks.of(ends.reshape(-1, n_rows) * np.sqrt(n_rows), strata, weights, bar)
        for ends in (sources, targets)
    )
    plain = np.einsum("ijk,ijk->ij", sources, targets)
    ranked = np.einsum("ij,ij->i", first.scores, second.scores)
    tempered = tempered_squares(ranked, first.lumpiness * second.lumpiness, n_rows).reshape(plain.shape)
    return chi_squares(np.array([plain**2, tempered]), n_rows - n_parents + 1)
