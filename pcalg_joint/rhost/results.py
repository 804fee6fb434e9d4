"""Results as arrays and lists, which r_bridge/R/python.R turns into plain R objects.

Nothing here refers back to Python, so the objects survive saveRDS.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.graphs.graph import Graph
from pcalg_joint.rsession.classes import r_names

Object = dict[str, Any]

# What only some estimators learn.
_OPTIONAL = ("penalty", "engine", "order_is_estimated", "coupling", "converged")


def named_list(fields: Mapping[Any, Any], *classes: str) -> Object:
    """An R list with S3 classes. Its names may be the user's own text, so they travel as data."""
    return {"names": r_names(fields), "fields": list(fields.values()), "classes": r_names(classes)}


def vector(values: Any) -> Any:
    """Numbers and flags as they are, and anything else as text, with None for a missing value."""
    values = np.asarray(values)
    if values.dtype.kind in "biuf":
        return values
    text = r_names(values)
    text[pd.isna(values)] = None
    return text


def frame(table: pd.DataFrame, *classes: str) -> Object:
    return named_list({name: vector(column) for name, column in table.items()}, *classes, "data.frame")


def graph(found: Graph) -> Object:
    return named_list({"nodes": r_names(found.nodes), "edges": frame(found.edges())}, "pcalgjoint_graph")


def _graphs(union: Graph, by_group: Mapping[Any, Graph]) -> dict[str, Object]:
    return {
        "graph": graph(union),
        "graphs": named_list({label: graph(own) for label, own in by_group.items()}),
    }


def fit(model: Any) -> Object:
    """A fitted JointGES, GIES or JESC."""
    labels = list(model.variances_.columns)
    fields = {
        "method": type(model).__name__,
        "nodes": r_names(model.graph_.nodes),
        "groups": r_names(labels),
        "edges": frame(model.edges_),
        **_graphs(model.graph_, getattr(model, "graphs_", {})),
        "variances": model.variances_.to_numpy(),
        **{
            name: np.atleast_1d(getattr(model, f"{name}_"))
            for name in _OPTIONAL
            if hasattr(model, f"{name}_")
        },
    }
    if hasattr(model, "group_sizes_"):
        fields["group_sizes"] = vector([model.group_sizes_[label] for label in labels])
    if hasattr(model, "diagnostics_"):
        fields.update(
            order=r_names(model.order_),
            probabilities=frame(model.edge_probabilities()),
            differences=frame(model.differences()),
            weight_intervals=frame(model.weight_intervals()),
            diagnostics=frame(model.diagnostics_),
        )
    return named_list(fields, "pcalgjoint_fit")


def stability(selection: Any) -> Object:
    fields = {
        "frequencies": frame(selection.frequencies()),
        "paths": frame(selection.paths()),
        "hubs": frame(selection.hubs()),
        "by_group": named_list({label: frame(selection.frequencies(label)) for label in selection.graphs}),
        **_graphs(selection.graph, selection.graphs),
        "threshold": selection.threshold,
        "multipliers": vector(selection.multipliers),
        "n_subsamples": selection.n_subsamples,
    }
    return named_list(fields, "pcalgjoint_stability")


def dataset(read: Any) -> Object:
    fields = {
        "x": frame(read.X),
        "group": None if read.y is None else vector(read.y),
        "covariates": None if read.covariates is None else frame(read.covariates),
        "notes": r_names(read.notes),
    }
    return named_list(fields, "pcalgjoint_data")
