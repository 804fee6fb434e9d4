"""Thousands of tiny lasso problems in a few calls of scikit-learn.

A call costs far more than a regression on three parents does. So the problems are laid along the
diagonal of one sparse design, whose lasso is the lasso of each.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_matrix

from pcalg_joint.selection.families import Families

# On standardised columns a coefficient or a threshold below this is rounding.
_ROUNDING = 1e-9
# Keeps a Gram matrix definite when a fold has fewer rows than the node has parents.
_RIDGE = 1e-12
# Coordinate descent slows with the condition number. Past this many sweeps LARS is the quicker.
_MOST_SWEEPS = 3000
# Enough to repay a call. More would put unlike problems together, and keep Ctrl-C waiting.
_ENTRIES_A_CALL = 2000
# How a penalty rises while it leaves a group too many parents.
_RISE, _LEAST_RAISED = 1.25, 0.01


def lasso(families: Families, thresholds: ArrayLike, caps: np.ndarray | None = None) -> np.ndarray:
    """Minimise ``RSS / (2 n) + sum(threshold * |coefficient|)`` for every family in every group.

    Parameters
    ----------
    families : Families
    thresholds : array, broadcast to (n_groups, n_edges)
        Zero leaves a coefficient unpenalised, as required arcs always are; infinity leaves it out.
    caps : ndarray of shape (n_groups,), optional
        The most parents that a family may keep in each group. Its thresholds rise until it has no more.

    Returns
    -------
    ndarray of shape (n_groups, n_edges)
        Coefficients on the standardised columns.
    """
    thresholds = np.where(families.required, 0.0, np.broadcast_to(thresholds, families.shape))
    coefficients = np.zeros(families.shape)
    for edges, gram, cross in families.blocks:
        own, optional = thresholds[:, edges], ~families.required[edges]
        fits = lasso_paths(gram, cross, own, np.ones(1))[..., 0]
        while caps is not None and (crowded := _are_crowded(fits != 0, optional, caps)).any():
            own[crowded] = (np.maximum(own * _RISE, _LEAST_RAISED) * optional)[crowded]
            fits[crowded] = lasso_paths(gram[crowded], cross[crowded], own[crowded], np.ones(1))[..., 0]
        coefficients[:, edges] = fits
    return coefficients


def _are_crowded(kept: np.ndarray, optional: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """Whether each group's family is past its cap, and has a parent that it may drop: K x m."""
    return (kept.sum(axis=-1) > caps[:, None]) & (kept & optional).any(axis=-1)


def lasso_paths(gram: np.ndarray, cross: np.ndarray, thresholds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Solve a stack of problems at each of the decreasing multiples `steps` of their thresholds.

    `gram` is ... x d x d; `cross` and `thresholds` are ... x d; the result is ... x d x len(steps).
    """
    shape, d = cross.shape, cross.shape[-1]
    gram, cross = gram.reshape(-1, d, d) + _RIDGE * np.eye(d), cross.reshape(-1, d)
    thresholds = np.broadcast_to(thresholds, shape).reshape(-1, d)
    free = thresholds < _ROUNDING
    penalised = ~free & np.isfinite(thresholds)

    # Unpenalised parents are regressed out first, and get their coefficients back at the end.
    system = np.concatenate([gram, cross[..., None]], axis=-1)
    on_free = np.linalg.solve(_among(gram, free), system * free[..., None]) if free.any() else 0 * system
    system -= gram @ on_free
    gram, cross = _among(system[..., :d], penalised), system[..., d] * penalised

    paths = np.zeros((*cross.shape, len(steps)))
    thresholds = np.where(penalised, thresholds, 1.0)
    active = np.flatnonzero((np.abs(cross) > thresholds * steps[-1]).any(axis=1))
    spectrum = np.linalg.eigvalsh(gram[active])
    # A call sweeps until its slowest problem has converged, so like problems go together.
    ease = spectrum[:, 0] / spectrum[:, -1]
    active, stiff = active[np.argsort(ease)], np.sort(ease) * _MOST_SWEEPS < len(steps)
    for i in active[stiff]:
        paths[i] = _by_lars(gram[i], cross[i], thresholds[i], steps)
    easy, batch = active[~stiff], max(1, _ENTRIES_A_CALL // d**2)
    for start in range(0, len(easy), batch):
        some = easy[start : start + batch]
        paths[some] = _by_descent(gram[some], cross[some], thresholds[some], steps)

    paths += on_free[..., d:] - on_free[..., :d] @ paths
    paths[np.abs(paths) < _ROUNDING] = 0.0
    return paths.reshape(*shape, len(steps))


def _among(gram: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each matrix with the identity's rows and columns in place of those not kept."""
    return np.where(kept[:, :, None] & kept[:, None, :], gram, np.eye(gram.shape[-1]))


def _by_descent(gram: np.ndarray, cross: np.ndarray, thresholds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A Cholesky factor stands in for each problem's rows. Dividing columns by thresholds makes those 1."""
    from sklearn.linear_model import lasso_path  # slow to import, and a default fit does without it

    m, d = cross.shape
    size = m * d
    lower = np.linalg.cholesky(gram)
    response = np.linalg.solve(lower, cross[..., None]).ravel()
    rows = np.repeat(np.arange(size).reshape(m, d), d, axis=0).ravel()
    entries = (lower / thresholds[..., None]).ravel()
    design = csc_matrix((entries, rows, np.arange(0, size * d + 1, d)), shape=(size, size))
    _, paths, _ = lasso_path(
        design, response, alphas=steps / size, precompute=False, check_input=False, tol=1e-10, max_iter=10**5
    )
    return paths.reshape(m, d, -1) / thresholds[..., None]


def _by_lars(gram: np.ndarray, cross: np.ndarray, thresholds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import lars_path_gram

    knots, _, path = lars_path_gram(
        cross / thresholds,
        gram / np.outer(thresholds, thresholds),
        n_samples=1,
        alpha_min=steps[-1],
        method="lasso",
        max_iter=100 * len(cross),
    )
    return np.array([np.interp(-steps, -knots, row) for row in path]) / thresholds[:, None]
