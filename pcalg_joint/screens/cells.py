"""All conditions on one scale: the variation within them, and their means."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.data.groups import (
    STORED_BYTES,
    Floats,
    Groups,
    Indices,
    batches,
    in_batches,
    mean_products,
    medians,
    root_sum_of_squares,
)
from pcalg_joint.errors import InputError

_FEWEST_DEGREES = 2


class Uneven(NamedTuple):
    """Shared responses that some cells show more strongly than others, a row for each, in the user's units.

    A cell's product with ``filters`` is its strength, and it loses that multiple of ``loadings``.
    ``variance`` is what they all lose, in units of the noise.
    """

    filters: Floats
    loadings: Floats
    variance: float

    def undone(self) -> Self:
        """What gives the cells back what they lost."""
        kept = np.eye(len(self.filters)) - self.filters @ self.loadings.T
        return self._replace(filters=-np.asarray(np.linalg.solve(kept, self.filters), np.float64))


@dataclass(frozen=True, eq=False)
class Cells:
    """Samples in units of each variable's standard deviation within conditions.

    Attributes
    ----------
    within : ndarray of shape (p, n)
        The samples less their condition's mean, each weighted by what it is worth.
    offsets : ndarray of shape (K + 1,)
    worth, freedom : ndarray of shape (K,)
        Each condition's independent rows, and what centring leaves of them.
    means : ndarray of shape (K, p)
        About ``centre``, which with ``scale`` leads back to the user's units.
    mean_rows : ndarray of shape (K,)
        The independent rows behind each mean. For counts they are more than ``worth``, but noisier.
    noise : ndarray of shape (p,)
        The variance of the counting noise in each of those rows.
    scatter : ndarray of shape (p, p), or None
        The sums of products of ``within``, unless they are too many to keep.
    """

    within: Floats
    offsets: Indices
    worth: Floats
    freedom: Floats
    means: Floats
    centre: Floats
    scale: Floats
    mean_rows: Floats
    noise: Floats
    scatter: Floats | None
    _scatters: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, groups: Groups, readings: Groups, overwrite: bool = False) -> Self:
        """Of prepared groups, or a subsample of them. ``readings`` are all rows, with any counting noise.

        With ``overwrite`` the groups are spent.
        """
        sizes, worth = groups.sizes, np.asarray(groups.worth, np.float64)
        per_row = worth / sizes
        freedom = per_row * (sizes - 1)
        if (sizes - 1).sum() < _FEWEST_DEGREES:
            raise InputError("Too few conditions have several rows: a network needs replicates of some.")
        scale = root_sum_of_squares(groups.scales, worth / freedom.sum())
        # A variable that varies only between conditions has no equation to fit.
        inverse = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        # Where all rows weigh alike they are the pooled rows, whose correlations other stages need too.
        are_pooled = not (overwrite or np.ptp(per_row)) and sizes.sum() > len(scale)
        pooled = groups.pooled_correlations if are_pooled else None
        scatter = None if pooled is None else pooled[0] * (freedom.sum() * (scale > 0))
        within = groups.rescaled(groups.scales * inverse * np.sqrt(per_row)[:, None], overwrite)
        if scatter is None and 8 * len(within) ** 2 <= STORED_BYTES:
            scatter = mean_products(within, unit=1 / sizes.sum())
        centre = medians(groups.means, axis=0)
        means = (groups.means - centre) * inverse
        noise = 0.0 if readings.noise is None else np.average(readings.noise, axis=0, weights=readings.sizes)
        of_means = readings.worth * sizes / readings.sizes, noise * inverse * inverse
        return cls(within, groups.offsets, worth, freedom, means, centre, scale, *of_means, scatter)

    @cached_property
    def sizes(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def mean_errors(self) -> Floats:
        """The sampling variance of each mean in a typical equation, over that equation's noise."""
        # Counting noise comes in with the variable, and about as much again with its parents.
        return (1 + 2 * self.noise.mean()) / self.mean_rows

    def block(self, condition: int) -> Floats:
        return self.within[:, self.offsets[condition] : self.offsets[condition + 1]]

    def by_condition(self, values: Floats) -> Floats:
        """The sums along rows that have a value for each sample."""
        return np.add.reduceat(values, self.offsets[:-1], axis=-1)

    @cached_property
    def squares(self) -> Floats:
        """Each variable's sum of squares in each condition."""
        return np.vstack(
            in_batches(lambda some: self.by_condition(np.square(self.within[some])), *self.within.shape)
        )

    @cached_property
    def from_median(self) -> Floats:
        """The means, less each variable's median one."""
        return self.means - medians(self.means, axis=0)

    def scatter_of(self, condition: int) -> Floats:
        """One condition's part of ``scatter``, which is kept for the next score."""
        if condition not in self._scatters:
            self._scatters[condition] = mean_products(self.block(condition), unit=1 / self.sizes[condition])
        return self._scatters[condition]

    def products(self, families: Indices) -> Floats:
        """The sums of products among each row's variables."""
        if self.scatter is not None:
            return self.scatter[families[:, :, None], families[:, None, :]]
        rows = self.within[families]
        return rows @ rows.swapaxes(1, 2)

    def with_batch_doubt(self, whole: "Cells", batch: Floats) -> Self:
        """A subsample whose means stray from the ``whole``'s as if batch shifts, too, were drawn afresh."""
        unit = np.where(self.scale > 0, self.scale, np.inf)
        strayed = self.means - (whole.means * whole.scale + whole.centre - self.centre) / unit
        return replace(
            self, means=self.means + strayed * (np.sqrt(1 + batch / whole.mean_errors) - 1)[:, None]
        )

    def evened(self, uneven: Uneven) -> Self:
        """The cells without an uneven response. This spends them, which saves copies of a large table."""
        if not len(uneven.filters):
            return self
        filters, loadings = (
            uneven.filters * self.scale,
            uneven.loadings / np.where(self.scale, self.scale, np.inf),
        )
        strengths = filters @ self.within
        for some in batches(*self.within.shape):
            self.within[some] -= loadings.T[some] @ strengths
        if (scatter := self.scatter) is not None:
            scatter -= loadings.T @ (filters @ scatter)
            scatter -= (scatter @ filters.T) @ loadings
        return replace(self, _scatters={})

    def without(self, conditions: Indices) -> Self:
        """The same, as if some conditions had no rows. Their samples stay, but nothing reads them."""
        assert self.scatter is not None
        is_kept = ~np.isin(np.arange(len(self.worth)), conditions)
        gone = self.within[:, np.repeat(~is_kept, self.sizes)]
        scatter = self.scatter - mean_products(gone) * gone.shape[1]
        return replace(self, worth=self.worth * is_kept, freedom=self.freedom * is_kept, scatter=scatter)
