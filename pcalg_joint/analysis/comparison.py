"""The record of a comparison of groups, and its tables."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from pcalg_joint.analysis import selective
from pcalg_joint.analysis.directions import Mask
from pcalg_joint.analysis.readings import largest_by_edge
from pcalg_joint.analysis.regressions import Estimates
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.tables import name_index
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.lookup import NameIndex
from pcalg_joint.stored import UpgradedWhenUnpickled


class Evidence(NamedTuple):
    """The regressions behind the tests. ``edge`` gives each one's row in the table of edges, and rises."""

    labels: tuple[Hashable, ...]
    confidence: float
    estimates: Estimates
    spare: Floats
    edge: Indices
    untestable: Mask
    # The one regression of each edge that tables show.
    shown: Estimates
    shown_spare: Floats

    def in_order(self, order: Indices) -> "Evidence":
        """The same for a table whose edges have been put in another order."""
        edge = np.argsort(order)[self.edge]
        moved = np.argsort(edge, kind="stable")
        tested = self.estimates.of_readings(moved), self.spare[moved], edge[moved], self.untestable[order]
        shown = self.shown.of_readings(order), self.shown_spare[order]
        return Evidence(self.labels, self.confidence, *tested, *shown)


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(UpgradedWhenUnpickled):
    """The groups' networks side by side. `compare_groups` makes one.

    Weights are least-squares estimates in the data's units, on the parents in ``model.dag_``. Those of
    the single fit to all rows stand in where that DAG lacks an edge, or its regression for an edge that
    differs was not among those tested.

    Attributes
    ----------
    model : JointGES
        The fit to all of the data.
    edges : DataFrame
        The table that `differential_edges` returns.
    weights : DataFrame
        A row for each edge and group: source, target, group, weight, low, high and status.
    variables : DataFrame
        Whether each variable's regulation differs, smallest p-value first: node; n_edges, the edges that may
        point into it; p_value, q_value, and verdict ("differs" or "undetermined").
    programmes : DataFrame
        Whether each hidden factor of all groups together varies more in one of them, smallest p-value first:
        programme; group and versus, where it varies most and least; the ratio of its standard deviations
        there; p_value, q_value, verdict; and leading, its variables. It is empty if the fit has no factors.
    programme_loadings : DataFrame
        node, then a column for each programme: its correlation with that variable.
    network_p_value : float
        The test that every edge has the same weight in all groups.
    notes : tuple of str
        What the tests allowed for, and how many samples would tell more.
    settings : dict
        fdr, confidence and negligible.
    """

    newer_field = "evidence"

    model: JointGES
    edges: pd.DataFrame
    weights: pd.DataFrame
    variables: pd.DataFrame
    programmes: pd.DataFrame
    programme_loadings: pd.DataFrame
    network_p_value: float
    notes: tuple[str, ...]
    settings: dict[str, float]
    evidence: Evidence

    def contrasts(self, reference: Hashable | None = None) -> pd.DataFrame:
        """Compare every two groups, or each group with ``reference``.

        Returns
        -------
        DataFrame
            source, target, group, versus; difference (the weight in ``group`` less that in ``versus``) with
            its interval low to high; p_value; and q_value, which is over the whole table.
        """
        labels = self.evidence.labels
        numbers = np.arange(len(labels))
        if reference is None:
            rounds = [(numbers[versus + 1 :], versus) for versus in range(len(numbers) - 1)]
        else:
            versus = NameIndex(labels, "group")[reference]
            rounds = [(np.delete(numbers, versus), versus)]
        n_rows = len(self.edges) * sum(len(others) for others, _ in rounds)
        check_memory(200.0 * n_rows, f"A table of {n_rows:,} contrasts", "Name a reference group.")
        parts = [self._contrast(others, versus) for others, versus in rounds]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        groups = {name: name_index(labels)[columns.pop(name)] for name in ("group", "versus")}
        table = long_table(self.edges, groups, columns)
        return table.assign(q_value=false_discovery_control(table["p_value"]))

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {word}" for word, count in self.edges["verdict"].value_counts().items())
        whole = f"whole network: p = {self.network_p_value:.2g}"
        return f"GroupComparison({len(self.evidence.labels)} groups; edges: {counts or 'none'}; {whole})"

    def _contrast(self, groups: Indices, versus: int) -> dict[str, Any]:
        _, confidence, estimates, spare, edge, untestable, shown, shown_spare = self.evidence
        differences = selective.differences(estimates, spare, groups, versus)
        own = selective.differences(shown, shown_spare, groups, versus)
        low, high = own.intervals(confidence)
        return {
            "group": groups,
            "versus": np.full(len(groups), versus),
            "difference": own.value,
            "low": low,
            "high": high,
            "p_value": np.where(untestable, 1.0, largest_by_edge(differences.p_values(), edge)),
        }


def long_table(edges: pd.DataFrame, groups: dict[str, pd.Index], columns: dict[str, Any]) -> pd.DataFrame:
    """Unroll arrays of groups by edges, edge after edge."""
    edge, group = np.indices((len(edges), len(groups["group"]))).reshape(2, -1)
    table = edges[["source", "target"]].take(edge).reset_index(drop=True)
    return table.assign(
        **{name: labels[group] for name, labels in groups.items()},
        **{name: values.T.ravel() for name, values in columns.items()},
    )
