"""The last stage of the count model: rows whose second moments are those of the levels alone.

Subtracting the noise from a covariance matrix leaves one that no rows can have, unless rows far outnumber
genes. So each group's rows are multiplied by the matrix that would be right if a pilot network were. The
pilot's edges regain their full weights, and a pair that it leaves out keeps the evidence of the readings.
"""

import numpy as np
from scipy.linalg import solve_triangular

from pcalg_joint.data.groups import Floats, Groups, Indices, mean_products
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag, topological_order
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.prepare.counts.curvature import curvatures, excess, straightened
from pcalg_joint.prepare.counts.networks import LatentNetworks, fit_latent, whitening
from pcalg_joint.prepare.counts.overdispersion import overdispersion
from pcalg_joint.prepare.pilot import fit_pilot
from pcalg_joint.scores.joint import JointBIC
from pcalg_joint.search.api import ges
from pcalg_joint.search.reorder import reorder

_ROWS_AT_ONCE = 2048
# The pilots read only second moments, so a table of this size serves them as well as any.
_VALUES_FOR_PILOTS = 2**16
# The weak edges that wrong arrows need would hold them in place, so arrows are sought at lower worth.
_TRUST_FOR_ARROWS = 0.5
# Of the noise that the rows could lose outright, this share goes. All of it would leave them dependent.
_OUTRIGHT = 0.92
# With fewer rows for each gene, too little can go outright to change a pilot.
_ROWS_A_GENE = 10


def remove_noise(groups: Groups, shared: bool) -> Groups:
    """The groups without their counting noise, if they have any, and with the worth that this leaves."""
    if groups.noise is None:
        return groups
    pools = groups.pooled() if shared else groups
    assert pools.noise is not None
    readings, bends = condensed(pools), curvatures(pools.noise, pools.scales)
    networks = _pilot_networks(condensed(readings, _VALUES_FOR_PILOTS), bends)
    # Each of the conditions needs its own rows.
    groups, pools = (groups, pools) if shared else (readings, readings)
    values = _mapped(pools, bends, networks)
    for scales, block in zip(pools.scales, np.split(values, pools.offsets[1:-1], axis=1), strict=True):
        block *= scales[:, None]
    levels = groups.with_values(values, groups.worth / networks.inflation)
    return levels.with_facts(means=groups.means, noise=None)


def _pilot_networks(readings: Groups, bends: Floats) -> LatentNetworks:
    assert readings.noise is not None
    is_noisy, variances = readings.noise > 0, readings.scales**2
    signal = 1 - np.divide(readings.noise, variances, out=np.ones_like(variances), where=variances > 0)
    # The variance that a reading's curve adds is noise too.
    noise = readings.noise + is_noisy * variances * (signal.clip(0) - straightened(signal.clip(0), bends**2))
    pilot = fit_pilot(readings)
    noise += is_noisy * overdispersion(readings.with_facts(noise=noise), bends, pilot)
    readings = readings.with_facts(noise=noise)
    # Noise gave that pilot wrong arrows and false edges. One more search mends the arrows, and one the edges.
    rough = _searched(readings, bends, pilot.arcs, _TRUST_FOR_ARROWS)
    dag = _searched(readings, bends, _joined(rough, pilot.arcs, readings.column_ranks))
    return fit_latent(readings, bends, dag.arcs)


def _searched(readings: Groups, bends: Floats, arcs: Indices, trust: float = 1.0) -> Graph:
    """The best DAG for the levels, as far as a pilot's arcs show them, at a share of their worth."""
    networks = fit_latent(readings, bends, arcs)
    worth = trust * readings.worth / networks.inflation
    levels = readings.with_columns(_mapped(readings, bends, networks, outright=True), worth)
    score, ranks = JointBIC(levels.with_facts(strict=False)), readings.column_ranks
    return member_dag(reorder(score, ges(score, "builtin"), ranks=ranks), ranks)


def _joined(dag: Graph, others: Indices, ranks: Indices) -> Indices:
    """The arcs of a DAG, and other edges in its order."""
    places, pairs = np.argsort(topological_order(dag, ranks)), np.vstack([dag.arcs, others])
    return np.unique(np.take_along_axis(pairs, places[pairs].argsort(axis=1), axis=1), axis=0)


def _mapped(groups: Groups, bends: Floats, networks: LatentNetworks, outright: bool = False) -> Floats:
    """The columns times (I + noise x precision)^(-1/2), which takes a covariance S + noise to S.

    That pulls them towards the networks, wrong arrows included. With ``outright`` it takes out only the noise
    that the rows are too few to have subtracted from their own covariance.
    """
    out = np.empty_like(groups.columns)
    linked = np.unique(networks.arcs)
    arcs = np.searchsorted(linked, networks.arcs)
    for group, mapped in enumerate(np.split(out, groups.offsets[1:-1], axis=1)):
        block, kept = groups.block(group), np.sqrt(1 - networks.noise[group, :, None])
        varies = groups.scales[group, linked] > 0
        white = whitening(arcs, networks.weights[group], networks.unexplained[group, linked])
        root = _noise_root(white.toarray(), networks.noise[group, linked], bends[group, linked])
        mixing, left = solve_triangular(root, np.eye(len(root)), lower=True), 1.0
        if outright and 0 < _ROWS_A_GENE * len(linked) <= groups.worth[group]:
            moments = mean_products(block)[np.ix_(linked, linked)] + np.diag(~varies)
            values, vectors = np.linalg.eigh(mixing @ moments @ mixing.T)
            if (gone := min(_OUTRIGHT * values[0], 1)) > 0:
                mixing, left = vectors * np.sqrt(1 - gone / values) @ vectors.T @ mixing, 1 - gone
        spread = white @ root
        values, vectors = np.linalg.eigh(spread.T @ spread)
        mixing = (
            varies[:, None] * (root @ vectors / np.sqrt(1 + left * values.clip(0))) @ (vectors.T @ mixing)
        )
        for start in range(0, block.shape[1], _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            mixed = mixing @ block[linked, rows]
            mapped[:, rows] = kept * block[:, rows]
            mapped[linked, rows] = mixed
    return out


def _noise_root(white: Floats, noise: Floats, bends: Floats) -> Floats:
    """The Cholesky factor of the noise's covariance. The curves of linked genes are correlated."""
    loadings = np.linalg.inv(white)
    loadings *= (np.sqrt(1 - noise) / np.linalg.norm(loadings, axis=1))[:, None]
    # Where the curve would be most of the noise, the level is too far from Gaussian to trust it.
    bends = np.minimum(bends, np.sqrt(np.log1p(noise / (1 - noise)) / (1 - noise)))
    covariance = excess(loadings @ loadings.T, np.outer(bends, bends))
    np.fill_diagonal(covariance, noise)
    return np.asarray(np.linalg.cholesky(covariance), np.float64)
