"""A quick DAG with least-squares weights, for the stages that need residuals."""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.least_squares import residuals_of
from pcalg_joint.scores.joint import JointBIC
from pcalg_joint.search.api import ges
from pcalg_joint.selection.families import Families


class Pilot(NamedTuple):
    """One DAG for all groups, with each one's coefficients (K, E) and residual variances (K, p)."""

    arcs: Indices
    coefficients: Floats
    unexplained: Floats

    def residuals(self, groups: Groups) -> Floats:
        """What the DAG leaves of ``groups.columns``."""
        every = np.arange(len(groups.names))
        return np.hstack(
            [residuals_of(groups.block(k), self.arcs, own, every) for k, own in enumerate(self.coefficients)]
        )


def fit_pilot(groups: Groups, max_parents: int | None = None, cost: float = 1.0) -> Pilot:
    """Search once, without refinement, at a multiple of the usual ``cost`` of an edge.

    For conditions that share a network, pass ``groups.pooled()``.
    """
    score = JointBIC(groups.with_facts(strict=False), max_parents=max_parents)
    score = score.with_cost(cost * score.table.cost[: score.max_parents + 1])
    families = Families.of_dag(groups, member_dag(ges(score, "builtin"), groups.column_ranks))
    coefficients = families.least_squares()
    return Pilot(families.arcs, coefficients, families.unexplained(coefficients))
