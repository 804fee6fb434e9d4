"""The paper's step 2: a lasso penalty for each node and group, by the one-standard-error rule."""

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Groups
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.progress import Progress
from pcalg_joint.selection.families import Families
from pcalg_joint.selection.lasso import lasso, lasso_paths

N_FOLDS = 10
# glmnet's grid: shares of the least penalty that leaves no parent.
STEPS = np.geomspace(1.0, 1e-4, 100)
# Paths are held for about this many coefficients, over all groups, at a time.
_COEFFICIENTS_A_BATCH = 2000


def cross_validated_lasso(
    families: Families, random_state: int, progress: Progress, caps: np.ndarray | None = None
) -> np.ndarray:
    """Coefficients at the largest penalty whose held-out error is within one standard error of the least.

    `progress` advances by one for each arc. `caps` is as for `lasso`.
    """
    n_groups = families.shape[0]
    folds = assign_folds(families.groups, N_FOLDS, random_state)
    parts = np.repeat(np.arange(n_groups), families.groups.sizes) * N_FOLDS + folds
    counts = np.bincount(parts, minlength=n_groups * N_FOLDS).reshape(n_groups, N_FOLDS)
    thresholds = np.zeros(families.shape)
    for block in families.blocks:
        m, d = block.edges.shape
        batch = max(1, _COEFFICIENTS_A_BATCH // (n_groups * d))
        for start in range(0, m, batch):
            some = slice(start, start + batch)
            edges = block.edges[some]
            optional = ~families.required[edges]
            largest = _least_emptying_penalty(block.gram[:, some], block.cross[:, some], optional)
            sums = families.product_sums(edges, parts, counts.size)
            held_out = sums.reshape(n_groups, N_FOLDS, *sums.shape[1:])
            errors = _held_out_errors(held_out, counts, largest[..., None] * optional)
            thresholds[:, edges] = (largest * STEPS[_one_standard_error(errors, counts)])[..., None]
            progress.advance(edges.size)
    return lasso(families, thresholds, caps)


def assign_folds(groups: Groups, n_folds: int, random_state: int) -> np.ndarray:
    """Each sample's fold, whatever the order of rows and groups. A small group leaves out one row a fold.

    A subject's rows share a fold, in a group that has subjects enough to leave one out.
    """
    folds = np.empty(groups.columns.shape[1], dtype=np.int64)
    for k, size in enumerate(groups.sizes):
        rows, units = groups.offsets[k] + groups.row_order(k), np.arange(size)
        if groups.subjects is not None and len(np.unique(groups.subjects[rows])) >= MIN_GROUP_ROWS:
            units = pd.factorize(groups.subjects[rows])[0]
        folds[rows] = np.random.default_rng(random_state).permutation(units.max() + 1)[units] % n_folds
    return folds


def _least_emptying_penalty(gram: np.ndarray, cross: np.ndarray, optional: np.ndarray) -> np.ndarray:
    """The least penalty that leaves only the required parents: K x m."""
    required_fit = lasso_paths(gram, cross, np.where(optional, np.inf, 0.0), np.ones(1))
    gradient = cross - (gram @ required_fit)[..., 0]
    # The floor keeps the smallest step a penalty where the child is constant.
    return np.maximum(np.abs(gradient).max(axis=-1), 1e-6)


def _held_out_errors(held_out: np.ndarray, counts: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Mean squared errors, K x folds x m x steps, from each fold's sums of products."""
    rest = counts.sum(axis=1, keepdims=True) - counts
    training = (held_out.sum(axis=1, keepdims=True) - held_out) / rest[..., None, None, None]
    paths = lasso_paths(training[..., :-1, :-1], training[..., :-1, -1], thresholds[:, None], STEPS)
    fitted = held_out[..., :-1, :-1] @ paths
    squares = held_out[..., -1, -1:] + (paths * (fitted - 2 * held_out[..., :-1, -1:])).sum(axis=-2)
    return squares / np.maximum(counts, 1)[..., None, None]


def _one_standard_error(errors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The first step whose mean error is within one standard error of the least: K x m."""
    shares = (counts / counts.sum(axis=1, keepdims=True))[..., None, None]
    mean = (shares * errors).sum(axis=1)
    spread = (shares * (errors - mean[:, None]) ** 2).sum(axis=1)
    standard_error = np.sqrt(spread / (np.count_nonzero(counts, axis=1) - 1)[:, None, None])
    bound = np.take_along_axis(mean + standard_error, mean.argmin(axis=-1)[..., None], axis=-1)
    return (mean <= bound).argmax(axis=-1)
