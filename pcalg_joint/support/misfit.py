"""Whether a sparse graph explains the data, which is when its posterior can be taken at its word."""

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Floats, Groups, Indices

# Sparse simulations stay below 1.03, however few their rows. Expression tables have 1.08 to 1.2.
_MOST_INFLATION = 1.04


def leaves_much_unexplained(groups: Groups, arcs: Indices, coefficients: Floats) -> bool:
    """Whether the squared correlations among a DAG's residuals are, on average, beyond chance."""
    size = len(groups.names)
    found = expected = 0.0
    for group, own in enumerate(coefficients):
        block = groups.block(group)
        residuals = block - csr_array((own, arcs.T[::-1]), shape=(size, size)) @ block
        lengths = np.linalg.norm(residuals, axis=1, keepdims=True)
        units = residuals[lengths[:, 0] > 0] / lengths[lengths[:, 0] > 0]
        # Both products have the same sum of squares.
        gram = units @ units.T if len(units) < units.shape[1] else units.T @ units
        found += (np.square(gram).sum() - len(units)) * (groups.worth[group] - 1) ** 2
        expected += len(units) * (len(units) - 1) * (groups.worth[group] - 1)
    return bool(expected and found > _MOST_INFLATION * expected)
