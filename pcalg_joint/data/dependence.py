"""Finding columns that are exact linear functions of others, where a likelihood has no maximum."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack, solve_triangular

from pcalg_joint.data.groups import Floats, mean_products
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
_MOST_FACTORISED = 3000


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
) -> None:
    """Refuse dependent rows of ``block``, whose variables are standardised and had the given scales.

    With too few samples every variable depends on the others. Then, and for thousands of variables, only
    copies and fixed totals are found here, and the search reports any other exact fit that it meets.
    """
    if freedom <= SPARE_FREEDOM:
        return
    if len(names) <= min(freedom - SPARE_FREEDOM, _MOST_FACTORISED):
        sets = dependent_sets(mean_products(block) if correlation is None else correlation, block)
    else:
        sets = _copies(block)
    sets = sets or _fixed_total(block, scales)
    if sets:
        raise dependent_columns_error([[names[index] for index in found] for found in sets], where)


def dependent_sets(correlation: Floats, block: Floats | None = None) -> list[list[int]]:
    """For each variable that others determine, its position and theirs. Constants are passed over.

    Given the samples, a fit also counts if it leaves no more than their rounding explains.
    """
    tolerance = EXACT_FIT if block is None else _ROUNDED_FIT
    factor, pivots, rank, _ = lapack.dpstrf(correlation.T, tol=tolerance, lower=True)
    if rank == len(correlation):
        return []
    kept, determined = pivots[:rank] - 1, pivots[rank:] - 1
    weights = solve_triangular(factor[:rank, :rank], factor[rank:, :rank].T, lower=True, trans="T").T
    left = correlation.diagonal()[determined] - np.square(factor[rank:, :rank]).sum(axis=1)
    if block is not None:
        rounding = np.array([_rounding_variance(variable) for variable in block])
        is_rounding = left <= 2 * (rounding[determined] + weights**2 @ rounding[kept])
        if not is_rounding.any():
            return dependent_sets(correlation)
        determined, weights, left = determined[is_rounding], weights[is_rounding], left[is_rounding]
    involved = np.abs(weights) > np.sqrt(np.maximum(left, EXACT_FIT))[:, None] * _NEGLIGIBLE_COEFFICIENT
    return sorted(
        sorted([own, *kept[others]]) for own, others in zip(determined, involved, strict=True) if others.any()
    )


def _rounding_variance(values: Floats) -> float:
    """The variance that rounding has added, if the values lie on a fine grid."""
    gaps = np.diff(np.unique(values))
    if len(gaps) < _FEWEST_GAPS:
        return 0.0
    steps = gaps / gaps.min()
    return gaps.min() ** 2 / 12 if np.allclose(steps, steps.round(), rtol=0, atol=0.01) else 0.0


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


def _fixed_total(block: Floats, scales: Floats) -> list[list[int]]:
    totals = scales @ block
    variance = totals @ totals / len(totals) - (totals.sum() / len(totals)) ** 2
    return [list(range(len(block)))] if variance < _ROUNDED_FIT * (scales @ scales) else []
