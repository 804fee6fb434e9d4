"""One view of every kind of result, for the pictures, the exports and the summary."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.errors import InputError, unknown_name
from pcalg_joint.graphs.graph import Graph

SHARED, SOME, PRIVATE = "all groups", "some groups", "one group"
NAME_COLUMNS = ("source", "target", "group", "node", "versus", "present_in", "absent_in")


@dataclass(frozen=True)
class NetworkView:
    """The groups' edges, with every name as text.

    ``edges`` has the columns source, target, group and directed, and weight where there are weights.
    ``differing`` are the pairs, sorted within, whose weights were found to differ between groups.
    ``estimates`` is like ``edges``, with the weights that were compared: every edge's in every group.
    """

    nodes: list[str]
    labels: list[str]
    edges: pd.DataFrame
    sizes: dict[str, int] = field(default_factory=dict)
    differing: frozenset[tuple[str, str]] = frozenset()
    estimates: pd.DataFrame | None = None

    @cached_property
    def marked(self) -> pd.DataFrame:
        """``edges`` with each one's unordered pair (first, second), its sharing, and whether it differs."""
        source, target = self.edges["source"], self.edges["target"]
        ascending = source < target
        edges = self.edges.assign(
            first=source.where(ascending, target), second=target.where(ascending, source)
        )
        holders = edges.groupby(["first", "second"])["group"].transform("size")
        sharing = np.select([holders == len(self.labels), holders == 1], [SHARED, PRIVATE], SOME)
        differs = np.zeros(len(edges), dtype=bool)
        if self.differing:
            differs = pd.MultiIndex.from_frame(edges[["first", "second"]]).isin(self.differing)
        return edges.assign(holders=holders, sharing=sharing, differs=differs)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row of `marked` for each pair of variables that is adjacent in any group."""
        return self.marked.drop_duplicates(["first", "second"]).sort_values(["first", "second"])

    @cached_property
    def hubs(self) -> pd.Series:
        """The `degrees` over all groups."""
        return degrees(self.pairs)

    def ranked(self, marked: pd.DataFrame) -> pd.DataFrame:
        """A row per edge of ``marked``: first those that differ, then those in most groups, then hubs'."""
        rows = marked.groupby(["source", "target"], as_index=False).agg(
            differs=("differs", "any"), holders=("holders", "max"), directed=("directed", "all")
        )
        rows["degree"] = rows["source"].map(self.hubs) + rows["target"].map(self.hubs)
        return rows.sort_values(["differs", "holders", "degree"], ascending=False, kind="stable")

    def counts(self) -> pd.DataFrame:
        """A row per group, with its numbers of samples and of edges of each kind."""
        edges = self.marked
        kinds = {"edges": np.ones(len(edges), dtype=int), "directed": edges["directed"]}
        if len(self.labels) > 1:
            kinds |= {"in all groups": edges["sharing"] == SHARED, "only here": edges["sharing"] == PRIVATE}
        counts = pd.DataFrame(kinds).groupby(edges["group"]).sum().reindex(self.labels, fill_value=0)
        if self.sizes:
            counts.insert(0, "samples", [self.sizes[label] for label in self.labels])
        return counts.astype(int).rename_axis("group").reset_index()


def as_networks(result: Any, differences: pd.DataFrame | None = None) -> NetworkView:
    """The networks of a fitted estimator, an analysis, a Graph or a mapping from label to Graph."""
    if isinstance(result, NetworkView):
        return result
    if hasattr(result, "contrasts"):
        view = as_networks(result.model, result.edges)
        estimates = result.weights.merge(result.edges[["source", "target", "directed"]])
        return replace(view, estimates=_with_text_names(estimates))
    if hasattr(result, "frequencies"):
        return as_networks(result.model or result.graphs or result.graph, differences)
    if isinstance(result, Graph):
        result = {"network": result}

    sizes: Mapping[Hashable, int] = getattr(result, "group_sizes_", {})
    if isinstance(result, Mapping) and result and all(isinstance(g, Graph) for g in result.values()):
        nodes = list(dict.fromkeys(node for graph in result.values() for node in graph.nodes))
        labels, edges = list(result), _edges_by_group(result)
    elif not hasattr(result, "edges_"):
        raise InputError(f"Expected a fitted estimator, an analysis or a Graph, not {result!r:.80}.")
    elif not hasattr(result, "targets"):
        nodes, labels, edges = result.graph_.nodes, list(result.graphs_), result.edges_
    else:  # Interventions: the conditions have one graph and one set of weights.
        nodes, labels = result.graph_.nodes, ["all conditions"]
        edges = result.edges_.drop_duplicates(["source", "target"]).assign(group=labels[0])
        sizes = {labels[0]: sum(sizes.values())}

    return NetworkView(
        nodes=[str(node) for node in nodes],
        labels=[str(label) for label in labels],
        edges=_with_text_names(edges),
        sizes={str(label): size for label, size in sizes.items()},
        differing=frozenset() if differences is None else _differing(differences),
    )


def _edges_by_group(graphs: Mapping[Any, Graph]) -> pd.DataFrame:
    """The edge table of graphs that have no weights."""
    tables = [graph.edges().assign(group=str(label)) for label, graph in graphs.items()]
    return pd.concat(tables, ignore_index=True)[["source", "target", "group", "directed"]]


def _with_text_names(edges: pd.DataFrame) -> pd.DataFrame:
    return edges.astype({"source": str, "target": str, "group": str, "directed": bool}).reset_index(drop=True)


def _differing(differences: pd.DataFrame) -> frozenset[tuple[str, str]]:
    called = differences.loc[differences["verdict"] == "differs", ["source", "target"]].astype(str)
    return frozenset((min(pair), max(pair)) for pair in called.itertuples(index=False))


def degrees(pairs: pd.DataFrame) -> pd.Series:
    """The number of neighbours of each variable that has any, most first."""
    ends = pd.concat([pairs["source"], pairs["target"]])
    return ends.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def chosen_names(names: Any, known: Sequence[str], what: str) -> list[str]:
    """One name, several or None, as a list of text. Each must be among ``known``."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    chosen = list(dict.fromkeys(map(str, names if several else [names])))
    for name in chosen:
        if name not in known:
            raise unknown_name(name, known, what)
    return chosen


def shortened(name: str, most: int = 28) -> str:
    """A name on one line of at most ``most`` characters. The end stays, since names often differ there."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= most else f"{name[: most - 9]}\u2026{name[-8:]}"
