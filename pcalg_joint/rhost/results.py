"""Results as arrays and lists, which r_bridge/R/python.R turns into plain R objects.

Nothing here refers back to Python, so the objects survive saveRDS.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.analysis.comparison import GroupComparison
from pcalg_joint.analysis.stability import Stability
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.output.conclusion import conclusion_of
from pcalg_joint.output.contents import Contents, contents_of
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.rhost.files import packed
from pcalg_joint.rhost.tables import Object, frame, named_array, named_list, vector
from pcalg_joint.rsession.classes import r_names
from pcalg_joint.storage.folders import ResultTables

# A fit's fields in R that are tables of the results folder.
_TABLES = {
    "probabilities": "probabilities.csv",
    "weight_intervals": "intervals.csv",
    "hidden_factors": "hidden_factors.csv",
    "factor_associations": "factor_associations.csv",
    "counting_noise": "counting_noise.csv",
    "targets": "target_effects.csv",
    "conditions": "condition_summary.csv",
    "held_out_check": "held_out_check.csv",
    "diagnostics": "diagnostics.csv",
}


def for_r(result: Any) -> Any:
    """Anything that an analysis gives or `load` opens."""
    match result:
        case pd.DataFrame():
            return frame(result)
        case Graph():
            return _graph(result)
        case NetworkEstimator(result_=Fit(networks=None)):
            return _graph(result.graph_)
        case Mapping():
            return named_list({name: for_r(own) for name, own in result.items()})
        case list() | tuple():
            return [for_r(own) for own in result]
    contents = contents_of(result)
    if contents.parts.comparison is not None:
        kind, fields = "comparison", _comparison(contents.parts.comparison)
    elif contents.parts.selection is not None:
        kind, fields = "stability", _stability(contents.parts.selection)
    elif contents.parts.stored is not None:
        kind, fields = "fit", _stored(contents.parts.stored)
    else:
        kind, fields = "fit", _fit(result, contents)
    words = {"conclusion": r_names(conclusion_of(contents)), "notes": r_names(contents.notes)}
    return named_list(fields | words | {"saved": packed(result)}, f"pcalgjoint_{kind}")


def _graph(found: Graph, arcs: Any = None) -> Object:
    fields = {"nodes": r_names(found.nodes), "edges": frame(found.edges())}
    if arcs is not None:
        fields["class_edges"] = frame(_class_of(found, arcs).edges())
    return named_list(fields, "pcalgjoint_graph")


def _class_of(shown: Graph, arcs: Any) -> Graph:
    """The class of the fitted DAG, with any further arrows that targets, knowledge or an order gave.

    ``shown`` has lines for arrows in doubt, which may leave it no pattern that pcalg accepts.
    """
    plain = class_of_arcs(shown.nodes, arcs)
    pattern = Pattern(plain.arcs.tolist(), plain.lines.tolist())
    pattern.orient([(a, b) for a, b in shown.arcs.tolist() if b in pattern.neighbours[a]])
    return Graph.from_indices(shown.nodes, pattern.arcs(), pattern.lines())


def _fit(model: Any, contents: Contents) -> Object:
    fit: Fit = model.result_
    networks = fit.fitted
    fields = {
        "method": fit.plan.method,
        "nodes": r_names(fit.nodes),
        "groups": r_names(fit.labels),
        "edges": frame(fit.edge_table()),
        "graph": _graph(fit.graph, networks.arcs[networks.weights.any(axis=0)]),
        "variances": named_array(model.variances_),
        "scales": named_array(pd.Series(fit.scales, model.variances_.index)),
        "group_sizes": named_array(pd.Series(model.group_sizes_)),
        "worth": named_array(pd.Series(model.worth_)),
        "left_out": r_names(fit.left_out),
        "n_factors": fit.factors.n,
        "factors": named_array(fit.factors.scores),
        "loadings": named_array(fit.factors.loadings),
        "penalty": fit.penalty,
        "engine": fit.engine,
        "plan": named_list({name: own for name, own in contents.plan.items() if np.isscalar(own)}),
        **{name: frame(contents.tables[file]) for name, file in _TABLES.items() if file in contents.tables},
    }
    if fit.screen is None:
        each = enumerate(fit.graphs.items())
        fields["graphs"] = named_list({label: _graph(own, networks.arcs_of(k)) for k, (label, own) in each})
    else:
        # R makes each condition's graph from the one network, since there may be thousands.
        names, cuts = r_names(fit.nodes), zip(fit.labels, fit.screen.equations.is_cut, strict=True)
        fields["cut"] = named_list({label: names[is_cut] for label, is_cut in cuts})
        fields["responses"] = named_array(fit.screen.responses)
    if fit.posterior is not None:
        fields |= {
            "order": r_names(model.order_),
            **{name: getattr(model, f"{name}_") for name in ("order_is_estimated", "coupling", "converged")},
            "differences": frame(model.differences()),
            "weight_intervals": frame(model.weight_intervals()),
        }
    return {name: value for name, value in fields.items() if value is not None}


def _comparison(comparison: GroupComparison) -> Object:
    return {
        "edges": frame(comparison.edges, "pcalgjoint_differences"),
        "weights": frame(comparison.weights),
        "variables": frame(comparison.variables),
        "programmes": frame(comparison.programmes),
        "programme_loadings": frame(comparison.programme_loadings),
        "network_p_value": comparison.network_p_value,
        "model": for_r(comparison.model),
    }


def _stability(selection: Stability) -> Object:
    return {
        "frequencies": frame(selection.frequencies()),
        "paths": frame(selection.paths()),
        "hubs": frame(selection.hubs()),
        "by_group": for_r({label: selection.frequencies(label) for label in selection.graphs}),
        "graph": _graph(selection.graph),
        "graphs": for_r(selection.graphs),
        "threshold": selection.threshold,
        "multipliers": vector(selection.multipliers),
        "n_subsamples": selection.n_subsamples,
        "model": None if selection.model is None else for_r(selection.model),
    }


def _stored(stored: ResultTables) -> Object:
    return {
        "method": stored.settings.get("estimator", "A result"),
        "nodes": r_names(stored.nodes_),
        "groups": r_names(stored.labels_),
        "edges": frame(stored.edges_),
        "graph": _graph(stored.graph_),
        "graphs": for_r(stored.graphs_),
        "tables": for_r({file.removesuffix(".csv"): table for file, table in stored.tables.items()}),
    }
