"""What the neighbours of an edge add to its weight, where its ends are measured with noise.

In a chain w - x - y the levels of w and y are unrelated given that of x. Whatever relation the readings show
is an error, and much of it is the same counting noise that moved the weight of x. So a share of it comes off
the weight, as a control variate. A neighbour that shows more than chance would is not used.
"""

import numpy as np
from scipy.special import chdtri

from pcalg_joint.analysis.directions import Mask
from pcalg_joint.analysis.readings import Readings
from pcalg_joint.analysis.rows import Rows
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.data.subsamples import places_within
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.prepare.counts.curvature import parts_of_rows, straightened

# The neighbours tried at each end of an edge, of which its other end may be one. More add next to nothing.
_PER_END = 4
# The share of sound witnesses that are turned away.
_REFUSED = 0.02


def witnesses_of(rows: Rows, readings: Readings) -> Indices:
    """Each variable's closest neighbours (p x `_PER_END`), padded with -1."""
    arcs = np.column_stack([readings.source, readings.child])
    pairs = np.unique(np.concatenate([arcs, arcs[:, ::-1]]), axis=0)
    pairs = pairs[_are_plain(rows)[pairs[:, 1]]]
    values = rows.values[0]
    closeness = np.abs([values[one] @ values[other] for one, other in pairs.tolist()]).astype(np.float32)
    place = places_within(pairs[:, 0], -closeness, rows.groups.column_ranks[pairs[:, 1]])
    found = np.full((len(values), _PER_END), -1)
    is_near = place < _PER_END
    found[pairs[is_near, 0], place[is_near]] = pairs[is_near, 1]
    return found


def corrections(rows: Rows, family: Indices, version: Indices, neighbours: Indices) -> tuple[Floats, Floats]:
    """What to add to the first parent's weight (K x m), and each row's part in the error of that (m x n).

    ``family`` is m x (d + 1), with the child last. The curve of the readings is allowed for too.
    """
    groups, d = rows.groups, family.shape[1] - 1
    witnesses = np.hstack([neighbours[family[:, 0]], neighbours[family[:, d]]])
    is_plain = np.asarray(_are_plain(rows)[family].all(axis=1))
    is_used = is_plain[:, None] & (witnesses >= 0) & (witnesses[..., None] != family[:, None]).all(axis=2)
    chosen = np.hstack([family, witnesses])
    blocks = np.split(rows.values[version[:, None], chosen], groups.offsets[1:-1], axis=2)
    moments = np.array([block @ block.swapaxes(1, 2) / block.shape[2] for block in blocks])
    noise, bends = rows.noise[:, chosen], rows.curvatures[:, chosen]
    signal = moments - noise[..., None] * np.eye(chosen.shape[1])
    products = bends[..., None] * bends[..., None, :]
    levels = straightened(signal, products)

    # Each statistic is the covariance of two combinations of the variables. The weight's error comes last.
    left, right = _combinations(levels, d)
    found = (left @ levels * right).sum(axis=-1)[..., :-1]
    both = left @ moments @ right.swapaxes(-1, -2)
    spread = (left @ moments @ left.swapaxes(-1, -2)) * (right @ moments @ right.swapaxes(-1, -2))
    spread += both * both.swapaxes(-1, -2)
    variances = spread.diagonal(axis1=-2, axis2=-1)[..., :-1] / groups.worth[:, None, None]
    squares = np.divide(found**2, variances, out=np.zeros_like(found), where=variances > 0)
    is_used &= squares.sum(axis=0) < chdtri(np.maximum((squares > 0).sum(axis=0), 1), _REFUSED)
    shares = fit_moments(spread, is_used[None]).weights
    plain_left, plain_right = (own[..., -1, :] for own in _combinations(signal, d))
    shifts = plain_right[..., 0] - right[..., -1, 0] - (shares * found).sum(axis=-1)

    # How the weight moves with each second moment, and with the logarithm of each gene's slope and noise.
    shares = np.concatenate([-shares, np.ones_like(shares[..., :1])], axis=-1)
    form = (shares[..., None] * left).swapaxes(-1, -2) @ right * np.exp(-products * levels)
    by_slope = ((form + form.swapaxes(-1, -2)) * signal).sum(axis=-1)[..., None, : d + 1]
    by_noise = (form.diagonal(axis1=-2, axis2=-1) * noise)[..., None, : d + 1]
    form -= plain_left[..., None] * plain_right[..., None, :]
    parts, units = [], groups.pooled_scales[family, None]
    for group, block in enumerate(blocks):
        slopes, variances = parts_of_rows(
            block[:, : d + 1] * units, noise[group, :, : d + 1, None] * units**2
        )
        part = np.einsum("ijk,ijk->ik", form[group] @ block, block)
        part -= (by_slope[group] @ slopes + by_noise[group] @ variances)[:, 0]
        parts.append((part - part.mean(axis=1, keepdims=True)) / block.shape[2])
    return is_plain * shifts, is_plain[:, None] * np.hstack(parts)


def _are_plain(rows: Rows) -> Mask:
    """A value that was filled in follows the network, and so can bear no witness to it."""
    return ~rows.is_discrete & (True if rows.seen is None else rows.seen.all(axis=1))


def _combinations(signal: Floats, d: int) -> tuple[Floats, Floats]:
    """A witness and the edge's far end, each less its regression on the rest of the family."""
    size, each = signal.shape[-1], _PER_END
    left, right = [], []
    for given, far, first in (slice(0, d), d, d + 1), (slice(1, d + 1), 0, d + 1 + each):
        inverse = np.linalg.pinv(signal[..., given, given], hermitian=True)
        residuals = np.zeros_like(signal) + np.eye(size)
        residuals[..., given] -= signal[..., given] @ inverse
        left.append(residuals[..., first : first + each, :])
        right.append(residuals[..., [far] * each, :])
        if far == d:
            influence = np.zeros((*signal.shape[:2], 1, size))
            influence[..., given] = inverse[..., :1, :]
    return np.concatenate([*left, influence], axis=2), np.concatenate([*right, right[0][..., :1, :]], axis=2)
