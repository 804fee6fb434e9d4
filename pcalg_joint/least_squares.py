"""Many small regressions at once. Leading axes are the batch; nothing here adds an intercept.

A parent that is all zero gets a weight of zero, and parents that are copies share theirs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pcalg_joint.compiled import inner

_Floats = NDArray[np.float64]
_Indices = NDArray[np.int64]

# Just above the rounding error of a correlation, so that dependent parents do not make a matrix singular.
_RIDGE = 1e-13


class MomentFit(NamedTuple):
    """Regressions on d parents, from second moments."""

    weights: _Floats  # ... x d
    unexplained: _Floats  # ...: the residual variance, with the divisor of the moments
    gram: _Floats  # ... x d x d: the parents' moments, made invertible


class RowFit(NamedTuple):
    """Regressions on d parents, from n rows."""

    weights: _Floats  # ... x d
    residuals: _Floats  # ... x n
    influence: _Floats  # ... x d x n: how far a unit of the child in each row moves each weight
    inverse: _Floats  # ... x d x d: of the parents' sums of products


def fit_moments(moments: _Floats, is_parent: NDArray[np.bool_] | None = None) -> MomentFit:
    """Regress the last variable of each covariance matrix on the others, or on those that are its parents."""
    gram, cross = moments[..., :-1, :-1], moments[..., :-1, -1]
    if is_parent is not None:
        gram, cross = gram * is_parent[..., :, None] * is_parent[..., None, :], cross * is_parent
    gram = _invertible(gram)
    weights = np.asarray(np.linalg.solve(gram, cross[..., None])[..., 0], np.float64)
    return MomentFit(weights, np.maximum(moments[..., -1, -1] - (weights * cross).sum(axis=-1), 0), gram)


def weight_covariances(fit: MomentFit, noise: _Floats, noisy_gram: _Floats | None = None) -> _Floats:
    """The sampling covariance of the weights from one row, where each variable is read with this ``noise``.

    The fit is to the moments without the noise (Fuller, Measurement Error Models, 1987). The child is last.
    """
    if noisy_gram is None:
        noisy_gram = fit.gram + noise[..., :-1, None] * np.eye(fit.gram.shape[-1])
    inverse, passed_on = np.linalg.inv(fit.gram), noise[..., :-1] * fit.weights
    scatter = fit.unexplained + noise[..., -1] + (passed_on * fit.weights).sum(axis=-1)
    middle = noisy_gram * scatter[..., None, None] + passed_on[..., :, None] * passed_on[..., None, :]
    return np.asarray(inverse @ middle @ inverse, np.float64)


def fit_rows(parents: _Floats, child: _Floats, noise: _Floats | None = None) -> RowFit:
    """Regress each child (... x n) on its parents (... x d x n).

    ``noise`` (... x d) is the part of each parent's sum of squares that is error of measurement.
    """
    gram = parents @ parents.swapaxes(-1, -2)
    if noise is not None:
        gram -= noise[..., None] * np.eye(gram.shape[-1])
    inverse: np.ndarray = np.linalg.inv(_invertible(gram))
    influence = inverse @ parents
    weights = (influence @ child[..., None])[..., 0]
    return RowFit(weights, child - (weights[..., None, :] @ parents)[..., 0, :], influence, inverse)


def residuals_of(rows: _Floats, arcs: _Indices, weights: _Floats, children: _Indices) -> _Floats:
    """What weighted arcs (parent, child) leave of distinct variables, each of which has a row of samples."""
    places = np.full(len(rows), -1)
    places[children] = np.arange(len(children))
    used = np.flatnonzero(places[arcs[:, 1]] >= 0)
    used = used[np.argsort(places[arcs[used, 1]], kind="stable")]
    sources, starts = arcs[used, 0], np.searchsorted(places[arcs[used, 1]], np.arange(len(children) + 1))
    read = rows
    if not rows.flags.c_contiguous:
        # SciPy would copy them all.
        parents, sources = np.unique(sources, return_inverse=True)
        read = rows[parents]
    residuals = np.asarray(csr_array((-weights[used], sources, starts), (len(children), len(read))) @ read)
    residuals += rows[children]
    return residuals


@inner
def sweep(matrix: _Floats, child: int, parent: int, pivots: _Floats) -> None:
    """Put a parent into a regression, or take it out, for compiled code. ``pivots`` is scratch.

    ``matrix`` starts as the lower triangle of the moments, with the child last. A parent that is in has a
    negative diagonal, and its weight in the child's row. The child's diagonal is its residual variance.
    """
    inverse = 1.0 / matrix[parent, parent]
    for other in range(child + 1):
        pivots[other] = matrix[max(other, parent), min(other, parent)]
    for row in range(child + 1):
        factor, entries = pivots[row] * inverse, matrix[row]
        for column in range(row + 1):
            entries[column] -= factor * pivots[column]
    for other in range(child + 1):
        matrix[max(other, parent), min(other, parent)] = pivots[other] * abs(inverse)
    matrix[parent, parent] = -inverse


def _invertible(gram: _Floats) -> _Floats:
    variances = np.einsum("...ii->...i", gram := gram.copy())
    variances += np.where(variances > 0, _RIDGE * variances, 1.0)
    return gram
