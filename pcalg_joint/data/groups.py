"""Grouped samples in the one form that every method reads."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pcalg_joint.compiled import entry
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.data.tables import ONLY_GROUP
from pcalg_joint.errors import warn_user
from pcalg_joint.threads import in_threads

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Result = TypeVar("Result")

# Full covariance matrices are kept in memory up to this size.
STORED_BYTES = 1_200_000_000
# Variation this small beside the mean is rounding.
_ROUNDING = 1e-14
_VALUES_AT_ONCE = 2**18
_TILE, _SAMPLES_PER_TILE = 512, 2**14
_ROW_FIELDS = ("rows", "subjects", "library_sizes", "covariates", "sample_names")

# Once a block this large has been freed, glibc keeps the batches' memory instead of mapping each afresh.
np.empty(4 * _VALUES_AT_ONCE)


@dataclass(frozen=True, eq=False)
class Groups:
    """The samples of every group, standardised within it. `check_groups` makes one from a user's table.

    Attributes
    ----------
    names, labels : tuple
        The variables and the groups, as the user named them.
    columns : ndarray of shape (p, n)
        One row per variable, with the samples sorted by group. Within a group each variable has mean 0
        and variance 1 (divisor n_k), or is all zero where it is constant. A missing value is NaN.
    offsets : ndarray of shape (K + 1,)
        Where each group's samples start.
    means, scales : ndarray of shape (K, p)
        What standardising took out, in the user's units.
    rows : ndarray of shape (n,)
        Each sample's position in the user's table.
    strict : bool
        Whether dependent columns are an error. In a subsample they are not: they only lose edges.
    worth : ndarray of shape (K,)
        The independent rows that each group is worth, rounded. Scores, penalties and tests count these.
    subjects, library_sizes, sample_names : ndarray of shape (n,), or None
        Each sample's subject as a number (the same in two groups, where they are paired), depth and name.
    covariates : DataFrame with n rows, or None
        What is still to be taken out of every variable.
    noise : ndarray of shape (K, p), or None
        The variance of the counting noise that is still in the values, in the user's units.
    annotations : DataFrame or None
        What else the user's table says of each of its rows, to compare hidden factors with.
    notes : tuple of str
        What has been left out or allowed for, in sentences for the user.
    """

    names: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    columns: Floats
    offsets: Indices
    means: Floats
    scales: Floats
    rows: Indices
    strict: bool = True
    worth: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    subjects: Indices | None = None
    library_sizes: Floats | None = None
    covariates: pd.DataFrame | None = None
    sample_names: NDArray[Any] | None = None
    noise: Floats | None = None
    annotations: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        least = np.minimum(self.sizes, MIN_GROUP_ROWS)
        worth = np.maximum(np.rint(self.worth), least) if len(self.worth) else self.sizes
        object.__setattr__(self, "worth", worth.astype(np.int64))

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

    @property
    def group_of_rows(self) -> Indices:
        """Each sample's group, by position."""
        return np.repeat(np.arange(len(self.labels)), self.sizes)

    @property
    def variances(self) -> Floats:
        """The diagonals that a score reads. With 1 for a constant, that group has no say in its edges."""
        return np.ones(self.scales.shape)

    @property
    def pooled_scales(self) -> Floats:
        """Each variable's standard deviation within the groups, in the user's units."""
        return root_sum_of_squares(self.scales, self.sizes / self.offsets[-1])

    def noted(self, note: str, warn: bool = False) -> "Groups":
        """The same groups with a sentence for the summary and the report, and a warning if asked."""
        if warn and self.strict:
            warn_user(note)
        return self.with_facts(notes=(*self.notes, note))

    def with_facts(self, **changes: Any) -> "Groups":
        """Other fields beside the same columns, whose correlations are not computed again."""
        other = replace(self, **changes)
        vars(other).update({name: vars(self)[name] for name in vars(self).keys() - vars(other)})
        return other

    def with_values(self, values: Floats, worth: ArrayLike | None = None) -> "Groups":
        """The same samples with other values, of shape (p, n), which are standardised in place."""
        means, scales = standardise(values, self.offsets)
        worth = self.worth if worth is None else np.asarray(worth)
        return replace(self, columns=values, means=means, scales=scales, worth=worth)

    def with_columns(self, columns: Floats, worth: ArrayLike | None = None) -> "Groups":
        """Like `with_values`, for values on the scale of ``columns``. The user's units are kept."""
        new = self.with_values(columns, worth)
        return replace(new, means=self.means + self.scales * new.means, scales=self.scales * new.scales)

    def take(self, rows: Sequence[NDArray[np.integer[Any]]]) -> "Groups":
        """A subsample, from positions within each group."""
        chosen = np.concatenate([start + within for start, within in zip(self.offsets, rows, strict=False)])
        offsets = np.cumsum([0, *map(len, rows)])
        part = replace(self, offsets=offsets, strict=False, **self._row_fields(chosen))
        return part.with_columns(gathered(self.columns, chosen), self.worth * part.sizes / self.sizes)

    def take_variables(self, kept: Indices) -> "Groups":
        """Some of the variables, by position."""
        return replace(
            self,
            names=tuple(self.names[variable] for variable in kept),
            columns=self.columns[kept],
            means=self.means[:, kept],
            scales=self.scales[:, kept],
            noise=None if self.noise is None else self.noise[:, kept],
        )

    def take_groups(self, kept: Sequence[int] | Indices) -> "Groups":
        """Some of the groups, by position."""
        kept = np.asarray(kept)
        chosen = np.concatenate([np.arange(*self.offsets[group : group + 2]) for group in kept])
        return replace(
            self,
            labels=tuple(self.labels[group] for group in kept),
            columns=gathered(self.columns, chosen),
            offsets=np.cumsum([0, *self.sizes[kept]]),
            means=self.means[kept],
            scales=self.scales[kept],
            worth=self.worth[kept],
            noise=None if self.noise is None else self.noise[kept],
            **self._row_fields(chosen),
        )

    def pooled(self) -> "Groups":
        """One group of all the samples, each less its own group's mean, which costs a row of worth."""
        scales = self.pooled_scales
        relative = np.divide(self.scales, scales, out=np.zeros_like(self.scales), where=scales > 0)
        whole = replace(
            self,
            labels=(ONLY_GROUP,),
            columns=self.rescaled(relative),
            offsets=self.offsets[[0, -1]],
            means=np.average(self.means, axis=0, weights=self.sizes)[None],
            scales=scales[None],
            noise=None if self.noise is None else np.average(self.noise, axis=0, weights=self.sizes)[None],
            worth=np.array([(self.worth - 1).sum() + 1]),
        )
        if "pooled_correlations" in vars(self):
            vars(whole)["correlations"] = self.pooled_correlations
        return whole

    def rescaled(self, factors: Floats, overwrite: bool = False) -> Floats:
        """The columns times a factor for each group and variable."""
        out, sizes = self.columns if overwrite else np.empty(self.columns.shape), self.sizes
        in_batches(
            lambda some: np.multiply(
                self.columns[some], factors.T[some].repeat(sizes, axis=1), out=out[some]
            ),
            *out.shape,
        )
        return out

    @cached_property
    def pooled_correlations(self) -> Floats | None:
        """The `correlations` of `pooled`, which then need not compute them."""
        return self.pooled().correlations

    def keep_correlations_of(self, pooled: "Groups") -> None:
        """Remember any that the result of `pooled` has computed."""
        if "correlations" in vars(pooled):
            vars(self)["pooled_correlations"] = pooled.correlations

    @cached_property
    def pooled_arcs(self) -> Indices | None:
        """A DAG of the `pooled` rows, if a stage has searched for one. Other rows do not inherit it."""
        return None

    def with_pooled_arcs(self, arcs: Indices) -> "Groups":
        """The same groups, with that DAG as their `pooled_arcs`."""
        other = self.with_facts()
        vars(other)["pooled_arcs"] = arcs
        return other

    def _row_fields(self, chosen: Indices) -> dict[str, Any]:
        held = {name: getattr(self, name) for name in _ROW_FIELDS}
        return {name: values.take(chosen, axis=0) for name, values in held.items() if values is not None}

    @cached_property
    def correlations(self) -> Floats | None:
        """Every group's correlation matrix, of shape (K, p, p), or None where that is too large to keep."""
        shape = (len(self.labels), len(self.names), len(self.names))
        if 8 * shape[0] * shape[1] * shape[2] > STORED_BYTES:
            return None
        matrices = np.empty(shape)
        in_threads(lambda k: np.fill_diagonal(mean_products(self.block(k), matrices[k]), 1), range(shape[0]))
        return matrices

    @cached_property
    def column_ranks(self) -> Indices:
        """A rank for each variable that no reordering, renaming, shift or change of units alters.

        It settles choices that the data leave open. Variables are ranked by kurtosis, then by name.
        """

        def fourth_powers(some: slice) -> Floats:
            squares = np.square(self.columns[some])
            sums = np.einsum("ij,ij->i", squares, squares)
            return np.nansum(squares**2, axis=1) if np.isnan(sums).any() else sums

        kurtosis = np.concatenate(in_batches(fourth_powers, *self.columns.shape)) / self.offsets[-1]
        order = np.lexsort(([str(name) for name in self.names], kurtosis.round(6)))
        return np.argsort(order)

    def some_variables(self, most: int) -> Indices:
        """At most so many positions, for a check that need not read them all. They follow `column_ranks`."""
        return np.argsort(self.column_ranks)[:: -(-len(self.names) // most)]

    def row_order(self, group: int) -> Indices:
        """One group's positions in an order that depends on the samples alone, for folds and subsamples."""
        block = self.block(group)
        block = np.nan_to_num(block) if np.isnan(block.sum()) else block
        weights = np.sqrt(self.column_ranks + 2.0) / len(self.names)
        distance = np.einsum("i,ij,ij->j", weights, block, block)
        return np.lexsort((weights @ block, distance.round(6)))


def medians(values: Floats, axis: int | None = None) -> Floats:
    """`np.median` of values without gaps, in about half of its time or less."""
    rising, count = np.sort(values, axis), values.size if axis is None else values.shape[axis]
    return np.asarray(rising.take((count - 1) // 2, axis) + rising.take(count // 2, axis)) / 2


def root_sum_of_squares(values: Floats, weights: Floats) -> Floats:
    """Down each column, with a weight for each row. No square is formed, as a tiny one would vanish."""
    return np.hypot.reduce(values * np.sqrt(weights)[:, None], axis=0, initial=0)


def mean_products(block: NDArray[Any], out: NDArray[Any] | None = None, unit: float = 1.0) -> NDArray[Any]:
    """The mean product of every two rows: their covariance, where they are centred.

    An integer ``out`` gets them as whole numbers of ``unit``. The work goes tile by tile, since Ctrl-C
    cannot stop a matrix product.
    """
    size, n_samples = block.shape
    out = np.empty((size, size)) if out is None else out

    def fill(corner: tuple[int, int]) -> None:
        rows, columns = (slice(start, start + _TILE) for start in corner)
        tile = summed_products(block[rows], block[columns])
        tile *= 1 / (n_samples * unit)
        out[rows, columns] = np.rint(tile, out=tile) if out.dtype.kind == "i" else tile
        if rows != columns:
            out[columns, rows] = out[rows, columns].T

    in_threads(fill, [(top, left) for top in range(0, size, _TILE) for left in range(0, top + 1, _TILE)])
    return out


def summed_products(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """``first @ second.T``, in threads if the rows are long."""
    spans = batches(first.shape[1], _VALUES_AT_ONCE // _SAMPLES_PER_TILE)
    return reduce(np.add, in_threads(lambda span: first[:, span] @ second[:, span].T, spans))


def standardise(columns: Floats, offsets: Indices) -> tuple[Floats, Floats]:
    """Standardise each group's part of ``columns`` in place, and return the means and scales.

    A missing value stays NaN. An infinite one shows as a mean or a scale that is not finite.
    """
    means = np.empty((len(offsets) - 1, len(columns)))
    scales = np.empty_like(means)
    in_batches(
        lambda some: _standardise(columns, offsets, some.start, some.stop, means, scales), *columns.shape
    )
    return means, scales


@entry
def _standardise(
    columns: Floats, offsets: Indices, start: int, stop: int, means: Floats, scales: Floats
) -> None:
    for variable in range(start, stop):
        for group in range(len(means)):
            values = columns[variable, offsets[group] : offsets[group + 1]]
            # Taking the first value out first makes a constant exactly zero, and a large mean harmless.
            first, rest, reach, squares, count = 0.0, 0.0, 0.0, 0.0, 0.0
            for value in values:
                if not math.isnan(value):
                    first = value
                    break
            for sample in range(len(values)):
                is_seen, value = values[sample] == values[sample], values[sample] - first
                values[sample] = value
                rest += value if is_seen else 0.0
                reach += abs(value) if is_seen else 0.0
                count += 1.0 if is_seen else 0.0
            rest /= max(count, 1.0)
            # Squares are taken of values near 1, since those of very small ones would vanish.
            unit = 1 / max(reach, 1e-300)
            for sample in range(len(values)):
                values[sample] = value = (values[sample] - rest) * unit
                squares += value * value if value == value else 0.0
            mean, spread = first + rest, math.sqrt(squares / max(count, 1.0))
            scale = spread / unit if spread / unit > _ROUNDING * abs(mean) else 0.0
            factor = 1 / spread if scale else 0.0
            for sample in range(len(values)):
                values[sample] *= factor
            means[group, variable], scales[group, variable] = mean, scale


def batches(n_items: int, values_in_each: int) -> list[slice]:
    """Slices of items that are small enough for the processor's cache, and for Ctrl-C to be heard."""
    step = max(1, _VALUES_AT_ONCE // max(values_in_each, 1))
    return [slice(start, min(start + step, n_items)) for start in range(0, n_items, step)]


def in_batches(task: Callable[[slice], Result], n_items: int, values_in_each: int) -> list[Result]:
    """A task's result for each of the `batches`, in threads."""
    return in_threads(task, batches(n_items, values_in_each))


def gathered(columns: NDArray[Any], samples: Indices) -> Floats:
    """A copy of some samples of every variable."""
    out = np.empty((len(columns), len(samples)))
    in_batches(lambda some: np.copyto(out[some], columns[some].take(samples, axis=1)), *out.shape)
    return out
