"""Yes/no and ordered children, as weighted least squares on the scale of their log odds.

One logistic law gives different least-squares slopes to groups that lie on different parts of its curve. So
the proportional-odds model is fitted with the same slopes in all groups. Each group's regression on that
fit's working values is then one Newton step towards its own slopes, and comparing those is the score test.
"""

import numpy as np
from scipy.special import expit, logit

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.least_squares import fit_moments

_STEPS = 12
# A normal prior of this width keeps slopes finite where the parents tell the child exactly.
_RIDGE = 1 / 2.5**2
_TINY = 1e-6


def working_values(parents: Floats, levels: Floats, seen: Floats, offsets: Indices) -> tuple[Floats, Floats]:
    """The working child and the rows' weights (m x n), for parents (m x d x n) and levels from 0."""

    def totals(values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, offsets[:-1], axis=-1), np.diff(offsets), axis=-1)

    seen = seen[:, None]
    above = (levels[:, None] > np.arange(max(levels.max(), 1))[:, None]) * seen
    odds = logit(np.clip(totals(above) / np.maximum(totals(seen), 1), _TINY, 1 - _TINY))
    slopes = np.zeros((len(parents), 1, parents.shape[1]))
    for _ in range(_STEPS):
        chance = expit(odds)
        odds += np.clip(totals(above - chance * seen) / (totals(chance * (1 - chance) * seen) + _TINY), -2, 2)
        chance = expit(odds)
        weights = (chance * (1 - chance)).sum(axis=1, keepdims=True) + _TINY
        surprise = (above - chance * seen).sum(axis=1, keepdims=True) / weights
        weights *= seen
        centred = parents - totals(weights * parents) / (totals(weights) + _TINY)
        working = slopes @ centred + surprise
        family = np.concatenate([centred, working], axis=1)
        moments = weights * family @ family.swapaxes(1, 2) + _RIDGE * np.eye(family.shape[1])
        step = fit_moments(moments).weights[:, None] - slopes
        slopes += step
        odds += step @ centred
    return working[:, 0], weights[:, 0]
