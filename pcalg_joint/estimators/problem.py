"""What the stages of one fit share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pcalg_joint.compiled import working_clock
from pcalg_joint.data.groups import Groups
from pcalg_joint.errors import TimeLimitError
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits, Constraints, Knowledge, pair_bits
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.progress import Progress
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.coincidences import Coincidences
from pcalg_joint.search.options import SearchOptions


@dataclass(frozen=True)
class Problem:
    """One fit's checked input. Its stages share one time limit."""

    groups: Groups
    score: GaussianScore
    options: SearchOptions
    seed: int
    started: float
    coincidences: Coincidences | None = None

    def time_left(self) -> float | None:
        if self.options.time_limit is None:
            return None
        left = self.options.time_limit - (working_clock() - self.started)
        if left <= 0:
            raise TimeLimitError
        return left

    def progress(self, description: str, total: int | None = None) -> Progress:
        return Progress(description, total, self.options.progress, self.time_left())

    def class_of(self, dag: Graph) -> Graph:
        return essential_graph(dag, self.score.targets, self.options.constraints)

    def screened(self, coincidences: Coincidences) -> Self:
        """The problem without the pairs that are coincidences, ready to have its edges vetted."""
        with self.progress("Comparing values with ranks") as bar:
            gaps = coincidences.among_pairs(np.argsort(self.groups.column_ranks), bar)
        return replace(self._with(self._constraints_and(gaps)), coincidences=coincidences)

    def vetted(self, graph: Graph) -> tuple[Self, Graph]:
        """The problem and a class, both without the edges that are coincidences."""
        if self.coincidences is None:
            return self, graph
        dag = member_dag(graph, self.groups.column_ranks)
        with self.progress("Comparing values with ranks") as bar:
            false = self.coincidences.among_edges(dag, bar)
        constraints = self._constraints_and(
            pair_bits(np.concatenate([false, false[:, ::-1]]), len(dag.nodes))
        )
        is_kept = constraints.allows(*dag.arcs.T)
        if is_kept.all():
            return self, graph
        return self._with(constraints), self.class_of(Graph.from_indices(dag.nodes, dag.arcs[is_kept]))

    def _constraints_and(self, gaps: Bits) -> Constraints:
        return (self.options.constraints or Knowledge().resolve(self.groups.names)).with_gaps(gaps)

    def _with(self, constraints: Constraints) -> Self:
        return replace(self, options=replace(self.options, constraints=constraints))
