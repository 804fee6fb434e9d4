"""Vectors, tables and matrices on their way from R (r_bridge/R/tables.R) and to it (r_bridge/R/python.R)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcalg_joint.rsession.classes import r_names

Object = dict[str, Any]


@dataclass
class Experiment:
    """A matrix with its sample data. It has what the package reads of an AnnData, and needs no anndata."""

    X: Any
    obs: pd.DataFrame
    var: pd.DataFrame
    layers: dict[str, Any] = field(default_factory=dict)
    uns: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.obs), len(self.var)

    @property
    def obs_names(self) -> pd.Index:
        return self.obs.index

    @property
    def var_names(self) -> pd.Index:
        return self.var.index


def from_r(parts: Any) -> Any:
    """The Series, DataFrame, Experiment or dict of tables that R described. Text stays as it is."""
    if not isinstance(parts, dict):
        return parts
    match parts["kind"]:
        case "column":
            return pd.Series(_cells(parts), _rows(parts))
        case "matrix":
            return pd.DataFrame(parts["values"], _rows(parts), _names(parts["names"]), copy=False)
        case "frame":
            cells = pd.DataFrame(dict(enumerate(map(_cells, parts["columns"]))), _rows(parts))
            return cells.set_axis(_names(parts["names"]), axis="columns")
        case "experiment":
            obs, var = from_r(parts["samples"]), pd.DataFrame(index=_names(parts["names"]))
            return Experiment(_turned(parts["values"], (len(obs), len(var))), obs, var)
    return {label: from_r(one) for label, one in zip(parts["labels"], parts["tables"], strict=True)}


def _names(names: Any) -> pd.Index:
    return pd.Index([names] if isinstance(names, str) else names)


def _rows(parts: Object) -> pd.Index:
    """Rows without names are counted from 1, so that messages and results name them as R does."""
    return pd.RangeIndex(1, parts["n_rows"] + 1) if parts["rows"] is None else _names(parts["rows"])


def _cells(parts: Object) -> Any:
    if "levels" not in parts:
        return parts["values"]
    codes = np.nan_to_num(parts["values"]).astype(int) - 1
    return pd.Categorical.from_codes(codes, parts["levels"], parts["ordered"])


def _turned(values: Any, shape: tuple[int, int]) -> Any:
    """R stores genes by samples column after column, which is samples by genes row after row."""
    if isinstance(values, dict):
        return csr_array((values["x"], values["i"], values["p"]), shape)
    return values.T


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


def named_array(table: pd.DataFrame | pd.Series) -> Object:
    """A matrix with its row and column names, or a named vector."""
    return {"values": table.to_numpy(float), "dimnames": [r_names(axis.tolist()) for axis in table.axes]}
