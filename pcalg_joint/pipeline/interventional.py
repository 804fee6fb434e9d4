"""GIES's own parts: the interventional score, and one set of weights for all conditions."""

from dataclasses import replace
from typing import cast

import numpy as np

from pcalg_joint.data.groups import Groups
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.progress import Progress
from pcalg_joint.scores.coincidences import Coincidences, Conditions
from pcalg_joint.scores.interventional import InterventionalBIC
from pcalg_joint.scores.ranks import unit_rows
from pcalg_joint.search.screening import RankScreen


def pose(plan: Plan, groups: Groups, constraints: Constraints | None) -> Problem:
    """The interventional BIC of the conditions, and their screen."""
    score = InterventionalBIC(groups, None, plan.targets, str(plan.center), plan.penalty, plan.max_parents)
    screen = RankScreen(groups, constraints, _coincidences(plan, groups, score) if plan.rank_screen else None)
    return Problem(plan, groups, score, score, screen)


def fit_each_group(problem: Problem, graph: Graph, revise: bool) -> Networks:
    """Least squares on the rows that leave each node alone."""
    groups, score = problem.groups, cast(InterventionalBIC, problem.score)
    dag = problem.member_of(graph)
    targeted, arcs = score.targeted, dag.arcs
    into = np.split(np.argsort(arcs[:, 1]), np.bincount(arcs[:, 1], minlength=len(graph.nodes)).cumsum())
    weights, (intercepts, variances) = np.zeros(len(arcs)), np.zeros((2, len(graph.nodes)))
    with Progress("Fitting the weights") as progress:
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
    if problem.plan.center == "pooled":
        networks = replace(networks, intercepts=np.where(targeted, groups.means, intercepts))
    return networks.directed_as([problem.class_of(dag)])


def _coincidences(plan: Plan, groups: Groups, score: InterventionalBIC) -> Coincidences:
    of_rows = strata = groups.group_of_rows
    values = score.table.columns[:, : len(of_rows)]
    if plan.center == "pooled":
        values, strata = unit_rows(values), np.zeros_like(of_rows)
        values *= np.sqrt(len(of_rows))
    return Coincidences([values], Conditions(of_rows, strata, score.targeted))
