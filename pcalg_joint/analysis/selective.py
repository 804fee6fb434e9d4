"""Tests and intervals for weights, given that the search chose their edge on the same data.

An edge is chosen when its deviance, about the sum of its groups' squared z statistics, passes twice the
penalty. With all else fixed, that truncates any one statistic from below. The truncation vanishes once
the rest of the evidence would have had the edge chosen anyway.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import chdtri, log_ndtr, ndtri, stdtrit

from pcalg_joint.analysis.readings import first_of_edges
from pcalg_joint.analysis.regressions import Estimates
from pcalg_joint.data.groups import Floats, Indices

_BISECTIONS = 40


class Statistic(NamedTuple):
    """Weights, or differences between two groups' weights. ``least`` is the share of its square that
    each value needed for its edge to be chosen."""

    value: Floats
    variance: Floats
    freedom: Floats
    least: Floats

    def p_values(self) -> Floats:
        """Two-sided tests of zero."""
        return _truncated_f_tail(self.value**2 / self.variance, self.least, 1, self.freedom)

    def intervals(self, confidence: float) -> tuple[Floats, Floats]:
        """The t interval, stretched towards zero as far as the selection demands."""
        tail = (1 - confidence) / 2
        radius = -stdtrit(self.freedom, tail) * np.sqrt(self.variance)
        size = np.abs(self.value)
        near, cut = size - radius, self.least > 0
        error = radius[cut] / -ndtri(tail)
        near[cut] = np.minimum(near[cut], error * _lowest_mean(size[cut] / error, self.least[cut], tail))
        far, positive = size + radius, self.value >= 0
        return np.where(positive, near, -far), np.where(positive, far, -near)


def spare_evidence(estimates: Estimates, penalties: Floats) -> Floats:
    """How far each arc's summed squared z statistics could fall before the search would drop it."""
    wald = np.nansum(estimates.weight**2 / estimates.classical_variance, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return wald * (1 - 2 * penalties / np.nansum(estimates.deviance, axis=0))


def equality_p_values(estimates: Estimates, spare: Floats | float = np.inf) -> Floats:
    """Welch's (1951) test that an arc has one weight in all groups that have one; 1 without two of them."""
    n_groups = np.isfinite(estimates.weight).sum(axis=0)
    n_groups = np.where(n_groups > 1, n_groups, np.nan)
    doubt = np.nansum((1 - _shares(estimates.variance)) ** 2 / estimates.freedom, axis=0) / (n_groups**2 - 1)
    if estimates.overlap is not None:
        # Groups with the same subjects do not each bring degrees of freedom of their own.
        doubt *= 1 + estimates.overlap.max()
    spread = np.square(deviations(estimates)).sum(axis=0)
    ratio = spread / (n_groups - 1) / (1 + 2 * (n_groups - 2) * doubt)
    least = _least_share(_classical_spread(estimates), spare)
    return _truncated_f_tail(ratio, least, n_groups - 1, 1 / (3 * doubt))


def least_different(estimates: Estimates, edge: Indices) -> tuple[Indices, Floats, Indices]:
    """Each edge's least different reading, its chi-square and degrees of freedom. Selection is ignored."""
    p_values = equality_p_values(estimates)
    best = np.lexsort((-p_values, edge))[first_of_edges(edge)]
    freedom = np.maximum(np.isfinite(estimates.weight[:, best]).sum(axis=0) - 1, 1)
    return best, chdtri(freedom, np.maximum(p_values[best], np.finfo(float).tiny)), freedom


def deviations(estimates: Estimates, z: Floats | None = None) -> Floats:
    """Each group's distance from the common weight, scaled so that their squares sum to Wald's statistic.

    ``z`` (... x groups x readings) stands in for the weights over their standard errors.
    """
    errors = np.sqrt(estimates.variance)
    z, common = np.nan_to_num(estimates.weight / errors) if z is None else z, np.nan_to_num(1 / errors)
    if estimates.overlap is not None and estimates.pairing is not None:
        spectrum, axes = np.linalg.eigh(estimates.overlap)
        stretch = (1 + spectrum[:, None] * estimates.pairing) ** -0.5
        z, common = (axes @ (stretch * (axes.T @ values)) for values in (z, common))
    length = np.linalg.norm(common, axis=0)
    common /= np.where(length > 0, length, 1)
    return z - common * (common * z).sum(axis=-2, keepdims=True)


def weights(estimates: Estimates, spare: Floats) -> Statistic:
    """Each group's weight."""
    least = _least_share(estimates.weight**2 / estimates.classical_variance, spare)
    return Statistic(estimates.weight, estimates.variance, estimates.freedom, least)


def differences(estimates: Estimates, spare: Floats, groups: Indices, versus: int) -> Statistic:
    """The weights of some groups less those of another, with Satterthwaite's degrees of freedom."""
    value = estimates.weight[groups] - estimates.weight[versus]
    variance, classical, spread = (
        part[groups] + part[versus]
        for part in (
            estimates.variance,
            estimates.classical_variance,
            estimates.variance**2 / estimates.freedom,
        )
    )
    freedom = variance**2 / spread
    if estimates.overlap is not None and estimates.pairing is not None:
        overlap = estimates.overlap[groups, versus, None]
        covariance = (
            overlap * estimates.pairing * np.sqrt(estimates.variance[groups] * estimates.variance[versus])
        )
        variance, freedom = variance - 2 * covariance, freedom / (1 + overlap)
    return Statistic(value, variance, freedom, _least_share(value**2 / classical, spare))


def _shares(variance: Floats) -> Floats:
    return 1 / variance / np.nansum(1 / variance, axis=0)


def _classical_spread(estimates: Estimates) -> Floats:
    weight, variance = estimates.weight, estimates.classical_variance
    return np.nansum((weight - np.nansum(weight * _shares(variance), axis=0)) ** 2 / variance, axis=0)


def _least_share(squared: Floats, spare: Floats | float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.clip(1 - spare / squared, 0, 1)


def _truncated_f_tail(ratio: Floats, least: Floats, n_contrasts: Floats | int, freedom: Floats) -> Floats:
    tail, possible = (stats.f.sf(bound, n_contrasts, freedom) for bound in (ratio, least * ratio))
    return np.divide(tail, possible, out=np.ones_like(tail), where=possible > tail)


def _lowest_mean(z: Floats, least: Floats, tail: float) -> Floats:
    """The mean at which a unit normal, given that its square passes ``least * z**2``, passes z so often."""
    cut = np.sqrt(least) * z
    low, high = -z + 2 * ndtri(tail), z
    for _ in range(_BISECTIONS):
        mean = (low + high) / 2
        log_chosen = np.logaddexp(log_ndtr(mean - cut), log_ndtr(-mean - cut))
        too_low = log_ndtr(mean - z) - log_chosen < np.log(tail)
        low, high = np.where(too_low, mean, low), np.where(too_low, high, mean)
    return low
