"""Joint estimation of related Gaussian DAGs."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that the command line's help does not wait for numba or scikit-learn.
_HOMES = {
    "InputError": "errors",
    "LimitError": "errors",
    "EngineError": "errors",
    "TimeLimitError": "errors",
    "PcalgJointWarning": "errors",
    "Dataset": "data.dataset",
    "read_data": "data.files.dataset",
    "read_names": "data.files.lists",
    "read_targets": "data.files.lists",
    "read_knowledge": "graphs.knowledge_file",
    "transform": "data.transforms",
    "plot_networks": "output.network_plot",
    "plot_weights": "output.weight_plot",
    "plot_stability": "output.stability_plot",
    "summarise": "output.summary",
    "read_edges": "storage.tables",
    "write_edges": "output.exports",
    "write_graphml": "output.graphml",
    "write_report": "output.report",
    "write_results": "output.results",
    "to_anndata": "output.anndata",
    "save": "storage.archive",
    "load": "storage.archive",
    "Graph": "graphs.graph",
    "Knowledge": "graphs.knowledge",
    "JointBIC": "scores.joint",
    "InterventionalBIC": "scores.interventional",
    "JESC": "estimators.jesc",
    "JESCScore": "scores.jesc",
    "JointGES": "estimators.joint_ges",
    "GIES": "estimators.gies",
    "penalty_path": "estimators.path",
    "ges": "search.api",
    "gies": "search.api",
    "compare_engines": "search.crosscheck",
    "adjust_covariates": "prepare.adjust",
    "compare_groups": "analysis.differential",
    "differential_edges": "analysis.differential",
    "stability_selection": "analysis.stability",
    "compare_methods": "analysis.methods",
    "total_effects": "analysis.effects",
    "gds": "search.dag_searches",
    "simy": "search.dag_searches",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
