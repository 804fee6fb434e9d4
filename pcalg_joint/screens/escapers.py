"""Cells that carry a guide and escape its effect: a target's residuals then have two modes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from pcalg_joint.data.groups import Floats

_STEPS = 25
_FIRST_SHARE, _MOST_ESCAPED = 0.2, 0.9
# A clear difference in log likelihood. One more parameter must gain half of it.
_EVIDENCE = 3.0


def escaped_shares(residuals: Sequence[Floats]) -> Floats:
    """The share of N(0, 1) beside N(effect, 1) in each target's residuals, in units of the usual noise.

    It is 0 unless two modes fit clearly better than one, and about as well as one that is wider.
    """
    if not len(residuals):
        return np.empty(0)
    sizes = np.array([len(own) for own in residuals], np.int64)
    values, of = np.concatenate(residuals), np.repeat(np.arange(len(sizes)), sizes)

    def total(terms: Floats) -> Floats:
        return np.asarray(np.bincount(of, terms, len(sizes)), np.float64)

    means = total(values) / sizes
    shares = np.full(len(sizes), _FIRST_SHARE)
    effects = means / (1 - shares)
    for _ in range(_STEPS):
        log_odds = np.log((1 - shares) / shares)[of] + effects[of] * (values - effects[of] / 2)
        responds = expit(log_odds)
        counts = np.maximum(total(responds), 1e-9)
        fitted, effects = shares, total(responds * values) / counts
        shares = np.clip(1 - counts / sizes, 1e-6, _MOST_ESCAPED)
    mixture = total(np.logaddexp(0, log_odds) - values**2 / 2) + sizes * np.log(fitted)
    variances = np.maximum(total((values - means[of]) ** 2) / sizes, 1e-9)
    one_mode, wider = -sizes * variances / 2, -sizes * (np.log(variances) + 1) / 2
    is_mixed = (mixture > one_mode + _EVIDENCE / 2) & (mixture > wider - _EVIDENCE)
    return shares * is_mixed
