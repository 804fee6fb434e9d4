"""JointGES: one search for the union of the groups' DAGs, then a lasso in each group."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.networks import Networks
from pcalg_joint.estimators.problem import Problem
from pcalg_joint.estimators.searching import SearchEstimator
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.lasso.cross_validation import cross_validated_lasso
from pcalg_joint.lasso.families import Families
from pcalg_joint.lasso.informed.fit import informed_lasso
from pcalg_joint.lasso.members import sparsest_member
from pcalg_joint.lasso.solver import lasso
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.coincidences import Coincidences
from pcalg_joint.scores.joint import JointBIC, joint_cost
from pcalg_joint.scores.small_groups import group_caps, sit_out, warn_of_cap
from pcalg_joint.settings import check_choice, check_number


class JointGES(SearchEstimator):
    """Estimate the DAGs of related groups together (Wang, Segarra and Uhler, 2020).

    The groups share a causal order, and may differ in their edges, weights, means and variances.
    ``JointGES(penalty=c * log(p), refine=False, lasso="cv")`` is the paper's Algorithm 1.

    Parameters
    ----------
    penalty : float, "auto" or "bic", default "auto"
        Log-likelihood units for each edge of the union, the scale of pcalg's lambda. "auto" admits almost
        no edge on pure noise, and on skewed data leaves out the pairs that only a few extreme values join.
        "bic" is the low-dimensional penalty of the paper's Remark 4.12.
    max_parents : int, optional
        The paper's d. By default a safe bound from the smallest group in the search. A group far smaller
        than the rest, with at most 20 rows or too few for this bound, stays out of the search. It still gets
        its own network in step 2.
    refine : bool, default True
        Improve the search's result by reordering. With ``penalty="auto"`` and ``lasso="informed"``, ``fit``
        then revises the union under the prior that it has learnt. False stops where GES stops.
    restarts : int, default 0
        Further seeded attempts at the reordering.
    lasso : "informed", "cv" or float, default "informed"
        How each group's edges are chosen from the union. "informed" lets the other groups set each edge's
        penalty; "cv" cross-validates each regression; a number is the paper's lambda2^2, on standardised
        columns.
    member : "canonical" or "sparsest", default "canonical"
        The DAG of the class that the paper's lasso runs on. "sparsest" is the one that leaves the groups
        the fewest edges (Remark 4.12), and needs ``lasso="cv"`` or a number.
    knowledge : Knowledge, optional
    engine : {"auto", "pcalg", "builtin"}
        It never changes the answer.
    missing : {"error", "drop"}
        What to do with rows that hold a missing or infinite value.
    time_limit : float, optional
        Seconds after which TimeLimitError is raised.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    random_state : int, default 0
        Seeds the folds and the restarts.

    Attributes
    ----------
    graph_ : Graph
        The union's equivalence class.
    graphs_ : dict of Graph
        Each group's equivalence class.
    edges_ : DataFrame
        source, target, group, weight and directed; under the informed lasso also probability. Where
        ``directed`` is False the data do not tell source from target.
    dag_ : Graph
        The member of ``graph_`` that the weights and variances refer to.
    weights_ : mapping of DataFrame
        Each group's weights, [source, target], in the data's units.
    variances_ : DataFrame
        The noise variances, variables by groups: residual sums of squares over their degrees of freedom.
    penalty_ : float
        The cost of a node's first parent.
    engine_ : {"pcalg", "builtin"}
    n_samples_, group_sizes_ : int, dict
        The rows used, in all and by group.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> JointGES(penalty=30.0, engine="builtin").fit(X, y).graph_.undirected_edges
    [('ash', 'alcalinity_of_ash'), ('total_phenols', 'flavanoids'), ('flavanoids', 'color_intensity')]
    """

    def __init__(
        self,
        penalty: float | str = "auto",
        *,
        max_parents: int | None = None,
        refine: bool = True,
        restarts: int = 0,
        lasso: float | str = "informed",
        member: str = "canonical",
        knowledge: Knowledge | None = None,
        engine: str = "auto",
        missing: str = "error",
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.max_parents = max_parents
        self.refine = refine
        self.restarts = restarts
        self.lasso = lasso
        self.member = member
        self.knowledge = knowledge
        self.engine = engine
        self.missing = missing
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        if not (isinstance(self.lasso, str) and self.lasso in ("informed", "cv")):
            check_number("lasso", self.lasso, "'informed', 'cv' or a number from 0 up", lambda t: t >= 0)
        check_choice("member", self.member, ("canonical", "sparsest"))
        if self.member == "sparsest" and self.lasso == "informed":
            raise InputError(
                "member='sparsest' needs lasso='cv' or a number: the informed lasso picks its own."
            )

    def _score(self, X: Any, y: Any) -> tuple[Groups, JointBIC]:
        groups = check_groups(X, y, self.missing)
        score = JointBIC(groups, penalty=self.penalty, max_parents=self.max_parents)
        if (out := self._sit_out(groups)).any():
            cost = joint_cost(self.penalty, self.max_parents, groups.worth[~out], len(groups.names))
            score = score.with_cost(cost)
        return groups, score

    def _coincidences(self, problem: Problem) -> Coincidences:
        return Coincidences([problem.groups.block(group) for group in range(len(problem.groups.labels))])

    def _sit_out(self, groups: Groups) -> NDArray[np.bool_]:
        return sit_out(self.max_parents, groups.worth, len(groups.names))

    def _union_score(self, problem: Problem) -> JointBIC:
        return cast(JointBIC, problem.score).of_groups(~self._sit_out(problem.groups))

    def _refined(self, problem: Problem, score: GaussianScore, graph: Graph) -> Graph:
        graph = super()._refined(problem, score, graph)
        warn_of_cap(problem.groups, ~self._sit_out(problem.groups), self.max_parents, graph)
        return graph

    def _second_step(self, problem: Problem, graph: Graph, may_revise: bool) -> tuple[Graph, Networks]:
        groups, constraints = problem.groups, problem.options.constraints
        with problem.progress("Fitting each group") as progress:
            if self.lasso == "informed":
                # A penalty given as a number or a formula fixes the score, and so the union.
                revise = may_revise and self.refine and self.penalty == "auto"
                fits = informed_lasso(groups, problem.score, graph, revise, constraints, progress)
                if revise:
                    graph = problem.class_of(Graph.from_indices(groups.names, fits.arcs))
                return graph, Networks.from_standardised(groups, *fits).unbiased(groups.worth)

            # The union's cap protects only the groups that were searched.
            size = len(groups.names)
            caps = np.where(self._sit_out(groups), group_caps(None, groups.worth, size), size)

            def solve(families: Families) -> Floats:
                if self.lasso == "cv":
                    return cross_validated_lasso(families, problem.seed, progress, caps)
                return lasso(families, float(self.lasso) / 2, caps)

            if self.member == "sparsest":
                dag = sparsest_member(groups, graph, solve, constraints, progress)
            else:
                dag = member_dag(graph, groups.column_ranks)
            families = Families.of_dag(groups, dag, constraints)
            coefficients = solve(families)
        fitted = families.arcs, coefficients, families.unexplained(coefficients)
        return graph, Networks.from_standardised(groups, *fitted).unbiased(groups.worth)

    def _group_graph(self, group: int) -> Graph:
        return class_of_arcs(self.nodes_, self.networks_.arcs_of(group), constraints=self._constraints)
