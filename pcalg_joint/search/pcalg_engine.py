"""pcalg's searches, run in R on a Python score."""

import numpy as np

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.progress import Progress
from pcalg_joint.rsession.session import can_embed, has_rpy2, run, start
from pcalg_joint.scores.base import GaussianScore, Score, is_compiled
from pcalg_joint.search.options import SearchOptions
from pcalg_joint.search.pcalg_score import ScoreForR

_ALGORITHMS = {"ges": "GIES", "gds": "GDS", "simy": "SiMy"}
_MOST_VARIABLES = 100
# pcalg tries every subset of a clique, so each further variable doubles its work. At 20 that is many seconds.
_LARGEST_CLIQUE = 17


def suits(score: GaussianScore) -> bool:
    """Whether pcalg is at hand and should end soon. R is started only if so."""
    is_small = len(score.nodes) <= _MOST_VARIABLES
    return is_small and has_rpy2() and _largest_possible_clique(score) <= _LARGEST_CLIQUE and can_embed()


def _largest_possible_clique(score: GaussianScore) -> int:
    """A bound for cliques of variables that depend on each other in pairs: m of them need m - 1 partners."""
    rows = map(score.added_scores, range(len(score.nodes)))
    partners = np.sort([np.count_nonzero(row > row[node]) for node, row in enumerate(rows)])[::-1]
    return int(np.count_nonzero(partners >= np.arange(len(partners))))


def search(score: Score, options: SearchOptions, algorithm: str = "ges") -> Graph:
    """Run pcalg's GES (which is GIES where the score has targets), GDS or exact search."""
    nodes, for_r = tuple(score.nodes), ScoreForR(score)
    # A subclass with a local score of its own is a user's score: the kernel's rows would bypass it.
    is_ours = is_compiled(score)
    settings = {
        "p": len(nodes),
        "algorithm": _ALGORITHMS[algorithm],
        "phases": list(options.phases),
        "iterate": options.iterate,
        "gaps": None if options.constraints is None else options.constraints.gaps(),
        "adaptive": options.adaptive,
        # The other two raise the score of one DAG at every step, so they must end.
        "may_cycle": algorithm == "ges" and not is_ours,
    }
    start()  # outside the time limit
    with Progress("Searching with pcalg", show=options.progress, time_limit=options.time_limit) as progress:

        def poll() -> bool:
            progress.advance()
            return True

        def value(family: object) -> float:
            progress.advance(0)  # a user's score may be too slow to wait for the next poll
            return for_r.value(family)

        in_edges = run("run_search", for_r.targets, value, for_r.row if is_ours else None, poll, settings)
    if in_edges is None:
        raise InputError(
            "The search came back to a graph that it had left, so it would never end. GES needs a score that "
            "is equal on equivalent DAGs, which a penalty or cap that differs by node or by direction is "
            "not. gds() ends on any score."
        )
    return Graph.from_in_edges(nodes, [sources - 1 for sources in in_edges])
