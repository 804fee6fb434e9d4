"""What the stages from the search on share."""

from collections.abc import Callable
from dataclasses import dataclass

from pcalg_joint.data.groups import Groups
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.small_groups import sit_out, warn_of_cap
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.selection.sharing.model import freedom_of

# Taking out q of p directions shrinks the variance of a chance correlation by (1 - q / p) squared. It also
# leaves a small bias, and on simulations the two together are allowed for by this power.
_DEFLATION = 1.5


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared groups with their score.

    ``searched`` is the score that the search reads: ``score`` without any group too small to take part.
    ``rescore`` gives the same for a part of the rows, which it spends. ``start`` is a DAG that a search has
    found already, under so nearly the same score that reordering is all that it needs. ``pooled`` is the
    groups as one, where that copy is held anyway.
    """

    plan: Plan
    groups: Groups
    score: GaussianScore
    searched: GaussianScore
    screen: RankScreen
    rescore: Callable[[Groups], GaussianScore]
    start: Graph | None = None
    pooled: Groups | None = None

    @property
    def penalty(self) -> float:
        """The cost of a node's first parent."""
        if not isinstance(self.plan.penalty, str):
            return float(self.plan.penalty)
        return float(self.score.table.cost[1]) if self.score.max_parents else 0.0

    @property
    def surcharge(self) -> float:
        """How much more than "auto" the user's penalty charges for an edge. A revision charges it too."""
        if self.plan.penalty == "auto":
            return 0.0
        rows = freedom_of(self.searched.table) + 1
        return self.penalty - edge_costs("auto", rows, len(self.groups.names), 1)[1]

    @property
    def row_worth(self) -> float:
        """What a row counts for in a probability: a little over 1 where hidden factors were taken out."""
        return (1 - int(self.plan.factors) / len(self.groups.names)) ** -_DEFLATION

    def usual_rows(self, pooled: Groups) -> Groups:
        """Those of the ``pooled`` rows that every equation should describe."""
        return pooled

    def warn_of_cap(self, graph: Graph) -> None:
        """Say so if a small group's cap on parents has shaped a graph."""
        if not self.plan.shares_one_network:
            searched = ~sit_out(self.plan.max_parents, self.groups.worth, len(self.groups.names))
            warn_of_cap(self.groups, searched, self.plan.max_parents, graph)

    def class_of(self, dag: Graph) -> Graph:
        return class_of_arcs(dag.nodes, dag.arcs, self.score.targets, self.screen.constraints)

    def member_of(self, graph: Graph) -> Graph:
        return member_dag(graph, self.groups.column_ranks)
