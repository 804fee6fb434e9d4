"""Step 1: the one graph that holds every group's edges."""

import numpy as np

from pcalg_joint.data.tables import positions_by_name
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.progress import time_left
from pcalg_joint.search.api import Found, search
from pcalg_joint.search.options import SearchOptions
from pcalg_joint.search.reorder import reorder
from pcalg_joint.selection.members import nearest_dag


def search_union(problem: Problem) -> Found:
    """Greedy equivalence search, again without any coincidences among its edges."""

    if problem.start is not None:
        return Found(problem.class_of(problem.start), problem.plan.engine)

    def attempt() -> Found:
        options = SearchOptions(constraints=problem.screen.constraints, time_limit=time_left())
        return search(problem.searched, options, problem.plan.engine)

    found, kept = problem.screen.repeat(attempt, lambda found: problem.member_of(found.graph))
    return found if kept is None else found._replace(graph=problem.class_of(kept))


def reorder_union(problem: Problem, graph: Graph, rough: bool = False) -> Graph:
    """A better class, by moving nodes within a causal order."""
    return reorder(
        problem.searched,
        graph,
        constraints=problem.screen.constraints,
        ranks=problem.groups.column_ranks,
        restarts=problem.plan.restarts,
        random_state=problem.plan.seed,
        rough=rough,
    )


def given_union(problem: Problem, union: Graph, left_out: tuple[object, ...]) -> Graph:
    """A user's graph on the data's variables: a class as it is, and anything else as the nearest DAG."""
    names = problem.groups.names
    absent = [name for name in left_out if name in union.nodes]
    pairs = np.argsort(positions_by_name(union.nodes, [*names, *absent], "the union graph"))[
        union.ordered_pairs()
    ]
    union = Graph.from_indices(names, pairs[(pairs < len(names)).all(axis=1)])
    dag = nearest_dag(union, problem.groups.column_ranks, problem.screen.constraints)
    return union if problem.class_of(dag) == union else dag
