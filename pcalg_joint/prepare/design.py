"""Regressing a table of numbers and categories out of every variable."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, Indices, standardise
from pcalg_joint.data.limits import check_memory
from pcalg_joint.prepare.blocks import Blocks, indicators


class Explained(NamedTuple):
    """What a table accounts for, in the user's units, and what estimating that has cost.

    Attributes
    ----------
    values : ndarray of shape (p, n)
        Centred within the rows that were fitted together.
    rows, subjects : ndarray of shape (K,)
        The degrees of freedom used in each group: in all, and among its subjects' means.
    """

    values: Floats
    rows: Floats
    subjects: Floats


class _Regression:
    """Least squares on sparse columns, with an intercept for each stratum. Redundant columns count once."""

    def __init__(self, columns: sparse.csr_array, strata: Indices) -> None:
        check_memory(32.0 * columns.shape[1] ** 2, f"Adjusting for {columns.shape[1]:,} levels")
        self.columns, self._strata = columns, Blocks.of(strata)
        self._among_strata = self._among(self._strata)
        self.products = (columns.T @ columns).toarray() - self._among_strata
        sizes, axes = np.linalg.eigh(self.products)
        is_real = sizes > EXACT_FIT * len(strata)
        self.rank = int(is_real.sum())
        self._inverse = axes[:, is_real] / sizes[is_real] @ axes[:, is_real].T

    def slopes(self, values: Floats) -> Floats:
        """A row for each variable."""
        return self._strata.within(values) @ self.columns @ self._inverse

    def fitted(self, values: Floats) -> Floats:
        fitted = self.slopes(values) @ self.columns.T
        return fitted - fitted.mean(axis=1, keepdims=True)

    def freedom_among(self, blocks: Blocks) -> float:
        """The part of the rank that lies among the means of blocks, each of which is within one stratum."""
        return float(np.sum(self._inverse * (self._among(blocks) - self._among_strata)))

    def _among(self, blocks: Blocks) -> Floats:
        sums = sparse.diags_array(blocks.sizes**-0.5) @ indicators(blocks.codes).T @ self.columns
        return (sums.T @ sums).toarray()


def explained_by(table: pd.DataFrame, groups: Groups, shared: bool) -> Explained:
    """Fit columns of floats and of categories in each group, or in all together where they are ``shared``.

    Shared effects are learnt within the conditions, so that no condition's own shift is taken for one.
    """
    group = groups.group_of_rows
    subject = np.arange(len(group)) if groups.subjects is None else groups.subjects
    explained = Explained(np.empty(groups.columns.shape), *np.zeros((2, len(groups.labels))))
    bounds = [(0, len(groups.labels))] if shared else [(k, k + 1) for k in range(len(groups.labels))]
    for first, last in bounds:
        rows, shares = slice(*groups.offsets[[first, last]]), groups.sizes[first:last]
        values = groups.columns[:, rows] * groups.scales[group[rows]].T
        regression = _Regression(_completed_columns(table.iloc[rows], values, group[rows]), group[rows])
        explained.values[:, rows] = regression.fitted(values)
        among_subjects = regression.freedom_among(Blocks.of(group[rows], subject[rows]))
        explained.rows[first:last] = regression.rank * shares / shares.sum()
        explained.subjects[first:last] = among_subjects * shares / shares.sum()
    # A target that is held constant in its condition owes nothing to a covariate.
    explained.values[((groups.scales == 0).T & (groups.sizes > 1))[:, group]] = 0
    return explained


def _completed_columns(table: pd.DataFrame, values: Floats, strata: Indices) -> sparse.csr_array:
    coded = [(_coded(column), column.isna().to_numpy()) for _, column in table.items()]
    parts = [sparse.csr_array((len(table), 1)), *(own for own, is_gap in coded if not is_gap.any())]
    gapped = [(own, is_gap) for own, is_gap in coded if is_gap.any() and not is_gap.all()]
    if gapped:
        values = values - _Regression(sparse.hstack(parts, "csr"), strata).fitted(values)
        parts += [_estimated(own, is_gap, Blocks.of(strata).within(values), strata) for own, is_gap in gapped]
    return sparse.hstack(parts, "csr")


def _coded(column: pd.Series) -> sparse.csr_array:
    """A column for each level, or one of standardised numbers. A gap is a row of zeros."""
    if column.dtype.kind != "f":
        return indicators(pd.factorize(column)[0])
    values = np.array([column], np.float64)
    standardise(values, np.array([0, len(column)]))
    return sparse.csr_array(np.nan_to_num(values.T))


def _estimated(
    columns: sparse.csr_array, is_gap: np.ndarray, values: Floats, strata: Indices
) -> sparse.csr_array:
    """A covariate whose gaps hold its expected value, given the row's measurements.

    An average in their place would leave the covariate's whole effect in those rows.
    """
    known, seen = _Regression(columns[~is_gap], strata[~is_gap]), values[:, ~is_gap]
    slopes, usual = known.slopes(seen), known.columns.mean(axis=0)
    noise = (seen - known.fitted(seen)).var(axis=1, keepdims=True)
    weighted = np.divide(slopes, noise, out=np.zeros_like(slopes), where=noise > 0).T
    prior = known.products / seen.shape[1]
    departures = weighted @ (values[:, is_gap] - seen.mean(axis=1, keepdims=True))
    guesses = usual + np.linalg.solve(np.eye(len(prior)) + prior @ weighted @ slopes, prior @ departures).T
    placed = indicators(np.where(is_gap, is_gap.cumsum() - 1, -1))
    return columns + placed @ sparse.csr_array(guesses)
