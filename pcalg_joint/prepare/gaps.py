"""Missing values: drawn from a network that is fitted to the observed ones (stochastic EM).

Averages in the gaps would weaken every edge, and predictions would strengthen them. Draws do neither.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pcalg_joint.data.checks import check_each_group_independent
from pcalg_joint.data.groups import Floats, Groups, Indices, mean_products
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
_LENIENCE = 0.875
# Longer steps would overshoot. Beyond so many products a round, steadying would take longer than the fit.
_STEADYING_ROUNDS, _STEP, _MOST_PRODUCTS = 7, 0.9, 1e8
# A group's regressions borrow this many rows from all groups, or a small one would fit its own draws.
_BORROWED_ROWS = 3
# Where gaps are the lowest fifth, the mean of their predictions is about -0.7 of the root mean square.
_LOW_PREDICTIONS = -0.3
_SURE_DEVIATE = -3.0
# Some gaps are always put down to chance, so that a row whose neighbours are high is not forced low.
_LEAST_BY_CHANCE = 0.05
_EDGES = np.linspace(-5.0, 1.5, 66)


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
    for stage, n_rounds in enumerate(_ROUNDS):
        arcs, n_found = table.search(factors)
        factors = factors if n_found else 0
        for number in range(n_rounds):
            predicted = table.redraw(arcs)
            if stage == number == 0 and _are_low(predicted):
                table.assume_detection_limits()
            table.explain()
    table.steady(arcs)
    is_seen = ~np.isnan(groups.columns)
    share = is_seen.sum(axis=0, where=(groups.scales > 0).T[:, groups.group_of_rows])
    share = share / np.maximum(np.count_nonzero(groups.scales, axis=1), 1)[groups.group_of_rows]
    # A row tells of two variables only if it holds both. A small group's draws lean on the other groups.
    lost = 1 - np.add.reduceat(share**2, groups.offsets[:-1]) / groups.sizes
    kept = 1 - lost * (1 if shared else _own_shares(groups) ** 2)
    filled = groups.with_values(table.values, groups.worth * kept)
    n_gaps = is_seen.size - np.count_nonzero(is_seen)
    low = " Low values are missing more, and were taken to lie under a detection limit." * table.has_limits
    return filled.noted(
        f"{n_gaps:,} missing value(s), {100 * n_gaps / is_seen.size:.2g}% of the table, were estimated from "
        f"the rest. The rows count as {np.average(kept, weights=groups.sizes):.0%} of complete ones.{low}"
    )


class _Table:
    """The values in the user's units, with the latest draws in their gaps."""

    def __init__(self, groups: Groups, shared: bool) -> None:
        self.has_limits = False
        self._groups, self._shared = groups.with_facts(strict=False), shared
        self._group = group = groups.group_of_rows
        is_gap = np.isnan(groups.columns)
        self._seen = np.add.reduceat(~is_gap, groups.offsets[:-1], axis=1, dtype=np.int64).T
        overall = np.average(groups.means, axis=0, weights=self._seen + 1e-300)
        self._usual = means = np.where(self._seen > 0, groups.means, overall)
        self.values = np.nan_to_num(groups.columns) * groups.scales[group].T + means[group].T
        # What is constant in a group stays so. One value, in a small condition, does not show that.
        is_gap &= ((groups.scales > 0) | (self._seen < 2)).T[:, group]
        self.gaps, self._places = _listed(is_gap, groups)
        self._at = self.gaps.variable, self.gaps.row
        self._limits = np.full(len(groups.names), -np.inf)
        self._chances = np.ones(groups.scales.shape)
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
            for goal, scales, correlations in zip(goals, groups.scales, groups.correlations, strict=True):
                goal += correlations * np.outer(scales, scales) / _STEADYING_ROUNDS
        is_gap = np.zeros(self.values.shape, bool)
        is_gap[self._at] = True
        for network, (goal, scales) in enumerate(zip(goals, groups.scales, strict=True)):
            rows, units = slice(*groups.offsets[network : network + 2]), np.where(scales > 0, scales, 1)
            if groups.sizes[network] >= size:
                moves = _towards(goal / np.outer(units, units), groups.block(network), is_gap[:, rows])
                self.values[:, rows] += moves * scales[:, None]

    def redraw(self, arcs: Indices) -> Floats:
        """Draw every gap again. Returns what the rest of its row predicts, on the observed values' scale."""
        groups, gaps = self._by_network(), self.gaps
        if self._shared:
            gaps = gaps._replace(group=np.zeros_like(gaps.group))
        scales = groups.scales[gaps.group, gaps.variable]
        centres = self.values[self._at] - scales * groups.columns[self._at]
        limits = (self._limits[gaps.variable] - centres) / np.maximum(scales, 1e-300)
        dropout = Dropout(limits, self._chances[self.gaps.group, gaps.variable])
        noise = self._random.standard_normal((_SWEEPS, len(scales)))[:, self._places]
        drawn = draw(groups.columns, gaps, _equations(groups, arcs), dropout, noise, groups.group_of_rows)
        self.values[self._at] = centres + scales * groups.columns[self._at]
        if self.has_limits:
            by_chance = np.zeros_like(self._chances)
            np.add.at(by_chance, (self.gaps.group, gaps.variable), 1 - drawn.is_low)
            self._set_chances(by_chance)
        spread = np.maximum(self._groups.pooled_scales[gaps.variable], 1e-300)
        return (centres + scales * drawn.predicted - self._usual[self.gaps.group, gaps.variable]) / spread

    def assume_detection_limits(self) -> None:
        """Take each variable's least value for its limit, and start from the gaps that this explains."""
        groups, gaps = self._groups, self.gaps
        least = np.fmin.reduceat(groups.columns, groups.offsets[:-1], axis=1).T
        self._limits = np.fmin.reduce(groups.means + groups.scales * least)
        # A normal law that is cut at an edge leaves its least value this far under the mean of the rest.
        density = np.exp(-(_EDGES**2) / 2) / np.sqrt(2 * np.pi)
        mean = density / ndtr(-_EDGES)
        spread = np.sqrt(1 + mean * (_EDGES - mean))
        distances = (self._limits - groups.means) / np.maximum(groups.scales, 1e-300)
        under = ndtr(np.interp(distances, (_EDGES - mean) / spread, _EDGES))
        share = 1 - self._seen / groups.sizes[:, None]
        is_cut = (under > share / 2) & (groups.scales > 0)
        self.has_limits = True
        self._set_chances(np.where(is_cut, 0, share - under) * groups.sizes[:, None])
        gap_to_rest = (density / ndtr(_EDGES) + mean) / spread
        starts = groups.means - groups.scales * np.interp(share, ndtr(_EDGES), gap_to_rest)
        where = gaps.group, gaps.variable
        self.values[self._at] = np.where(is_cut[where], starts[where], self.values[self._at])

    def _set_chances(self, by_chance: Floats) -> None:
        by_chance = np.maximum(by_chance, _LEAST_BY_CHANCE * (self._groups.sizes[:, None] - self._seen))
        self._chances = by_chance / (by_chance + self._seen)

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
    return (groups.sizes + _BORROWED_ROWS * groups.sizes / groups.sizes.sum()) / (
        groups.sizes + _BORROWED_ROWS
    )


def _listed(is_gap: np.ndarray, groups: Groups) -> tuple[Gaps, Indices]:
    """The gaps, and a place for each among the random numbers that depends on the samples alone."""
    variables = np.argsort(groups.column_ranks)
    values = np.nan_to_num(groups.columns[variables])
    weights = np.sqrt(np.arange(2.0, len(values) + 2)) / len(values)
    rows = np.lexsort((weights @ values, (weights @ np.square(values)).round(8)))
    variable, row = np.nonzero(is_gap[variables])
    places = is_gap[variables][:, rows].cumsum().reshape(is_gap.shape)[variable, np.argsort(rows)[row]] - 1
    return Gaps(variables[variable], row, groups.group_of_rows[row]), places


def _are_low(predicted: Floats) -> bool:
    """Whether the gaps' neighbours say that they hide low values. Skewed data alone would not."""
    lean = predicted.sum() / (np.linalg.norm(predicted) + 1e-9)
    return bool(lean < min(_SURE_DEVIATE, _LOW_PREDICTIONS * np.sqrt(len(predicted))))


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
