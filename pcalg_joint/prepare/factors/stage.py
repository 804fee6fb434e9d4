"""Taking the factors out of the rows, and putting back what an adjustment of the table took."""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.checks import check_each_group_independent
from pcalg_joint.data.dependence import lost_directions, spanned_rows
from pcalg_joint.data.groups import Floats, Groups, Indices, in_batches, summed_products
from pcalg_joint.data.limits import MIN_GROUP_ROWS
from pcalg_joint.errors import InputError, counted
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.prepare.factors.choice import best_solution, close_rivals
from pcalg_joint.prepare.factors.model import Model, Solution
from pcalg_joint.prepare.factors.record import Factors
from pcalg_joint.prepare.factors.refill import Refill
from pcalg_joint.prepare.factors.spectrum import candidates
from pcalg_joint.scores.small_groups import sit_out

MOST_FACTORS = 20
# Fewer variables cannot tell a factor from edges. Each further factor needs more variables, and more rows.
# At 4 rows each, factors took up chance structure of small cohorts, and most of what told groups apart.
_FEWEST_VARIABLES, _VARIABLES_PER_FACTOR, _ROWS_PER_FACTOR = 12, 4, 6
# Groups with fewer rows cannot each have loadings and weights of their own.
_FEWEST_ROWS_ALONE = 20
# The model is fitted to this many variables at most: enough to show every factor almost without error.
_PANEL, _PANEL_ENTRIES = 600, 2e7
# Both are far below what rows can show, and far above rounding.
_RIDGE, _LEAST_CUT = 1e-8, 1e-3


class _Removal(NamedTuple):
    """What is to be done to K groups of p variables. A group with fewer than q factors has zero columns."""

    panel: Indices  # m: the variables that give the scores
    filters: Floats  # K x m x q
    axes: Floats  # K x m x a: like the filters, for what is taken out
    cuts: Floats  # K x a: the share of each axis's standard deviation that goes
    refill: Refill


def remove_factors(
    groups: Groups, n: int | str = "auto", shared: bool = False, overwrite: bool = False
) -> tuple[Groups, Factors]:
    """The groups without ``n`` hidden factors, or without as many as the data show, and what those were.

    With ``shared`` the groups are conditions of one network, and share the loadings. The groups' means stay.
    Whatever ``n`` is, a table that has lost rank to an adjustment gets it back. With ``overwrite`` the given
    groups are spent.
    """
    is_pooled = len(groups.labels) > 1 and (
        shared or np.median(groups.worth.repeat(groups.sizes)) < _FEWEST_ROWS_ALONE
    )
    whole = groups.pooled() if is_pooled else groups
    fitted = np.flatnonzero(~sit_out(None, whole.worth, len(whole.names)))
    worth = np.minimum(whole.worth, spanned_rows(whole))
    part = whole if (worth == whole.worth).all() else whole.with_facts(worth=worth)
    removal = _plan(condensed(part if len(fitted) == len(worth) else part.take_groups(fitted)), n)
    if not isinstance(removal, _Removal):
        if is_pooled:
            groups.keep_correlations_of(part)
        same = groups if is_pooled else part
        return same if removal is None or not shared else same.with_pooled_arcs(removal), Factors.none(groups)

    columns, size = (
        whole.columns if overwrite or is_pooled else whole.columns.copy(),
        removal.filters.shape[2],
    )
    scores, counts = np.zeros((columns.shape[1], size)), np.zeros(len(worth), np.int64)
    loadings, effects = (
        np.zeros((len(worth), len(columns), width)) for width in (size, removal.cuts.shape[1])
    )
    parts = zip(fitted.tolist(), *removal[1:-1], *removal.refill[:2], strict=True)
    for k, filters, axes, cuts, directions, reading in parts:
        rows = slice(*whole.offsets[k : k + 2])
        on_all = np.zeros((len(columns), size + len(cuts)))
        on_all[removal.panel] = np.hstack([filters, axes])
        values = _weighted_sums(columns[:, rows], on_all)
        scores[rows], along = np.hsplit(values, [size])
        loadings[k], slopes = np.hsplit(summed_products(columns[:, rows], values.T) / len(values), [size])
        counts[k] = filters.any(axis=0).sum()
        effects[k] = slopes * np.sqrt(cuts * (2 - cuts)) * whole.scales[k, :, None]
        distances = _fresh_noise(whole, k, reading.shape[1]) - columns[:, rows].T @ reading
        distances += along @ ((slopes * cuts).T @ reading)
        weights, samples = np.hstack([-slopes * cuts, directions]), np.hstack([along, distances])
        _add_product(columns[:, rows], weights, samples)

    if is_pooled:
        columns *= whole.scales.T
        if not shared:
            columns *= (groups.scales > 0).T.repeat(groups.sizes, axis=1)
        cleaned = groups.with_values(columns, groups.worth * (1 - counts[0] / worth[0]))
    else:
        cleaned = groups.with_columns(columns, worth - counts)
    factors = Factors.of(groups, *_aligned(whole, scores, loadings, counts), counts, effects)
    return _noted(
        cleaned.with_facts(means=groups.means), factors, removal.refill.directions.shape[2]
    ), factors


def _weighted_sums(block: Floats, weights: Floats) -> Floats:
    return np.vstack(in_batches(lambda some: block[:, some].T @ weights, *block.T.shape))


def _add_product(block: Floats, weights: Floats, samples: Floats) -> None:
    in_batches(
        lambda some: np.add(block[:, some], weights @ samples[some].T, out=block[:, some]), *block.T.shape
    )


def _plan(groups: Groups, n: int | str) -> _Removal | Indices | None:
    """What is to be removed; or else the arcs of any DAG of all the variables that beat the factors."""
    size, is_fixed, most = len(groups.names), n != "auto", _most_factors(groups, n)
    panel, lost = np.arange(size), lost_directions(groups)
    if lost.size and groups.strict:
        # Once the rank is back, a copy among the columns would go unseen.
        check_each_group_independent(groups, may_be_adjusted=True)
    panel_size = min(size if lost.size else _PANEL, int(np.sqrt(_PANEL_ENTRIES / len(most))))
    is_wide, start = size > panel_size, lost[:, :, :0]
    if most.any():
        start, counts, leverages, variances = candidates(groups, most, is_fixed, is_wide)
    if not start.size and (is_wide or not lost.size):
        return (
            _Removal(panel, start, start, np.ones((len(most), 0)), Refill.of_noise(lost))
            if lost.size
            else None
        )
    if is_wide:
        # The panel was chosen for its candidates, and is no fair place to look for others.
        panel, most = np.lexsort((groups.column_ranks, -leverages.round(9)))[:panel_size], counts
        # Among so many variables a lost direction is too thin for its exact shape to matter.
        model = Model(groups.take_variables(panel), lost[:, panel, :0], not is_fixed)
    else:
        model = Model(groups, lost, not is_fixed)
    best = best_solution(model, start[:, panel], most, is_fixed)
    if not best.loadings.size + lost.size:
        return None if is_wide else best.arcs
    axes, cuts = best.filters, best.strengths
    if best.loadings.size:
        axes, cuts = _average_cut(model, best, variances)
    return _Removal(panel, best.filters, axes, cuts, Refill.of_noise(lost) if is_wide else best.refill)


def _average_cut(model: Model, best: Solution, variances: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated axes, and the share of each that goes, averaged over the solutions that fit about as well.

    So the result hardly changes when a near tie between two numbers of factors falls the other way.
    """
    parts = [
        own.filters * np.sqrt(weight * (1 - np.sqrt(_kept_shares(model, own, variances))))[:, None]
        for weight, own in close_rivals(model, best)
        if own.loadings.size
    ]
    filters = np.concatenate(parts, axis=2)
    cuts, rotation = np.linalg.eigh(filters.swapaxes(1, 2) @ model.correlations @ filters)
    is_used = (cuts > _LEAST_CUT) & (best.counts > 0)[:, None]
    axes = filters @ rotation * (is_used / np.sqrt(cuts.clip(_LEAST_CUT)))[:, None]
    return axes[:, :, is_used.any(axis=0)], (cuts * is_used)[:, is_used.any(axis=0)]


def _kept_shares(model: Model, best: Solution, variances: Floats) -> Floats:
    """The share of each factor's variance that stays: at least what the noise alone would have there.

    In real tables the spectrum has no gap, and the last factor found is much like the first one left. Then
    the factors are only lowered towards the strongest direction left, as far as few rows blur the two.
    """
    last, first_left = np.take_along_axis(variances, best.counts[:, None] + np.arange(-1, 1), axis=1).T
    doubt = np.minimum(first_left / np.maximum(last, 1e-12), 1) ** 2 * np.minimum(
        len(model.ranks) / model.worth, 1
    )
    return np.minimum((1 + (model.next_factor(best)[0] - 1) * doubt[:, None]) / best.strengths, 1)


def _most_factors(groups: Groups, n: int | str) -> Indices:
    size = len(groups.names)
    if isinstance(n, str):
        by_variables = max((size - _FEWEST_VARIABLES) // _VARIABLES_PER_FACTOR + 1, 0)
        return np.minimum(groups.worth // _ROWS_PER_FACTOR, min(by_variables, MOST_FACTORS))
    room = min(size // 2, int(groups.worth.min()) - MIN_GROUP_ROWS)
    if n > room and groups.strict:
        raise InputError(
            f"factors={n} is too many: {size} variables and {groups.worth.min()} rows leave room for {room}."
        )
    return np.full(len(groups.labels), min(n, room))


def _fresh_noise(groups: Groups, group: int, count: int) -> Floats:
    """Columns of variance 1, unrelated to every variable, that do not depend on the samples' order."""
    noise = np.random.default_rng(0).standard_normal((groups.sizes[group], count))
    if not count:
        return noise
    noise = noise[np.argsort(groups.row_order(group))]
    block = groups.block(group)
    if len(noise) > len(block) + count:
        products = block @ block.T + _RIDGE * len(noise) * np.eye(len(block))
        noise -= block.T @ np.linalg.solve(products, block @ noise)
    return np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(len(noise))


def _aligned(
    groups: Groups, scores: Floats, loadings: Floats, counts: Indices
) -> tuple[Floats, Floats, Floats]:
    """Scores, loadings and shares, turned so that a factor means much the same in every group."""
    if not counts.any():
        return scores, loadings[0], np.empty(0)
    reference = loadings[np.lexsort((groups.worth * np.square(loadings).sum(axis=(1, 2)), counts))[-1]]
    left, _, right = np.linalg.svd(loadings.swapaxes(1, 2) @ reference)
    turns, weights = left @ right, groups.sizes / groups.sizes.sum()
    turned = loadings @ turns
    variances, axes = np.linalg.eigh(np.average(turned.swapaxes(1, 2) @ turned, axis=0, weights=weights))
    mean = np.average(turned, axis=0, weights=weights * (counts > 0)) @ axes[:, ::-1]
    signs = np.where((mean**3).sum(axis=0) < 0, -1, 1)
    blocks = zip(np.split(scores, groups.offsets[1:-1]), turns @ axes[:, ::-1] * signs, strict=True)
    return np.vstack([block @ turn for block, turn in blocks]), mean * signs, variances[::-1] / len(mean)


def _noted(groups: Groups, factors: Factors, n_lost: int) -> Groups:
    if n_lost:
        groups = groups.noted(
            f"The table has been adjusted: {n_lost} weighted sum(s) of its variables do not vary. "
            "That was allowed for, but the adjustment may have taken some edges with it."
        )
    if factors.n:
        groups = groups.noted(
            f"Allowed for {counted(factors.n, 'hidden factor')}, "
            f"with {factors.shares.sum():.0%} of the variance."
        )
    return groups
