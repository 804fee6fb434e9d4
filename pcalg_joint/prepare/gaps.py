"""Missing values: drawn from a network that is fitted to the observed ones (stochastic EM).

Averages in the gaps would weaken every edge, and predictions would strengthen them. Draws do neither.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from pcalg_joint.data.checks import check_each_group_independent
from pcalg_joint.data.groups import Floats, Groups, Indices, mean_products
from pcalg_joint.errors import counted
from pcalg_joint.least_squares import fit_moments
from pcalg_joint.prepare.blocks import are_donors
from pcalg_joint.prepare.covariates import covariate_table
from pcalg_joint.prepare.design import Explained, explained_by
from pcalg_joint.prepare.draws import Dropout, Equations, Gaps, draw
from pcalg_joint.prepare.factors import remove_factors
from pcalg_joint.prepare.pilot import fit_pilot
from pcalg_joint.prepare.subjects import allow_for_subjects
from pcalg_joint.selection.families import Families

# The network is searched for before each of these runs of rounds. A round fits its weights and draws again.
_ROUNDS = (2, 3)
_SWEEPS = 2
# An edge that the network lacks is weakened by the draws, so it admits edges at this share of their cost.
_LENIENCE = 0.9
# Longer steps would overshoot. Beyond so many products a round, steadying would take longer than the fit.
_STEADYING_ROUNDS, _STEP, _MOST_PRODUCTS = 7, 0.9, 1e8
# A group's regressions borrow this many rows from all groups, or a small one would fit its own draws.
_BORROWED_ROWS = 3
# Gaps go with low values once their neighbours say so by this many standard errors, and not faintly.
_SURE_DEVIATE, _LEAST_LOWNESS = 3.0, 0.25
_NO_LOWNESS, _MOST_LOWNESS = 1e-6, 0.99
# The means and variances of what a limit has cut need these further rounds to settle.
_ROUNDS_FOR_LIMITS = 3


def fill_gaps(groups: Groups, shared: bool = False, factors: int | str = "auto") -> Groups:
    """Complete rows, and what they are worth. The draws are seeded, and ignore the rows' order.

    Covariates and hidden factors inform the draws, and stay in the values for their own stages to remove.
    """
    if not np.isnan(groups.columns.sum()):
        return groups
    if groups.strict and not shared:
        # Once drawn, the gaps of two copies would differ.
        check_each_group_independent(groups.with_columns(np.nan_to_num(groups.columns)), may_be_adjusted=True)
    table = _Table(groups, shared)
    for n_rounds in _ROUNDS:
        arcs, n_found = table.search(factors)
        factors = factors if n_found else 0
        for number in range(n_rounds + _ROUNDS_FOR_LIMITS):
            if number < n_rounds or table.lowness:
                table.redraw(arcs)
                table.explain()
    table.steady(arcs)
    is_seen = ~np.isnan(groups.columns)
    share = is_seen.sum(axis=0, where=(groups.scales > 0).T[:, groups.group_of_rows])
    share = share / np.maximum(np.count_nonzero(groups.scales, axis=1), 1)[groups.group_of_rows]
    # A row tells of two variables only if it holds both. A small group's draws lean on the other groups.
    lost = 1 - np.add.reduceat(share**2, groups.offsets[:-1]) / groups.sizes
    kept = 1 - lost * (1 if shared else _own_shares(groups) ** 2)
    filled = groups.with_values(table.values, groups.worth * kept)
    n_gaps = int(is_seen.size - np.count_nonzero(is_seen))
    low = " Low values go missing more, as under a detection limit." if table.lowness else ""
    return filled.noted(
        f"Estimated {counted(n_gaps, 'missing value')}, {100 * n_gaps / is_seen.size:.2g}% of the table. "
        f"The rows count as {np.average(kept, weights=groups.sizes):.0%} of complete ones.{low}"
    )


class _Table:
    """The values in the user's units, with the latest draws in their gaps."""

    def __init__(self, groups: Groups, shared: bool) -> None:
        self.lowness = 0.0
        self._groups, self._shared = groups.with_facts(strict=False), shared
        group = groups.group_of_rows
        is_gap = np.isnan(groups.columns)
        self._seen = np.add.reduceat(~is_gap, groups.offsets[:-1], axis=1, dtype=np.int64).T
        overall = np.average(groups.means, axis=0, weights=self._seen + 1e-300)
        self._means = means = np.where(self._seen > 0, groups.means, overall)
        self.values = np.nan_to_num(groups.columns) * groups.scales[group].T + means[group].T
        # What is constant in a group stays so. One value, in a small condition, does not show that.
        is_gap &= ((groups.scales > 0) | (self._seen < 2)).T[:, group]
        self.gaps, self._places = _listed(is_gap, groups)
        self._at = self.gaps.variable, self.gaps.row
        shares = 1 - self._seen / groups.sizes[:, None]
        shares[:] = np.average(shares, axis=0, weights=groups.sizes) if shared else shares
        # Where a sharp limit would lie, in standard deviations from the mean.
        self._cuts = ndtri(np.minimum(shares[self.gaps.group, self.gaps.variable], 0.99))
        self._random = np.random.default_rng(0)
        filled = self._groups.with_values(self.values.copy())
        self._covariates = covariate_table(filled, are_donors(filled, shared))
        self._known: pd.DataFrame | None = None
        self._explained: Explained | None = None

    def search(self, n_factors: int | str) -> tuple[Indices, int]:
        """The arcs of a network for what covariates and factors leave, and the number of factors."""
        self._known = self._covariates
        self.explain()
        groups = allow_for_subjects(self._unexplained(), True, self._shared)
        groups, factors = remove_factors(groups, n_factors, self._shared)
        if factors.n:
            scores = factors.scores.iloc[np.searchsorted(factors.rows, groups.rows)].reset_index(drop=True)
            self._known = pd.concat([self._covariates, scores], axis=1)
            self.explain()
        return fit_pilot(groups.pooled() if self._shared else groups, cost=_LENIENCE).arcs, factors.n

    def explain(self) -> None:
        """Fit the covariates and the factors to the present values."""
        if self._known is not None:
            filled = self._groups.with_values(self.values.copy())
            self._explained = explained_by(self._known, filled, self._shared)
        else:
            self._explained = None

    def steady(self, arcs: Indices) -> None:
        """Move the draws towards the mean covariance of many more, which takes most of their luck out."""
        n_networks, size = 1 if self._shared else len(self._seen), len(self.values)
        # Fewer rows than variables cannot have the covariance of many draws.
        if not n_networks * size <= self.values.shape[1] <= _MOST_PRODUCTS / size**2:
            return
        goals = np.zeros((n_networks, size, size))
        for _ in range(_STEADYING_ROUNDS):
            self.redraw(arcs)
            groups = self._by_network()
            for network, scales in enumerate(groups.scales):
                goals[network] += mean_products(groups.block(network) * scales[:, None]) / _STEADYING_ROUNDS
        is_gap = np.zeros(self.values.shape, bool)
        is_gap[self._at] = True
        for network, (goal, scales) in enumerate(zip(goals, groups.scales, strict=True)):
            rows, units = slice(*groups.offsets[network : network + 2]), np.where(scales > 0, scales, 1)
            if groups.sizes[network] >= size:
                moves = _towards(goal / np.outer(units, units), groups.block(network), is_gap[:, rows])
                self.values[:, rows] += moves * scales[:, None]

    def redraw(self, arcs: Indices) -> None:
        """Fit the weights, draw every gap again, and learn from that how far gaps go with low values."""
        groups, (variable, _, group) = self._by_network(), self.gaps
        whole = groups if self._explained is None and not self._shared else self._whole()
        gaps = self.gaps._replace(group=np.zeros_like(group)) if self._shared else self.gaps
        at = gaps.group, variable
        scales, spreads = groups.scales[at] + 1e-300, whole.scales[at] + 1e-300
        centres = self.values[self._at] - scales * groups.columns[self._at]
        # A gap's value is (column - origin) * unit standard deviations above its variable's mean.
        origins, units = (whole.means[at] - centres) / scales, scales / spreads
        tie = max(self.lowness, _NO_LOWNESS)
        dropout = Dropout(origins + self._cuts / tie / units, np.sqrt(tie**-2 - 1) / units)
        noise = self._random.standard_normal((_SWEEPS, len(scales)))[:, self._places]
        drawn = draw(groups.columns, gaps, _equations(groups, arcs), dropout, noise, groups.group_of_rows)
        self.values[self._at] = centres + scales * groups.columns[self._at]
        if not self._seen.all():
            # Nothing holds the mean of a variable that a condition lacks altogether, and it would wander.
            means = np.add.reduceat(self.values, self._groups.offsets[:-1], axis=1) / self._groups.sizes
            self.values[self._at] -= np.where(self._seen, 0, means.T - self._means)[group, variable]
        self.lowness = _lowness(
            (drawn.predicted - origins) * units, 1 - drawn.variance * units**2, self._cuts
        )

    def _whole(self) -> Groups:
        filled = self._groups.with_values(self.values.copy())
        return filled.pooled() if self._shared else filled

    def _unexplained(self) -> Groups:
        if self._explained is None:
            return self._groups.with_values(self.values.copy())
        values, rows, _ = self._explained
        return self._groups.with_values(self.values - values, self._groups.worth - rows)

    def _by_network(self) -> Groups:
        return self._unexplained().pooled() if self._shared else self._unexplained()


def _towards(goal: Floats, block: Floats, is_gap: np.ndarray) -> Floats:
    """Changes to the gaps alone that bring a block's covariance near the goal."""
    # The ridge keeps the steps short in directions that hardly vary.
    step, moved = 2 * np.linalg.inv(goal + mean_products(block) + np.eye(len(goal))), block.copy()
    for _ in range(_STEADYING_ROUNDS):
        centred = moved - moved.mean(axis=1, keepdims=True)
        moved += _STEP * is_gap * ((goal - centred @ centred.T / block.shape[1]) @ (step @ centred))
    return moved - block


def _own_shares(groups: Groups) -> Floats:
    """How much of a group's regressions comes from its own rows, once it has borrowed some from all."""
    sizes = groups.sizes
    return (sizes + _BORROWED_ROWS * sizes / sizes.sum()) / (sizes + _BORROWED_ROWS)


def _listed(is_gap: np.ndarray, groups: Groups) -> tuple[Gaps, Indices]:
    """The gaps, and a place for each among the random numbers that depends on the samples alone."""
    variables = np.argsort(groups.column_ranks)
    values = np.nan_to_num(groups.columns[variables])
    weights = np.sqrt(np.arange(2.0, len(values) + 2)) / len(values)
    rows = np.lexsort((weights @ values, (weights @ np.square(values)).round(8)))
    variable, row = np.nonzero(is_gap[variables])
    places = is_gap[variables][:, rows].cumsum().reshape(is_gap.shape)[variable, np.argsort(rows)[row]] - 1
    return Gaps(variables[variable], row, groups.group_of_rows[row]), places


def _lowness(predicted: Floats, explained: Floats, cuts: Floats) -> float:
    """The correlation of a value with its going missing: 0 for chance, and 1 for a sharp detection limit.

    If a sharp limit hid the gaps, their predictions would be low by their mean depth times the share of the
    variance that the neighbours explain. The shape of a variable's own values plays no part, so skew cannot
    mislead.
    """
    expected = -np.maximum(explained, 0) * np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi) / ndtr(cuts)
    evidence = expected @ predicted
    if evidence <= _SURE_DEVIATE * np.linalg.norm(expected * predicted):
        return 0.0
    lowness = float(evidence / (expected @ expected))
    return min(lowness, _MOST_LOWNESS) if lowness > _LEAST_LOWNESS else 0.0


def _equations(groups: Groups, arcs: Indices) -> Equations:
    parents: list[list[int]] = [[] for _ in groups.names]
    for parent, child in arcs.tolist():
        parents[child].append(parent)
    families = Families(groups, list(enumerate(parents)))
    weights, variances = np.zeros(families.shape), np.ones(groups.scales.shape)
    own = (groups.sizes / (groups.sizes + _BORROWED_ROWS))[:, None, None, None]
    for edges, gram, cross in families.blocks:
        moments = np.ones((*cross.shape[:2], edges.shape[1] + 1, edges.shape[1] + 1))
        moments[..., :-1, :-1], moments[..., :-1, -1], moments[..., -1, :-1] = gram, cross, cross
        fit = fit_moments(own * moments + (1 - own) * np.average(moments, axis=0, weights=groups.sizes))
        weights[:, edges] = fit.weights
        variances[:, families.arcs[edges[:, 0], 1]] = np.maximum(fit.unexplained, 1e-6)
    order = np.argsort(families.arcs[:, 0], kind="stable")
    return Equations(families.arcs[order], np.ascontiguousarray(weights[:, order]), variances)
