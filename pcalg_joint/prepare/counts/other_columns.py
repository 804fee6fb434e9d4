"""Columns beside the genes, such as age or a mutation. They are not counts, and are left as they are."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtrc

from pcalg_joint.data.count_forms import Form
from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.library_sizes import LARGEST_LOG

# Above this mean, counting noise hides neither a gene's growth with depth nor that 0 and 1 are no counts.
_MANY_COUNTS = 10
# A gene with this mean would have had a count of 2 or more in this many rows.
_TWOS_DUE = 7
# A gene grows in proportion to depth. A slope under a quarter of that, by many standard errors, is no gene's.
_LEAST_SLOPE, _STANDARD_ERRORS = 0.25, 4
# Counts vary at least as much as their mean. This many rows are enough to show that grades vary far less.
_LEAST_DISPERSION, _ROWS_FOR_DISPERSION = 0.4, 40
# A gene may be lowest in the largest cells. Its skewness is still that of counts: this many times its
# coefficient of variation, or more.
_LEAST_SKEW = 1.0


def are_not_genes(groups: Groups, base: float | None) -> NDArray[np.bool_]:
    """Which columns of counts, or of their logarithms to a ``base``, behave as no gene does."""
    weights, n_rows = groups.sizes / groups.sizes.sum(), groups.sizes.sum()
    mean, spread = weights @ groups.means, groups.pooled_scales
    one = 1.0 if base is None else np.log(2) / np.log(base)
    is_high = mean > (_MANY_COUNTS if base is None else np.log1p(_MANY_COUNTS) / np.log(base))
    are_two_values = np.isclose(groups.scales**2, groups.means * (one - groups.means), atol=1e-6).all(axis=0)
    is_yes_no = are_two_values & (
        (n_rows * pdtrc(1, mean.clip(0) / one) > _TWOS_DUE) | (is_high.mean() > 0.5)
    )
    is_other = is_yes_no
    if base is None and n_rows >= _ROWS_FOR_DISPERSION:
        is_other = is_other | (spread**2 < _LEAST_DISPERSION * mean)
    if groups.library_sizes is not None:
        relative = spread * np.log(base) if base else spread / np.maximum(mean, 1)
        is_other[is_high] |= _ignore_depth(groups, groups.library_sizes, is_high, relative[is_high])
        for column in np.flatnonzero(is_other & is_high).tolist():
            is_other[column] = not _has_shape_of_counts(groups, column, base)
    return is_other & (spread > 0)


def _has_shape_of_counts(groups: Groups, column: int, base: float | None) -> bool:
    group = groups.group_of_rows
    values = groups.columns[column] * groups.scales[group, column] + groups.means[group, column]
    values = values[~np.isnan(values)]
    if base is not None:
        values = Form(base).unlogged(np.minimum(values, LARGEST_LOG))
        if np.median(np.abs(values - np.rint(values))) > 0.05:
            return False
    mean, variance = values.mean(), values.var()
    return bool(variance > mean and np.mean((values - mean) ** 3) > _LEAST_SKEW * variance**2 / mean)


def _ignore_depth(
    groups: Groups, sizes: Floats, chosen: NDArray[np.bool_], relative: Floats
) -> NDArray[np.bool_]:
    """``relative`` is the standard deviation of each chosen column's logarithm."""
    parts = np.split(np.log(np.where(sizes > 0, sizes, np.median(sizes) or 1)), groups.offsets[1:-1])
    depth = np.concatenate([own - own.mean() for own in parts])
    sums = np.array([np.nan_to_num(groups.columns[column]) @ depth for column in np.flatnonzero(chosen)])
    squares = depth @ depth
    is_clear = squares - relative * sums > _STANDARD_ERRORS * relative * np.sqrt(squares)
    return is_clear & (relative * np.abs(sums) < _LEAST_SLOPE * squares) & (squares > 1e-9)
