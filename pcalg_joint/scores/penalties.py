"""What a node pays for its parents, in log-likelihood units."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, chdtri, digamma, ndtri, zeta

from pcalg_joint.errors import InputError

FALSE_EDGES = 0.2
"""How many edges ``penalty="auto"`` expects to admit among independent variables."""

# Where the exact quantiles lie, on a log scale from the most degrees of freedom to the fewest.
_KNOTS = np.linspace(0, 1, 24)
_NEWTON_STEPS = 50


def edge_costs(
    penalty: float | str, sizes: ArrayLike, n_variables: int, max_parents: int, n_centres: int = 1
) -> np.ndarray:
    """The cost of a parent set of each size, from 0 to ``max_parents``.

    Parameters
    ----------
    penalty : float, "auto" or "bic"
        A number is the cost of each edge. ``"auto"`` charges each parent the gain that a false one
        exceeds so rarely that about 0.2 false edges enter the whole graph. ``"bic"`` is the
        low-dimensional penalty of the paper's Remark 4.12: half of log n for each coefficient.
    sizes : array_like of int
        The rows behind each term of a node's score.
    n_variables : int
        The number of nodes.
    max_parents : int
        The largest parent set.
    n_centres : int, default 1
        The degrees of freedom that each term has spent on centring.

    Returns
    -------
    numpy.ndarray
        Cumulative costs. They depend on the in-degree alone, so equivalent DAGs score the same.
    """
    rows = np.atleast_1d(np.asarray(sizes, dtype=float))
    degrees = np.arange(max_parents + 1.0)
    if isinstance(penalty, str) and penalty == "auto":
        steps = null_gains(false_edge_level(n_variables, rows.sum()), rows, n_centres + degrees[1:])
        return np.concatenate([[0.0], np.cumsum(steps)])
    if isinstance(penalty, str) and penalty == "bic":
        return degrees * np.log(rows).sum() / 2
    if isinstance(penalty, Real) and not isinstance(penalty, bool) and 0 <= float(penalty) < np.inf:
        return degrees * float(penalty)
    raise InputError(
        f"penalty must be 'auto', 'bic' or a finite number that is not negative, not {penalty!r}."
    )


def false_edge_level(n_variables: int, n_rows: float) -> float:
    """The chance with which ``penalty="auto"`` joins two independent variables."""
    # The second bound serves few variables: it lets false edges die out as the rows grow.
    return min(FALSE_EDGES / max(n_variables * (n_variables - 1) / 2, 1), 1 / n_rows)


def null_gains(level: float, rows: np.ndarray, spent: np.ndarray) -> np.ndarray:
    """The gain that a false parent exceeds with probability ``level``.

    There is one answer for each of the rising counts ``spent`` of fitted parameters, the false parent's
    included. It is infinite where a term has no degree of freedom left.
    """
    gains = np.full(len(spent), np.inf)
    left = rows.min() - spent[spent < rows.min()]
    if len(left):
        # The quantile is smooth in 1 / (degrees of freedom), so a few exact values give the rest.
        knots = np.unique((left[0] * (left[-1] / left[0]) ** _KNOTS).round())
        sizes, counts = np.unique(rows, return_counts=True)
        exact = _saddlepoint_quantiles(level, sizes, counts, sizes - rows.min() + knots[:, None])
        gains[: len(left)] = np.interp(-1 / left, -1 / knots, exact)
    return gains


def _saddlepoint_quantiles(
    level: float, sizes: np.ndarray, counts: np.ndarray, freedom: np.ndarray
) -> np.ndarray:
    """Upper quantiles of the sum of -(n / 2) log(1 - r^2), where r^2 ~ Beta(1/2, freedom / 2).

    Each row of ``freedom`` is one problem. The cumulants are exact, and the tail is Barndorff-Nielsen's r*.
    """
    weight, shape = sizes / 2, freedom / 2
    pole = (shape / weight).min(axis=1)
    target = -ndtri(level)
    # The saddlepoint is pole * (1 - 1 / stretch): the squared deviate is then close to linear in stretch.
    stretch = np.full(len(pole), chdtri(counts.sum(), level) / counts.sum())
    for _ in range(_NEWTON_STEPS):
        point = pole * (1 - 1 / stretch)
        tilted = shape - weight * point[:, None]
        cumulant = (betaln(tilted, 0.5) - betaln(shape, 0.5)) @ counts
        quantile = (digamma(tilted + 0.5) - digamma(tilted)) @ (counts * weight)
        variance = (zeta(2, tilted) - zeta(2, tilted + 0.5)) @ (counts * weight**2)
        root = np.sqrt(2 * (point * quantile - cumulant))
        miss = target - root - np.log(point * np.sqrt(variance) / root) / root
        if np.abs(miss).max() < 1e-3:
            break
        slope = point * variance / root * pole / stretch**2
        stretch = np.maximum(stretch + miss / slope, (1 + stretch) / 2)
    return quantile
