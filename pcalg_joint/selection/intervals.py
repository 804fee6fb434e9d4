"""How precisely each group's samples give each weight, taking the graph as given."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Groups, batches
from pcalg_joint.data.tables import name_index
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.least_squares import fit_rows
from pcalg_joint.scores.base import GaussianScore

_UPPER_QUANTILE = 0.975


class WeightIntervals(NamedTuple):
    """Groups by arcs, in the user's units: estimates, and half the width of their 95% intervals.

    Both are NaN where a group cannot give them.
    """

    weights: Floats
    margins: Floats

    @classmethod
    def normal(cls, networks: Networks, errors: Floats) -> "WeightIntervals":
        """Around one network's weights, from their standard errors."""
        return cls(networks.weights, ndtri(_UPPER_QUANTILE) * errors[None])

    def table(self, networks: Networks) -> pd.DataFrame:
        """A row for each arc in each group: source, target, group, weight, low and high."""
        arc, group = np.indices(self.weights.T.shape).reshape(2, -1)
        weights, margins = self.weights[group, arc], self.margins[group, arc]
        ends = {
            end: name_index(networks.nodes).take(own)
            for end, own in zip(("source", "target"), networks.arcs[arc].T, strict=True)
        }
        numbers = {"weight": weights, "low": weights - margins, "high": weights + margins}
        return pd.DataFrame(ends | {"group": name_index(networks.labels).take(group)} | numbers)


def intervals_by_group(groups: Groups, networks: Networks) -> WeightIntervals:
    """Least squares on the union's parents, whether or not a group kept them.

    The errors are the jackknife's (HC3), which hold under heavy tails and unequal noise.
    """
    sources, targets = networks.arcs.T
    weights, margins = np.full((2, *networks.weights.shape), np.nan)
    for arcs in arcs_by_family_size(targets):
        for group in np.flatnonzero(groups.worth > arcs.shape[1] + 1).tolist():
            rows, worth = groups.block(group), groups.worth[group]
            size = rows.shape[1]
            for some in batches(len(arcs), arcs.shape[1] * size):
                own = arcs[some]
                parents = rows[sources[own]]
                fit = fit_rows(parents, rows[targets[own[:, 0]]])
                spare = np.maximum(1 - 1 / size - (fit.influence * parents).sum(axis=1), np.sqrt(EXACT_FIT))
                variances = np.square(fit.influence * (fit.residuals / spare)[:, None]).sum(axis=2)
                quantile = stdtrit(worth - arcs.shape[1] - 1, _UPPER_QUANTILE)
                weights[group, own] = fit.weights
                margins[group, own] = quantile * np.sqrt(variances * size / worth)
    scales = np.where(groups.scales > 0, groups.scales, np.nan)
    units = scales[:, targets] / scales[:, sources]
    return WeightIntervals(weights * units, margins * units)


def intervals_of_one_network(score: GaussianScore, networks: Networks) -> WeightIntervals:
    """Around the weights that conditions share, from the moments of the rows that inform each equation."""
    margins = np.full(networks.weights.shape, np.nan)
    terms, stops = score.table.node_terms.T
    for arcs in arcs_by_family_size(networks.arcs[:, 1]):
        children = networks.arcs[arcs[:, 0], 1]
        freedom = score.table.terms["freedom"][terms[children]] - arcs.shape[1]
        has_rows = (terms < stops)[children] & (freedom > 0)
        own, freedom = arcs[has_rows], freedom[has_rows, None]
        fit, units = score.fit_families(np.column_stack([networks.arcs[own, 0], children[has_rows]]))
        variances = np.linalg.inv(fit.gram).diagonal(axis1=1, axis2=2) * fit.unexplained[:, None] / freedom
        margins[0, own] = (
            stdtrit(freedom, _UPPER_QUANTILE) * np.sqrt(variances) * units[:, -1:] / units[:, :-1]
        )
    return WeightIntervals(networks.weights, margins)


def arcs_by_family_size(targets: np.ndarray) -> list[np.ndarray]:
    """For each number of parents, the positions of the arcs: a row for each child."""
    order = np.argsort(targets, kind="stable")
    sizes = np.bincount(targets)[targets[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
