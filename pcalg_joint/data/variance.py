"""Ranking variables by how much they vary within groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.matrices import is_sparse, part_of, row_blocks
from pcalg_joint.data.tables import rows_by_group
from pcalg_joint.data.transforms import LOGARITHMS
from pcalg_joint.errors import InputError

# A sum of squared deviations this far below the sum of squares is rounding error.
_ROUNDING = 1e-12


def most_variable(
    matrix: Any,
    names: Sequence[str],
    codes: np.ndarray,
    top: int,
    transform: str | None,
    library_sizes: np.ndarray | None = None,
) -> list[int]:
    """The ``top`` columns that vary most within groups. Ties go by name.

    Every group is centred before a fit, so a difference of means is not counted. With ``library_sizes`` the
    values are counts, and neither depth nor counting noise is counted. A column that varies in no group, or
    lies outside the domain of the ``transform``, is passed over.
    """
    sparse = is_sparse(matrix)
    if sparse and transform == "log":
        raise InputError("The transform 'log' is undefined on a sparse matrix's zeros. Use 'log1p'.")
    with np.errstate(all="ignore"):
        if sparse or (library_sizes is not None and transform != "log"):
            spread, noise = _sparse_spread(matrix, codes, transform, library_sizes)
        else:
            groups = [rows for rows in rows_by_group(codes) if codes[rows[0]] >= 0]
            spread = sum((_dense_spread(matrix, rows, transform) for rows in groups), np.zeros(len(names)))
            noise = np.zeros(len(names))
    candidates = np.flatnonzero(np.isfinite(spread) & (spread > 0))
    if not len(candidates):
        raise InputError(
            "No variable varies within a group" + (f" after {transform!r}." if transform else ".")
        )
    # Single precision, so that the order of summation does not break ties.
    sizes = (spread - noise).astype(np.float32)
    return sorted(candidates.tolist(), key=lambda i: (-sizes[i], names[i]))[:top]


def _logged(values: np.ndarray, transform: str | None) -> np.ndarray:
    """The values on the scale whose variance counts; infinite where the logarithm is undefined."""
    values = np.asarray(values, dtype=float)
    if transform not in LOGARITHMS:
        return values
    function, bound = LOGARITHMS[transform]
    return function(np.maximum(values, bound))


def _dense_spread(matrix: Any, rows: np.ndarray, transform: str | None) -> np.ndarray:
    """Each column's sum of squared deviations over ``rows``, as if its missing values were like the rest."""
    group = part_of(matrix, rows, range(matrix.shape[1]))
    origin = np.nan_to_num(_logged(group[:1], transform))  # keeps a large mean from swamping the sums
    counts, sums, squares = np.zeros((3, matrix.shape[1]))
    for block in row_blocks(group):
        values = _logged(group[block], transform) - origin
        missing = np.isnan(values)
        values[missing] = 0
        counts += len(values) - missing.sum(axis=0)
        sums += values.sum(axis=0)
        squares += np.einsum("ij,ij->j", values, values)
    counts = counts.clip(1)
    return _deviations(squares, sums * sums / counts) * len(rows) / counts


def _sparse_spread(
    matrix: Any, codes: np.ndarray, transform: str | None, library_sizes: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum of squared deviations from its groups' means, and the part that is counting noise.

    Counts y are taken as f(y) = log(1 + y / depth). If y is Poisson, y (f(y) - f(y - 1))² has about the mean
    Var f(y), at any level and depth: a tenth more at worst.
    """
    n_groups, width = int(codes.max()) + 1, matrix.shape[1]
    check_memory(8.0 * n_groups * width, f"Ranking {width:,} variables in {n_groups:,} groups")
    sums, squares, noise = np.zeros(n_groups * width), np.zeros(width), np.zeros(width)
    if library_sizes is not None:
        units = np.where(library_sizes > 0, np.nanmean(library_sizes) / library_sizes, 0).astype(np.float32)
    for rows in row_blocks(matrix):
        block = scipy.sparse.csr_array(matrix[rows])
        lengths, columns = np.diff(block.indptr), block.indices.astype(np.intp)
        stored = block.data
        if (codes[rows] < 0).any() or np.isnan(stored.sum()):
            stored = np.where(np.repeat(codes[rows] >= 0, lengths) & ~np.isnan(stored), stored, 0)
        if library_sizes is None:
            values = _logged(stored, transform)
        else:
            # Logarithms in single precision take a fifth of the time, and rank the genes alike.
            stored, unit = stored.astype(np.float32, copy=False), np.repeat(units[rows], lengths)
            values = np.log(1 + stored * unit)
            step = values - np.log(1 + np.maximum(stored - 1, 0) * unit)
            noise += np.bincount(columns, stored * step * step, width)
            values = values.astype(float)
        squares += np.bincount(columns, values * values, width)
        np.add.at(sums, np.repeat(codes[rows].clip(0) * width, lengths) + columns, values)
    sizes = np.bincount(codes[codes >= 0], minlength=n_groups).clip(1)
    return _deviations(squares, (1 / sizes) @ np.square(sums, out=sums).reshape(n_groups, width)), noise


def _deviations(squares: np.ndarray, of_means: np.ndarray) -> np.ndarray:
    return np.where(squares - of_means <= _ROUNDING * squares, 0.0, squares - of_means)
