"""pcalg's two searches over single DAGs. Both need R, and neither needs a score-equivalent score."""

from collections.abc import Sequence
from typing import Any

from pcalg_joint.errors import LimitError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.scores.base import Score
from pcalg_joint.search import pcalg_engine
from pcalg_joint.search.api import search_options
from pcalg_joint.search.options import PHASES

# It scores every parent set of every node: ten million of them at this size.
MOST_VARIABLES_FOR_SIMY = 20


def gds(
    score: Score,
    *,
    phases: Sequence[str] | str = PHASES,
    iterate: bool | None = None,
    fixed_gaps: Any = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Graph:
    """Add, remove and turn single edges of a DAG greedily, with pcalg's ``gds``.

    The arguments are those of `ges`. Where both directions of an edge score the same, the choice is
    arbitrary and steers the rest of the search, so prefer `ges` for a score-equivalent score.

    Returns
    -------
    Graph
        The essential graph of the DAG found.
    """
    options = search_options(
        score, phases=phases, iterate=iterate, fixed_gaps=fixed_gaps, time_limit=time_limit, progress=progress
    )
    return pcalg_engine.search(score, options, "gds")


def simy(score: Score, *, time_limit: float | None = None, progress: bool | None = None) -> Graph:
    """Find the best of all DAGs on up to 20 variables, with pcalg's ``simy``.

    The arguments are those of `ges`. The time doubles with each variable.

    Returns
    -------
    Graph
        The essential graph of the best DAG.
    """
    options = search_options(score, time_limit=time_limit, progress=progress)
    if len(score.nodes) > MOST_VARIABLES_FOR_SIMY:
        raise LimitError(
            f"simy takes at most {MOST_VARIABLES_FOR_SIMY} variables, not {len(score.nodes)}. Use ges."
        )
    return pcalg_engine.search(score, options, "simy")
