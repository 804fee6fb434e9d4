"""The two steps that JointGES and GIES share: search for one graph, then fit each group on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from pcalg_joint.compiled import working_clock
from pcalg_joint.data.groups import Groups
from pcalg_joint.data.tables import positions_by_name
from pcalg_joint.errors import InputError, TimeLimitError
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.estimators.networks import Networks
from pcalg_joint.estimators.problem import Problem
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints, Knowledge
from pcalg_joint.lasso.members import nearest_dag
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.coincidences import Coincidences
from pcalg_joint.scores.ranks import looks_gaussian
from pcalg_joint.search.api import search, search_options
from pcalg_joint.search.reorder import reorder
from pcalg_joint.settings import check_whole

# A search is repeated without the coincidences among its edges, until so few are left that they can just go.
_MOST_SEARCHES, _SETTLED_SHARE = 4, 0.99


Finish = Callable[[Problem, Graph, bool], tuple[Graph, Networks | None]]


class SearchEstimator(NetworkEstimator):
    """Subclasses supply the score and the second step."""

    penalty: float | str
    refine: bool
    restarts: int
    knowledge: Knowledge | None
    engine: str
    time_limit: float | None
    progress: bool | None
    random_state: Any
    _inherited: Constraints | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate every group's network.

        Parameters
        ----------
        X : DataFrame, array, AnnData, or a mapping from group label to one of those
            Samples in rows.
        y : array-like or str, optional
            A group label for each row, or the name of the column that holds them.
        """
        with self._problem(X, y) as problem:
            self._solve(problem, self._second_step)
        return self

    def fit_union(self, X: Any, y: Any = None) -> Graph:
        """Run the search alone, and return the class that it finds."""
        with self._problem(X, y) as problem:
            self._solve(problem, lambda problem, graph, may_revise: (graph, None))
        return self.graph_

    def fit_groups(self, X: Any, y: Any = None, *, union: Graph) -> Self:
        """Skip the search, and fit each group on the edges of ``union``.

        The graph may be a DAG, a class or neither: edges on a cycle are directed anew. ``engine_`` is None.
        """
        with self._problem(X, y) as problem:
            if not isinstance(union, Graph):
                raise InputError(f"union must be a Graph, not {type(union).__name__}.")
            names = problem.groups.names
            moved = np.argsort(positions_by_name(union.nodes, names, "the union graph"))
            union = Graph.from_indices(names, moved[union.ordered_pairs()])
            dag = nearest_dag(union, problem.groups.column_ranks, problem.options.constraints)
            graph = problem.class_of(dag)
            _, networks = self._second_step(problem, graph if graph == union else dag, may_revise=False)
            self._record(problem, None, graph, networks)
        return self

    def for_subsamples(self, multiple: float) -> Self:
        """An estimator for parts of the same table: at a multiple of ``penalty_``, without the same pairs."""
        other = clone(self).set_params(penalty=multiple * self.penalty_)
        other._inherited = self._constraints
        return other

    def _score(self, X: Any, y: Any) -> tuple[Groups, GaussianScore]:
        raise NotImplementedError

    def _second_step(self, problem: Problem, graph: Graph, may_revise: bool) -> tuple[Graph, Networks]:
        """The groups' networks, and the class that they lie in."""
        raise NotImplementedError

    def _coincidences(self, problem: Problem) -> Coincidences:
        raise NotImplementedError

    def _check_settings(self) -> None:
        if not isinstance(self.refine, bool | np.bool_):
            raise InputError(f"refine must be True or False, not {self.refine!r}.")
        check_whole("restarts", self.restarts, 0)
        if self.restarts and not self.refine:
            raise InputError("restarts are part of the reordering, so they need refine=True.")

    @contextmanager
    def _problem(self, X: Any, y: Any) -> Iterator[Problem]:
        started = working_clock()
        self._forget()
        self._check_settings()
        seed = seed_from(self.random_state)
        groups, score = self._score(X, y)
        options = search_options(
            score, knowledge=self.knowledge, time_limit=self.time_limit, progress=self.progress
        )
        if self._inherited is not None:
            options = replace(options, constraints=self._inherited)
        try:
            yield Problem(groups, score, options, seed, started)
        except TimeLimitError as error:
            # A stage knows only of the time that was left to it.
            error.args = (f"The fit reached its time limit of {self.time_limit:g} s and did not finish.",)
            raise

    def _solve(self, problem: Problem, finish: Finish) -> None:
        """Search, refine, finish and record; on skewed data under "auto", without the coincidences."""
        if self.penalty == "auto" and not looks_gaussian(problem.groups):
            problem = problem.screened(self._coincidences(problem))
        score = self._union_score(problem)
        for _ in range(_MOST_SEARCHES):
            found, engine = search(
                score, replace(problem.options, time_limit=problem.time_left()), self.engine
            )
            problem, graph = problem.vetted(found)
            if graph.n_edges >= _SETTLED_SHARE * found.n_edges:
                break
        graph, networks = finish(problem, self._refined(problem, score, graph), True)
        problem, kept = problem.vetted(graph)
        if kept is not graph:
            graph, networks = finish(problem, kept, False)
        self._record(problem, engine, graph, networks)

    def _union_score(self, problem: Problem) -> GaussianScore:
        return problem.score

    def _refined(self, problem: Problem, score: GaussianScore, graph: Graph) -> Graph:
        if not self.refine:
            return graph
        return reorder(
            score,
            graph,
            constraints=problem.options.constraints,
            ranks=problem.groups.column_ranks,
            restarts=int(self.restarts),
            random_state=problem.seed,
            time_limit=problem.time_left(),
            progress=problem.options.progress,
        )

    def _record(
        self, problem: Problem, engine: str | None, graph: Graph, networks: Networks | None = None
    ) -> None:
        self._record_input(problem.groups)
        self.graph_, self.engine_ = graph, engine
        first_parent = problem.score.table.cost[1] if problem.score.max_parents else 0.0
        self.penalty_ = float(first_parent if isinstance(self.penalty, str) else self.penalty)
        self._constraints = problem.options.constraints
        if networks is not None:
            self.dag_ = Graph.from_indices(networks.nodes, networks.arcs)
            self.networks_ = networks


def seed_from(random_state: Any) -> int:
    """One seed for a whole fit, from any of scikit-learn's or NumPy's forms."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator | None):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    check_whole("random_state", random_state, 0)
    return int(random_state)
