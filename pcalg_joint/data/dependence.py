"""Finding columns that are exact linear functions of others, where a likelihood has no maximum.

A copy or a total is a mistake in the table, and is refused. A dependence among many columns is what an
adjustment leaves, such as taking out principal components, and the fit allows for it.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular

from pcalg_joint.data.groups import Floats, Groups, Indices, mean_products
from pcalg_joint.errors import DependentColumnsError, listed

# A fit that leaves less than this share of a variance is exact, even in data rounded to six digits.
EXACT_FIT = 1e-10
# With fewer degrees of freedom to spare, such a fit can be chance.
SPARE_FREEDOM = 3
# A fit this close may be an exact one that rounding has blurred.
_ROUNDED_FIT = 1e-4
_FEWEST_GAPS = 10
# As a multiple of the residual's standard deviation.
_NEGLIGIBLE_COEFFICIENT = 10
_MOST_REPORTED = 3
# Factorising a larger matrix would take longer than the search.
_MOST_FACTORISED, _MOST_POOLED = 3000, 1000
# No adjustment ties fewer columns than this together, or is made in a table of fewer variables.
_FEWEST_TIED, _FEWEST_ADJUSTED = 5, 11
# Proportions and percentages.
_WHOLES = (1, 100)


def dependent_columns_error(sets: Sequence[Sequence[Hashable]], where: str) -> DependentColumnsError:
    """The error for sets of dependent columns."""
    described = "; ".join(listed(names, most=20) for names in sets[:_MOST_REPORTED])
    more = f" (and {len(sets) - _MOST_REPORTED} more sets)" if len(sets) > _MOST_REPORTED else ""
    return DependentColumnsError(
        f"These columns are linearly dependent{where}: {described}{more}. One is a copy or a weighted sum "
        "of the others, as in rows with a fixed total. Leave out one column of each set."
    )


def check_independent(
    block: Floats,
    scales: Floats,
    freedom: int,
    names: Sequence[Hashable],
    where: str,
    correlation: Floats | None = None,
    means: Floats | None = None,
    may_be_adjusted: bool = False,
) -> None:
    """Refuse dependent rows of the standardised ``block``, or if it ``may_be_adjusted`` only the mistakes.

    With too few samples every variable depends on the others. Then, and for thousands of variables, only
    copies and proportions are found here, and the search reports any other exact fit that it meets.
    """
    if freedom <= SPARE_FREEDOM:
        return
    is_small = len(names) < _FEWEST_ADJUSTED
    if _can_factorise(len(names), freedom):
        sums, _ = _constant_sums(mean_products(block) if correlation is None else correlation, block)
        refused = [own for own in sums if is_small or not may_be_adjusted or _is_mistake(own, scales)]
        sets = _members(refused) or (_copies(block) if len(sums) else [])
    else:
        sets = _copies(block)
    are_shares = means is not None and np.isclose(means.sum(), _WHOLES, rtol=1e-3).any()
    if not sets and (is_small or are_shares) and _has_fixed_total(block, scales):
        sets = [list(range(len(block)))]
    if sets:
        raise dependent_columns_error([[names[index] for index in found] for found in sets], where)


def freedom_of(block: Floats) -> int:
    """The degrees of freedom of centred samples. Those that are copies add none."""
    return len(np.unique((np.sqrt(np.arange(2.0, len(block) + 2)) @ block).round(9))) - 1


def dependent_sets(correlation: Floats) -> list[list[int]]:
    """For each variable that others determine, its position and theirs. Constants are passed over."""
    return _members(_constant_sums(correlation)[0])


def lost_directions(groups: Groups) -> Floats:
    """Orthonormal weights (K x p x r) of the sums of many variables that do not vary, padded with zeros."""
    own = [_lost_sums(groups, group, groups.block(group)) for group in range(len(groups.labels))]
    is_poolable = len(own) > 1 and len(groups.names) <= min(int(groups.worth.sum()), _MOST_POOLED)
    if is_poolable and any(sums is None for sums in own):
        # A table is adjusted as a whole, so all groups together show what one has too few rows to show.
        whole = groups.pooled()
        scales = np.where(whole.scales > 0, whole.scales, 1)
        uncentred = whole.columns + (groups.means / scales).T.repeat(groups.sizes, axis=1)
        if (shared := _lost_sums(whole, 0, uncentred)) is not None:
            in_units = shared / scales
            own = [in_units * groups.scales[k] if sums is None else sums for k, sums in enumerate(own)]
    nothing = np.empty((len(groups.names), 0))
    bases = [nothing if sums is None or not len(sums) else np.linalg.qr(sums.T)[0] for sums in own]
    width = max(basis.shape[1] for basis in bases)
    return np.stack([np.pad(basis, [(0, 0), (0, width - basis.shape[1])]) for basis in bases])


def _lost_sums(groups: Groups, group: int, values: Floats) -> Floats | None:
    """A row of weights for each sum that an adjustment has fixed, or None if the rows are too few to tell.

    ``values`` are the samples on the same scale, still on the grid that they were rounded to.
    """
    size, block = len(groups.names), groups.block(group)
    if size < _FEWEST_ADJUSTED or not _can_factorise(size, min(groups.worth[group] - 1, freedom_of(block))):
        return None
    stored = groups.correlations
    rough, sums = _constant_sums(mean_products(block) if stored is None else stored[group], values)
    return sums[[not _is_mistake(own, groups.scales[group]) for own in rough]]


def spanned_rows(groups: Groups) -> Indices:
    """The most rows that each group can be worth. In a wide table, an adjustment shows as dependent rows."""
    rows, size = groups.sizes, (groups.scales > 0).sum(axis=1)
    for group in np.flatnonzero(_is_wide(rows, size)).tolist():
        rows[group] = 1 + _rank(groups.block(group))
    if len(rows) > 1 and _is_wide(groups.sizes.sum(keepdims=True), size).all():
        # An adjustment of the whole table ties the rows of different groups together.
        share = _rank(groups.pooled().columns) / (rows - 1).sum()
        rows = 1 + np.rint((rows - 1) * min(share, 1)).astype(np.int64)
    return rows


def _is_wide(n_rows: Indices, n_variables: Indices) -> NDArray[np.bool_]:
    return n_rows <= np.minimum(n_variables / 2, _MOST_FACTORISED)


def _rank(block: Floats) -> int:
    products = mean_products(block.T)
    return int(lapack.dpstrf(products.T, tol=_ROUNDED_FIT * np.median(products.diagonal()))[2])


def _can_factorise(n_variables: int, freedom: int) -> bool:
    return n_variables <= min(freedom - SPARE_FREEDOM, _MOST_FACTORISED)


def _constant_sums(correlation: Floats, block: Floats | None = None) -> tuple[Floats, Floats]:
    """For each variable that others determine, a row of weights under which they all sum to zero.

    Given the samples, a fit also counts if it leaves no more than their rounding explains. The rows come
    twice: with the negligible weights set to zero, and as they are.
    """
    tolerance = EXACT_FIT if block is None else _ROUNDED_FIT
    factor, pivots, rank, _ = lapack.dpstrf(correlation.T, tol=tolerance, lower=True)
    if rank == len(correlation):
        return np.empty((0, rank)), np.empty((0, rank))
    kept, determined = pivots[:rank] - 1, pivots[rank:] - 1
    sums = np.zeros((len(determined), len(correlation)))
    sums[:, kept] = -solve_triangular(factor[:rank, :rank], factor[rank:, :rank].T, lower=True, trans="T").T
    sums[np.arange(len(sums)), determined] = 1
    left = correlation.diagonal()[determined] - np.square(factor[rank:, :rank]).sum(axis=1)
    if block is not None:
        rounding = np.array([_rounding_variance(variable) for variable in block])
        is_rounding = left <= 2 * sums**2 @ rounding
        if not (is_rounding & (left > EXACT_FIT)).any():
            return _constant_sums(correlation)
        is_rounding |= left <= EXACT_FIT
        sums, left = sums[is_rounding], left[is_rounding]
    is_involved = np.abs(sums) > np.sqrt(np.maximum(left, EXACT_FIT))[:, None] * _NEGLIGIBLE_COEFFICIENT
    is_tie = is_involved.sum(axis=1) > 1
    return (sums * is_involved)[is_tie], sums[is_tie]


def _members(sums: Sequence[Floats] | Floats) -> list[list[int]]:
    return sorted(np.flatnonzero(own).tolist() for own in sums)


def _is_mistake(weights: Floats, scales: Floats) -> bool:
    """Whether a constant sum ties only a few columns, or makes one the total or the mean of others."""
    in_units = np.sort(weights[weights != 0] / scales[weights != 0])
    if len(in_units) < _FEWEST_TIED:
        return True
    parts = in_units[1:] if in_units[1] > 0 else in_units[:-1]
    return bool(in_units[0] < 0 < in_units[-1] and np.allclose(parts, parts[0], rtol=0.01, atol=0))


def _rounding_variance(values: Floats) -> float:
    """The variance that rounding has added, if the values lie on a fine grid."""
    gaps = _gaps(values)
    if len(gaps) < _FEWEST_GAPS:
        return 0.0
    # Among few values no two may be neighbours on the grid, but two gaps will differ by one step.
    step = _gaps(np.append(gaps, 0)).min()
    steps = gaps / step
    return step**2 / 12 if np.allclose(steps, steps.round(), rtol=0, atol=0.01) else 0.0


def _gaps(values: Floats) -> Floats:
    gaps = np.diff(np.sort(values))
    return gaps[gaps > EXACT_FIT]


@lru_cache(64)
def _two_directions(n_samples: int) -> Floats:
    directions = np.random.default_rng(0).standard_normal((n_samples, 2))
    return directions / np.linalg.norm(directions, axis=0)


def _copies(block: Floats) -> list[list[int]]:
    # Copies project alike onto any direction, so sorting by one brings them close together.
    first, second = np.abs(block @ _two_directions(block.shape[1])).T
    order = np.argsort(first)
    tolerance = 10 * np.sqrt(EXACT_FIT)
    copies: list[list[int]] = []
    for gap in range(1, len(order)):
        left, right = order[:-gap], order[gap:]
        close = (first[right] - first[left] < tolerance) & (first[left] > 0)
        if copies or not close.any():
            break
        close &= np.abs(second[right] - second[left]) < tolerance
        for a, b in zip(left[close], right[close], strict=True):
            if 1 - (block[a] @ block[b] / block.shape[1]) ** 2 < EXACT_FIT:
                copies.append(sorted([a, b]))
    return sorted(copies)


def _has_fixed_total(block: Floats, scales: Floats) -> bool:
    scales = scales / (scales.max() or 1)
    totals = scales @ block
    variance = totals @ totals / len(totals) - (totals.sum() / len(totals)) ** 2
    return bool(variance < _ROUNDED_FIT * (scales @ scales))
