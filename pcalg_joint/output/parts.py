"""The records that a result is made of. This is the only place that asks what kind of result it is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pcalg_joint.analysis.differential import GroupComparison
from pcalg_joint.analysis.stability import Stability
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.storage.folders import ResultTables


@dataclass(frozen=True)
class Parts:
    """A result has a ``fit``, bare ``graphs`` or ``stored`` tables, and may be an analysis around them."""

    result: Any
    fit: Fit | None = None
    graphs: Mapping[Any, Graph] | None = None
    estimator: NetworkEstimator | None = None
    comparison: GroupComparison | None = None
    selection: Stability | None = None
    stored: ResultTables | None = None


def parts_of(result: Any) -> Parts:
    """The parts of a fitted estimator, a Fit, an analysis, a Graph or a mapping from label to Graph."""
    match result:
        case Fit():
            return Parts(result, fit=result)
        case NetworkEstimator() if "result_" in vars(result):
            return Parts(result, fit=result.result_, estimator=result)
        case GroupComparison():
            return replace(parts_of(result.model), result=result, comparison=result)
        case Stability():
            inner = parts_of(result.model or result.graphs or result.graph)
            return replace(inner, result=result, selection=result)
        case ResultTables():
            return Parts(result, stored=result)
        case Graph():
            return Parts(result, graphs={"network": result})
        case Mapping() if result and all(isinstance(graph, Graph) for graph in result.values()):
            return Parts(result, graphs=result)
    raise InputError(
        "Expected a fitted estimator, the result of compare_groups or stability_selection, or a Graph, "
        f"not {type(result).__name__}."
    )
