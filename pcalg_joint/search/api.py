"""Greedy equivalence search: a score in, a Graph out, by either engine."""

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcalg_joint.errors import EngineError, InputError, TimeLimitError, warn_user
from pcalg_joint.graphs.graph import Graph, Pair
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.lookup import as_list
from pcalg_joint.scores.base import GaussianScore, Score, is_compiled
from pcalg_joint.search import pcalg_engine
from pcalg_joint.search.builtin import engine as builtin_engine
from pcalg_joint.search.options import PHASES, SearchOptions
from pcalg_joint.settings import check_choice, check_time_limit

ENGINES = ("auto", "pcalg", "builtin")
_ADAPTIVE = ("none", "vstructures", "triples")
_SECONDS_FOR_PCALG = 3.0


def ges(
    score: Score,
    engine: str = "auto",
    *,
    knowledge: Knowledge | None = None,
    phases: Sequence[str] | str = PHASES,
    iterate: bool | None = None,
    fixed_gaps: Any = None,
    adaptive: str = "none",
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Graph:
    """Search greedily for the equivalence class with the best score.

    GES and GIES are one search: `gies` is another name for this function, and the targets are the score's.

    Parameters
    ----------
    score : Score
        One of ours, or any object with ``nodes`` and ``local_score(node, parents)``, which needs pcalg.
    engine : {"auto", "pcalg", "builtin"}
        Both give the same graph. "auto" takes pcalg for a small search where it is installed.
    knowledge : Knowledge, optional
    phases : sequence of {"forward", "backward", "turning"}
    iterate : bool, optional
        Repeat the phases until none improves the score. By default they repeat if there are several.
    fixed_gaps : symmetric boolean matrix, or iterable of pairs of names, optional
        Pairs that may not be adjacent.
    adaptive : {"none", "vstructures", "triples"}
        Lift a gap once it shields a v-structure or any triple (ARGES). Needs pcalg.
    time_limit : float, optional
        Seconds after which TimeLimitError is raised.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Graph
        The essential graph.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from pcalg_joint import JointBIC
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> ges(JointBIC(X, y, penalty=30.0), engine="builtin").undirected_edges[0]
    ('ash', 'alcalinity_of_ash')
    """
    options = search_options(
        score,
        knowledge=knowledge,
        phases=phases,
        iterate=iterate,
        fixed_gaps=fixed_gaps,
        adaptive=adaptive,
        time_limit=time_limit,
        progress=progress,
    )
    return search(score, options, engine).graph


gies = ges


class Found(NamedTuple):
    """An essential graph, and the engine that found it."""

    graph: Graph
    engine: str


def search(score: Score, options: SearchOptions, engine: str) -> Found:
    """Run a search with checked options. An engine that is named never falls back to the other."""
    engines = _engines_to_try(score, options, engine)
    if engines == ["pcalg"]:
        return Found(pcalg_engine.search(score, options), "pcalg")
    if "pcalg" in engines:
        # Dependence that shows only given other variables can still make pcalg's work exponential.
        with suppress(TimeLimitError):
            return Found(pcalg_engine.search(score, replace(options, time_limit=_SECONDS_FOR_PCALG)), "pcalg")
    assert isinstance(score, GaussianScore)
    return Found(builtin_engine.search(score, options), "builtin")


def _engines_to_try(score: Score, options: SearchOptions, engine: str) -> list[str]:
    check_choice("engine", engine, ENGINES)
    needs_builtin = options.constraints is not None and not options.constraints.only_gaps
    needs_pcalg = not is_compiled(score) or options.adaptive != "none"
    if needs_builtin and (needs_pcalg or engine == "pcalg"):
        raise InputError(
            "pcalg can honour only pairs that are forbidden in both directions. Required edges, "
            "one-way bans, tiers and regulators need engine='builtin', with one of this package's scores "
            "and no adaptive gaps."
        )
    if needs_pcalg and engine == "builtin":
        raise EngineError("A score of your own, and adaptive gaps, need engine='pcalg'.")
    if engine != "auto":
        return [engine]
    if needs_pcalg:
        return ["pcalg"]
    assert isinstance(score, GaussianScore)
    is_subsample, is_hurried = not score.strict, (options.time_limit or math.inf) < 10 * _SECONDS_FOR_PCALG
    if needs_builtin or is_subsample or is_hurried or not pcalg_engine.suits(score):
        return ["builtin"]
    return ["pcalg", "builtin"]


def search_options(
    score: Score,
    *,
    knowledge: Knowledge | None = None,
    phases: Sequence[str] | str = PHASES,
    iterate: bool | None = None,
    fixed_gaps: Any = None,
    adaptive: str = "none",
    time_limit: float | None = None,
    progress: bool | None = None,
) -> SearchOptions:
    """Check the arguments of `ges` against a score."""
    if not (hasattr(score, "nodes") and hasattr(score, "local_score")):
        raise InputError(
            "A score is needed, such as JointBIC(X, y), or any object with `nodes` and "
            f"`local_score(node, parents)`; got {type(score).__name__}."
        )
    phases = tuple(as_list(phases))
    if not phases or not set(phases) <= set(PHASES):
        raise InputError(f"phases must be one or more of {PHASES}, not {phases!r}.")
    check_time_limit(time_limit)
    check_choice("adaptive", adaptive, _ADAPTIVE)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a Knowledge object, not {type(knowledge).__name__}.")
    if knowledge is not None and (unmeasured := knowledge.unmeasured(score.nodes)):
        warn_user(unmeasured)
    if fixed_gaps is not None:
        knowledge = knowledge or Knowledge()
        gaps = [*knowledge.forbidden_pairs, *_gap_pairs(fixed_gaps, score.nodes)]
        knowledge = replace(knowledge, forbidden_pairs=gaps)
    return SearchOptions(
        phases=phases,
        iterate=len(phases) > 1 if iterate is None else iterate,
        constraints=None if knowledge is None else knowledge.resolve(score.nodes),
        adaptive="none" if knowledge is None else adaptive,
        time_limit=time_limit,
        progress=progress,
    )


def _gap_pairs(gaps: Any, nodes: Sequence[Hashable]) -> Iterable[Pair]:
    if not isinstance(gaps, np.ndarray | pd.DataFrame):
        return gaps
    if gaps.shape != (len(nodes), len(nodes)):
        raise InputError(f"fixed_gaps must have a row and a column for each of the {len(nodes)} variables.")
    matrix = gaps if isinstance(gaps, pd.DataFrame) else pd.DataFrame(gaps, list(nodes), list(nodes))
    graph = Graph.from_pandas(
        matrix.astype(bool) & (matrix.index.to_numpy()[:, None] != matrix.columns.to_numpy())
    )
    if graph.directed_edges:
        raise InputError(f"fixed_gaps must be symmetric, but is not at {graph.directed_edges[0]}.")
    return graph.undirected_edges
