"""Fewer rows for the stages that read little but second moments."""

from dataclasses import replace

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, mean_products

# A table is condensed to about this many values, while its groups keep this many rows for each gene.
_VALUES_KEPT, _ROWS_A_GENE = 2**25, 5


def condensed(groups: Groups, values_kept: int | None = None) -> Groups:
    """A very large table in fewer of its rows, adjusted to have exactly the second moments of them all."""
    size = len(groups.names)
    steps = np.minimum(
        groups.columns.size // (values_kept or _VALUES_KEPT), groups.sizes // (_ROWS_A_GENE * size)
    ).clip(1)
    if (steps == 1).all() or groups.correlations is None:
        return groups
    part = groups.take([np.argsort(groups.block(k).sum(axis=0))[::step] for k, step in enumerate(steps)])
    for group in np.flatnonzero(steps > 1).tolist():
        block = part.block(group)
        change = _power(groups.correlations[group], 0.5) @ _power(mean_products(block), -0.5)
        block[:] = change * (groups.scales[group, :, None] > 0) @ block
    return replace(part, means=groups.means, scales=groups.scales, worth=groups.worth, strict=groups.strict)


def _power(matrix: Floats, power: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-10
    return vectors[:, kept] * values[kept] ** power @ vectors[:, kept].T
