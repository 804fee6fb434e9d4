"""Each group's least-squares weights, with variances that hold under heavy tails and unequal noise."""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices, batches
from pcalg_joint.least_squares import fit_rows
from pcalg_joint.scores.small_groups import are_dwarfed
from pcalg_joint.selection.families import Block, Families

# Welch's test has about the degrees of freedom of its poorest group, however large the others are.
_FREEDOM_BESIDE_LARGE_GROUPS = 10


class Estimates(NamedTuple):
    """Arrays of groups by arcs, in the user's units. NaN marks a group too small for the regression."""

    weight: Floats
    variance: Floats
    classical_variance: Floats
    freedom: Floats
    # Twice the log-likelihood that the arc adds to its family.
    deviance: Floats

    def of_arcs(self, arcs: Indices) -> "Estimates":
        return Estimates(*(values[:, arcs] for values in self))


def regress(families: Families) -> Estimates:
    """Regress each child on its parents in each group."""
    groups = families.groups
    weight, sandwich, classical, freedom = (np.full(families.shape, np.nan) for _ in range(4))
    for whole in families.blocks:
        n_families, n_parents = whole.edges.shape
        for group in _groups_that_fit(groups.sizes, n_parents):
            size = groups.sizes[group]
            for some in batches(n_families, n_parents * size):
                block = Block(whole.edges[some], whole.gram[group, some], whole.cross[group, some])
                at = group, block.edges
                freedom[at] = left = size - n_parents - 1
                weight[at], sandwich[at], classical[at] = _fit(
                    groups.block(group), families.arcs, block, left
                )
    rows = groups.sizes[:, None] * ~np.isnan(freedom)
    # A small group often misses the outliers that its population has, and its own sandwich with them.
    pooled_inflation = np.nansum(rows * sandwich / classical, axis=0) / np.maximum(rows.sum(axis=0), 1)
    variance = np.maximum(sandwich, pooled_inflation * classical)
    deviance = np.log1p(weight**2 / classical / freedom) * groups.sizes[:, None]
    unit = groups.scales[:, families.arcs[:, 1]] / groups.scales[:, families.arcs[:, 0]]
    return Estimates(weight * unit, variance * unit**2, classical * unit**2, freedom, deviance)


def _groups_that_fit(sizes: Indices, n_parents: int) -> Indices:
    """The groups with a residual left, less those that would only blunt a comparison of far larger ones."""
    freedom = sizes - n_parents - 1
    blunt = are_dwarfed(sizes) & (freedom < _FREEDOM_BESIDE_LARGE_GROUPS)
    fit = freedom > 0
    return np.flatnonzero(fit & ~blunt if (fit & ~blunt).sum() > 1 else fit)


def _fit(columns: Floats, arcs: Indices, block: Block, freedom: int) -> tuple[Floats, Floats, Floats]:
    """The weights, their HC3 sandwich variances and their classical variances, in one group."""
    size = columns.shape[1]
    parents, child = columns[arcs[block.edges, 0]], columns[arcs[block.edges[:, :1], 1]]
    weights, residuals, influence = fit_rows(parents, child[:, 0])
    residuals = residuals[:, None]
    leverage = 1 / size + (influence * parents).sum(axis=1, keepdims=True)
    left_out = residuals / np.maximum(1 - leverage, np.sqrt(EXACT_FIT))
    sandwich = np.square(influence * left_out).sum(axis=-1)
    noise = np.square(residuals).sum(axis=-1) / freedom
    return weights, sandwich, noise * np.square(influence).sum(axis=-1)
