"""How many times the rows are split into halves, and how each half is searched."""

from dataclasses import replace

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.union import reorder_union, search_union
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.support.halves import Split, search_halves

_MOST_SPLITS = 6
# Splits times variables that "auto" spends, where the first two halves agree and where they do not.
_EFFORT_IF_STEADY, _EFFORT = 120, 8000


def first_split(problem: Problem) -> Split:
    return _split(problem, 0, problem.plan.refine)


def further_splits(prepared: Prepared, problem: Problem, is_steady: bool, model_fits: bool) -> list[Split]:
    """The splits after the first."""
    plan = problem.plan
    # Factors that were fitted together with a DAG leave rows in which any half finds that DAG again.
    afresh = prepared if prepared.factors_are_in_doubt and not model_fits else None
    if plan.resamples == "auto":
        effort = _EFFORT_IF_STEADY if is_steady and not afresh else _EFFORT
        n_splits = min(effort // len(problem.groups.names), _MOST_SPLITS)
    else:
        n_splits = -(-int(plan.resamples) // 2)
    # Where the halves disagree, reordering would only fit their chance structure, and slowly.
    return [_split(problem, number, plan.refine and is_steady, afresh) for number in range(1, n_splits)]


def _split(problem: Problem, number: int, refine: bool, afresh: Prepared | None = None) -> Split:
    """With ``afresh``, each half finds its hidden factors for itself."""
    plan = replace(problem.plan, engine="builtin", restarts=0)

    def search(half: Groups) -> Indices:
        half = afresh.without_factors(half) if afresh else half
        score, screen = problem.rescore(half), RankScreen(half, problem.screen.constraints, None)
        own = Problem(plan, problem.groups, score, score, screen, problem.rescore)
        found = search_union(own).graph
        return own.member_of(reorder_union(own, found, rough=True) if refine else found).arcs

    groups = (afresh and afresh.confounded) or problem.groups
    # Where covariances are only sketched, memory is scarcer than time.
    at_once = 1 if len(problem.score.table.sketches) else 2
    return search_halves(groups, search, _MOST_SPLITS * plan.seed + number, at_once)
