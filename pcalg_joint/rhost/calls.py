"""What the R package calls. It holds no defaults: a setting that R does not send is left to its function."""

import atexit
import multiprocessing
import re
import warnings
from collections.abc import Callable
from typing import Any

import pandas as pd
from joblib.externals.loky import get_reusable_executor

import pcalg_joint
import pcalg_joint.scores.base  # loads numba now, while R stands ready to explain a failure
from pcalg_joint.errors import InputError, PcalgJointError
from pcalg_joint.output.parts import parts_of
from pcalg_joint.rhost import arguments, files, residuals
from pcalg_joint.rhost.arguments import settings, shared_out
from pcalg_joint.rhost.arrow import with_arrow
from pcalg_joint.rhost.results import for_r
from pcalg_joint.rhost.tables import Object, frame, from_r, named_array
from pcalg_joint.rsession.classes import r_names
from pcalg_joint.search.pcalg_score import ScoreForR
from pcalg_joint.storage.folders import ResultTables

_FUNCTIONS: dict[str, Callable[..., Any]] = {}
_R_WORDS = {"X": "`x`", "y": "`group`", "True": "TRUE", "False": "FALSE", "None": "NULL"}
# A user's name is quoted, or is part of a path, and stays as it is.
_NAME_OR_WORD = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|(?<![^ =(])\w+(?=[.,;:)]?(?: |$))""")


def call(name: str, *values: Any) -> dict[str, Any]:
    """Run one of the functions below. Its warnings and error go back as text, for R to raise as its own."""
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome["value"] = _FUNCTIONS[name](*values)
        except PcalgJointError as error:
            outcome["error"] = _in_r_terms(error)
        except Exception as error:
            outcome["error"] = f"{type(error).__name__}: {error}"
    return {**outcome, "warnings": [_in_r_terms(warning.message) for warning in caught]}


def _in_r_terms(message: object) -> str:
    return _NAME_OR_WORD.sub(lambda found: _R_WORDS.get(found[0], found[0]), str(message))


def end_workers() -> None:
    """R exits without shutting Python down, which would leave joblib's workers running for minutes."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        atexit._run_exitfuncs()


def _offered(function: Callable[..., Any]) -> Callable[..., Any]:
    _FUNCTIONS[function.__name__] = function
    return function


@_offered
def fit(kind: str, data: Any, raw: Any, step: Any = None) -> Any:
    """The whole fit; or as ``step``, "union" for the search alone, or a graph to fit each group on."""
    job, estimator = arguments.job(data, raw), getattr(pcalg_joint, kind)
    model = estimator(**shared_out(job.settings, estimator)[0])
    if step == "union":
        return for_r(model.fit_union(job.data))
    return for_r(model.fit(job.data) if step is None else model.fit_groups(job.data, union=_graph(step)))


@_offered
def analyse(name: str, kind: str | bytearray, data: Any, raw: Any) -> Any:
    """Run an analysis with the estimator that is named, or with the settings of a saved one."""
    analysis = getattr(pcalg_joint, name)
    estimator = getattr(pcalg_joint, kind)() if isinstance(kind, str) else _model(kind)
    job = arguments.job(data, raw, estimator)
    own, changes = shared_out({key: job.settings[key] for key in dict(raw)}, analysis, type(estimator))
    return for_r(analysis(type(estimator)(**estimator.get_params() | changes), job.data, **own))


@_offered
def compare_methods(data: Any, raw: Any) -> Object:
    read, options = arguments.job(data, raw)
    facts = {name: vars(read)[name] for name in ("subject", "library_size", "covariates")}
    (own,) = shared_out(options, pcalg_joint.compare_methods)
    return frame(pcalg_joint.compare_methods(read, **facts, **own))


@_offered
def score(kind: str, data: Any, raw: Any) -> Object:
    """The arguments of python_score() in rsession/r/score.R."""
    read, options = arguments.job(data, raw)
    X, y = read.X, read.y
    if read.covariates is not None:
        checks = {name: options[name] for name in ("missing", "targets") if name in options}
        X, y = pcalg_joint.adjust_covariates(X, y, covariates=read.covariates, **checks), None
    wrapped = ScoreForR(getattr(pcalg_joint, kind)(X, y, **options))
    return {
        "nodes": r_names(wrapped.score.nodes),
        "targets": wrapped.targets,
        "fetch_value": wrapped.value,
        "fetch_row": wrapped.row,
        "fetch_fit": wrapped.fit,
    }


@_offered
def on_data(name: str, saved: bytearray, data: Any, raw: Any) -> Any:
    """What a fit says of some data."""
    model = _model(saved)
    read = arguments.job(data, {}, model).data
    if name == "total_effects":
        return frame(pcalg_joint.total_effects(model, read, **settings(raw)))
    if name == "residuals":
        return named_array(residuals.residuals(model, read))
    return residuals.log_likelihood(model, read)


@_offered
def ask(name: str, saved: bytearray, raw: Any) -> Any:
    """Call a method of a saved result, or of the fit inside it."""
    owner = files.unpacked(saved)
    owner = owner if hasattr(owner, name) else _model(saved)
    if not hasattr(owner, name):
        raise InputError(f"A {type(owner).__name__} fit has no {name}.")
    answer = getattr(owner, name)(**settings(raw))
    if name == "predict_shift":
        return frame(pd.DataFrame(answer).rename_axis("node").reset_index())
    return named_array(answer) if name == "precision" else frame(answer)


@_offered
def summarise(saved: bytearray) -> Any:
    return pcalg_joint.summarise(files.unpacked(saved))


@_offered
def read_data(source: Any, raw: Any) -> Any:
    return with_arrow(files.read_data, source, settings(raw))


@_offered
def read_edges(path: str) -> Any:
    return with_arrow(files.read_edges, path)


@_offered
def load(path: str) -> Any:
    return for_r(files.unpacked(with_arrow(files.read_result, path)))


@_offered
def write(name: str, saved: bytearray, path: str, raw: Any) -> Any:
    job = name, saved, path, settings(raw)
    return with_arrow(files.write, *job) if name in ("write_results", "write_edges") else files.write(*job)


@_offered
def pack_graph(parts: Any) -> bytearray:
    return files.packed(_graph(parts))


@_offered
def pack_tables(tables: Any, nodes: list[str], options: Any) -> bytearray:
    """An R result of version 0.1.0 has the tables that a results folder had, and is taken for one."""
    frames = {f"{name}.csv": _as_written(from_r(parts)) for name, parts in tables.items()}
    versions = {"pcalg-joint": "0.1.0"}
    return files.packed(ResultTables(frames, tuple(nodes), settings(options), versions, [], None))


def _as_written(table: pd.DataFrame) -> pd.DataFrame:
    kinds = dict.fromkeys(table.select_dtypes("category"), str)
    flags = dict.fromkeys(table.filter(["directed", "kept", "converged"]), bool)
    return table.astype(kinds).astype(flags).reset_index(drop=True)


def _graph(parts: Any) -> Any:
    edges = _as_written(from_r(parts["edges"]))
    ends, directed = edges[["source", "target"]].to_numpy(), edges["directed"].to_numpy()
    return pcalg_joint.Graph(parts["nodes"], ends[directed].tolist(), ends[~directed].tolist())


def _model(saved: bytearray) -> Any:
    if (model := parts_of(files.unpacked(saved)).estimator) is None:
        raise InputError(
            "This result holds tables but no model, as do those of version 0.1.0. Fit the data again."
        )
    return model
