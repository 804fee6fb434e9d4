"""A linear Gaussian model for each group, held sparsely, and the tables that show it."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.tables import ONLY_GROUP, labelled_rows, name_index, positions_by_name
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.lookup import NameIndex


@dataclass(frozen=True, eq=False)
class Networks:
    """Each group's structural equations, in the user's units.

    Attributes
    ----------
    nodes, labels : tuple
    arcs : ndarray of shape (E, 2)
        The union DAG, by position.
    weights : ndarray of shape (K, E)
        Zero where a group lacks the arc.
    intercepts, variances : ndarray of shape (K, p)
    probabilities : ndarray of shape (K, E), or None
        That the group holds the arc.
    """

    nodes: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    arcs: Indices
    weights: Floats
    intercepts: Floats
    variances: Floats
    probabilities: Floats | None = None

    @classmethod
    def through_means(
        cls, groups: Groups, arcs: Indices, weights: Floats, variances: Floats, probabilities: Any = None
    ) -> Self:
        """The equations whose intercepts give each group its own means."""
        intercepts = groups.means.copy()
        np.subtract.at(intercepts.T, arcs[:, 1], (weights * groups.means[:, arcs[:, 0]]).T)
        return cls(groups.names, groups.labels, arcs, weights, intercepts, variances, probabilities)

    @classmethod
    def from_standardised(
        cls,
        groups: Groups,
        arcs: Indices,
        coefficients: Floats,
        unexplained: Floats,
        probabilities: Any = None,
    ) -> Self:
        """The same, from coefficients and residual variances on the standardised columns."""
        sources, targets = groups.scales[:, arcs[:, 0]], groups.scales[:, arcs[:, 1]]
        weights = np.divide(coefficients * targets, sources, out=np.zeros_like(sources), where=sources > 0)
        return cls.through_means(groups, arcs, weights, unexplained * groups.scales**2, probabilities)

    def unbiased(self, sizes: Indices) -> Self:
        """The variances with each group's degrees of freedom as their divisor, in the place of its rows."""
        freedom = np.tile(sizes[:, None] - 1, len(self.nodes))
        np.subtract.at(freedom.T, self.arcs[:, 1], self.weights.T != 0)
        return replace(self, variances=self.variances * sizes[:, None] / np.maximum(freedom, 1))

    def arcs_of(self, group: int) -> Indices:
        """The arcs that one group holds."""
        return self.arcs[self.weights[group] != 0]

    def variance_table(self) -> pd.DataFrame:
        """The noise variances, a row for each variable and a column for each group."""
        return pd.DataFrame(self.variances.T, name_index(self.nodes), name_index(self.labels), copy=True)

    def edge_table(self, graphs: Mapping[Hashable, Graph]) -> pd.DataFrame:
        """A row for each edge of each group; an edge is ``directed`` if it is so in the group's graph."""
        codes = self.arcs @ [len(self.nodes), 1]
        directed = np.array([np.isin(codes, graphs[key].arcs @ [len(self.nodes), 1]) for key in self.labels])
        group, edge = np.nonzero(self.weights)
        table = {
            "source": name_index(self.nodes).take(self.arcs[edge, 0]),
            "target": name_index(self.nodes).take(self.arcs[edge, 1]),
            "group": name_index(self.labels).take(group),
            "weight": self.weights[group, edge],
            "directed": directed[group, edge],
        }
        if self.probabilities is not None:
            table["probability"] = self.probabilities[group, edge]
        return pd.DataFrame(table)

    def log_likelihood(self, X: Any, y: Any, missing: str) -> float:
        """The mean log density of new rows, each under its own group's equations.

        A variable that was constant in a group has no density there, and is left out.
        """
        total, n_rows = 0.0, 0
        for group, values in self._rows_by_group(X, y, missing):
            total += self._evidence(values) if group is None else self._log_density(group, values)
            n_rows += len(values)
        if not n_rows:
            raise InputError("There are no rows to score.")
        return float(total / n_rows)

    def _log_density(self, group: int, values: Floats) -> float:
        matrix = csr_array((self.weights[group], self.arcs.T), shape=(len(self.nodes), len(self.nodes)))
        residuals = values - values @ matrix - self.intercepts[group]
        varies = self.variances[group] > 0
        variances, squares = self.variances[group, varies], np.square(residuals).sum(axis=0)[varies]
        return -(len(values) * np.log(2 * np.pi * variances) + squares / variances).sum() / 2

    def _evidence(self, values: Floats) -> float:
        """The log density of a new group under the union, its weights integrated out under a g-prior."""
        n, centred = len(values), values - values[0]
        centred -= centred.mean(axis=0)
        variances, total = centred.var(axis=0), 0.0
        parent_sets = Graph.from_indices(self.nodes, self.arcs[self.weights.any(axis=0)]).parent_sets()
        for node in np.flatnonzero(variances):
            parents, child = centred[:, parent_sets[node]], centred[:, node]
            left = np.var(child - parents @ np.linalg.lstsq(parents, child, rcond=None)[0]) / variances[node]
            total += (n - 1 - parents.shape[1]) * np.log1p(n) - (n - 1) * np.log1p(n * left)
            total -= n * (np.log(2 * np.pi * variances[node]) + 1)
        return total / 2

    def _rows_by_group(self, X: Any, y: Any, missing: str) -> Iterator[tuple[int | None, Floats]]:
        """New rows need no checks of size or rank: one row of one group can be scored."""
        if isinstance(X, Groups):
            names, labels, tables = X.names, X.labels, map(X.values, range(len(X.labels)))
        else:
            table = labelled_rows(X, y)
            rows = np.flatnonzero(np.isfinite(table.values).all(axis=1) & (table.codes >= 0))
            if missing != "drop" and len(rows) < len(table.codes):
                raise InputError(
                    f"{len(table.codes) - len(rows)} row(s) to score have a missing value or label. "
                    "Fill them in, or leave them out with missing='drop'."
                )
            rows = rows[np.argsort(table.codes[rows], kind="stable")]
            starts = np.searchsorted(table.codes[rows], np.arange(1, len(table.labels)))
            names, labels, tables = (
                table.names,
                table.labels,
                map(table.values.__getitem__, np.split(rows, starts)),
            )
        if labels == (ONLY_GROUP,) and ONLY_GROUP not in self.labels:
            raise InputError("y is needed: each row is scored under its own group's network.")
        is_unnamed = names == tuple(range(len(self.nodes))) and set(names) != set(self.nodes)
        columns = positions_by_name(self.nodes if is_unnamed else names, self.nodes, "X")
        known = NameIndex(self.labels, "group")
        both = (*labels, *self.labels)
        are_doses = all(isinstance(k, int | float) for k in both) and any(isinstance(k, float) for k in both)
        for label, values in zip(labels, tables, strict=True):
            # scikit-learn takes fractions for a measurement, so its folds may leave a whole dose out.
            is_new_dose = are_doses and label not in self.labels
            group = None if is_new_dose else known[label]
            yield group, values[:, columns].astype(np.float64, copy=False)


class SquareTables(Mapping[Hashable, pd.DataFrame]):
    """Each group's values on some arcs as a [source, target] table, built only when it is asked for."""

    def __init__(
        self, nodes: tuple[Hashable, ...], labels: tuple[Hashable, ...], arcs: Indices, values: Floats
    ) -> None:
        self._nodes, self._arcs = name_index(nodes), arcs
        self._values = dict(zip(labels, values, strict=True))

    def __getitem__(self, label: Hashable) -> pd.DataFrame:
        values, size = self._values[label], len(self._nodes)
        check_memory(8 * size**2, f"A matrix of {size:,} variables", "Use edges_.")
        matrix = np.zeros((size, size))
        matrix[tuple(self._arcs.T)] = values
        return pd.DataFrame(matrix, self._nodes, self._nodes, copy=False)

    def __contains__(self, label: object) -> bool:
        return label in self._values

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<a {len(self._nodes)} x {len(self._nodes)} DataFrame for each of {list(self._values)}>"
