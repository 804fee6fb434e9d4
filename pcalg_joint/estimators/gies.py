"""GIES: one DAG from conditions whose interventions have known targets."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.groups import Groups
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.networks import Networks
from pcalg_joint.estimators.problem import Problem
from pcalg_joint.estimators.searching import SearchEstimator
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.scores.coincidences import Coincidences, Conditions
from pcalg_joint.scores.interventional import InterventionalBIC
from pcalg_joint.scores.ranks import unit_rows


class GIES(SearchEstimator):
    """Estimate one DAG from interventional data (Hauser and Bühlmann, 2012).

    An intervention cuts the edges into its targets, and leaves every other equation as it is: equation 15
    of Wang, Segarra and Uhler (2020).

    Parameters
    ----------
    targets : mapping
        The names of each condition's targets: ``{"control": [], "u0126": ["Mek"]}``.
    center : {"condition", "pooled"}
        Centre each condition, so that a batch shift makes no edge; or fit one intercept, as pcalg does.
    penalty, max_parents, refine, restarts, knowledge, engine, missing, time_limit, progress, random_state
        As for `JointGES`.

    Attributes
    ----------
    graph_ : Graph
        The interventional equivalence class.
    graphs_ : dict of Graph
        For each condition, ``graph_`` without the edges into its targets.
    weights_ : mapping of DataFrame
        Each condition's weights, [source, target]. They are the same in all, but zero into a target.
    variances_ : DataFrame
        The noise variances, variables by conditions. A target has its own in each condition that sets it.
    edges_, dag_, penalty_, engine_, n_samples_, group_sizes_
        As for `JointGES`.

    Examples
    --------
    >>> from pcalg_joint.simulate import sample
    >>> chain = sample(3, [200, 200], [(0, 1), (1, 2)], 0.8, targets=[[], [1]], random_state=0)
    >>> GIES(chain.targets, engine="builtin").fit(chain.X, chain.y).graph_
    Graph(3 nodes, 2 edges: X0 -> X1, X1 -> X2)
    """

    def __init__(
        self,
        targets: Mapping[Hashable, Any] | None = None,
        *,
        center: str = "condition",
        penalty: float | str = "auto",
        max_parents: int | None = None,
        refine: bool = True,
        restarts: int = 0,
        knowledge: Knowledge | None = None,
        engine: str = "auto",
        missing: str = "error",
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.targets = targets
        self.center = center
        self.penalty = penalty
        self.max_parents = max_parents
        self.refine = refine
        self.restarts = restarts
        self.knowledge = knowledge
        self.engine = engine
        self.missing = missing
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def _score(self, X: Any, y: Any) -> tuple[Groups, InterventionalBIC]:
        groups = check_groups(X, y, self.missing, self.targets)
        return groups, InterventionalBIC(
            groups, None, self.targets, self.center, self.penalty, self.max_parents
        )

    def _coincidences(self, problem: Problem) -> Coincidences:
        groups, score = problem.groups, cast(InterventionalBIC, problem.score)
        of_rows = strata = np.repeat(np.arange(len(groups.labels)), groups.sizes)
        values = score.table.columns[:, : len(of_rows)]
        if self.center == "pooled":
            values, strata = unit_rows(values), np.zeros_like(of_rows)
            values *= np.sqrt(len(of_rows))
        return Coincidences([values], Conditions(of_rows, strata, score.targeted))

    def _second_step(self, problem: Problem, graph: Graph, may_revise: bool) -> tuple[Graph, Networks]:
        groups, score = problem.groups, cast(InterventionalBIC, problem.score)
        targeted, arcs = score.targeted, member_dag(graph, groups.column_ranks).arcs
        into = np.split(np.argsort(arcs[:, 1]), np.bincount(arcs[:, 1], minlength=len(graph.nodes)).cumsum())
        weights, (intercepts, variances) = np.zeros(len(arcs)), np.zeros((2, len(graph.nodes)))
        with problem.progress("Fitting the weights") as progress:
            for node in np.flatnonzero(~targeted.all(axis=0)):
                if len(into[node]) >= score.table.terms["freedom"][score.table.node_terms[node, 0]]:
                    raise InputError(f"There are too few rows to fit the parents of {graph.nodes[node]!r}.")
                fit = score.local_fit(node, arcs[into[node], 0])
                variances[node], intercepts[node], weights[into[node]] = (values[0] for values in fit)
                progress.advance()
        networks = Networks.through_means(
            groups,
            arcs,
            np.where(targeted[:, arcs[:, 1]], 0.0, weights),
            np.where(targeted, groups.scales**2, variances),
        )
        if self.center == "pooled":
            networks = replace(networks, intercepts=np.where(targeted, groups.means, intercepts))
        return graph, networks

    def _group_graph(self, group: int) -> Graph:
        size, arcs = len(self.nodes_), self.networks_.arcs_of(group)
        is_line = np.isin(np.sort(arcs) @ [size, 1], self.graph_.lines @ [size, 1])
        return Graph.from_indices(self.nodes_, arcs[~is_line], arcs[is_line])
