"""A linear Gaussian model for each group, held sparsely, and the tables that show it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.tables import name_index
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
    directed : ndarray of bool, of shape (K, E)
        Whether the data support the arc's direction in that group.
    probabilities, direction_probabilities : ndarray of shape (K, E), or None
        That the group has an edge between the arc's ends, and that such an edge points this way.
    """

    nodes: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    arcs: Indices
    weights: Floats
    intercepts: Floats
    variances: Floats
    directed: NDArray[np.bool_]
    probabilities: Floats | None = None
    direction_probabilities: Floats | None = None

    @classmethod
    def through_means(
        cls, groups: Groups, arcs: Indices, weights: Floats, variances: Floats, probabilities: Any = None
    ) -> Self:
        """The equations whose intercepts give each group its own means."""
        intercepts = groups.means.copy()
        np.subtract.at(intercepts.T, arcs[:, 1], (weights * groups.means[:, arcs[:, 0]]).T)
        directed = np.ones(weights.shape, bool)
        return cls(groups.names, groups.labels, arcs, weights, intercepts, variances, directed, probabilities)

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

    def directed_as(self, classes: Sequence[Graph]) -> Self:
        """The same, directed only where each group's class is, or one class for all."""
        codes = [len(self.nodes), 1]
        directed = np.array([np.isin(self.arcs @ codes, graph.arcs @ codes) for graph in classes])
        return replace(self, directed=np.broadcast_to(directed, self.weights.shape))

    @property
    def dag(self) -> Graph:
        """The union DAG that the weights refer to."""
        return Graph.from_indices(self.nodes, self.arcs)

    def take(self, group: int) -> Self:
        """One group alone."""
        tables = {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        rows: dict[str, Any] = {
            name: values[None, group] for name, values in tables.items() if name != "arcs"
        }
        return replace(self, labels=(self.labels[group],), **rows)

    def matrix(self, group: int) -> csr_array:
        """One group's weights, [source, target]."""
        return csr_array((self.weights[group], self.arcs.T), shape=(len(self.nodes), len(self.nodes)))

    def graph_of(self, group: int) -> Graph:
        """One group's edges, as lines where they are not directed."""
        is_held, is_directed = self.weights[group] != 0, self.directed[group]
        return Graph.from_indices(
            self.nodes, self.arcs[is_held & is_directed], self.arcs[is_held & ~is_directed]
        )

    def arcs_of(self, group: int) -> Indices:
        """The arcs that one group holds."""
        return self.arcs[self.weights[group] != 0]

    def variance_table(self) -> pd.DataFrame:
        """The noise variances, a row for each variable and a column for each group."""
        return pd.DataFrame(self.variances.T, name_index(self.nodes), name_index(self.labels), copy=True)

    def edge_table(self) -> pd.DataFrame:
        """A row for each edge of each group."""
        (group, edge), names = np.nonzero(self.weights), name_index(self.nodes)
        table = {
            "source": names.take(self.arcs[edge, 0]),
            "target": names.take(self.arcs[edge, 1]),
            "group": name_index(self.labels).take(group),
        }
        return pd.DataFrame(table | {name: values[group, edge] for name, values in self._columns().items()})

    def to_networkx(self, union: Graph, label: Hashable | None) -> Any:
        """One group's graph, or the union, with the columns of `edge_table` on its edges."""
        columns = self._columns()
        if label is not None:
            group = NameIndex(self.labels, "group")[label]
            graph, values = self.graph_of(group), {name: own[group] for name, own in columns.items()}
        else:
            strongest = np.abs(self.weights).argmax(axis=0), np.arange(len(self.arcs))
            graph, values = union, {name: own[strongest] for name, own in columns.items()}
            if self.probabilities is not None:
                values["probability"] = self.probabilities.max(axis=0)
            for name, own in columns.items() if len(self.labels) > 1 else ():
                values |= {f"{name}_{label}": row for label, row in zip(self.labels, own, strict=True)}
        network = graph.to_networkx()
        del values["directed"]
        for edge, (source, target) in enumerate(self.arcs.tolist()):
            attributes = {name: own[edge].item() for name, own in values.items()}
            if network.has_edge(self.nodes[source], self.nodes[target]):
                network.edges[self.nodes[source], self.nodes[target]].update(attributes)
            if network.has_edge(self.nodes[target], self.nodes[source]):
                turned = {
                    name: 1 - value for name, value in attributes.items() if name.startswith("direction")
                }
                network.edges[self.nodes[target], self.nodes[source]].update(attributes | turned)
        return network

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {"weight": self.weights, "directed": self.directed, "probability": self.probabilities}
        columns["direction_probability"] = self.direction_probabilities
        return {name: values for name, values in columns.items() if values is not None}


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
