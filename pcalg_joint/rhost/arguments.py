"""From what r_bridge/R/data.R and settings.R send to what the estimators take."""

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pcalg_joint
from pcalg_joint.data.count_forms import raw_counts
from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.library_sizes import library_sizes
from pcalg_joint.data.matrices import read_columns
from pcalg_joint.data.row_facts import split_off_facts
from pcalg_joint.data.tables import encode_labels, labelled_rows, split_off_column
from pcalg_joint.data.variance import most_variable
from pcalg_joint.errors import InputError, unknown_name
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.rhost import files
from pcalg_joint.rhost.arrow import with_arrow
from pcalg_joint.rhost.tables import Experiment, from_r
from pcalg_joint.screens.design import named_targets
from pcalg_joint.settings import check_whole

_FACTS = ("subject", "library_size", "covariates")
_TARGET_WORDS = ("labels", "unknown")


class Job(NamedTuple):
    """The data, and the settings with their files read and their column numbers turned into names."""

    data: Dataset
    settings: dict[str, Any]


def job(data: Mapping[str, Any], raw: Any, model: Any = None) -> Job:
    """The new settings override those of ``model``. If it is fitted, ``top`` keeps its variables."""
    given = {name: from_r(parts) for name, parts in settings(data).items()}
    X, y, annotations = given["x"], given.get("group"), given.get("annotations")
    if isinstance(X, Experiment) and X.obs.shape[1]:
        annotations = X.obs.drop(columns=y if isinstance(y, str) else [], errors="ignore")
    X, tables = split_off_facts(X, *map(given.get, _FACTS))
    # Now in the order of the rows, they must not be matched to them again.
    facts: dict[str, Any] = {name: table.reset_index(drop=True) for name, table in tables.items()}
    if isinstance(y, str) and not isinstance(X, dict):
        X, y = split_off_column(X, y, "group column")
    first = next(iter(X.values()), ()) if isinstance(X, dict) else X
    options = {} if model is None else model.get_params()
    options |= _with_names(settings(raw), list(getattr(first, "var_names", first)))
    dataset = Dataset(X, y, facts.pop("covariates", None), tuple(given.get("notes", ())), **facts)
    dataset = replace(dataset, annotations=annotations)
    if "top" in given:
        dataset = _most_variable(dataset, given["top"], options, getattr(model, "result_", None))
    return Job(dataset, options)


def settings(raw: Any) -> dict[str, Any]:
    """R writes 3 as a double. Whole numbers become integers, and 2.5 stays for the setting to refuse."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in dict(raw).items()
    }


def shared_out(options: Mapping[str, Any], *takers: Callable[..., Any]) -> list[dict[str, Any]]:
    """Each setting goes to the first function or class that has a parameter of its name."""
    names = [inspect.signature(taker).parameters for taker in takers]
    shares: list[dict[str, Any]] = [{} for _ in takers]
    for name, value in options.items():
        share = next((share for share, own in zip(shares, names, strict=True) if name in own), None)
        if share is None:
            raise unknown_name(name, [known for own in names for known in own], "argument")
        share[name] = value
    return shares


def _with_names(options: dict[str, Any], names: list[str]) -> dict[str, Any]:
    for name, value in options.items():
        is_word = name == "targets" and value in _TARGET_WORDS
        if name in ("targets", "order", "knowledge") and isinstance(value, str) and not is_word:
            options[name] = with_arrow(files.read_setting, name, value, names)
        elif name == "targets" and not is_word:
            options[name] = {label: _named(own, names) for label, own in value.items()}
        elif name == "order":
            options[name] = _named(value, names)
        elif name == "knowledge":
            options[name] = pcalg_joint.Knowledge(**value)
    return options


def _named(columns: list[Any], names: list[str]) -> list[Any]:
    """Turn column numbers, which count from 1, into names."""
    for column in columns:
        if not isinstance(column, str) and column not in range(1, len(names) + 1):
            raise InputError(f"{column:g} is not a column number from 1 to {len(names)}.")
    return [column if isinstance(column, str) else names[int(column) - 1] for column in columns]


def _most_variable(data: Dataset, top: Any, options: Mapping[str, Any], fit: Fit | None) -> Dataset:
    """The reader's ``top`` for a table in memory, which thus needs no Arrow and is not made dense."""
    check_whole("top", top, 1)
    X: Any = data.X
    names: Sequence[Hashable]
    if isinstance(X, Experiment):
        matrix, names, rows = X.X, X.var_names.tolist(), X.obs_names
        codes, labels = encode_labels(np.zeros(len(rows)) if data.y is None else data.y, X, len(rows))
    else:
        matrix, names, codes, labels = labelled_rows(X, data.y)
        rows = pd.RangeIndex(1, len(codes) + 1) if isinstance(X, dict) else X.index
    counts, sizes = options.get("counts", "auto"), data.library_size
    raw = raw_counts(matrix) if counts else None
    ranked = matrix if raw is None else raw
    depths = library_sizes(ranked) if counts is True or raw is not None else None
    if fit is None:
        chosen = set(most_variable(ranked, [*map(str, names)], codes, top, None, depths))
    else:
        chosen = set(NameIndex(names, "variable").several([*fit.nodes, *fit.left_out]))
    if options.get("targets") is not None:
        aims = named_targets(options["targets"], options.get("control"), labels, names)
        targeted = {name for own in aims for name in own or ()}
        chosen |= {column for column, name in enumerate(names) if name in targeted}
    columns = sorted(chosen)
    changes: dict[str, Any] = {
        "X": pd.DataFrame(read_columns(matrix, columns), rows, [names[j] for j in columns], copy=False),
        "y": pd.Categorical.from_codes(codes, pd.Index(labels)) if isinstance(X, dict) else data.y,
        "library_size": depths if sizes is None else sizes,
        "notes": (
            *data.notes,
            f"Kept {len(columns):,} of {len(names):,} variables, by variance within groups.",
        ),
    }
    return replace(data, **changes)
