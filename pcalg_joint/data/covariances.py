"""Checking groups that are given as covariance matrices, without their samples."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.checks import check_sizes, in_group
from pcalg_joint.data.dependence import SPARE_FREEDOM, dependent_columns_error, dependent_sets
from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.tables import ONLY_GROUP, numeric_matrix, positions_by_name
from pcalg_joint.errors import InputError, listed

# What rounding a matrix to six digits can do to it.
_ROUNDING = 1e-5


def check_covariances(covariances: Any, sizes: Any) -> tuple[Groups, Floats]:
    """Groups that hold no samples, and their correlation matrices."""
    if not isinstance(covariances, Mapping):
        is_one = len(covariances) == 0 or isinstance(covariances, pd.DataFrame) or np.ndim(covariances[0]) < 2
        covariances = {ONLY_GROUP: covariances} if is_one else dict(enumerate(covariances))
    labels = tuple(covariances)
    if isinstance(sizes, Mapping | pd.Series):
        sizes = [sizes.get(label, np.nan) for label in labels]
    counts: np.ndarray = np.atleast_1d(np.asarray(sizes, np.float64))
    if not labels or counts.shape != (len(labels),) or (counts % 1 != 0).any():
        raise InputError(f"sizes must give a whole number of rows for each of the groups {listed(labels)}.")
    counts = counts.astype(np.int64)
    check_sizes(counts, labels)

    names = numeric_matrix(covariances[labels[0]])[1]
    matrices = np.stack([_aligned(covariances[label], names, in_group(label)) for label in labels])
    scales = np.stack(
        [_rescale(matrices[k], counts[k], names, in_group(label)) for k, label in enumerate(labels)]
    )
    offsets = np.concatenate([[0], np.cumsum(counts)])
    no_samples = np.empty((len(names), 0))
    return Groups(names, labels, no_samples, offsets, np.zeros_like(scales), scales, offsets[:0]), matrices


def _aligned(matrix: Any, names: Sequence[Hashable], where: str) -> Floats:
    values, own = numeric_matrix(matrix)
    if values.shape[0] != values.shape[1] or not values.size:
        raise InputError(f"The covariance matrix{where} must be square; its shape is {values.shape}.")
    rows = columns = positions_by_name(own, names, f"the matrix{where}")
    if isinstance(matrix, pd.DataFrame) and not isinstance(matrix.index, pd.RangeIndex):
        rows = positions_by_name(matrix.index.tolist(), names, f"the index of the matrix{where}")
    return values[np.ix_(rows, columns)].astype(np.float64)


def _rescale(matrix: Floats, size: int, names: Sequence[Hashable], where: str) -> Floats:
    """Turn a covariance matrix into correlations in place, and return the standard deviations."""
    unusable = ~np.isfinite(matrix).all(axis=0) | ~(matrix.diagonal() > 0)
    if unusable.any():
        faulty = listed(names[column] for column in np.flatnonzero(unusable).tolist())
        raise InputError(f"The covariance matrix{where} has a missing value or no variance for {faulty}.")
    scales = np.sqrt(matrix.diagonal())
    matrix /= np.outer(scales, scales)
    if np.abs(matrix - matrix.T).max() > _ROUNDING:
        raise InputError(f"The covariance matrix{where} is not symmetric.")
    matrix[:] = (matrix + matrix.T) / 2
    try:
        np.linalg.cholesky(matrix + _ROUNDING * np.sqrt(len(matrix)) * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        raise InputError(f"The covariance matrix{where} is not positive semi-definite.") from None
    if size > len(names) + SPARE_FREEDOM and (sets := dependent_sets(matrix)):
        raise dependent_columns_error([[names[index] for index in found] for found in sets], where)
    return scales
