"""The regressions of one DAG in every group, on correlations less a term of low rank."""

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.least_squares import fit_moments

# Keeps copies among a family's members from failing a Cholesky factorisation.
_RIDGE = 1e-8


class Equations:
    """A DAG's families, batched by their number of parents.

    The methods take ``first`` and ``second`` (K x p x m), and work on the correlations less
    ``first @ second.T``.
    """

    def __init__(self, correlations: Floats, arcs: Indices) -> None:
        n_groups, size, _ = correlations.shape
        self.arcs, self.degrees = arcs, np.bincount(arcs[:, 1], minlength=size)
        # Row by row, the whitener holds a node's parents and then the node.
        entries = np.concatenate([arcs, np.arange(size).repeat(2).reshape(-1, 2)])
        members = entries[np.argsort(entries[:, 1], kind="stable"), 0]
        ends = np.cumsum(self.degrees + 1)
        self.batches = []
        for degree in np.unique(self.degrees):
            nodes = np.flatnonzero(self.degrees == degree)
            places = ends[nodes, None] + np.arange(-degree - 1, 0)
            families = members[places]
            moments = correlations[:, families[:, :, None], families[:, None, :]]
            self.batches.append((nodes, places, families, moments))
        self.columns = (members + size * np.arange(n_groups)[:, None]).ravel()
        self.starts = np.append(0, np.tile(self.degrees + 1, n_groups).cumsum())

    def whitener(self, first: Floats, second: Floats) -> tuple[csr_array, Floats]:
        """The map (Kp x Kp) to standardised residuals, and the residual variances (K x p)."""
        variances = np.empty(first.shape[:2])
        entries = np.ones((len(first), len(self.columns) // len(first)))
        for nodes, places, families, moments in self.batches:
            fit = fit_moments(moments - outer(first[:, families], second[:, families]))
            entries[:, places[:, :-1]], variances[:, nodes] = -fit.weights, fit.unexplained
        variances = np.maximum(variances, EXACT_FIT)
        entries /= np.sqrt(variances).repeat(self.degrees + 1, axis=1)
        return csr_array((entries.ravel(), self.columns, self.starts), shape=(variances.size,) * 2), variances

    def nested_misfits(self, first: Floats, second: Floats, loadings: Floats) -> Floats:
        """The sum of log residual variances (K x q + 1), given the parents and the first 0 to q factors."""
        count = loadings.shape[2]
        misfits = np.zeros((len(loadings), count + 1))
        for _, _, families, moments in self.batches:
            own, size = loadings[:, families], families.shape[1] + count
            # In the order parents, factors, node, the last row of the Cholesky factor has each one's share.
            places = np.append(np.arange(size - count - 1), size - 1)
            joint = np.tile(np.eye(size), (*own.shape[:2], 1, 1))
            joint[..., places[:, None], places] = moments - outer(first[:, families], second[:, families])
            joint[..., places, -count - 1 : -1] = own
            joint[..., -count - 1 : -1, places] = own.swapaxes(-1, -2)
            shares = np.square(np.linalg.cholesky(joint + _RIDGE * np.eye(size))[..., -1, -count - 1 :])
            misfits += np.log(shares[..., ::-1].cumsum(axis=2)[..., ::-1]).sum(axis=1)
        return misfits


def outer(first: Floats, second: Floats) -> Floats:
    """``first @ second.T`` for each matrix of a stack."""
    return first @ np.ascontiguousarray(second.swapaxes(-1, -2))


def apply(matrix: csr_array, columns: Floats) -> Floats:
    """A block-diagonal matrix (Kp x Kp) times each group's columns (K x p x m)."""
    return (matrix @ columns.reshape(matrix.shape[1], columns.shape[2])).reshape(columns.shape)
