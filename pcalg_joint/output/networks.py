"""One view of every kind of result, for the pictures, the exports and the summary."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.output.parts import parts_of
from pcalg_joint.output.style import CONFIDENT
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.storage.folders import ResultTables

Flags = NDArray[np.bool_]
SHARING = ("all groups", "some groups", "one group")
SHARED, SOME, PRIVATE = range(len(SHARING))
_NUMBERS = ("weight", "probability", "direction_probability")


class Leading(NamedTuple):
    """The first of ``total`` edges, with a column of weights for each group: NaN where it lacks the edge."""

    ends: Indices
    directed: Flags
    differs: Flags
    weights: Floats
    probabilities: Floats
    total: int


@dataclass(frozen=True, eq=False)
class NetworkView:
    """The groups' edges as arrays, since pandas' cost for each operation adds up to more than a small fit.

    Attributes
    ----------
    table : DataFrame
        The result's own edge table.
    nodes, labels : list of str
        The nodes are sorted, so that no tie depends on the order of the user's columns.
    ends, group, directed : ndarray
        For each edge of each group: the positions of its source and target, and of the group.
    numbers : dict of ndarray
        Its weight and its probabilities, where the result has them.
    scales : ndarray
        Each variable's standard deviation, or 1 where that is not known.
    sizes : list of int
        The groups' samples, where they are known.
    differing : sequence of (int, int)
        The pairs whose weights were found to differ between groups.
    estimates : NetworkView, optional
        The weights that were compared: every edge's in every group.
    """

    table: pd.DataFrame
    nodes: list[str]
    labels: list[str]
    ends: Indices
    group: Indices
    directed: Flags
    numbers: dict[str, Floats]
    scales: Floats
    sizes: list[int] = field(default_factory=list)
    differing: Sequence[tuple[int, int]] = ()
    estimates: "NetworkView | None" = None

    @cached_property
    def pairs(self) -> Indices:
        """The pairs of variables that are adjacent in any group."""
        return np.column_stack(np.divmod(np.unique(self._pair_codes(self.ends)), len(self.nodes)))

    @cached_property
    def holders(self) -> Indices:
        """How many groups have each edge, in either direction."""
        _, pair, counts = np.unique(self._pair_codes(self.ends), return_inverse=True, return_counts=True)
        return counts[pair]

    @cached_property
    def sharing(self) -> Indices:
        """Each edge's position in SHARING."""
        return np.where(self.holders == len(self.labels), SHARED, np.where(self.holders == 1, PRIVATE, SOME))

    @cached_property
    def differs(self) -> Flags:
        """Whether each edge is among the ``differing``."""
        differing = np.array(self.differing, np.int64).reshape(-1, 2)
        return np.isin(self._pair_codes(self.ends), self._pair_codes(differing))

    @cached_property
    def degrees(self) -> Indices:
        """Each variable's number of neighbours over all groups."""
        return np.bincount(self.pairs.ravel(), minlength=len(self.nodes))

    def standardised(self, weights: Floats, ends: Indices) -> Floats:
        """Weights that can be compared between edges. Their last axis runs over ``ends``."""
        return weights * self.scales[ends[:, 0]] / self.scales[ends[:, 1]]

    def n_pairs(self, chosen: Flags) -> int:
        """How many pairs of variables the chosen edges join."""
        return len(np.unique(self._pair_codes(self.ends[chosen])))

    def leading(self, most: int, among: Flags | bool = True) -> Leading:
        """First the edges that differ, then the likeliest, those in most groups, and the strongest."""
        rows = np.flatnonzero(np.broadcast_to(among, self.group.shape))
        codes = self.ends[rows] @ [len(self.nodes), 1]
        _, first, edge = np.unique(codes, return_index=True, return_inverse=True)
        first = rows[first]
        strengths, probabilities = np.zeros((2, len(first)))
        if "weight" in self.numbers:
            # The weakest group's, or else a small group's luck would decide what is shown.
            strengths += np.inf
            np.fmin.at(strengths, edge, np.abs(self.standardised(self.numbers["weight"], self.ends))[rows])
        if "probability" in self.numbers:
            np.fmax.at(probabilities, edge, self.numbers["probability"][rows])
        hubs = self.degrees[self.ends[first]].sum(axis=1)
        keys = hubs, strengths.round(9), self.holders[first], probabilities.round(2), self.differs[first]
        order = np.lexsort(-np.array(keys, float))
        place, shown = np.argsort(order)[edge], first[order[:most]]
        rows, place = rows[place < most], place[place < most]
        weights = np.full((len(shown), len(self.labels)), np.nan)
        weights[place, self.group[rows]] = self.numbers["weight"][rows] if "weight" in self.numbers else 1
        directed = np.bincount(place, ~self.directed[rows]) == 0
        return Leading(
            self.ends[shown], directed, self.differs[shown], weights, probabilities[order[:most]], len(first)
        )

    def counts(self) -> list[Sequence[Any]]:
        """A header, then a row per group with its numbers of samples and of edges of each kind."""
        kinds: dict[str, Any] = {"edges": slice(None), "directed": self.directed}
        if "probability" in self.numbers:
            kinds["confident"] = self.numbers["probability"] >= CONFIDENT
        columns: dict[str, Any] = {"group": self.labels} | ({"samples": self.sizes} if self.sizes else {})
        for kind, chosen in kinds.items():
            columns[kind] = np.bincount(self.group[chosen], minlength=len(self.labels)).tolist()
        return [list(columns), *zip(*columns.values(), strict=True)]

    def _pair_codes(self, ends: Indices) -> Indices:
        return np.minimum(*ends.T) * len(self.nodes) + np.maximum(*ends.T)


def as_networks(result: Any, differences: pd.DataFrame | None = None) -> NetworkView:
    """The networks of a fitted estimator, an analysis, a Graph or a mapping from label to Graph."""
    if isinstance(result, NetworkView):
        return result
    parts = parts_of(result)
    if parts.stored is not None:
        return _of_stored(parts.stored, parts.stored.tables.get("differences.csv", differences))
    view = _of_graphs(parts.graphs or {}) if parts.fit is None else _of_fit(parts.fit)
    if parts.fit is None or (comparison := parts.comparison) is None:
        return view if differences is None else _marked(view, differences)
    weights = comparison.weights.merge(comparison.edges[["source", "target", "directed"]])
    estimates = replace(_of_table(weights, parts.fit.nodes, parts.fit.labels), scales=view.scales)
    return replace(_marked(view, comparison.edges), estimates=_marked(estimates, comparison.edges))


def _of_graphs(graphs: Mapping[Any, Graph]) -> NetworkView:
    tables = [graph.edges() for graph in graphs.values()]
    table, labels = pd.concat(tables, ignore_index=True), [str(label) for label in graphs]
    table.insert(2, "group", np.repeat(labels, [len(own) for own in tables]))
    return _of_table(table, set().union(*{graph.nodes for graph in graphs.values()}), labels)


def _of_stored(stored: ResultTables, differences: pd.DataFrame | None) -> NetworkView:
    view = _of_table(stored.edges_, stored.nodes_, stored.labels_ or ["network"])
    if differences is None:
        return view
    if "intervals.csv" in stored.tables:
        weights = stored.tables["intervals.csv"].merge(differences[["source", "target", "directed"]])
        view = replace(view, estimates=_marked(_of_table(weights, view.nodes, view.labels), differences))
    return _marked(view, differences)


def _of_fit(fit: Fit) -> NetworkView:
    table, sizes = fit.edge_table(), fit.sizes.tolist()
    if fit.plan.shares_one_network:
        once = table.drop_duplicates(["source", "target"]).assign(group="all conditions")
        view = replace(_of_table(once, fit.nodes, ["all conditions"]), table=table, sizes=[sum(sizes)])
    else:
        view = replace(_of_table(table, fit.nodes, fit.labels), sizes=sizes)
    return replace(
        view, scales=fit.scales[np.argsort(np.array([*map(str, fit.nodes)], object), kind="stable")]
    )


def _of_table(table: pd.DataFrame, nodes: Iterable[Hashable], labels: Sequence[Hashable]) -> NetworkView:
    nodes = sorted(nodes, key=str)
    return NetworkView(
        table,
        nodes=[str(node) for node in nodes],
        labels=[str(label) for label in labels],
        ends=np.column_stack([_positions(table[end], nodes) for end in ("source", "target")]),
        group=_positions(table["group"], labels),
        directed=table["directed"].to_numpy(bool),
        numbers={name: table[name].to_numpy() for name in _NUMBERS if name in table},
        scales=np.ones(len(nodes)),
    )


def _positions(column: pd.Series, names: Sequence[Hashable]) -> Indices:
    position = {name: number for number, name in enumerate(names)}
    codes, distinct = column.array.factorize()
    return np.array([position[name] for name in distinct.tolist()], np.int64)[codes]


def _marked(view: NetworkView, differences: pd.DataFrame) -> NetworkView:
    position = {name: number for number, name in enumerate(view.nodes)}
    rows = zip(
        *(map(str, differences[name].tolist()) for name in ("source", "target", "verdict")), strict=True
    )
    called = [(a, b) for a, b, verdict in rows if verdict == "differs" and a in position and b in position]
    return replace(view, differing=[(position[a], position[b]) for a, b in called])
