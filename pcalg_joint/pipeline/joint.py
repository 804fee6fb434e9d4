"""JointGES's own parts: the joint score, and step 2 in each group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.progress import Progress
from pcalg_joint.scores.coincidences import Coincidences
from pcalg_joint.scores.joint import JointBIC, joint_cost
from pcalg_joint.scores.small_groups import group_caps, sit_out
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.selection.cross_validation import cross_validated_lasso
from pcalg_joint.selection.families import Families
from pcalg_joint.selection.lasso import lasso
from pcalg_joint.selection.members import sparsest_member
from pcalg_joint.selection.sharing.fit import select_by_sharing
from pcalg_joint.selection.sharing.model import Setting


def pose(plan: Plan, groups: Groups, constraints: Constraints | None) -> Problem:
    """The joint BIC of the groups, and their screen."""
    out = sit_out(plan.max_parents, groups.worth, len(groups.names))

    def scored(part: Groups) -> JointBIC:
        score = JointBIC(part, penalty=plan.penalty, max_parents=plan.max_parents)
        if not out.any():
            return score
        return score.with_cost(joint_cost(plan.penalty, plan.max_parents, part.worth[~out], len(part.names)))

    score = scored(groups)
    blocks = [groups.block(group) for group in range(len(groups.labels))]
    screen = RankScreen(groups, constraints, Coincidences(blocks) if plan.rank_screen else None)
    return Problem(
        plan, groups, score, score.of_groups(~out), screen, lambda part: scored(part).of_groups(~out)
    )


def fit_each_group(problem: Problem, graph: Graph, revise: bool) -> Networks:
    """Each group's edges and weights, within a class or a DAG that is first revised if asked."""
    groups, constraints = problem.groups, problem.screen.constraints
    with Progress("Fitting each group") as bar:
        if problem.plan.lasso == "informed":
            surcharge = problem.surcharge if revise else 0.0
            setting = Setting(groups.column_ranks, constraints, bar)
            fits = select_by_sharing(groups, problem.score.table, graph, revise, surcharge, setting).fits
            arcs, coefficients, unexplained, probabilities = fits
        else:
            arcs, coefficients, unexplained = _lasso(problem, graph, bar)
            probabilities = None
    return _networks(problem, arcs, coefficients, unexplained, probabilities)


def fit_voted(problem: Problem, dag: Graph, is_kept: NDArray[np.bool_]) -> Networks:
    """Least squares in each group, on the arcs of a DAG that it keeps."""
    families = Families.of_dag(problem.groups, dag)
    is_kept = is_kept[:, np.searchsorted(dag.arcs @ [len(dag.nodes), 1], families.arcs @ [len(dag.nodes), 1])]
    coefficients = families.least_squares(is_kept)
    order = np.lexsort(families.arcs.T)
    fitted = families.arcs[order], coefficients[:, order], families.unexplained(coefficients)
    return _networks(problem, *fitted)


def _networks(problem: Problem, arcs: Indices, coefficients: Floats, *rest: Any) -> Networks:
    groups, constraints = problem.groups, problem.screen.constraints
    classes = [class_of_arcs(groups.names, arcs[own != 0], constraints=constraints) for own in coefficients]
    networks = Networks.from_standardised(groups, arcs, coefficients, *rest)
    return networks.unbiased(groups.worth).directed_as(classes)


def _lasso(problem: Problem, graph: Graph, bar: Progress) -> tuple[Indices, Floats, Floats]:
    plan, groups, size = problem.plan, problem.groups, len(problem.groups.names)
    # The union's cap protects only the groups that were searched.
    caps = np.where(sit_out(plan.max_parents, groups.worth, size), group_caps(None, groups.worth, size), size)

    def solve(families: Families) -> Floats:
        if plan.lasso == "cv":
            return cross_validated_lasso(families, plan.seed, bar, caps)
        return lasso(families, float(plan.lasso) / 2, caps)

    if plan.member == "sparsest":
        dag = sparsest_member(groups, graph, solve, problem.screen.constraints, bar)
    else:
        dag = problem.member_of(graph)
    families = Families.of_dag(groups, dag, problem.screen.constraints)
    coefficients = solve(families)
    return families.arcs, coefficients, families.unexplained(coefficients)
