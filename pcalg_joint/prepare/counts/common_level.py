"""Depth that was measured on the network's own genes takes their common level with it.

What remains sums to about zero in each row, which would link every gene to every other. The common level
cannot be observed, so it is drawn from its law given the rest of the row, under a pilot network.
"""

import numpy as np

from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.prepare.counts.networks import whitening
from pcalg_joint.prepare.pilot import Pilot, fit_pilot

# A gene's links move its covariance with the common level by about 2 / p, and a pilot that could see that
# would take it for edges. So the pilots count few rows at first: these multiples of p squared.
_PILOT_ROWS = 2.0 ** np.arange(-1, 5)


def with_common_level(groups: Groups, shared: bool) -> Groups:
    """The groups with a common level in each row, and none in the differences of their means. In place."""
    pools = groups.pooled() if shared else groups
    gaps = np.nonzero(np.isnan(pools.columns))
    pools.columns[gaps] = 0
    draws = [
        np.random.default_rng(0).standard_normal(size)[np.argsort(pools.row_order(pool))]
        for pool, size in enumerate(pools.sizes)
    ]
    pools = _drawn(pools, None, draws)
    for rows in len(pools.names) ** 2 * _PILOT_ROWS:
        if (share := rows / pools.worth.sum()) < 1:
            pools = _drawn(pools, fit_pilot(pools.with_facts(worth=share * pools.worth)), draws)
    pools.columns[gaps] = np.nan
    for pool, scales in enumerate(pools.scales):
        pools.block(pool)[:] *= scales[:, None]
    shifts = groups.means - np.average(groups.means, axis=0, weights=groups.sizes)
    means = groups.means - np.median(shifts, axis=1, keepdims=True)
    return groups.with_values(pools.columns).with_facts(means=means)


def _drawn(groups: Groups, pilot: Pilot | None, draws: list[Floats]) -> Groups:
    """Draw the common level afresh, in place. Without a pilot, the genes count as independent."""
    for group, scales in enumerate(groups.scales):
        estimator = loadings = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
        if pilot is not None:
            white = whitening(pilot.arcs, pilot.coefficients[group], pilot.unexplained[group])
            estimator = white.T @ (white @ loadings)
        if information := estimator @ loadings:
            block = groups.block(group)
            change = draws[group] / np.sqrt(information) - estimator @ block / information
            for loading, row in zip(loadings, block, strict=True):
                row += loading * change
    return groups.with_columns(groups.columns)
