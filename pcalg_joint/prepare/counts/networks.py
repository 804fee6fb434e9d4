"""The weights of a given DAG among the levels, from readings that hold noise."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.least_squares import MomentFit, fit_moments, weight_covariances
from pcalg_joint.prepare.counts.curvature import straightened
from pcalg_joint.selection.families import Block, Families

# A share of signal is known to about 1.5 / sqrt(rows). It is never taken to be less than twice that.
_LEAST_SIGNAL = 3.0
# A weight this many standard errors from zero is clear in its own group.
_CLEAR = 3.0
# Evidence beyond this many standard errors changes no decision. This share of weights may lose some below it.
_SURE, _UNDERSTATED = 6.0, 0.15
_LEAST_NOISE = 1e-8


class LatentNetworks(NamedTuple):
    """Each group's network, on the scale of the standardised readings."""

    arcs: Indices
    weights: Floats  # K x E
    unexplained: Floats  # K x p
    noise: Floats  # K x p: the share of each reading's variance that is taken as noise
    inflation: Floats  # K: the variance of a typical weight, over what it would be without noise


class _Regressions(NamedTuple):
    """The m families with d parents, in K groups."""

    weights: Floats  # K x m x d
    variances: Floats  # K x m x d: of the weights, from one row
    inflation: Floats  # K x m x d
    unexplained: Floats  # K x m
    gram: Floats  # K x m x d x d


def whitening(arcs: Indices, weights: Floats, unexplained: Floats) -> csr_array:
    """The matrix that turns a DAG's variables into its independent noises, of variance 1."""
    size = len(unexplained)
    residuals = eye_array(size) - csr_array((weights, arcs.T[::-1]), (size, size))
    return csr_array(diags_array(np.maximum(unexplained, _LEAST_NOISE) ** -0.5) @ residuals)


def least_signals(groups: Groups) -> Floats:
    """The share of a reading's variance that is never taken as noise: K x 1."""
    return np.minimum(_LEAST_SIGNAL / np.sqrt(groups.worth), 1)[:, None]


def fit_latent(groups: Groups, curvatures: Floats, arcs: Indices) -> LatentNetworks:
    """Least squares with the noise taken off the variances (Fuller, Measurement Error Models, 1987)."""
    assert groups.noise is not None
    least_signal = least_signals(groups)
    noise = np.divide(
        groups.noise, groups.scales**2, out=np.zeros_like(groups.noise), where=groups.scales > 0
    )
    noise = np.minimum(noise, 1 - least_signal).clip(_LEAST_NOISE)
    families = Families.of_dag(groups, Graph.from_indices(groups.names, arcs))
    arcs = families.arcs
    weights, variances, inflation = np.ones((3, *families.shape))
    fits = []
    for block in families.blocks:
        members = np.column_stack([arcs[block.edges, 0], arcs[block.edges[:, 0], 1]])
        fits.append(fit := _regress(block, noise[:, members], curvatures[:, members], least_signal))
        weights[:, block.edges], variances[:, block.edges], inflation[:, block.edges] = fit[:3]

    clarity = groups.worth[:, None] * weights**2 / variances / _CLEAR**2
    typical = np.array([_typical(*own) for own in zip(inflation, clarity, strict=True)])
    # An unclear weight among poorly measured genes shrinks until the group's worth does not overstate it.
    weights *= np.maximum(np.sqrt(typical[:, None] / inflation), 1 - clarity.clip(1) ** -2.0).clip(max=1)
    unexplained = 1 - noise
    for block, fit in zip(families.blocks, fits, strict=True):
        forgone = _explained(fit.weights, fit.gram) - _explained(weights[:, block.edges], fit.gram)
        unexplained[:, arcs[block.edges[:, 0], 1]] = fit.unexplained + forgone.clip(0)
    return LatentNetworks(arcs, weights, unexplained, noise, typical.clip(1))


def _typical(inflation: Floats, clarity: Floats) -> float:
    """The inflation that a group's worth allows for: the median, unless that would hide the clear weights."""
    if not (is_clear := clarity > 1).any():
        return 1.0
    bearable = inflation * np.maximum(clarity * (_CLEAR / _SURE) ** 2, 1)
    return float(min(np.median(inflation[is_clear]), np.quantile(bearable[is_clear], _UNDERSTATED)))


def _regress(block: Block, noise: Floats, curvatures: Floats, least_signal: Floats) -> _Regressions:
    """``noise`` and ``curvatures`` are K x m x (d + 1), with the child last."""
    d = block.edges.shape[1]
    moments = np.ones((*noise.shape, d + 1))
    moments[..., :d, :d], moments[..., :d, d], moments[..., d, :d] = block.gram, block.cross, block.cross
    error = moments - straightened(moments, curvatures[..., None] * curvatures[..., None, :])
    error[..., range(d + 1), range(d + 1)] = noise
    # Less is taken off where all of it would leave some combination of the family without signal.
    white = np.linalg.inv(np.linalg.cholesky(moments + _LEAST_NOISE * np.eye(d + 1)))
    noisiest = np.linalg.eigvalsh(white @ error @ white.swapaxes(-1, -2))[..., -1]
    share = np.minimum((1 - least_signal) / noisiest, 1)[..., None]
    weights, unexplained, gram = fit_moments(moments - share[..., None] * error)
    unexplained, noise = np.maximum(unexplained, _LEAST_NOISE), share * noise
    covariances = weight_covariances(MomentFit(weights, unexplained, gram), noise, block.gram)
    variances = covariances.diagonal(axis1=-2, axis2=-1)
    without_noise = unexplained[..., None] * np.linalg.inv(gram).diagonal(axis1=-2, axis2=-1)
    variances = np.maximum(variances, without_noise)
    return _Regressions(weights, variances, variances / without_noise, unexplained, gram)


def _explained(weights: Floats, gram: Floats) -> Floats:
    return np.einsum("...i,...ij,...j->...", weights, gram, weights)
