"""The last stage of the count model: rows whose second moments are those of the levels alone.

Subtracting the noise from a covariance matrix leaves one that no rows can have, unless rows far outnumber
genes. So each group's rows are multiplied by the matrix that would be right if a pilot network were. The
pilot's edges regain their full weights, and a pair that it leaves out keeps the evidence of the readings.
"""

import numpy as np

from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.prepare.counts.networks import LatentNetworks, fit_latent, whitening
from pcalg_joint.prepare.counts.overdispersion import overdispersion
from pcalg_joint.prepare.pilot import fit_pilot

_ROWS_AT_ONCE = 2048


def remove_noise(groups: Groups, shared: bool) -> Groups:
    """The groups without their counting noise, if they have any, and with the worth that this leaves."""
    if groups.noise is None:
        return groups
    pools = groups.pooled() if shared else groups
    assert pools.noise is not None
    readings = condensed(pools)
    pilot = fit_pilot(readings)
    readings = readings.with_facts(noise=pools.noise + overdispersion(readings, pilot) * (pools.noise > 0))
    networks = fit_latent(readings, pilot.arcs)
    # The first pilot has the false edges that noise makes, and the second few. A third would change nothing.
    pilot = fit_pilot(readings.with_columns(_mapped(readings, networks)))
    networks = fit_latent(readings, pilot.arcs)
    # Each of the conditions needs its own rows.
    groups, pools = (groups, pools) if shared else (readings, readings)
    values = _mapped(pools, networks)
    for scales, block in zip(pools.scales, np.split(values, pools.offsets[1:-1], axis=1), strict=True):
        block *= scales[:, None]
    levels = groups.with_values(values, groups.worth / networks.inflation)
    return levels.with_facts(means=groups.means, noise=None)


def _mapped(groups: Groups, networks: LatentNetworks) -> Floats:
    """The columns times (I + noise x precision)^(-1/2), which takes a covariance S + noise to S."""
    out = np.empty_like(groups.columns)
    linked = np.unique(networks.arcs)
    arcs = np.searchsorted(linked, networks.arcs)
    for group, mapped in enumerate(np.split(out, groups.offsets[1:-1], axis=1)):
        spread = np.sqrt(networks.noise[group, linked])
        white = whitening(arcs, networks.weights[group], networks.unexplained[group, linked]) * spread
        values, vectors = np.linalg.eigh((white.T @ white).toarray())
        mixing = (spread[:, None] * vectors / np.sqrt(1 + values.clip(0))) @ (vectors.T / spread)
        mixing *= groups.scales[group, linked, None] > 0
        block, kept = groups.block(group), np.sqrt(1 - networks.noise[group, :, None])
        for start in range(0, block.shape[1], _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            mixed = mixing @ block[linked, rows]
            mapped[:, rows] = kept * block[:, rows]
            mapped[linked, rows] = mixed
    return out
