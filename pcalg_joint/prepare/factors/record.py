"""What was taken out of a table, in a form that users can read."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import fdtrc

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError

# A column with more values than this that are not numbers names samples, and says nothing about them.
_MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Factors:
    """The hidden factors of a fit, strongest first. There may be none.

    Attributes
    ----------
    scores : DataFrame
        Samples by factors, in the table's order. They have mean 0 in each group, and are 0 in a group without
        factors.
    loadings : DataFrame
        Variables by factors: their correlations within the groups that have factors.
    shares : Series
        The share of a variable's variance within groups that each factor explains, on average.
    by_group : dict
        The number of factors in each group.
    rows, row_groups : ndarray
        Each sample's position in the table, and its group by position.
    effects : ndarray of shape (K, p, a), or (1, p, a) if all groups share them
        In the user's units. ``effects[k] @ effects[k].T`` is the covariance that was taken out of group k.
    associations : DataFrame or None
        `association` with the annotations of the Dataset that was fitted.
    """

    scores: pd.DataFrame
    loadings: pd.DataFrame
    shares: pd.Series
    by_group: dict[Hashable, int]
    rows: Indices
    row_groups: Indices
    effects: Floats
    associations: pd.DataFrame | None = None

    @classmethod
    def none(cls, groups: Groups) -> Self:
        """The record of a table from which nothing was taken."""
        nothing = np.empty((len(groups.names), 0))
        return cls.of(groups, np.empty((len(groups.rows), 0)), nothing, np.empty(0), 0, nothing[None])

    @classmethod
    def of(
        cls,
        groups: Groups,
        scores: Floats,
        loadings: Floats,
        shares: Floats,
        counts: Indices | int,
        effects: Floats,
    ) -> Self:
        """The record with the user's names, from ``scores`` in the order of the groups' samples."""
        names = pd.Index([f"factor {number + 1}" for number in range(len(shares))], dtype=str)
        order = np.argsort(groups.rows, kind="stable")
        samples = groups.rows if groups.sample_names is None else groups.sample_names
        return cls(
            pd.DataFrame(scores[order], samples[order], names),
            pd.DataFrame(loadings, name_index(groups.names), names),
            pd.Series(shares, names, name="share"),
            dict(zip(groups.labels, np.broadcast_to(counts, len(groups.labels)).tolist(), strict=True)),
            groups.rows[order],
            groups.group_of_rows[order],
            effects,
        )

    @property
    def n(self) -> int:
        """The number of factors in the group that has most."""
        return len(self.shares)

    def effects_in(self, group: int) -> Floats:
        """One group's part of ``effects``."""
        return self.effects[group if len(self.effects) > 1 else 0]

    def leading(self, count: int = 5) -> dict[str, list[Hashable]]:
        """The variables that follow each factor most closely, with it or against it."""
        return {str(name): own.abs().nlargest(count).index.tolist() for name, own in self.loadings.items()}

    def table(self, count: int = 5) -> pd.DataFrame:
        """A row for each factor: its share of the variance, and its leading variables."""
        leading = [", ".join(map(str, names)) for names in self.leading(count).values()]
        return pd.DataFrame(
            {"factor": self.shares.index, "share": self.shares.to_numpy(), "leading": leading}
        )

    def association(self, table: pd.DataFrame | pd.Series) -> pd.DataFrame:
        """How much of each factor, within groups, each column of a sample sheet explains.

        Parameters
        ----------
        table : DataFrame or Series
            Indexed by sample name, or with a row for each row of the data. Numbers enter linearly, and
            anything else as categories. Columns that name samples or only repeat the groups are passed over.

        Returns
        -------
        DataFrame
            factor, column, explained (R squared) and p_value (of the F test), smallest p first.
        """
        found = []
        for name, column in self._own_rows(pd.DataFrame(table).infer_objects()).items():
            tests = zip(self.shares.index, *self._explained_by(column), strict=False)
            found += [(factor, name, explained, p_value) for factor, explained, p_value in tests]
        result = pd.DataFrame(found, columns=["factor", "column", "explained", "p_value"])
        return result.sort_values("p_value", kind="stable", ignore_index=True)

    def _own_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        is_named = not np.array_equal(self.scores.index, self.rows)
        if is_named and table.index.is_unique and self.scores.index.isin(table.index).all():
            return table.loc[self.scores.index]
        if len(table) <= self.rows.max() or (
            is_named and not isinstance(table.index, pd.RangeIndex) and table.index.is_unique
        ):
            raise InputError(
                "The table needs a row for each sample: by name, or in the order of the data's rows."
            )
        return table.iloc[self.rows]

    def _explained_by(self, column: pd.Series) -> tuple[Floats, Floats]:
        has_factors = np.array(list(self.by_group.values()))[self.row_groups] > 0
        is_used = has_factors & ~(column.isna() | column.isin([np.inf, -np.inf])).to_numpy()
        column, groups, nothing = column[is_used], self.row_groups[is_used], np.empty(0)
        is_number = pd.api.types.is_any_real_numeric_dtype(column)
        if not 1 < column.nunique() <= (np.inf if is_number else _MOST_LEVELS):
            return nothing, nothing
        design = column.to_numpy(float)[:, None] if is_number else pd.get_dummies(column).to_numpy(float)
        basis = orth(_within(design, groups), rcond=1e-8)
        used, spare = basis.shape[1], len(groups) - len(set(groups)) - basis.shape[1]
        if not used or spare < used:
            return nothing, nothing
        scores = _within(self.scores.to_numpy()[is_used], groups)
        totals = np.maximum(np.square(scores).sum(axis=0), 1e-300)
        explained = np.minimum(np.square(basis.T @ scores).sum(axis=0) / totals, 1 - 1e-15)
        return explained, fdtrc(used, spare, explained / (1 - explained) * spare / used)


def _within(values: Floats, groups: Indices) -> Floats:
    """Less each group's mean. Taking its first value out first makes a constant exactly zero."""
    table = pd.DataFrame(values)
    shifted = table - table.groupby(groups).transform("first")
    return (shifted - shifted.groupby(groups).transform("mean")).to_numpy()
