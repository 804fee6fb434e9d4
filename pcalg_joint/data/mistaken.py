"""Tables that hold numbers, but not a separate sample in each row."""

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.tables import LabelledRows
from pcalg_joint.errors import InputError

_ROWS_COMPARED, _COPIES_TRIED = 2000, 9
# In log units. Two rows agree by chance in about one table of a thousand.
_SURPRISE = 7


def check_not_a_matrix(table: LabelledRows, groups: Groups) -> None:
    """Refuse a correlation or covariance matrix that is given as a group's samples."""
    for group in np.flatnonzero(groups.sizes == len(groups.names)):
        rows = groups.rows[groups.offsets[group] : groups.offsets[group + 1]]
        # Samples fail on the first row, and are not copied.
        if _is_mirrored(table, rows, slice(1)) and _is_mirrored(table, rows, slice(None)):
            raise InputError(
                "X is square and symmetric: a correlation or covariance matrix, not samples. Give the "
                "samples, or use ges(JointBIC.from_covariances(matrices, sizes))."
            )


def _is_mirrored(table: LabelledRows, rows: Indices, some: slice) -> bool:
    across, down = table.values[rows[some]].astype(float), table.values[rows, some].astype(float)
    return np.allclose(across, down.T, rtol=1e-4, atol=0, equal_nan=True)


def check_no_shared_rows(table: LabelledRows, groups: Groups) -> None:
    """Refuse rows that stand in two groups, unless their values are so common that chance explains it."""
    if len(groups.labels) < 2:
        return
    weights = np.random.default_rng(0).uniform(1, 2, len(groups.names))
    # A matrix product may round two equal rows differently. A sum along each row does not.
    keys = np.einsum("ij,j->i", table.values, weights / np.fmax(groups.pooled_scales, 1e-300))
    if np.isnan(keys).any():
        keys = np.einsum("ij,j->i", np.nan_to_num(table.values), weights)
    codes, distinct = pd.factorize(keys[groups.rows])
    if len(distinct) == len(codes):
        return
    by_key = pd.Series(groups.group_of_rows).groupby(codes).agg(["min", "max", "size"])
    shared = by_key[by_key["min"] < by_key["max"]]
    others = table.values[groups.rows[:: 1 + len(codes) // _ROWS_COMPARED]].astype(float)
    lowest, highest = np.fmin.reduce(others), np.fmax.reduce(others)
    copies = []
    for code in shared["size"].nsmallest(_COPIES_TRIED).index:
        rows = groups.rows[codes == code]
        first, last = table.values[rows[[0, -1]]].astype(float)
        # Zeros and yes/no values can agree in many columns for one reason, so they do not count.
        is_telling = (first > lowest) & (first < highest) & (first != 0)
        counts = np.maximum((others == first).sum(axis=0), 1)[is_telling]
        is_surprising = np.log(len(others) / counts).sum() > 2 * np.log(len(codes)) + _SURPRISE
        if is_surprising and np.array_equal(first, last, equal_nan=True):
            copies.append(rows[[0, -1]])
    if 2 * len(copies) > min(len(shared), _COPIES_TRIED):
        one, other = (table.labels[table.codes[row]] for row in copies[0])
        raise InputError(
            f"{len(shared):,} row(s) stand in two groups: row {copies[0][0] + 1} in {one!r} is the same as "
            f"row {copies[0][1] + 1} in {other!r}. A sample belongs to one group; leave out the copies."
        )
