"""From what r_bridge/R/data.R sends to what the estimators take."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import pcalg_joint
from pcalg_joint.errors import InputError, PcalgJointWarning, warn_user


def table(parts: dict[str, Any]) -> pd.DataFrame:
    """A numeric matrix, which is not copied, or a list of columns."""
    if "values" in parts:
        return pd.DataFrame(parts["values"], columns=parts["names"], copy=False)
    frame = pd.DataFrame(dict(enumerate(map(_column, parts["columns"]))))
    frame.index += 1  # messages name rows as R counts them
    return frame.set_axis(parts["names"], axis="columns")


def _column(parts: Any) -> Any:
    if not isinstance(parts, dict):
        return parts
    return pd.Categorical.from_codes(np.nan_to_num(parts["codes"]).astype(int) - 1, parts["levels"])


def source(paths: Any) -> Any:
    """One path, or one for each group."""
    return paths[0] if isinstance(paths, list) and len(paths) == 1 else paths


def data_and_settings(data: dict[str, Any], raw: Any) -> tuple[Any, Any, dict[str, Any]]:
    """X, y, and the keyword arguments of an estimator or score."""
    X, y, covariates = _data(data)
    options = settings(raw)
    names = list(next(iter(X.values()), ()) if isinstance(X, dict) else X)
    if isinstance(options.get("targets"), str):
        options["targets"] = pcalg_joint.read_targets(options["targets"], known=names)
    elif options.get("targets") is not None:
        options["targets"] = {label: _named(own, names) for label, own in options["targets"].items()}
    if isinstance(options.get("order"), str):
        options["order"] = pcalg_joint.read_names(options["order"], known=names)
    elif options.get("order") is not None:
        options["order"] = _named(options["order"], names)
    if isinstance(options.get("knowledge"), str):
        options["knowledge"] = pcalg_joint.read_knowledge(options["knowledge"])
    elif isinstance(options.get("knowledge"), dict):
        options["knowledge"] = pcalg_joint.Knowledge(**options["knowledge"])
    if covariates is not None:
        checks = {name: options[name] for name in ("missing", "targets") if name in options}
        X, y = pcalg_joint.adjust_covariates(X, y, covariates=covariates, **checks), None
    return X, y, options


def settings(raw: Any) -> dict[str, Any]:
    """R writes 3 as a double. Whole numbers become integers, and 2.5 stays for the setting to refuse."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in dict(raw).items()
    }


def _data(data: dict[str, Any]) -> tuple[Any, Any, Any]:
    y = _column(data["group"]) if "group" in data else data.get("group_column")
    covariates = table(data["covariates"]) if "covariates" in data else data.get("covariate_names")
    if "tables" in data:
        return dict(zip(data["labels"], map(table, data["tables"]), strict=True)), y, covariates
    if "table" in data:
        return table(data["table"]), y, covariates
    names = data.get("covariate_names", ())
    with warnings.catch_warnings(action="ignore", category=PcalgJointWarning):
        read = pcalg_joint.read_data(source(data["paths"]), data.get("group_column"), covariates=names)
    for note in read.notes:
        warn_user(note)
    return read.X, y if "group" in data else read.y, read.covariates if names else covariates


def _named(columns: list[Any], names: list[str]) -> list[Any]:
    """Turn column numbers, which count from 1, into names."""
    for column in columns:
        if not isinstance(column, str) and column not in range(1, len(names) + 1):
            raise InputError(f"{column:g} is not a column number from 1 to {len(names)}.")
    return [column if isinstance(column, str) else names[int(column) - 1] for column in columns]
