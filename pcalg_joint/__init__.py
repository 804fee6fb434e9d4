"""Joint estimation of related Gaussian DAGs."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that the command line's help does not wait for numba or scikit-learn.
_HOMES = {
    "InputError": "errors",
    "EngineError": "errors",
    "TimeLimitError": "errors",
    "Graph": "graphs.graph",
    "Knowledge": "graphs.knowledge",
    "JointBIC": "scores.joint",
    "InterventionalBIC": "scores.interventional",
    "ges": "search.api",
    "gies": "search.api",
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
