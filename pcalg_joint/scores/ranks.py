"""Telling skewed data from Gaussian data, and a correlation test that holds for any margins."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, ndtri

from pcalg_joint.compiled import entry
from pcalg_joint.data.groups import Floats, Groups, Indices, batches
from pcalg_joint.progress import Progress

_FALSE_ALARMS = 0.002
# D'Agostino's test needs this many rows, so smaller groups are tested together.
_LEAST_ROWS_FOR_SKEW = 8
# Values are ranked on a grid. Residuals and covariates spread tied zeros a little, and exact ranks would
# magnify that. No value of whole-numbered data falls halfway between two irrational steps.
_STEP = np.pi / 12
_REACH = 16


def looks_gaussian(groups: Groups) -> bool:
    """Whether the columns are as little skewed as Gaussian ones. Heavy tails skew a sample too."""
    is_small = groups.sizes < _LEAST_ROWS_FOR_SKEW
    blocks = [groups.block(group) for group in np.flatnonzero(~is_small).tolist()]
    if groups.sizes[is_small].sum() >= _LEAST_ROWS_FOR_SKEW:
        blocks.append(groups.columns[:, is_small[groups.group_of_rows]])
    if not blocks:
        return True
    squares = np.zeros((len(blocks), len(groups.names)))
    for own, block in zip(squares, blocks, strict=True):
        for some in batches(*block.shape):
            own[some] = _skew_statistics(block[some]) ** 2
    # Simes's test hears a few wild columns, and the mean hears many mild ones.
    p_values = np.sort(chdtrc(len(squares), squares.sum(axis=0)))
    none_is_wild = (p_values > np.linspace(0, _FALSE_ALARMS, len(p_values) + 1)[1:]).all()
    return bool(none_is_wild and squares.mean() < 1 + 5 * np.sqrt(2 / squares.size))


def _skew_statistics(centred: Floats) -> Floats:
    """D'Agostino's (1970) normal deviate of each row's skewness. SciPy's takes ten times as long."""
    n, squares = float(centred.shape[1]), np.square(centred)
    skewness = np.einsum("ij,ij->i", squares, centred) / n / np.maximum(squares.mean(axis=1), 1e-100) ** 1.5
    variance = 6 * (n - 2) / ((n + 1) * (n + 3))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    shape = np.sqrt(2 * (kurtosis - 1)) - 1
    return np.arcsinh(skewness * np.sqrt((shape - 1) / (2 * variance))) / np.sqrt(np.log(shape) / 2)


def row_weights(values: Floats) -> Floats:
    """1 for each sample, but less for one that is extreme in more variables than chance explains."""
    totals, variance = np.zeros(values.shape[1]), 0.0
    for some in batches(len(values), values.shape[1]):
        squares = np.minimum(np.square(values[some]), 4)
        totals += squares.sum(axis=0)
        variance += squares.var(axis=1).sum()
    usual = totals.mean() + 3 * np.sqrt(variance)
    return np.divide(usual, totals, out=np.ones_like(totals), where=totals > usual)


class Ranks(NamedTuple):
    """Variables as the normal quantiles of their ranks.

    Attributes
    ----------
    scores : ndarray of shape (m, n)
        Each row has mean 0 and length 1, or is all zero.
    lumpiness : ndarray of shape (m,)
        What ties have left of a variable's tails. The product for two is the skewness of their correlation.
    """

    scores: Floats
    lumpiness: Floats

    @classmethod
    def of(cls, values: Floats, strata: Indices, weights: Floats, bar: Progress) -> Self:
        """Rank variables of about unit variance, within the strata of their samples."""
        n_rows = values.shape[1]
        scores, lumpiness = np.empty(values.shape), np.empty(len(values))
        for some in batches(len(values), n_rows):
            own = scores[some] = unit_rows(_normal_scores(values[some], strata) * weights)
            squares = np.square(own)
            skew, kurtosis = (n_rows * np.einsum("ij,ij->i", squares, other) for other in (own, squares))
            lumpiness[some] = np.sqrt(np.maximum(skew**2 / n_rows, kurtosis - 3) / np.sqrt(n_rows))
            bar.advance()
        return cls(scores, lumpiness)


def tempered_squares(correlations: Floats, skewness: Floats, n_rows: int) -> Floats:
    """The squared Gaussian correlations that are as rare as these, whose tail is a Poisson count's.

    Between two columns of mostly zeros, a correlation is a count of the rows in which neither is zero.
    """
    skewness = np.maximum(skewness, 1e-4)
    excess = skewness * np.abs(correlations) * np.sqrt(n_rows)
    return 2 * ((1 + excess) * np.log1p(excess) - excess) / (n_rows * skewness**2)


def unit_rows(values: Floats) -> Floats:
    """Centre along the last axis, and scale to length 1. What is constant but for rounding stays near 0."""
    values = values - values.mean(axis=-1, keepdims=True)
    values /= np.sqrt(np.einsum("...i,...i->...", values, values) + 1e-16)[..., None]
    return values


def _normal_scores(values: Floats, strata: Indices) -> Floats:
    """Ranks come from counts on the grid, without a sort. The scores are centred in each stratum."""
    shape = len(values), int(strata.max()) + 1, 2 * _REACH + 1
    cells, counts = np.empty(values.shape, np.int64), np.zeros(shape, np.int64)
    _count_cells(np.ascontiguousarray(values), np.ascontiguousarray(strata, np.int64), cells, counts)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    scores, is_used = np.zeros(shape), counts > 0
    scores[is_used] = ndtri((shares.cumsum(axis=2) - shares / 2)[is_used])
    scores -= (shares * scores).sum(axis=2, keepdims=True)
    return scores.take(cells)


@entry
def _count_cells(values: Floats, strata: Indices, cells: Indices, counts: Indices) -> None:
    """Count the values by variable, stratum and step of the grid, and note each one's flat position there."""
    _, n_strata, n_steps = counts.shape
    for variable in range(len(values)):
        for sample in range(len(strata)):
            step = int(min(max(values[variable, sample] / _STEP, -_REACH), _REACH) + _REACH + 0.5)
            counts[variable, strata[sample], step] += 1
            cells[variable, sample] = (variable * n_strata + strata[sample]) * n_steps + step
