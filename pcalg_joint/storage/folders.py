"""A results folder of version 0.1.0, which holds tables and no saved result."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.storage.tables import read_edges

_TABLES = """edges union probabilities diagnostics differences intervals contrasts frequencies
    group_frequencies hubs methods"""


@dataclass(frozen=True, eq=False, repr=False)
class ResultTables:
    """All that such a folder holds. The pictures, the report and the exports take it as they take a fit.

    Attributes
    ----------
    tables : dict of DataFrame
        By file name, such as "differences.csv".
    nodes_ : tuple of str
    settings, versions, notes, command
        From run.json.
    """

    tables: dict[str, pd.DataFrame]
    nodes_: tuple[str, ...]
    settings: dict[str, Any]
    versions: dict[str, str]
    notes: list[str]
    command: str | None

    @property
    def edges_(self) -> pd.DataFrame:
        """A row for each edge of each group."""
        return self.tables["edges.csv"]

    @property
    def labels_(self) -> tuple[str, ...]:
        """The groups that any table names."""
        named = [self.tables[name]["group"] for name in ("intervals.csv", "edges.csv") if name in self.tables]
        return tuple(dict.fromkeys(label for column in named for label in column))

    @cached_property
    def graph_(self) -> Graph:
        """The union."""
        return self._graph(self.tables.get("union.csv", self.edges_))

    @cached_property
    def graphs_(self) -> dict[str, Graph]:
        """Each group's graph."""
        return {label: self._graph(self.edges_[self.edges_["group"] == label]) for label in self.labels_}

    def _graph(self, edges: pd.DataFrame) -> Graph:
        ends, directed = edges[["source", "target"]].to_numpy(), edges["directed"].to_numpy(bool)
        return Graph(self.nodes_, ends[directed].tolist(), ends[~directed].tolist())

    def __repr__(self) -> str:
        return f"ResultTables({', '.join(self.tables)})"


def holds_tables(folder: Path) -> bool:
    """Whether this is a results folder."""
    return all((folder / name).is_file() for name in ("edges.csv", "run.json", "networks.graphml"))


def read_tables(folder: Path) -> ResultTables:
    """Read the folder's tables, its settings, and from its GraphML the variables that have no edge."""
    import networkx as nx

    paths = [folder / f"{name}.csv" for name in _TABLES.split()]
    tables = {path.name: _as_written(path) for path in paths if path.is_file()}
    edges = pd.concat([tables.get(name, pd.DataFrame()) for name in ("edges.csv", "union.csv")])
    drawn = [name for _, name in nx.read_graphml(folder / "networks.graphml").nodes(data="name")]
    nodes = tuple(dict.fromkeys([*drawn, *edges["source"], *edges["target"]]))
    run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    return ResultTables(tables, nodes, run["settings"], run["versions"], run["notes"], run["command"])


def _as_written(path: Path) -> pd.DataFrame:
    table = read_edges(path)
    if path.stem in ("edges", "union") and len(table):
        has_columns = {"source", "target", "directed"} <= set(table) and table["directed"].dtype == bool
        numbers = table.filter(["weight", "probability"])
        has_numbers = all(column.dtype.kind in "if" and not column.hasnans for _, column in numbers.items())
        if not (has_columns and has_numbers):
            raise InputError(
                f"{path} has been edited, or saved again by a spreadsheet. Put the original file back."
            )
    return table
