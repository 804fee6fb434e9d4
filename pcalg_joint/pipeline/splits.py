"""How many times the rows are split into halves, and how each half is searched."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.union import reorder_union, search_union
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.support.halves import Split, agreement, search_halves
from pcalg_joint.support.misfit import Verdict

_MOST_SPLITS = 6
# Splits times variables that "auto" spends, where the first two halves agree and where they do not.
_EFFORT_IF_STEADY, _EFFORT = 120, 8000
# Below this agreement the single fit is no better than any other start.
_STEADY_AGREEMENT = 0.62


class Splits(NamedTuple):
    """The halves' DAGs, and whether the first two agreed well enough for the single fit to lead."""

    found: list[Split]
    is_steady: bool


class Source(NamedTuple):
    """The rows that are split, and the stages that each half then repeats for itself."""

    groups: Groups
    stages: Callable[[Groups], Groups] = lambda half: half

    @classmethod
    def of(cls, prepared: Prepared, model_fits: bool) -> "Source":
        """A stage that was fitted together with a DAG leaves rows in which any half finds that DAG again."""
        shared = prepared.plan.shares_one_network
        if prepared.factors_are_in_doubt and not model_fits:
            return cls(cast(Groups, prepared.confounded), prepared.without_factors)
        if prepared.has_noise and not model_fits:
            readings = prepared.readings if shared else condensed(prepared.readings)
            return cls(readings, partial(remove_noise, shared=shared))
        return cls(prepared.groups)

    def split(self, search: Callable[[Groups], Indices], seed: int, at_once: int = 2) -> Split:
        return search_halves(self.groups, lambda half: search(self.stages(half)), seed, at_once)


def first_split(problem: Problem) -> Split:
    """It can be made before the residuals are judged.

    Without reordering, both halves can stall on the same wrong DAG, even a sparse one, and win the vote.
    """
    return _split(problem, Source(problem.groups), 0, problem.plan.refine)


def all_splits(prepared: Prepared, problem: Problem, first: Split, verdict: Verdict, n_edges: int) -> Splits:
    """As many splits as the first calls for. All the rows gave ``n_edges``."""
    plan, size = problem.plan, len(problem.groups.names)
    source = Source.of(prepared, verdict.fits)
    if prepared.has_noise and not verdict.fits:
        first = _split(problem, source, 0, plan.refine)
    is_steady = verdict.is_vouched or agreement([first], n_edges, size, verdict.fits) >= _STEADY_AGREEMENT
    if plan.resamples == "auto":
        is_enough = is_steady and (verdict.fits or not prepared.factors_are_in_doubt)
        n_splits = min((_EFFORT_IF_STEADY if is_enough else _EFFORT) // size, _MOST_SPLITS)
    else:
        n_splits = -(-int(plan.resamples) // 2)
    # Where the halves disagree, reordering would only fit their chance structure, and slowly.
    others = [_split(problem, source, number, plan.refine and is_steady) for number in range(1, n_splits)]
    return Splits([first, *others], is_steady)


def _split(problem: Problem, source: Source, number: int, refine: bool) -> Split:
    plan = replace(problem.plan, engine="builtin", restarts=0)

    def search(half: Groups) -> Indices:
        score, screen = problem.rescore(half), RankScreen(half, problem.screen.constraints, None)
        own = Problem(plan, problem.groups, score, score, screen, problem.rescore)
        found = search_union(own).graph
        return own.member_of(reorder_union(own, found, rough=True) if refine else found).arcs

    # Where covariances are only sketched, memory is scarcer than time.
    at_once = 1 if len(problem.score.table.sketches) else 2
    return source.split(search, _MOST_SPLITS * plan.seed + number, at_once)
