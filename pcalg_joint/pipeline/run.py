"""Every stage of a fit, in order. docs/architecture.md draws them.

A fit is ``estimate(prepare(plan, groups))``. An analysis prepares once, and estimates on each subsample.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import check_each_group_independent
from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc.order import check_order
from pcalg_joint.pipeline import bayesian, interventional, joint
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import SMALL_TABLE, Fit, Prepared
from pcalg_joint.pipeline.support import voted_dag, weigh_support
from pcalg_joint.pipeline.union import given_union, reorder_union, search_union
from pcalg_joint.prepare.constants import without_constants
from pcalg_joint.prepare.counts.levels import latent_levels
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.prepare.covariates import remove_covariates
from pcalg_joint.prepare.factors import remove_factors
from pcalg_joint.prepare.gaps import fill_gaps
from pcalg_joint.prepare.subjects import allow_for_subjects, independent_shares, recounted
from pcalg_joint.prepare.usable import usable_part
from pcalg_joint.scores.ranks import looks_gaussian
from pcalg_joint.search.reorder import DENSE
from pcalg_joint.selection.intervals import WeightIntervals, intervals_by_group, intervals_of_one_network
from pcalg_joint.support.record import Support


def prepare(plan: Plan, groups: Groups, overwrite: bool = False) -> Prepared:
    """Turn the rows as they came into independent Gaussian ones, as far as the plan allows.

    With ``overwrite`` the given groups are spent, which saves copies of a large table.
    """
    names, shared = groups.names, plan.shares_one_network
    if plan.knowledge is not None and (unmeasured := plan.knowledge.unmeasured(names)):
        groups = groups.noted(unmeasured, warn=True)
    annotations, groups = groups.annotations, groups.with_facts(annotations=None)
    groups = usable_part(groups, plan.missing, bool(plan.outliers), shared)
    groups, counts = latent_levels(groups, plan.counts, shared, overwrite)
    groups = without_constants(groups, shared)
    worth, groups = groups.worth, fill_gaps(groups, shared, plan.factors)
    sizes, inflation = groups.sizes, worth / groups.worth
    if groups.strict and not shared:
        check_each_group_independent(groups, may_be_adjusted=True)
    groups = remove_covariates(groups, shared)
    groups = allow_for_subjects(groups, bool(plan.replicates), shared)
    shares = independent_shares(groups)
    overwrite &= groups.columns.size > SMALL_TABLE
    confounded = None if overwrite else groups
    groups, factors = remove_factors(groups, plan.factors, shared, overwrite)
    groups = recounted(groups, shares) if factors.n else groups
    if factors.n and annotations is not None:
        factors = replace(factors, associations=factors.association(annotations))
    readings, groups = groups, remove_noise(groups, shared)
    rank_screen = not looks_gaussian(groups) if plan.rank_screen == "auto" else plan.rank_screen
    plan = replace(plan, counts=counts is not None, factors=factors.n, rank_screen=bool(rank_screen))
    return Prepared(
        plan, groups, counts, factors, _left_out(names, groups), sizes, readings, confounded, inflation
    )


def pose(prepared: Prepared) -> Problem:
    """The score of the prepared groups, and their screen."""
    plan, groups = prepared.plan, prepared.groups
    if plan.shares_one_network:
        return interventional.pose(plan, groups, prepared.constraints(), prepared.readings)
    return joint.pose(plan, groups, prepared.constraints())


def estimate(prepared: Prepared, union: Graph | None = None, by_group: bool = True) -> Fit:
    """The networks of prepared groups: within a given ``union``, or without ``by_group`` the search alone."""
    plan, problem, ranks = prepared.plan, pose(prepared), prepared.groups.column_ranks
    if plan.order is not None:
        order = check_order(plan.order, problem.groups.names, prepared.left_out)
        return _sampled(prepared, problem, order, None if plan.resamples == 0 else _vote_in(order, prepared))

    if union is None:
        graph, engine = _searched(problem)
        problem.warn_of_cap(graph)
    else:
        graph, engine = given_union(problem, union, prepared.left_out), None
    if not by_group:
        graph = problem.class_of(problem.screen.vetted(problem.member_of(graph)))
        return Fit.of(prepared, graph, None, penalty=problem.penalty, engine=engine)

    if union is None and plan.resamples != 0 and plan.revise:
        vote, dag, is_kept = voted_dag(problem, weigh_support(prepared, problem, graph))
        if plan.method == "JESC":
            return _sampled(prepared, problem, topological_order(dag, ranks), vote)
        graph, networks, support = _voted(problem, vote, dag, is_kept)
    else:
        graph, networks, support = _selected(prepared, problem, graph, is_given=union is not None)
    if plan.method == "JESC":
        return _sampled(prepared, problem, topological_order(networks.dag, ranks), support)
    found = {"support": support, "intervals": _intervals(problem, networks)}
    fit = Fit.of(prepared, graph, networks, **found, penalty=problem.penalty, engine=engine)
    return interventional.with_screen(problem, fit) if plan.shares_one_network else fit


def _searched(problem: Problem) -> tuple[Graph, str]:
    graph, engine = search_union(problem)
    # A start has been reordered once already, which is all that a sparse one needs.
    is_start, is_dense = problem.start is not None, graph.n_edges > DENSE * len(graph.nodes)
    if problem.plan.refine and (not is_start or is_dense or problem.plan.restarts):
        graph = reorder_union(problem, graph, rough=is_start)
    return graph, engine


def _vote_in(order: Indices, prepared: Prepared) -> Support:
    """The vote among the DAGs that keep to an order."""
    names = prepared.groups.names
    prepared = replace(prepared, screened=Knowledge(tiers=[[names[node]] for node in order]).resolve(names))
    problem = pose(prepared)
    return voted_dag(problem, weigh_support(prepared, problem, _searched(problem)[0]))[0]


def _voted(
    problem: Problem, support: Support, dag: Graph, is_kept: NDArray[np.bool_]
) -> tuple[Graph, Networks, Support | None]:
    """The default: the edges and arrows that won the vote, and their weights."""
    method = interventional if problem.plan.shares_one_network else joint
    networks = support.annotate(method.fit_voted(problem, dag, is_kept), arrows=True)
    return support.union_of(problem.class_of(dag)), networks, support


def _selected(
    prepared: Prepared, problem: Problem, graph: Graph, is_given: bool
) -> tuple[Graph, Networks, Support | None]:
    """Step 2 on one graph. A vote, if there is one, only adds probabilities."""
    plan = problem.plan
    method = interventional if plan.shares_one_network else joint
    networks = method.fit_each_group(problem, graph, revise=bool(plan.revise) and not is_given)
    if not is_given and (kept := problem.screen.vetted(networks.dag)).n_edges < len(networks.arcs):
        networks = method.fit_each_group(problem, problem.class_of(kept), revise=False)
    graph = problem.class_of(networks.dag)
    if plan.resamples == 0:
        return graph, replace(networks, probabilities=None), None
    if is_given:
        return graph, networks, None
    support = weigh_support(prepared, problem, graph)
    return graph, support.annotate(networks, arrows=False), support


def _sampled(prepared: Prepared, problem: Problem, order: Indices, vote: Support | None) -> Fit:
    """JESC's fit, in the user's order or else in that of a DAG."""
    n_resamples = 0 if vote is None else vote.n_resamples
    posterior, networks, graph = bayesian.sample_networks(prepared, problem, order, vote)
    if problem.plan.order is not None:
        problem.warn_of_cap(graph)
        vote = None
    found = {"posterior": posterior, "support": vote, "intervals": _intervals(problem, networks)}
    fit = Fit.of(prepared, graph, networks, **found)
    return replace(fit, plan=replace(fit.plan, resamples=n_resamples))


def _intervals(problem: Problem, networks: Networks) -> WeightIntervals | None:
    if problem.plan.resamples == 0:
        return None
    if problem.plan.shares_one_network:
        return intervals_of_one_network(problem.score, networks)
    return intervals_by_group(problem.groups, networks)


def _left_out(names: tuple[object, ...], groups: Groups) -> tuple[object, ...]:
    kept = set(groups.names)
    return tuple(name for name in names if name not in kept)
