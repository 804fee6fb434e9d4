"""Transforms that bring measurements closer to the Gaussian model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pcalg_joint.data.identifiers import screened
from pcalg_joint.data.tables import encode_labels, rows_by_group
from pcalg_joint.errors import InputError, listed
from pcalg_joint.settings import check_choice

# Each logarithm, with the value at and below which it is undefined.
LOGARITHMS = {"log": (np.log, 0.0), "log1p": (np.log1p, -1.0)}
METHODS = (*LOGARITHMS, "rank-normal", "pooled-rank-normal")
_COLUMNS_SEEN = 200
_STRONG_SKEW = 1.5
# Logged counts of mostly zeros are skewed too, but stay below this.
_HIGHEST_LOGGED = 20


def transform(X: Any, method: str, y: Any = None) -> pd.DataFrame:
    """Transform every variable. Missing values stay missing.

    Parameters
    ----------
    X : DataFrame or array
        A row per sample.
    method : {"log", "log1p", "rank-normal", "pooled-rank-normal"}
        ``"log"`` suits intensities, and ``"log1p"``, log(1 + x), suits counts. ``"rank-normal"`` replaces
        each value by the normal quantile of its rank within its group; ties share their mean rank.
        ``"pooled-rank-normal"`` ranks all rows together. It keeps one scale for all groups, which
        interventions and comparisons of weights need.
    y : array, optional
        Each row's group.

    Examples
    --------
    >>> transform(pd.DataFrame({"A": [1.0, 10.0, 1000.0]}), "rank-normal").round(2)["A"].tolist()
    [-0.97, 0.0, 0.97]
    """
    check_choice("method", method, METHODS)
    table = pd.DataFrame(X)
    text = [name for name, dtype in table.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
    if text:
        raise InputError(
            f"Only numbers can be transformed, but these columns hold other things: {listed(text)}."
        )
    values = table.to_numpy(dtype=float, na_value=np.nan)
    if method in LOGARITHMS:
        values = _logarithm(values, method, table.columns)
    else:
        pooled = y is None or method == "pooled-rank-normal"
        codes = np.zeros(len(values), dtype=int) if pooled else encode_labels(y, X, len(values))[0]
        values = _normal_scores(values, codes)
    return pd.DataFrame(values, index=table.index, columns=table.columns, copy=False)


def _logarithm(values: np.ndarray, method: str, names: pd.Index) -> np.ndarray:
    function, bound = LOGARITHMS[method]
    undefined = np.asarray((values <= bound).any(axis=0))
    if undefined.any():
        lowest = np.nanmin(values[:, undefined])
        hint = "For counts with zeros, use 'log1p'." if lowest == 0 else "Are the values logarithms already?"
        raise InputError(
            f"The transform {method!r} needs values above {bound:g}, but {listed(names[undefined])} go down "
            f"to {lowest:g}. {hint}"
        )
    return function(values)


def _normal_scores(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    scores = np.empty_like(values)
    for rows in rows_by_group(codes):
        block = values[rows]
        ranks = pd.DataFrame(block).rank().to_numpy()
        # An infinity stays one, so that it is reported and not passed off as the largest value.
        scores[rows] = np.where(np.isinf(block), block, ndtri((ranks - 0.5) / (~np.isnan(block)).sum(axis=0)))
    return scores


def suggested_log(values: np.ndarray) -> str | None:
    """The logarithm that suits a table whose typical column has a long tail of high values, if it is one."""
    seen = screened(values)[:, :: 1 + values.shape[1] // _COLUMNS_SEEN]
    if not (seen.min() >= 0 and _HIGHEST_LOGGED < seen.max() < np.inf):
        return None
    centred = seen - seen.mean(axis=0)
    is_skewed = (centred**3).mean(axis=0) > _STRONG_SKEW * centred.std(axis=0) ** 3
    return None if is_skewed.mean() <= 0.5 else "log" if values.min() > 0 else "log1p"
