"""What the R package calls."""

import atexit
import multiprocessing
import warnings
from collections.abc import Callable
from typing import Any

from joblib.externals.loky import get_reusable_executor

import pcalg_joint
import pcalg_joint.scores.base  # loads numba now, while R stands ready to explain a failure
from pcalg_joint.errors import PcalgJointError
from pcalg_joint.rhost import arguments, results
from pcalg_joint.rsession.classes import r_names
from pcalg_joint.search.pcalg_score import ScoreForR


def call(name: str, *values: Any) -> dict[str, Any]:
    """Run one of the functions below. Its warnings and error go back as text, for R to raise as its own."""
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome["value"] = _FUNCTIONS[name](*values)
        except PcalgJointError as error:
            outcome["error"] = str(error)
        except Exception as error:
            outcome["error"] = f"{type(error).__name__}: {error}"
    return {**outcome, "warnings": [str(warning.message) for warning in caught]}


def end_workers() -> None:
    """R exits without shutting Python down, which would leave joblib's workers running for minutes."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        atexit._run_exitfuncs()


def read(paths: Any, group: str | None, samples: Any, options: Any) -> dict[str, Any]:
    if isinstance(samples, dict):
        samples = arguments.table(samples)
    found = pcalg_joint.read_data(
        arguments.source(paths), group, samples=samples, **arguments.settings(options)
    )
    return results.dataset(found)


def score(kind: str, data: Any, options: Any) -> dict[str, Any]:
    """The arguments of python_score() in rsession/r/score.R."""
    X, y, options = arguments.data_and_settings(data, options)
    for_r = ScoreForR(getattr(pcalg_joint, kind)(X, y, **options))
    return {
        "nodes": r_names(for_r.score.nodes),
        "targets": for_r.targets,
        "fetch_value": for_r.value,
        "fetch_row": for_r.row,
        "fetch_fit": for_r.fit,
    }


def fit(kind: str, data: Any, options: Any) -> dict[str, Any]:
    estimator, X, y = _job(kind, data, options)
    return results.fit(estimator.fit(X, y))


def stability(kind: str, data: Any, options: Any, own: Any) -> dict[str, Any]:
    return results.stability(
        pcalg_joint.stability_selection(*_job(kind, data, options), **arguments.settings(own))
    )


def differences(kind: str, data: Any, options: Any, own: Any) -> dict[str, Any]:
    edges = pcalg_joint.differential_edges(*_job(kind, data, options), **arguments.settings(own))
    return results.frame(edges, "pcalgjoint_differences")


def _job(kind: str, data: Any, options: Any) -> tuple[Any, Any, Any]:
    X, y, options = arguments.data_and_settings(data, options)
    return getattr(pcalg_joint, kind)(**options), X, y


_FUNCTIONS: dict[str, Callable[..., dict[str, Any]]] = {
    function.__name__: function for function in (read, score, fit, stability, differences)
}
