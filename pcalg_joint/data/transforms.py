"""Transforms that bring measurements closer to the Gaussian model."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.special import ndtri

from pcalg_joint.data.identifiers import is_whole, screened
from pcalg_joint.data.library_sizes import logged_counts_base
from pcalg_joint.data.tables import encode_labels, numeric_matrix, rows_by_group
from pcalg_joint.errors import InputError, listed, unknown_name, warn_user
from pcalg_joint.settings import check_choice

# Each logarithm, with the value at and below which it is undefined.
LOGARITHMS = {"log": (np.log, 0.0), "log1p": (np.log1p, -1.0)}
METHODS = (*LOGARITHMS, "rank-normal", "pooled-rank-normal")
_COLUMNS_SEEN = 200
_STRONG_SKEW = 1.5
# Logged counts of mostly zeros are skewed too, but stay below this.
_HIGHEST_LOGGED = 20
_ROWS_SEEN = 100
ALREADY_LOGGED = "The AnnData holds logarithms already, so they are not taken again."


def transform(X: Any, method: str, y: Any = None) -> pd.DataFrame:
    """Transform every variable. Missing values stay missing.

    Parameters
    ----------
    X : DataFrame, array or AnnData
        A row per sample. An AnnData that holds logarithms is not logged again.
    method : {"log", "log1p", "rank-normal", "pooled-rank-normal"}
        ``"log"`` suits intensities, and ``"log1p"``, log(1 + x), suits counts. ``"rank-normal"`` replaces
        each value by the normal quantile of its rank within its group; ties share their mean rank.
        ``"pooled-rank-normal"`` ranks all rows together. It keeps one scale for all groups, which
        interventions and comparisons of weights need.
    y : array or str, optional
        Each row's group, or the column of an AnnData's ``obs`` that holds it.

    Examples
    --------
    >>> transform(pd.DataFrame({"A": [1.0, 10.0, 1000.0]}), "rank-normal").round(2)["A"].tolist()
    [-0.97, 0.0, 0.97]
    """
    check_choice("method", method, METHODS)
    if hasattr(X, "var_names"):
        table = pd.DataFrame(numeric_matrix(X)[0], X.obs_names, X.var_names, dtype=float)
        if method in LOGARITHMS and holds_logarithms(X.X, "log1p" in X.uns):
            warn_user(ALREADY_LOGGED)
            return table
        if isinstance(y, str) and y not in X.obs:
            raise unknown_name(y, X.obs, "group column")
        return transform(table, method, X.obs[y] if isinstance(y, str) else y)
    table = pd.DataFrame(X)
    text = [name for name, dtype in table.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
    if text:
        raise InputError(
            f"Only numbers can be transformed, but these columns hold other things: {listed(text)}."
        )
    values = table.to_numpy(dtype=float, na_value=np.nan)
    if method in LOGARITHMS:
        values = logarithm(values, method, table.columns)
    else:
        pooled = y is None or method == "pooled-rank-normal"
        codes = np.zeros(len(values), dtype=int) if pooled else encode_labels(y, X, len(values))[0]
        values = _normal_scores(values, codes)
    return pd.DataFrame(values, index=table.index, columns=table.columns, copy=False)


def holds_logarithms(matrix: Any, is_marked: bool) -> bool:
    """Whether an AnnData's matrix is logged: scanpy has marked it, or undoing that gives cells one total.

    The mark stays when a layer of counts is put back, so the values must agree with it.
    """
    rows = matrix[:_ROWS_SEEN]
    seen = np.nan_to_num(rows.toarray() if scipy.sparse.issparse(rows) else np.asarray(rows)).astype(float)
    if is_whole(seen).all() or (seen.min() >= 0 and seen.max() > _HIGHEST_LOGGED):
        return False
    if is_marked or seen.min() < 0:
        return is_marked
    totals = [np.expm1(seen * np.log(base)).sum(axis=1) for base in (np.e, 2)]
    return any(np.ptp(own[own > 0]) < 1e-3 * own.max() for own in totals) or bool(logged_counts_base(seen))


def logarithm(values: np.ndarray, method: str, names: pd.Index, out: np.ndarray | None = None) -> np.ndarray:
    """One of the `LOGARITHMS`, or an error that names the variables outside its domain."""
    function, bound = LOGARITHMS[method]
    undefined = np.asarray(np.fmin.reduce(values, initial=np.inf) <= bound)
    # A yes/no variable is the same on any scale.
    odd, yes_no = values[:, undefined], np.zeros(len(names), bool)
    yes_no[undefined] = (np.isin(odd, (0, 1)) | np.isnan(odd)).all(axis=0) & (odd == 1).any(axis=0)
    undefined &= ~yes_no
    if undefined.any():
        lowest = np.nanmin(values[:, undefined])
        hint = "For counts with zeros, use 'log1p'." if lowest == 0 else "Are the values logarithms already?"
        raise InputError(
            f"The transform {method!r} needs values above {bound:g}, but {listed(names[undefined])} go down "
            f"to {lowest:g}. {hint}"
        )
    if yes_no.any():
        return function(values, out=values.copy(), where=~yes_no)
    return function(values, out=out)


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
