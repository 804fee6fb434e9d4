"""How well a fit predicts new rows."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.tables import ONLY_GROUP, labelled_rows, positions_by_name
from pcalg_joint.errors import InputError, nearest_name, warn_user
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.prepare.counts.levels import latent_levels
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.prepare.gaps import fill_gaps
from pcalg_joint.screens.design import named_targets
from pcalg_joint.screens.record import Screen

# Its square is near the least number that keeps all of its digits.
_LEAST_SCALE = 1e-150


def log_likelihood(fit: Fit, X: Any, y: Any) -> float:
    """The mean log density of new rows, each under its own group's equations.

    A variable that was constant in a group has no density there, and is left out. Counts are scored as
    log levels, which the new rows must be enough to show. Missing values are integrated out.
    """
    if ((fit.scales > 0) & (fit.scales < _LEAST_SCALE)).any():
        raise InputError(
            "The values are too small for their variances to be held. Fit them in a larger unit."
        )
    if fit.counts is not None:
        shared = fit.plan.shares_one_network
        readings, _ = latent_levels(collect_groups(X, y, fit.plan.missing, shared), True, shared)
        X, y = remove_noise(fill_gaps(readings, shared), shared), None
    total, n_rows = 0.0, 0
    for label, group, values in _rows_by_group(fit, X, y):
        if group is None:
            # A new group has no equations of its own to integrate its gaps under.
            values = np.where(np.isnan(values), np.ma.masked_invalid(values).mean(axis=0).filled(0), values)
        if group is not None:
            total += _log_density(fit.network_of(group), fit.factors.effects_in(group).T, values)
        elif fit.screen is not None:
            total += _of_new_condition(fit, fit.screen, label, values)
        else:
            total += _evidence(fit.fitted, values)
        n_rows += len(values)
    if not n_rows:
        raise InputError("There are no rows to score.")
    return float(total / n_rows)


def prepared_log_likelihood(fit: Fit, tables: list[Floats]) -> float:
    """The same for each group's prepared rows, which have no hidden factors left."""
    nothing = np.empty((0, len(fit.nodes)))
    total = sum(_log_density(fit.network_of(group), nothing, values) for group, values in enumerate(tables))
    return float(total / sum(map(len, tables)))


def _of_new_condition(fit: Fit, screen: Screen, label: Hashable, values: Floats) -> float:
    """The log density of a condition that was not fitted: about its own means, and then of those means."""
    (names,) = named_targets(fit.plan.targets, fit.plan.control, [label], fit.nodes)
    measured = [node for node, name in enumerate(fit.nodes) if str(name) in map(str, names or ())]
    network, means = fit.fitted, values.mean(axis=0, keepdims=True)
    centred = replace(network, intercepts=means - means @ network.matrix(0))
    departure = screen.equations.log_chance_of(network, values, measured if measured or names == [] else None)
    return _log_density(centred, fit.factors.effects_in(0).T, values) + departure


def _log_density(network: Networks, effects: Floats, values: Floats) -> float:
    matrix, is_gap = network.matrix(0), np.isnan(values)
    values = np.where(is_gap, network.intercepts[0], values)
    residuals = values - values @ matrix - network.intercepts[0]
    varies = network.variances[0] > 0
    scales = np.sqrt(network.variances[0, varies])
    # The hidden factors are integrated out: each adds variance along one axis of the standardised residuals.
    standardised = residuals[:, varies] / scales
    _, sizes, axes = np.linalg.svd((effects - effects @ matrix)[:, varies] / scales, full_matrices=False)
    axes *= (sizes / np.hypot(1, sizes))[:, None]
    whitening = csr_array((eye_array(len(varies)) - matrix).tocsc()[:, varies] / scales)
    gained = _integrate_gaps(standardised, is_gap & varies, whitening, axes)
    squares = np.square(standardised).sum() - np.square(standardised @ axes.T).sum()
    log_determinant = 2 * np.log(np.sqrt(2 * np.pi) * scales).sum() + np.log1p(sizes**2).sum()
    return gained - (len(values) * log_determinant + squares) / 2


def _integrate_gaps(residuals: Floats, is_gap: np.ndarray, whitening: csr_array, axes: Floats) -> float:
    """Move each row's gaps to their likeliest values, and return the log of the volume around those."""
    total = 0.0
    for row in np.flatnonzero(is_gap.any(axis=1)):
        moves = whitening[np.flatnonzero(is_gap[row])].toarray()
        pulls = moves - moves @ axes.T @ axes
        precision = pulls @ moves.T
        residuals[row] -= np.linalg.solve(precision, pulls @ residuals[row]) @ moves
        total -= np.linalg.slogdet(precision / (2 * np.pi))[1] / 2
    return total


def _evidence(networks: Networks, values: Floats) -> float:
    """The log density of a new group under the union, its weights integrated out under a g-prior."""
    n, centred = len(values), values - values[0]
    centred -= centred.mean(axis=0)
    variances, total = centred.var(axis=0), 0.0
    parent_sets = Graph.from_indices(
        networks.nodes, networks.arcs[networks.weights.any(axis=0)]
    ).parent_sets()
    for node in np.flatnonzero(variances):
        parents, child = centred[:, parent_sets[node]], centred[:, node]
        left = np.var(child - parents @ np.linalg.lstsq(parents, child, rcond=None)[0]) / variances[node]
        total += (n - 1 - parents.shape[1]) * np.log1p(n) - (n - 1) * np.log1p(n * left)
        total -= n * (np.log(2 * np.pi * variances[node]) + 1)
    return total / 2


def _rows_by_group(fit: Fit, X: Any, y: Any) -> Iterator[tuple[Hashable, int | None, Floats]]:
    """New rows need no checks of size or rank: one row of one group can be scored."""
    if isinstance(X, Dataset):
        X, y = X.X, X.y if y is None else y
    if isinstance(X, Groups):
        names, labels, tables = X.names, X.labels, map(X.values, range(len(X.labels)))
    else:
        table = labelled_rows(X, y)
        is_usable = ~np.isinf(table.values) if fit.plan.missing == "estimate" else np.isfinite(table.values)
        rows = np.flatnonzero(is_usable.all(axis=1) & (table.codes >= 0))
        if fit.plan.missing != "drop" and len(rows) < len(table.codes):
            raise InputError(
                f"{len(table.codes) - len(rows)} row(s) to score lack a value or a label, or are infinite. "
                "Fill them in, or leave them out with missing='drop'."
            )
        rows = rows[np.argsort(table.codes[rows], kind="stable")]
        starts = np.searchsorted(table.codes[rows], np.arange(1, len(table.labels)))
        names, labels, tables = (
            table.names,
            table.labels,
            map(table.values.__getitem__, np.split(rows, starts)),
        )
    if labels == (ONLY_GROUP,) and ONLY_GROUP not in fit.labels:
        raise InputError("y is needed: each row is scored under its own group's network.")
    wanted = (*fit.nodes, *(name for name in fit.left_out if name in names))
    is_unnamed = names == tuple(range(len(wanted))) and set(names) != set(wanted)
    columns = positions_by_name(wanted if is_unnamed else names, wanted, "X")[: len(fit.nodes)]
    known = NameIndex(fit.labels, "group")
    for label, values in zip(labels, tables, strict=True):
        # A fold of a cross-validation may hold a whole group. In a screen that is the point of it.
        if (is_new := label not in known) and fit.screen is None:
            warn_user(
                f"Group {label!r} was not fitted, so its rows score the union alone, with weights of their "
                f"own.{nearest_name(label, fit.labels)} StratifiedKFold keeps each group in every fold."
            )
        yield label, None if is_new else known[label], values[:, columns].astype(np.float64, copy=False)
