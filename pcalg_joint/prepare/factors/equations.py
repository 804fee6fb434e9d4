"""The regressions of one DAG in every group, on correlations less a term of low rank."""

import math

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.compiled import entry
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.least_squares import sweep


class Equations:
    """A DAG's families.

    The methods take ``first`` and ``second`` (K x p x m), and work on the correlations less
    ``first @ second.T``.
    """

    def __init__(self, correlations: Floats, arcs: Indices) -> None:
        n_groups, size, _ = correlations.shape
        self.correlations, self.arcs = correlations, arcs
        self.degrees = np.bincount(arcs[:, 1], minlength=size)
        # Row by row, the whitener holds a node's parents and then the node.
        entries = np.concatenate([arcs, np.arange(size).repeat(2).reshape(-1, 2)])
        self.members = entries[np.argsort(entries[:, 1], kind="stable"), 0]
        self.columns = (self.members + size * np.arange(n_groups)[:, None]).ravel()
        self.starts = np.append(0, np.tile(self.degrees + 1, n_groups).cumsum())

    def whitener(self, first: Floats, second: Floats) -> tuple[csr_array, Floats]:
        """The map (Kp x Kp) to standardised residuals, and the residual variances (K x p)."""
        entries, variances = self._fit(first, second, first[:, :, :0])
        size = len(self.starts) - 1
        return csr_array((entries, self.columns, self.starts), (size, size)), variances[:, :, 0]

    def nested_misfits(self, first: Floats, second: Floats, loadings: Floats) -> Floats:
        """The sum of log residual variances (K x q + 1), given the parents and the first 0 to q factors."""
        return np.log(self._fit(first, second, loadings)[1]).sum(axis=1)

    def _fit(self, first: Floats, second: Floats, loadings: Floats) -> tuple[Floats, Floats]:
        n_groups, size, count = loadings.shape
        entries, variances = np.empty((n_groups, len(self.members))), np.empty((n_groups, size, count + 1))
        width = self.degrees.max() + count + 1
        work, stacks = np.empty((width + 1, width)), map(np.ascontiguousarray, (first, second, loadings))
        for group in zip(self.correlations, *stacks, entries, variances, strict=True):
            _regress(self.members, self.starts, work, *group)
        return entries.ravel(), variances


@entry
def _regress(
    members: Indices,
    starts: Indices,
    work: Floats,
    correlations: Floats,
    first: Floats,
    second: Floats,
    loadings: Floats,
    entries: Floats,
    variances: Floats,
) -> None:
    """One group's whitener, and each node's variance given its parents and then one factor after another."""
    count = loadings.shape[1]
    for node in range(len(variances)):
        start, degree = starts[node], starts[node + 1] - starts[node] - 1
        child = degree + count
        for i in range(degree + 1):
            variable, row = members[start + i], i if i < degree else child
            for j in range(i + 1):
                moment = correlations[variable, members[start + j]]
                for term in range(first.shape[1]):
                    moment -= first[variable, term] * second[members[start + j], term]
                work[row, j if j < degree else child] = moment
            for factor in range(degree, child):
                work[max(row, factor), min(row, factor)] = loadings[variable, factor - degree]
        for factor in range(degree, child):
            for other in range(degree, factor + 1):
                work[factor, other] = other == factor
        for step in range(child + 1):
            if step >= degree:
                variances[node, step - degree] = max(work[child, child], EXACT_FIT)
            if step == degree:
                scale = entries[start + degree] = 1 / math.sqrt(variances[node, 0])
                for i in range(degree):
                    entries[start + i] = -scale * work[child, i] if work[i, i] < 0 else 0.0
            if step < child and work[step, step] > EXACT_FIT:
                sweep(work, child, step, work[-1])
            elif step < child:
                # A copy of earlier members stays out. Past any correlation, it never reads as swept.
                work[step, step] = 2.0


def outer(first: Floats, second: Floats) -> Floats:
    """``first @ second.T`` for each matrix of a stack."""
    return first @ np.ascontiguousarray(second.swapaxes(-1, -2))


def apply(matrix: csr_array, columns: Floats) -> Floats:
    """A block-diagonal matrix (Kp x Kp) times each group's columns (K x p x m)."""
    return (matrix @ columns.reshape(matrix.shape[1], columns.shape[2])).reshape(columns.shape)
