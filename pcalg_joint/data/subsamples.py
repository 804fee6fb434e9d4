"""Seeded subsamples and folds that keep a subject whole, however the table was ordered."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.settings import seed_from

# With fewer subjects than this there are none to spare, and rows are drawn instead.
_LEAST_SUBJECTS = 3


class Subsamples:
    """Draws without replacement, within each group or each set of groups that share subjects.

    The n-th is the same on any worker.
    """

    def __init__(self, groups: Groups, fraction: float, random_state: int | None) -> None:
        # A copy leaves the cached correlation matrices behind, so that they are not sent to workers.
        self._groups, self._fraction, self._entropy = replace(groups), fraction, seed_from(random_state)
        self.n_variables = len(groups.names)
        stratum, units = groups.group_of_rows, np.arange(groups.offsets[-1])
        self._units = self._row_ranks = numbered_by_content(groups, units)
        if groups.subjects is not None:
            subjects = len(groups.labels) + groups.subjects
            links = coo_array((np.ones(len(units)), (stratum, subjects)), (subjects.max() + 1,) * 2)
            linked = connected_components(links.tocsr(), directed=False)[1]
            are_few = (np.bincount(linked[np.unique(subjects)]) < _LEAST_SUBJECTS)[linked[stratum]]
            self._units = numbered_by_content(groups, np.where(are_few, -1 - units, subjects))
            stratum = np.where(are_few, -1 - stratum, linked[stratum])
        self._strata = np.empty(self._units.max() + 1, np.int64)
        self._strata[self._units] = np.unique(stratum, return_inverse=True)[1]

    def draw(self, number: int) -> Groups:
        """The subsample of that number. It leaves out at least one subject or row of each stratum."""
        groups, sizes, places = self._groups, np.bincount(self._strata), self._places(number)
        taken = np.minimum(np.rint(self._fraction * sizes), sizes - 1)
        is_taken = places < taken[self._strata[self._units]]
        is_taken |= places_within(groups.group_of_rows, places, self._row_ranks) < MIN_GROUP_ROWS
        return groups.take([np.flatnonzero(own) for own in np.split(is_taken, groups.offsets[1:-1])])

    def folds(self, n_folds: int) -> Indices:
        """Each sample's fold."""
        return self._places(0) % n_folds

    def _places(self, number: int) -> Indices:
        """For each sample, its unit's place in a shuffle of its stratum."""
        rng = np.random.default_rng(np.random.SeedSequence(self._entropy, spawn_key=(number,)))
        return places_within(self._strata, rng.permutation(len(self._strata)))[self._units]


def numbered_by_content(groups: Groups, units: Indices) -> Indices:
    """Each sample's unit, such as its subject, numbered in an order that depends on the values alone."""
    codes = np.unique(units, return_inverse=True)[1]
    weights = np.sqrt(groups.column_ranks + 2.0) / len(groups.names)
    distance = np.bincount(codes, np.einsum("i,ij,ij->j", weights, groups.columns, groups.columns))
    return np.argsort(np.lexsort((np.bincount(codes, weights @ groups.columns), distance.round(6))))[codes]


def places_within(sets: Indices, *keys: NDArray[np.number]) -> Indices:
    """Each item's place among those of its set, by rising keys."""
    sizes = np.bincount(sets)
    return np.argsort(np.lexsort((*keys[::-1], sets))) - (sizes.cumsum() - sizes)[sets]
