"""Grouped samples in the one form that every method reads."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.compiled import entry

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# Full covariance matrices are kept in memory up to this size.
STORED_BYTES = 1_200_000_000
# Variation this small beside the mean is rounding.
_ROUNDING = 1e-14
_VALUES_AT_ONCE = 2**18
_LARGEST_TILE = 512
_PRODUCTS_PER_TILE = 8e9


@dataclass(frozen=True, eq=False)
class Groups:
    """The samples of every group, standardised within it. `check_groups` makes one from a user's table.

    Attributes
    ----------
    names, labels : tuple
        The variables and the groups, as the user named them.
    columns : ndarray of shape (p, n)
        One row per variable, with the samples sorted by group. Within a group each variable has mean 0
        and variance 1 (divisor n_k), or is all zero where it is constant.
    offsets : ndarray of shape (K + 1,)
        Where each group's samples start.
    means, scales : ndarray of shape (K, p)
        What standardising took out, in the user's units.
    rows : ndarray of shape (n,)
        Each sample's position in the user's table.
    strict : bool
        Whether dependent columns are an error. In a subsample they are not: they only lose edges.
    """

    names: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    columns: Floats
    offsets: Indices
    means: Floats
    scales: Floats
    rows: Indices
    strict: bool = True

    @property
    def sizes(self) -> Indices:
        """The rows of each group."""
        return np.diff(self.offsets)

    def block(self, group: int) -> Floats:
        """One group's part of `columns`, as a view."""
        return self.columns[:, self.offsets[group] : self.offsets[group + 1]]

    def values(self, group: int) -> Floats:
        """One group's samples, one to a row, in the user's units."""
        return self.block(group).T * self.scales[group] + self.means[group]

    def take(self, rows: Sequence[NDArray[np.integer[Any]]]) -> "Groups":
        """A subsample, from positions within each group."""
        chosen = np.concatenate([start + within for start, within in zip(self.offsets, rows, strict=False)])
        offsets = np.cumsum([0, *map(len, rows)])
        columns = self.columns.take(chosen, axis=1)
        means, scales = standardise(columns, offsets)
        return replace(
            self,
            columns=columns,
            offsets=offsets,
            means=self.means + self.scales * means,
            scales=self.scales * scales,
            rows=self.rows[chosen],
            strict=False,
        )

    @cached_property
    def correlations(self) -> Floats | None:
        """Every group's correlation matrix, of shape (K, p, p), or None where that is too large to keep."""
        shape = (len(self.labels), len(self.names), len(self.names))
        if 8 * shape[0] * shape[1] * shape[2] > STORED_BYTES:
            return None
        matrices = np.empty(shape)
        for group, matrix in enumerate(matrices):
            mean_products(self.block(group), out=matrix)
        return matrices

    @cached_property
    def column_ranks(self) -> Indices:
        """A rank for each variable that no reordering, renaming, shift or change of units alters.

        It settles choices that the data leave open. Variables are ranked by kurtosis, then by name.
        """
        squares = (np.square(self.columns[some]) for some in batches(*self.columns.shape))
        kurtosis = np.concatenate([np.einsum("ij,ij->i", part, part) for part in squares]) / self.offsets[-1]
        order = np.lexsort(([str(name) for name in self.names], kurtosis.round(6)))
        return np.argsort(order)

    def row_order(self, group: int) -> Indices:
        """One group's positions in an order that depends on the samples alone, for folds and subsamples."""
        block = self.block(group)
        weights = np.sqrt(self.column_ranks + 2.0) / len(self.names)
        distance = np.einsum("i,ij,ij->j", weights, block, block)
        return np.lexsort((weights @ block, distance.round(6)))


def mean_products(block: NDArray[Any], out: NDArray[Any] | None = None, unit: float = 1.0) -> NDArray[Any]:
    """The mean product of every two rows: their covariance, where they are centred.

    An integer ``out`` gets them as whole numbers of ``unit``. The work goes tile by tile, since Ctrl-C
    cannot stop a matrix product.
    """
    size, n_samples = block.shape
    out = np.empty((size, size)) if out is None else out
    step = int(min(_LARGEST_TILE, max(1, (_PRODUCTS_PER_TILE / n_samples) ** 0.5)))
    for top in range(0, size, step):
        for left in range(0, top + 1, step):
            rows, columns = slice(top, top + step), slice(left, left + step)
            tile = block[rows] @ block[columns].T
            tile *= 1 / (n_samples * unit)
            out[rows, columns] = np.rint(tile, out=tile) if out.dtype.kind == "i" else tile
            if left < top:
                out[columns, rows] = out[rows, columns].T
    return out


def standardise(columns: Floats, offsets: Indices) -> tuple[Floats, Floats]:
    """Standardise each group's part of ``columns`` in place, and return the means and scales.

    A missing or infinite value shows as a scale that is not finite.
    """
    means = np.empty((len(offsets) - 1, len(columns)))
    scales = np.empty_like(means)
    for some in batches(*columns.shape):
        _standardise(columns, offsets, some.start, some.stop, means, scales)
    return means, scales


@entry
def _standardise(
    columns: Floats, offsets: Indices, start: int, stop: int, means: Floats, scales: Floats
) -> None:
    for variable in range(start, stop):
        for group in range(len(means)):
            values = columns[variable, offsets[group] : offsets[group + 1]]
            # Taking the first value out first makes a constant exactly zero, and a large mean harmless.
            first, rest, squares = values[0], 0.0, 0.0
            for sample in range(len(values)):
                values[sample] -= first
                rest += values[sample]
            rest /= len(values)
            for sample in range(len(values)):
                values[sample] -= rest
                squares += values[sample] * values[sample]
            mean, scale = first + rest, math.sqrt(squares / len(values))
            if scale <= _ROUNDING * abs(mean):
                scale = 0.0
            factor = 1 / scale if scale else 0.0
            for sample in range(len(values)):
                values[sample] *= factor
            means[group, variable], scales[group, variable] = mean, scale


def batches(n_items: int, values_in_each: int) -> list[slice]:
    """Slices of items that are small enough for the processor's cache, and for Ctrl-C to be heard."""
    step = max(1, _VALUES_AT_ONCE // max(values_in_each, 1))
    return [slice(start, min(start + step, n_items)) for start in range(0, n_items, step)]
