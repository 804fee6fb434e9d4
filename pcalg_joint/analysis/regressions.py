"""Each group's weights, with variances that hold under heavy tails, unequal noise and repeated subjects."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.analysis.log_odds import working_values
from pcalg_joint.analysis.readings import Readings
from pcalg_joint.analysis.rows import N_FLIPS, Rows
from pcalg_joint.analysis.witnesses import corrections, witnesses_of
from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices, batches
from pcalg_joint.least_squares import fit_rows
from pcalg_joint.scores.small_groups import are_dwarfed

# Welch's test has about the degrees of freedom of its poorest group, however large the others are.
_FREEDOM_BESIDE_LARGE_GROUPS = 10
_LEAST_COMPLETE_SHARE = 0.5
# Simulated counts need none, but real levels are not Gaussian, and enough cells would show any bias.
_ERROR_FOR_A_UNIT_OF_NOISE = 0.1
# The jackknife overstates an error, and flips may be smaller by as much, down to this share of it. In tiny
# groups they are far smaller, but so few degrees of freedom have already taken that out of the p-values.
_LEAST_FLIPPED = 0.9
# Pairing never removes more of a difference's variance than this.
_MOST_SHARED = 0.98


class Estimates(NamedTuple):
    """Arrays of groups by readings, in the user's units. NaN marks a group with too little to regress."""

    weight: Floats
    variance: Floats
    classical_variance: Floats
    freedom: Floats
    # Twice the log-likelihood that the arc adds to its family.
    deviance: Floats
    # The correlation of two groups' weights is a reading's ``pairing`` times the groups' ``overlap``.
    pairing: Floats | None = None
    overlap: Floats | None = None

    def of_readings(self, chosen: Indices) -> "Estimates":
        pairing = None if self.pairing is None else self.pairing[chosen]
        weight, variance, classical, freedom, deviance = (values[:, chosen] for values in self[:5])
        return Estimates(weight, variance, classical, freedom, deviance, pairing, self.overlap)


class _GroupFit(NamedTuple):
    weight: Floats
    sandwich: Floats
    classical: Floats
    freedom: Floats
    deviance: Floats


def regress(rows: Rows, readings: Readings) -> tuple[Estimates, NDArray[np.float32]]:
    """The estimates, and draws of their errors (flips x groups x readings) in standard errors."""
    groups, shape = rows.groups, (len(rows.groups.labels), len(readings.edge))
    fits, shared = np.full((len(_GroupFit._fields), *shape), np.nan), np.zeros(shape[1])
    errors = np.zeros((N_FLIPS, *shape), np.float32)
    kinds = 2 * np.array([len(others) for others in readings.others], np.int64) + readings.is_logistic
    neighbours = witnesses_of(rows, readings) if rows.noise.any() else None
    for kind in np.unique(kinds).tolist():
        alike = np.flatnonzero(kinds == kind)
        for some in batches(len(alike), (kind // 2 + 2) * groups.offsets[-1]):
            own = alike[some]
            fits[..., own], errors[..., own], shared[own] = _fit_batch(rows, readings, own, neighbours)
    weight, sandwich, classical, freedom, deviance = _without_blunting_groups(fits, groups.worth)

    is_paired, worth = rows.overlap.any(), groups.worth[:, None] * ~np.isnan(freedom)
    # A small group often misses the outliers that its population has, and its own sandwich with them.
    inflation = np.nansum(worth * sandwich / classical, axis=0) / np.maximum(worth.sum(axis=0), 1)
    if groups.subjects is not None and not is_paired:
        # A few subjects can agree by chance more closely than their rows allow.
        inflation = np.maximum(inflation, 1)
    variance = np.maximum(sandwich, inflation * classical)
    variance += _doubt_of_the_noise(rows.noise, readings, weight, variance)
    spread = np.sqrt(np.einsum("ijk,ijk->jk", errors, errors) / N_FLIPS)
    errors *= np.nan_to_num(np.maximum(variance**-0.5, _LEAST_FLIPPED / np.where(spread > 0, spread, np.inf)))
    unit = groups.pooled_scales[readings.child] / groups.pooled_scales[readings.source]
    estimates = Estimates(weight * unit, variance * unit**2, classical * unit**2, freedom, deviance)
    if is_paired:
        estimates = estimates._replace(pairing=_pairing(shared, sandwich, rows.overlap), overlap=rows.overlap)
    return estimates, errors


def _fit_batch(
    rows: Rows, readings: Readings, own: Indices, neighbours: Indices | None
) -> tuple[Floats, NDArray[np.float32], Floats]:
    """Readings of one kind: every group's fit, the flipped errors, and the covariances summed over groups."""
    groups, child = rows.groups, readings.child[own]
    members = np.array([[readings.source[number], *readings.others[number]] for number in own])
    version = readings.version[own]
    parents, response = rows.values[version[:, None], members], rows.values[version, child]
    weights = seen = _seen(rows, child, members)
    if readings.is_logistic[own[0]]:
        levels = np.array([rows.levels[variable] for variable in child.tolist()])
        response, weights = working_values(parents, levels, seen, groups.offsets)
    root = np.sqrt(weights)
    design, response = np.concatenate([parents * root[:, None], root[:, None]], axis=1), response * root

    shifts, nudges = np.zeros((len(groups.labels), len(own))), np.broadcast_to(0.0, response.shape)
    if neighbours is not None:
        shifts, nudges = corrections(rows, np.column_stack([members, child]), version, neighbours)

    fits = np.empty((len(_GroupFit._fields), len(groups.labels), len(own)))
    errors = np.empty((N_FLIPS, *fits.shape[1:]), np.float32)
    by_unit, squares = np.zeros((len(own), rows.n_units)), np.zeros(len(own))
    for group, worth in enumerate(groups.worth):
        at = slice(*groups.offsets[group : group + 2])
        units, starts, blocks, signs = rows.units[group]
        noise = np.pad(rows.noise[group, members], ((0, 0), (0, 1)))
        fit, moves, error = _fit_group(
            design[..., at],
            response[:, at],
            noise,
            nudges[:, at],
            None if groups.subjects is None else starts,
            worth,
        )
        fit = fit._replace(weight=fit.weight + shifts[group])
        varies = (groups.scales[group, child] > 0) & (groups.scales[group, members[:, 0]] > 0)
        fits[:, group] = np.where(varies & (fit.freedom > 0) & (fit.classical > 0), fit, np.nan)
        errors[:, group] = (error @ blocks @ signs).T
        by_unit[:, units] += moves
        squares += fit.sandwich
    return fits, errors, np.square(by_unit).sum(axis=1) - squares


def _seen(rows: Rows, child: Indices, members: Indices) -> Floats:
    """1 for the rows that each regression uses.

    A value that was filled in follows the network that filled it, so it is no evidence on its own edges. It
    stands in for another parent only where too few rows would otherwise be left.
    """
    if rows.seen is None:
        return np.ones((len(child), rows.values.shape[2]))
    has_ends, has_all = rows.seen[child] & rows.seen[members[:, 0]], rows.seen[members].all(axis=1)
    with_ends, with_all = (
        np.add.reduceat(1.0 * own, rows.groups.offsets[:-1], axis=1) for own in (has_ends, has_ends & has_all)
    )
    are_enough = (with_all >= _LEAST_COMPLETE_SHARE * with_ends).all(axis=1, keepdims=True)
    return (has_ends & (has_all | ~are_enough)).astype(np.float64)


def _fit_group(
    design: Floats, child: Floats, noise: Floats, nudges: Floats, starts: Indices | None, worth: int
) -> tuple[_GroupFit, Floats, Floats]:
    """The first parent's weight, and each unit's part in its error: as the jackknife has it, and unbiased.

    The design's last row is the intercept, which is the square root of each sample's weight. ``nudges`` are
    the rows' parts in the error of a correction to the weight.
    """
    weights = np.square(design[:, -1])
    fit = fit_rows(design, child, noise * weights.sum(axis=1, keepdims=True))
    used = np.count_nonzero(weights, axis=1)
    counted = np.minimum(used, worth)
    left, freedom = np.maximum(used - design.shape[1], 1), counted - design.shape[1]
    dependence = used / np.maximum(counted, 1)
    scores = design * fit.residuals[:, None] + (noise * fit.weights)[..., None] * weights[:, None]
    if starts is None:
        # No label shows which rows belong together, so the jackknife cannot see what they are worth.
        scores *= np.sqrt(dependence)[:, None, None]
        nudges = nudges * np.sqrt(dependence)[:, None]
    if starts is None or len(starts) == design.shape[2]:
        plain = (fit.inverse[:, :1] @ scores)[:, 0] + nudges
        moves = plain / np.maximum(1 - (fit.influence * design).sum(axis=1), np.sqrt(EXACT_FIT))
    else:
        nudges = np.add.reduceat(nudges, starts, axis=1)
        plain, moves = (
            own + nudges for own in _without_each_subject(design, scores, noise, fit.inverse, starts)
        )
        moves *= np.sqrt(1 - 1 / len(starts))
        freedom = np.minimum(freedom, np.count_nonzero(np.add.reduceat(weights, starts, axis=1), axis=1) - 1)
    variance = np.square(fit.residuals).sum(axis=1) / left * np.square(fit.influence[:, 0]).sum(axis=1)
    explained = np.divide(fit.weights[:, 0] ** 2, variance * left, out=0 * variance, where=variance > 0)
    sandwich = np.square(moves).sum(axis=1)
    result = _GroupFit(
        fit.weights[:, 0], sandwich, variance * dependence, freedom, counted * np.log1p(explained)
    )
    return result, moves, np.sign(plain) * np.sqrt(np.abs(plain * moves))


def _without_each_subject(
    design: Floats, scores: Floats, noise: Floats, inverse: Floats, starts: Indices
) -> tuple[Floats, Floats]:
    """How far each subject moves the first weight: to first order, and exactly when it is left out."""
    identity, scores = np.eye(design.shape[1]), np.add.reduceat(scores, starts, axis=2)
    grams = np.moveaxis(np.add.reduceat(design[:, None] * design[:, :, None], starts, axis=3), 3, 1)
    grams -= grams[..., -1:, -1:] * noise[:, None, None] * identity
    rest = (1 + np.sqrt(EXACT_FIT)) * identity - inverse[:, None] @ grams
    plain = (inverse @ scores).swapaxes(1, 2)
    return plain[..., 0], np.linalg.solve(rest, plain[..., None])[..., 0, 0]


def _without_blunting_groups(fits: Floats, worth: Indices) -> Floats:
    """Leave out the groups that would only blunt a comparison of far larger ones."""
    freedom = _GroupFit(*fits).freedom
    blunt = are_dwarfed(worth)[:, None] & (freedom < _FREEDOM_BESIDE_LARGE_GROUPS)
    return np.where(blunt & ((~np.isnan(freedom) & ~blunt).sum(axis=0) > 1), np.nan, fits)


def _doubt_of_the_noise(noise: Floats, readings: Readings, weight: Floats, variance: Floats) -> Floats:
    """The count model is a little off, which cancels between groups only as far as their noise is alike."""
    unlike = np.square(noise - noise.mean(axis=0))
    common = np.nansum(weight / variance, axis=0) / np.maximum(np.nansum(1 / variance, axis=0), EXACT_FIT)
    return (_ERROR_FOR_A_UNIT_OF_NOISE * common) ** 2 * (
        unlike[:, readings.source] + unlike[:, readings.child]
    )


def _pairing(shared: Floats, sandwich: Floats, overlap: Floats) -> Floats:
    """The correlation that two groups' weights would have if they had all their subjects in common."""
    errors, spectrum = np.sqrt(sandwich), np.linalg.eigvalsh(overlap)
    pairing = np.nan_to_num(shared / (errors * (overlap @ errors)).sum(axis=0))
    return np.clip(pairing, -_MOST_SHARED / spectrum[-1], -_MOST_SHARED / spectrum[0])
