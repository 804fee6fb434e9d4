"""GIES's own parts: what the conditions do, their score, and one network for all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from pcalg_joint.data.dependence import check_independent
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError, listed
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.progress import Progress, time_left, whole_fit
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.coincidences import Coincidences, Conditions
from pcalg_joint.scores.interventional import InterventionalBIC
from pcalg_joint.scores.ranks import unit_rows
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.conditions import ConditionEquations
from pcalg_joint.screens.design import Design, Mask, read_design
from pcalg_joint.screens.holdout import N_FOLDS, folds_of, held_out_check
from pcalg_joint.screens.learning import learn_interventions
from pcalg_joint.screens.prediction import Predictor, errors_on_counts, fitted_weights
from pcalg_joint.screens.reading import Reading
from pcalg_joint.screens.record import Screen, response_table, target_table
from pcalg_joint.screens.score import Interventions, ScreenScore
from pcalg_joint.search.api import search
from pcalg_joint.search.options import SearchOptions
from pcalg_joint.search.reorder import reorder
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.selection.intervals import WeightIntervals
from pcalg_joint.threads import using_threads


@dataclass(frozen=True, eq=False, kw_only=True)
class ScreenProblem(Problem):
    """A problem with its conditions. ``cells`` and ``reading`` are None if every target is cut by decree."""

    design: Design
    done: Interventions
    cells: Cells | None = None
    reading: Reading | None = None

    def usual_rows(self, pooled: Groups) -> Groups:
        """Without the conditions that cut an equation or change its noise, if that leaves a control."""
        is_usual = ~np.isin(np.arange(len(self.groups.labels)), self.done.conditions[self.done.weights != 1])
        if is_usual.all() or not (is_usual & self.design.is_control).any():
            return pooled
        return pooled.take([np.flatnonzero(is_usual[self.groups.group_of_rows])])


def pose(plan: Plan, groups: Groups, constraints: Constraints | None, readings: Groups) -> Problem:
    """The conditions' score, after learning what they do unless the plan says that they cut their targets."""
    design = read_design(plan.targets, plan.control, groups.labels, groups.names, bool(plan.counts))
    if plan.control is not None and not design.is_control.any():
        note = f"No condition is the control, {plan.control!r}, so changes are measured from the typical one."
        groups = groups.noted(note, warn=True)
    if design.unmeasured:
        absent = listed(dict.fromkeys(name for _, name in design.unmeasured))
        groups = groups.noted(f"Targets that are not among the variables: {absent}.", warn=True)
    if plan.center == "auto":
        return _learnt(plan, groups, readings, design, constraints)
    return _hard(plan, groups, design, constraints)


def _learnt(
    plan: Plan, groups: Groups, readings: Groups, design: Design, constraints: Constraints | None
) -> Problem:
    # pcalg is for a single search, and these are several.
    plan = replace(plan, engine="builtin") if plan.engine == "auto" else plan
    cells = Cells.of(groups, readings)
    if groups.strict:
        products = None if cells.scatter is None else cells.scatter / cells.freedom.sum()
        check_independent(
            cells.within, cells.scale, int(cells.freedom.sum()), groups.names, "", products, groups.means[0]
        )
    coincidences = pooled = None
    if plan.rank_screen:
        pooled, of_rows = groups.pooled(), groups.group_of_rows
        coincidences = Coincidences(
            [pooled.columns], Conditions(of_rows, of_rows, np.zeros_like(design.named))
        )
    screen = RankScreen(groups, constraints, coincidences)

    def scored(own: Cells, done: Interventions, strict: bool = groups.strict) -> GaussianScore:
        return ScreenScore(own, groups.names, done, plan.penalty, plan.max_parents, strict)

    def best_dag(own: Cells, done: Interventions) -> Graph:
        found = _best_dag(
            scored(own, done), groups.column_ranks, screen.constraints, plan.refine, plan.engine
        )
        return screen.vetted(found)

    def rescore(part: Groups) -> GaussianScore:
        own = Cells.of(part, readings, overwrite=True).evened(uneven)
        return scored(own.with_batch_doubt(cells, done.batch), done, strict=False)

    # A hidden factor is shrunk by as much in the controls, which then understate the noise along it.
    is_calm = design.is_control & (not plan.factors)
    with Progress("Finding what the conditions do") as bar:
        # This DAG only has to show the foremost targets, which repays neither reordering nor vetting.
        if groups.pooled_arcs is None or screen.constraints is not None:
            within = scored(cells, Interventions.none(*design.named.shape))
            first = _best_dag(within, groups.column_ranks, screen.constraints, False, "builtin")
        else:
            first = Graph.from_indices(groups.names, groups.pooled_arcs)
        done, reading, cells, uneven, dag = learn_interventions(
            cells, design, is_calm, first, best_dag, constraints, bar
        )
    score = scored(cells, done)
    if cells.scatter is not None and len(groups.labels) < N_FOLDS:
        # Only the held-out check would read this copy of the rows again.
        cells = replace(cells, within=np.empty((len(cells.within), 0)))
    if dag is not None and np.bincount(dag.arcs[:, 1]).max(initial=0) > score.max_parents:
        dag = None
    if len(everywhere := np.flatnonzero(design.named.all(axis=0))):
        names = listed(groups.names[node] for node in everywhere)
        groups = groups.noted(
            f"Targeted in every condition, so that any parents it was cut from cannot be found: {names}.",
            warn=True,
        )
    return ScreenProblem(
        plan,
        groups,
        score,
        score,
        screen,
        design=design,
        done=done,
        rescore=rescore,
        start=dag if plan.refine else None,
        pooled=pooled,
        cells=cells,
        reading=reading,
    )


def _hard(plan: Plan, groups: Groups, design: Design, constraints: Constraints | None) -> Problem:
    names = name_index(groups.names)
    targets = {label: names[own].tolist() for label, own in zip(groups.labels, design.named, strict=True)}

    def rescore(part: Groups) -> InterventionalBIC:
        return InterventionalBIC(part, None, targets, str(plan.center), plan.penalty, plan.max_parents)

    score, coincidences = rescore(groups), None
    if plan.rank_screen:
        of_rows = strata = groups.group_of_rows
        values = score.table.columns[:, : len(of_rows)]
        if plan.center == "pooled":
            values, strata = unit_rows(values) * np.sqrt(len(of_rows)), np.zeros_like(of_rows)
        coincidences = Coincidences([values], Conditions(of_rows, strata, design.named))
    screen, done = RankScreen(groups, constraints, coincidences), Interventions.cutting(design.named)
    return ScreenProblem(plan, groups, score, score, screen, design=design, done=done, rescore=rescore)


def _best_dag(
    score: GaussianScore, ranks: Indices, constraints: Constraints | None, refine: bool, engine: str
) -> Graph:
    graph = search(score, SearchOptions(constraints=constraints, time_limit=time_left()), engine).graph
    if refine:
        graph = reorder(score, graph, constraints=constraints, ranks=ranks, rough=True)
    return member_dag(graph, ranks)


def fit_each_group(problem: Problem, graph: Graph, revise: bool) -> Networks:
    """The one network, as a single group: least squares on what leaves each node alone."""
    groups, score, design = problem.groups, problem.score, cast(ScreenProblem, problem).design
    dag = problem.member_of(graph)
    first, last = score.table.node_terms.T
    is_full = np.bincount(dag.arcs[:, 1], minlength=len(first)) >= score.table.terms["freedom"][first]
    for node in np.flatnonzero(is_full & (first < last)):
        raise InputError(f"There are too few rows to fit the parents of {graph.nodes[node]!r}.")
    weights, variances = fitted_weights(score, dag)
    intercepts = score.means[first, np.arange(len(first))]
    sources, targets = dag.arcs.T
    np.subtract.at(intercepts, targets, weights * score.means[first[targets], sources])
    equations = weights[None], intercepts[None], variances[None], np.ones((1, len(weights)), bool)
    network = Networks(groups.names, (design.control,), dag.arcs, *equations)
    return network.directed_as([problem.class_of(dag)])


def fit_voted(problem: Problem, dag: Graph, is_kept: Mask) -> Networks:
    """The one network, on the edges of a vote."""
    return fit_each_group(problem, dag, revise=False)


def with_screen(problem: Problem, fit: Fit) -> Fit:
    """The fit, with what it says of the conditions."""
    assert isinstance(problem, ScreenProblem)
    groups, network, design, done = problem.groups, fit.fitted, problem.design, problem.done
    is_target, weights = np.zeros_like(design.named), np.ones(design.named.shape)
    is_target[done.conditions, done.targets], weights[done.conditions, done.targets] = True, done.weights
    is_cut = weights == 0
    equations = ConditionEquations.of(groups, network, is_target, is_cut, 1 / (weights + is_cut))
    if problem.plan.center == "pooled":
        equations = equations._replace(intercepts=np.where(is_cut, groups.means, network.intercepts))
    scale = groups.pooled_scales if problem.cells is None else problem.cells.scale
    conditions = {"condition": name_index(groups.labels), "rows": fit.sizes, "control": design.is_control}
    conditions["batch_shift"] = np.nan if problem.reading is None else np.sqrt(done.batch)
    fitted = network.weights[0], network.variances[0]
    screen = Screen(
        targets=target_table(groups, design, problem.reading, scale),
        conditions=pd.DataFrame(conditions),
        responses=response_table(groups, problem.reading, scale),
        check=_check(problem, is_target) if problem.plan.resamples else None,
        control=network.labels[0],
        equations=equations,
        predictor=_predictor(
            problem.score, problem.cells, network.dag, fitted, groups.column_ranks, problem.screen.constraints
        ),
    )
    if fit.intervals is not None and problem.cells is not None and problem.cells.noise.any():
        fit = replace(
            fit, intervals=WeightIntervals.normal(network, errors_on_counts(problem.cells, network.arcs))
        )
    return replace(fit, screen=screen, notes=(*dict.fromkeys(fit.notes + groups.notes), *screen.notes()))


def _check(problem: ScreenProblem, is_target: Mask) -> Callable[[], pd.DataFrame] | None:
    """What makes the held-out check later. Until then it holds the cells, but no other copy of the rows."""
    plan, cells, done, constraints = problem.plan, problem.cells, problem.done, problem.screen.constraints
    names, ranks, is_control = problem.groups.names, problem.groups.column_ranks, problem.design.is_control
    if cells is None or (folds := folds_of(cells, is_target, is_control, ranks)) is None:
        return None

    def refit(part: Cells) -> Predictor:
        score = ScreenScore(part, names, done, plan.penalty, plan.max_parents)
        dag = _best_dag(score, ranks, constraints, plan.refine, "builtin")
        return _predictor(score, part, dag, fitted_weights(score, dag), ranks, constraints)

    def check() -> pd.DataFrame:
        with whole_fit(None, plan.progress), using_threads(plan.n_jobs):
            return held_out_check(cells, is_target, is_control, folds, refit)

    return check


def _predictor(
    score: GaussianScore,
    cells: Cells | None,
    dag: Graph,
    fitted: tuple[Floats, Floats],
    ranks: Indices,
    constraints: Constraints | None,
) -> Predictor:
    graph = class_of_arcs(dag.nodes, dag.arcs, score.targets, constraints)
    rows, noise = float(score.table.terms["freedom"].max()), np.zeros(len(ranks))
    if cells is not None:
        # The score allows for counting noise by a typical loss of rows, but genes differ widely in it.
        rows, noise = rows * cells.mean_rows.sum() / cells.worth.sum(), cells.noise * cells.scale**2
    return Predictor(graph, dag.arcs, *fitted, ranks, rows, noise)
