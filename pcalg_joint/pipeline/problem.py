"""What the stages from the search on share."""

from dataclasses import dataclass

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.search.screening import RankScreen


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared groups with their score.

    ``searched`` is the score that the search reads: ``score`` without any group too small to take part.
    """

    plan: Plan
    groups: Groups
    score: GaussianScore
    searched: GaussianScore
    screen: RankScreen

    @property
    def penalty(self) -> float:
        """The cost of a node's first parent."""
        if not isinstance(self.plan.penalty, str):
            return float(self.plan.penalty)
        return float(self.score.table.cost[1]) if self.score.max_parents else 0.0

    def class_of(self, dag: Graph) -> Graph:
        return class_of_arcs(dag.nodes, dag.arcs, self.score.targets, self.screen.constraints)

    def member_of(self, graph: Graph) -> Graph:
        return member_dag(graph, self.groups.column_ranks)
