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
    """The same groups with a common level in each row, and with none in the differences of their means."""
    pools = groups.pooled() if shared else groups
    is_missing = np.isnan(pools.columns)
    if is_missing.any():
        pools = pools.with_columns(np.nan_to_num(pools.columns))
    draws = [
        np.random.default_rng(0).standard_normal(size)[np.argsort(pools.row_order(pool))]
        for pool, size in enumerate(pools.sizes)
    ]
    columns = _drawn(pools, None, draws)
    for rows in len(pools.names) ** 2 * _PILOT_ROWS:
        if (share := rows / pools.worth.sum()) < 1:
            columns = _drawn(pools, fit_pilot(pools.with_columns(columns, share * pools.worth)), draws)
    columns[is_missing] = np.nan
    for scales, block in zip(pools.scales, np.split(columns, pools.offsets[1:-1], axis=1), strict=True):
        block *= scales[:, None]
    shifts = groups.means - np.average(groups.means, axis=0, weights=groups.sizes)
    means = groups.means - np.median(shifts, axis=1, keepdims=True)
    return groups.with_values(columns).with_facts(means=means)


def _drawn(groups: Groups, pilot: Pilot | None, draws: list[Floats]) -> Floats:
    """The columns with their common level drawn afresh. Without a pilot, the genes count as independent."""
    columns = groups.columns.copy()
    for group, block in enumerate(np.split(columns, groups.offsets[1:-1], axis=1)):
        scales = groups.scales[group]
        estimator = loadings = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
        if pilot is not None:
            white = whitening(pilot.arcs, pilot.coefficients[group], pilot.unexplained[group])
            estimator = white.T @ (white @ loadings)
        if information := estimator @ loadings:
            change = draws[group] / np.sqrt(information) - estimator @ block / information
            for loading, row in zip(loadings, block, strict=True):
                row += loading * change
    return columns
