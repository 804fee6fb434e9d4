"""Keeping coincidences out of a search or a sampler: pairs before it, and edges after it."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Bits, Constraints, Knowledge, pair_bits
from pcalg_joint.progress import Progress
from pcalg_joint.scores.coincidences import Coincidences

Result = TypeVar("Result")

# Work is repeated without the coincidences among its edges, until so few are left that they can just go.
_MOST_ATTEMPTS, _SETTLED_SHARE = 4, 0.99
_DESCRIPTION = "Comparing values with ranks"


class RankScreen:
    """The user's constraints, which grow by each coincidence found. Without ``coincidences`` they stay."""

    def __init__(
        self, groups: Groups, constraints: Constraints | None, coincidences: Coincidences | None
    ) -> None:
        self.constraints, self._coincidences, self._names = constraints, coincidences, groups.names
        if coincidences is not None:
            with Progress(_DESCRIPTION) as bar:
                self._ban(coincidences.among_pairs(np.argsort(groups.column_ranks), bar))

    @property
    def is_on(self) -> bool:
        return self._coincidences is not None

    def vetted(self, dag: Graph, doubtful: Indices | None = None) -> Graph:
        """The DAG without its coincidences. They are banned from now on, as are any among ``doubtful``."""
        if self._coincidences is None:
            return dag
        with Progress(_DESCRIPTION) as bar:
            false = self._coincidences.among_edges(dag, bar, doubtful)
        constraints = self._ban(pair_bits(np.concatenate([false, false[:, ::-1]]), len(dag.nodes)))
        return Graph.from_indices(dag.nodes, dag.arcs[constraints.allows(*dag.arcs.T)])

    def repeat(
        self, attempt: Callable[[], Result], dag_of: Callable[[Result], Graph]
    ) -> tuple[Result, Graph | None]:
        """Repeat work that reads `constraints`, until its DAG has next to no coincidences.

        Returns the last result, and what remains of its DAG if that lost any edge.
        """
        for _ in range(_MOST_ATTEMPTS):
            result = attempt()
            if not self.is_on:
                return result, None
            kept = self.vetted(dag := dag_of(result))
            if kept.n_edges >= _SETTLED_SHARE * dag.n_edges:
                break
        return result, kept if kept.n_edges < dag.n_edges else None

    def _ban(self, gaps: Bits) -> Constraints:
        self.constraints = (self.constraints or Knowledge().resolve(self._names)).with_gaps(gaps)
        return self.constraints
