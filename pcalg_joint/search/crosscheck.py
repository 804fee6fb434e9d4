"""Holding the built-in engine to pcalg, on any data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pcalg_joint.graphs.graph import Graph
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.search.api import search, search_options


@dataclass(frozen=True)
class EngineComparison:
    """What the two engines found on one score.

    Attributes
    ----------
    pcalg, builtin : Graph
    score_difference : float
        The built-in graph's score less that of pcalg's. Different graphs with the same score are a tie.
    """

    pcalg: Graph
    builtin: Graph
    score_difference: float

    @property
    def agree(self) -> bool:
        """Whether the essential graphs are the same."""
        return self.pcalg == self.builtin

    @property
    def differences(self) -> pd.DataFrame:
        """The edges that only one engine found: source, target, directed and that engine."""
        edges = [self.pcalg.edges().assign(engine="pcalg"), self.builtin.edges().assign(engine="builtin")]
        return pd.concat(edges).drop_duplicates(
            ["source", "target", "directed"], keep=False, ignore_index=True
        )

    def __bool__(self) -> bool:
        return self.agree

    def __repr__(self) -> str:
        if self.agree:
            return f"Both engines found the same essential graph, of {self.builtin.n_edges} edges."
        return f"The engines differ; the built-in score is {self.score_difference:+.3g}.\n{self.differences}"


def compare_engines(score: GaussianScore, **options: Any) -> EngineComparison:
    """Run the same search with pcalg and with the built-in engine. Needs R.

    Parameters
    ----------
    score : JointBIC, InterventionalBIC or JESCScore
    **options
        The keyword arguments of `ges`.
    """
    checked = search_options(score, **options)
    pcalg, builtin = (search(score, checked, engine).graph for engine in ("pcalg", "builtin"))
    return EngineComparison(pcalg, builtin, score.graph_score(builtin) - score.graph_score(pcalg))
