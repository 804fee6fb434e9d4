"""Choosing columns of a large array, sparse matrix or HDF5 dataset, a block at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from pcalg_joint.data.tables import rows_by_group
from pcalg_joint.data.transforms import LOGARITHMS
from pcalg_joint.errors import InputError

_CELLS_AT_ONCE = 1 << 22
# A sum of squared deviations this far below the sum of squares is rounding error.
_ROUNDING = 1e-12


def read_columns(matrix: Any, columns: Sequence[int]) -> np.ndarray:
    """The given columns as a dense array of floats."""
    if scipy.sparse.issparse(matrix):
        return matrix[:, columns].astype(float).toarray()
    if isinstance(matrix, np.ndarray):
        everything = np.array_equal(columns, np.arange(matrix.shape[1]))
        return np.asarray(matrix if everything else matrix[:, columns], dtype=float)
    values = np.empty((matrix.shape[0], len(columns)))
    for rows in _blocks(np.arange(len(values)), matrix.shape[1]):
        values[rows] = matrix[rows[0] : rows[-1] + 1][:, columns]
    return values


def most_variable(
    matrix: Any,
    columns: Sequence[int],
    names: Sequence[str],
    codes: np.ndarray,
    top: int,
    transform: str | None,
) -> list[int]:
    """The positions in ``columns`` of the ``top`` that vary most within groups. Ties go by name.

    Every group is centred before a fit, so a difference of means is not counted. A column that is constant
    in some group, or outside the domain of the ``transform``, cannot be fitted and is passed over.
    """
    if scipy.sparse.issparse(matrix):
        if transform == "log":
            raise InputError("The transform 'log' is undefined on a sparse matrix's zeros. Use 'log1p'.")
        matrix = scipy.sparse.csr_array(matrix)
    spread = _sparse_spread if scipy.sparse.issparse(matrix) else _dense_spread
    total, usable = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1], dtype=bool)
    with np.errstate(all="ignore"):
        for rows in rows_by_group(codes):
            if codes[rows[0]] >= 0 and len(rows) > 1:
                squares = spread(matrix, rows, transform)
                usable &= np.isfinite(squares) & (squares > 0)
                total += squares
    candidates = np.flatnonzero(usable[columns])
    if not len(candidates):
        raise InputError(
            "No variable varies within every group" + (f" after {transform!r}." if transform else ".")
        )
    # Single precision, so that the order of summation does not break ties.
    sizes = total[columns].astype(np.float32)
    return sorted(candidates.tolist(), key=lambda i: (-sizes[i], names[i]))[:top]


def _blocks(rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
    step = max(1, _CELLS_AT_ONCE // max(1, width))
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _logged(values: np.ndarray, transform: str | None) -> np.ndarray:
    """The values on the scale whose variance counts; infinite where the logarithm is undefined."""
    values = np.asarray(values, dtype=float)
    if transform not in LOGARITHMS:
        return values
    function, bound = LOGARITHMS[transform]
    return function(np.maximum(values, bound))


def _dense_spread(matrix: Any, rows: np.ndarray, transform: str | None) -> np.ndarray:
    """Each column's sum of squared deviations over ``rows``, as if its missing values were like the rest."""
    origin = np.nan_to_num(_logged(matrix[rows[0]], transform))  # keeps a large mean from swamping the sums
    counts, sums, squares = np.zeros((3, matrix.shape[1]))
    for block in _blocks(rows, matrix.shape[1]):
        values = _logged(matrix[block], transform) - origin
        missing = np.isnan(values)
        values[missing] = 0
        counts += len(block) - missing.sum(axis=0)
        sums += values.sum(axis=0)
        squares += np.einsum("ij,ij->j", values, values)
    return _deviations(counts, sums, squares) * len(rows) / counts


def _sparse_spread(matrix: Any, rows: np.ndarray, transform: str | None) -> np.ndarray:
    sums, squares = np.zeros((2, matrix.shape[1]))
    for block in _blocks(rows, matrix.nnz // matrix.shape[0]):
        stored = matrix[block]
        values = _logged(stored.data, transform)
        sums += np.bincount(stored.indices, values, len(sums))
        squares += np.bincount(stored.indices, values * values, len(sums))
    return _deviations(len(rows), sums, squares)


def _deviations(counts: np.ndarray | int, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    deviations = squares - sums * sums / counts
    return np.where(deviations > _ROUNDING * squares, deviations, 0.0)
