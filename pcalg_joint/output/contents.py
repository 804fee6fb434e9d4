"""What there is to say about a result: its tables, facts and settings."""

import dataclasses
import platform
import sys
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pcalg_joint import __version__
from pcalg_joint.output.networks import NetworkView, as_networks
from pcalg_joint.rsession.session import run

# Every pair of groups is contrasted for every edge, so the table grows with the square of their number.
_MOST_CONTRASTED_GROUPS = 12
_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "scikit-learn": "sklearn",
    "numba": "numba",
}
_R_VERSIONS = 'function() c(format(getRversion()), format(packageVersion("pcalg")))'


@dataclass
class Contents:
    """A result, ready to print or write.

    ``tables`` are keyed by file name, ``source`` is the result itself, and ``command`` repeats the run.
    """

    title: str
    source: Any
    networks: NetworkView
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    command: str | None = None
    selection: Any = None


def contents_of(result: Any) -> Contents:
    """The contents of a fitted estimator, an analysis, a Graph or a mapping from label to Graph."""
    if isinstance(result, Contents):
        return result
    if hasattr(result, "contrasts"):
        return _of_comparison(result)
    if hasattr(result, "frequencies"):
        return _of_stability(result)
    networks = as_networks(result)
    if hasattr(result, "edges_"):
        return _of_estimator(result, networks)
    return Contents("Networks", result, networks, {"edges.csv": networks.table})


def settings_of(estimator: Any) -> dict[str, Any]:
    """An estimator's name and parameters, as plain values."""
    settings = {"estimator": type(estimator).__name__}
    for name, value in estimator.get_params(deep=False).items():
        if name != "progress":
            settings[name] = _plain(value)
    return settings


def versions(contents: Contents) -> dict[str, str]:
    """The versions of what computed the result."""
    found = {"pcalg-joint": __version__, "Python": platform.python_version()}
    found |= {
        name: sys.modules[module].__version__ for name, module in _LIBRARIES.items() if module in sys.modules
    }
    # A fit on pcalg has loaded R; a model that was unpickled elsewhere has not, and R may be missing there.
    if contents.facts.get("Engine") == "pcalg" and "rpy2.rinterface" in sys.modules:
        found |= dict(zip(("R", "pcalg"), map(str, run(_R_VERSIONS)), strict=True))
    return found


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = dataclasses.asdict(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _of_estimator(model: Any, networks: NetworkView) -> Contents:
    tables = {"edges.csv": networks.table, "union.csv": model.graph_.edges()}
    contents = Contents(f"{type(model).__name__} networks", model, networks, tables, settings_of(model))
    contents.facts["Edges in the union"] = f"{model.graph_.n_edges:,}"
    if len(networks.pairs) < model.graph_.n_edges:
        contents.facts["Kept by some group"] = f"{len(networks.pairs):,}"
    if hasattr(model, "penalty_"):
        contents.facts |= {"Penalty per edge": f"{model.penalty_:.4g}", "Engine": model.engine_}
    if hasattr(model, "edge_probabilities"):
        tables |= {"probabilities.csv": model.edge_probabilities(), "diagnostics.csv": model.diagnostics_}
        contents.facts["Chains converged"] = "yes" if model.converged_ else "no"
        if model.order_is_estimated_:
            contents.notes.append(
                "The probabilities are conditional on an order estimated from the same data."
            )
    return contents


def _of_comparison(comparison: Any) -> Contents:
    contents = _of_estimator(comparison.model, as_networks(comparison))
    contents.title, contents.source = "Edges that differ between groups", comparison
    contents.tables |= {"differences.csv": comparison.edges, "intervals.csv": comparison.weights}
    if len(contents.networks.labels) <= _MOST_CONTRASTED_GROUPS:
        contents.tables["contrasts.csv"] = comparison.contrasts()
    return contents


def _of_stability(selection: Any) -> Contents:
    networks, model = as_networks(selection), selection.model
    tables = {
        "edges.csv": networks.table,
        "union.csv": selection.graph.edges(),
        "frequencies.csv": selection.frequencies(),
        "hubs.csv": selection.hubs(),
    }
    if selection.graphs:
        each = {str(label): selection.frequencies(label) for label in selection.graphs}
        tables["group_frequencies.csv"] = pd.concat(each, names=["group"]).reset_index("group")
    facts = {
        "Stable edges in the union": f"{selection.graph.n_edges:,}",
        "Subsamples": f"{selection.n_subsamples:,}",
        "Threshold": f"{selection.threshold:g}",
    }
    settings = {} if model is None else settings_of(model)
    settings |= {
        name: _plain(getattr(selection, name)) for name in ("n_subsamples", "multipliers", "threshold")
    }
    return Contents("Stability selection", selection, networks, tables, settings, facts, selection=selection)
