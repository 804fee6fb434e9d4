"""Finding columns that are exact linear functions of others, where a likelihood has no maximum."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import lapack, solve_triangular

from pcalg_joint.data.groups import Floats, mean_products
from pcalg_joint.errors import DependentColumnsError, listed

# A fit that leaves less than this share of a variance is exact, even in data rounded to six digits.
EXACT_FIT = 1e-10
# With fewer degrees of freedom to spare, such a fit can be chance.
SPARE_FREEDOM = 3
_NEGLIGIBLE_COEFFICIENT = 1e-4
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
    if len(names) <= min(freedom - SPARE_FREEDOM, _MOST_FACTORISED):
        sets = dependent_sets(mean_products(block) if correlation is None else correlation)
    elif freedom > SPARE_FREEDOM:
        sets = _copies(block) or _fixed_total(block, scales)
    else:
        return
    if sets:
        raise dependent_columns_error([[names[index] for index in found] for found in sets], where)


def dependent_sets(correlation: Floats) -> list[list[int]]:
    """For each variable that others determine, its position and theirs. Constants are passed over."""
    factor, pivots, rank, _ = lapack.dpstrf(correlation.T, tol=EXACT_FIT, lower=True)
    if rank == len(correlation):
        return []
    kept, determined = pivots[:rank] - 1, pivots[rank:] - 1
    weights = solve_triangular(factor[:rank, :rank], factor[rank:, :rank].T, lower=True, trans="T")
    involved = np.abs(weights.T) > _NEGLIGIBLE_COEFFICIENT
    return sorted(
        sorted([own, *kept[others]]) for own, others in zip(determined, involved, strict=True) if others.any()
    )


def _copies(block: Floats) -> list[list[int]]:
    # Copies project alike onto any direction, so sorting by one brings them close together.
    directions = np.random.default_rng(0).standard_normal((block.shape[1], 2))
    first, second = np.abs(block @ (directions / np.linalg.norm(directions, axis=0))).T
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
    return [list(range(len(block)))] if totals.var() < EXACT_FIT * (scales @ scales) else []
