"""At low counts a reading follows its level along a curve, about (exp(k z) - 1) / k.

Two readings then have the covariance (exp(k k' s) - 1) / (k k'), where their levels have s. That inflates a
variance by more than a covariance, so a gene would fail to screen off its neighbours in enough cells.
"""

import numpy as np
from scipy.special import softmax

from pcalg_joint.data.groups import Floats
from pcalg_joint.prepare.counts.readings import PSEUDOCOUNT

# Keeps the products that divide away from zero.
_STRAIGHT = 1e-6
# Sampling error can take a covariance below any that the curve gives.
_LOWEST = -0.5


def curvatures(noise: Floats, units: Floats) -> Floats:
    """Each k, for readings in these units. log(y + c) has c / (m + c), and the noise is about 1 / m."""
    return np.maximum(units * (1 - 1 / (1 + PSEUDOCOUNT * noise)), _STRAIGHT)


def straightened(covariances: Floats, products: Floats) -> Floats:
    """The covariances of levels, from those of noise-free readings and the products of their curvatures."""
    bent = np.maximum(products * covariances, _LOWEST)
    return covariances + (np.log1p(bent) - bent) / products


def excess(covariances: Floats, products: Floats) -> Floats:
    """What the curves add to these covariances of levels. Of a covariance matrix, it is one too."""
    return np.expm1(products * covariances) / products - covariances


def parts_of_rows(readings: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """A gene's slope and noise are means over its rows (the last axis). These are about the terms, over them.

    With u = c / (y + c), which a reading gives back, the terms are 1 - u and u (1 - u) / c.
    """
    slope = 1 / (1 + PSEUDOCOUNT * noise)
    rest = softmax(-slope * readings, axis=-1) * (1 - slope) * readings.shape[-1]
    terms = rest * (1 - rest).clip(0)
    return (1 - rest) / slope, terms / np.maximum(terms.mean(axis=-1, keepdims=True), _STRAIGHT**2)
