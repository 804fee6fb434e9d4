"""A Python score as the functions that the R class in rsession/r/score.R calls.

Each takes a family as R sends it: the node and then its parents, counted from 1.
"""

import math
from typing import Any

import numpy as np

from pcalg_joint.data.groups import Floats
from pcalg_joint.errors import InputError, listed
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.rsession.classes import r_indices


class ScoreForR:
    """Wraps one of our scores or a user's own. Only ours have `row` and `fit`."""

    def __init__(self, score: Any) -> None:
        self.score = score
        # pcalg refuses a target set that is listed twice.
        self.targets = r_indices(sorted({tuple(sorted(set(own))) for own in getattr(score, "targets", [()])}))

    def value(self, family: Any) -> float:
        """One local score. Minus infinity rules a parent set out; pcalg would misread NaN and infinity."""
        node, *parents = _positions(family)
        value = self.score.local_score(node, parents)
        is_number = isinstance(value, float | int | np.floating | np.integer)
        if is_number and (math.isfinite(value) or (value < 0 and parents)):
            return float(value)
        names = list(self.score.nodes)
        raise InputError(
            f"local_score gave {value!r} for node {names[node]!r} with parents "
            f"[{listed(names[parent] for parent in parents)}]. It must give a finite number, "
            "or minus infinity to rule out a set of one or more parents."
        )

    def row(self, family: Any) -> Floats:
        """The local score with each variable added, and with none at the node's own place."""
        node, *parents = _positions(family)
        return self.score.added_scores(node, parents)

    def fit(self, family: Any) -> Floats:
        """pcalg's (variance, intercept, coefficients). It has room for one fit, so groups share theirs."""
        node, *parents = _positions(family)
        score, variables = self.score, np.array([*parents, node])
        first, last = score.table.node_terms[node]
        if first == last:  # every condition targets this node
            return np.array([np.nan, np.nan, *np.zeros(len(parents))])
        weights = score.table.terms["weight"][first:last]
        scales = score.scales[first:last, variables]
        matrices = score.covariance_matrices(first, last, variables) * scales[:, None] * scales[..., None]
        pooled = np.average(matrices, axis=0, weights=weights)
        means = np.average(score.means[first:last, variables], axis=0, weights=weights)
        slopes, variance, _ = fit_moments(pooled)
        return np.array([variance, means[-1] - slopes @ means[:-1], *slopes])


def _positions(family: Any) -> list[int]:
    # reticulate turns a vector of length one into a scalar.
    return (np.atleast_1d(family) - 1).tolist()
