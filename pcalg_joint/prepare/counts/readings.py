"""Each count as a reading of its log expression level: the level plus noise whose variance is known.

Nothing here assumes a law for the levels beyond that they are roughly Gaussian. For Poisson counts y of rate
r, E[r g(y)] = E[y g(y - 1)], so the slope and the noise of any function of y are means over the counts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices

PSEUDOCOUNT = 4.0
"""It brings a weight's standard error within 6% of the likelihood's. More would curve the readings."""

# A condition's rate counts as if this many of its counts had been seen at the pooled rate.
_POOLED_COUNTS = 2.0
# The rows needed to fit a line in log depth, and a parabola.
_ROWS_FOR_TREND = (10, 200)


class Readings(NamedTuple):
    """Some genes in the groups of one pool."""

    deviations: Floats  # genes x rows, from each group's mean
    noise: Floats  # genes: the variance that counting adds
    log_rates: Floats  # genes x groups, at a size of 1


def depth_trends(sizes: Floats, offsets: Indices) -> Floats:
    """Orthonormal rows that span the smooth functions of depth within the groups."""
    logs = centred(np.log(sizes)[None], offsets)
    degree = np.searchsorted(_ROWS_FOR_TREND, len(sizes) - len(offsets) + 2, side="right")
    powers = centred(logs ** np.arange(1, degree + 1)[:, None], offsets)
    _, lengths, directions = np.linalg.svd(powers, full_matrices=False)
    return directions[lengths > 1e-6 * np.sqrt(len(sizes))]


def read_counts(
    counts: Floats, sizes: Floats, offsets: Indices, trends: Floats, swings: Floats | None = None
) -> Readings:
    """Read counts (genes x rows, NaN where missing) of groups that share their slope, noise and `trends`.

    ``swings`` is the part of each level that is known beforehand. The count is then read for the rest.
    """
    is_missing = np.isnan(counts)
    has_gaps = is_missing.any()
    counts = np.nan_to_num(counts) if has_gaps else counts
    found = np.add.reduceat(counts, offsets[:-1], axis=1)
    exposure = np.add.reduceat(sizes * ~is_missing if has_gaps else sizes[None], offsets[:-1], axis=1)
    exposure = np.maximum(exposure, sizes.min())
    pooled = (found.sum(axis=1, keepdims=True) + 0.5) / exposure.sum(axis=1, keepdims=True)
    rates = (found + _POOLED_COUNTS) / (exposure + _POOLED_COUNTS / pooled)
    expected = np.repeat(rates, np.diff(offsets), axis=1) * sizes
    if swings is not None:
        expected = _rescaled(expected * np.exp(swings), counts, ~is_missing)

    # The weights give shallow and deep rows the same variance.
    shifted, centre = counts + PSEUDOCOUNT, expected + PSEUDOCOUNT
    squared_weights = centre / expected
    weights = np.sqrt(squared_weights)
    values = np.log(shifted / centre)
    values *= weights
    below = shifted - 1
    step = np.log(shifted / below)
    slopes = counts * step
    # Var f(y) = E[r (f(y + 1) - f(y))^2] - E[r^2 (second difference)^2] / 2 + ...
    below *= below
    variances = slopes * step - counts * (counts - 1) / (2 * below * below)

    observed = np.maximum(counts.shape[1] - is_missing.sum(axis=1), 1)
    slope = np.einsum("ij,ij->i", slopes, weights) / observed
    slope[slope == 0] = 1
    noise = np.einsum("ij,ij->i", variances, squared_weights) / observed / slope**2
    values /= slope[:, None]
    if swings is not None:
        values += swings
    if has_gaps:
        values[is_missing] = 0
        totals = np.add.reduceat(np.stack([values, ~is_missing]), offsets[:-1], axis=2)
        values += is_missing * np.repeat(totals[0] / np.maximum(totals[1], 1), np.diff(offsets), axis=1)
    values = centred(values, offsets)
    values -= values @ trends.T @ trends
    if has_gaps:
        values[is_missing] = np.nan
    return Readings(values, noise, np.log((found + 0.5) / exposure))


def _rescaled(expected: Floats, counts: Floats, is_seen: NDArray[np.bool_]) -> Floats:
    """Expected counts brought to the counts' scale, with no more say for a row of hundreds than of ten."""
    for _ in range(2):
        shares = is_seen / (expected + PSEUDOCOUNT)
        found, due = (np.einsum("ij,ij->i", own, shares) + 0.5 for own in (counts, expected))
        expected *= (found / due)[:, None]
    return expected


def centred(values: Floats, offsets: Indices) -> Floats:
    """Rows of values, less their means within the groups."""
    sizes = np.diff(offsets)
    return values - np.repeat(np.add.reduceat(values, offsets[:-1], axis=1) / sizes, sizes, axis=1)
