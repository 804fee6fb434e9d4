"""GIES: one DAG from conditions whose interventions have known targets."""

from collections.abc import Hashable, Mapping
from typing import Any

from pcalg_joint.estimators.base import SearchEstimator
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.pipeline.plan import Plan


class GIES(SearchEstimator):
    """Estimate one DAG from interventional data (Hauser and Bühlmann, 2012).

    An intervention cuts the edges into its targets, and leaves every other equation as it is: equation 15
    of Wang, Segarra and Uhler (2020).

    Parameters
    ----------
    targets : mapping
        The names of each condition's targets: ``{"control": [], "u0126": ["Mek"]}``.
    center : {"condition", "pooled"}
        Centre each condition, so that a batch shift makes no edge; or fit one intercept, as pcalg does.
    penalty, max_parents, refine, restarts, knowledge, engine, time_limit, progress, random_state
        As for `JointGES`.
    factors, counts, missing, replicates, outliers, rank_screen, revise, resamples
        Likewise. With ``refine=False`` and ``center="pooled"``, which is pcalg's GIES, "auto" is off.

    Attributes
    ----------
    graph_ : Graph
        The interventional equivalence class.
    graphs_ : dict of Graph
        For each condition, ``graph_`` without the edges into its targets.
    weights_ : mapping of DataFrame
        Each condition's weights, [source, target]. They are the same in all, but zero into a target.
    variances_ : DataFrame
        The noise variances, variables by conditions. A target has its own in each condition that sets it.
    edges_, dag_, penalty_, engine_, n_samples_, group_sizes_
        As for `JointGES`.

    Examples
    --------
    >>> from pcalg_joint.simulate import sample
    >>> chain = sample(3, [200, 200], [(0, 1), (1, 2)], 0.8, targets=[[], [1]], random_state=0)
    >>> GIES(chain.targets, engine="builtin").fit(chain.X, chain.y).graph_
    Graph(3 nodes, 2 edges: X0 -> X1, X1 -> X2)
    """

    def __init__(
        self,
        targets: Mapping[Hashable, Any] | None = None,
        *,
        center: str = "condition",
        penalty: float | str = "auto",
        max_parents: int | None = None,
        refine: bool = True,
        restarts: int = 0,
        knowledge: Knowledge | None = None,
        engine: str = "auto",
        factors: int | str = "auto",
        counts: bool | str = "auto",
        missing: str = "estimate",
        replicates: bool | str = "auto",
        outliers: bool | str = "auto",
        rank_screen: bool | str = "auto",
        revise: bool | str = "auto",
        resamples: int | str = "auto",
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.targets = targets
        self.center = center
        self.penalty = penalty
        self.max_parents = max_parents
        self.refine = refine
        self.restarts = restarts
        self.knowledge = knowledge
        self.engine = engine
        self.factors = factors
        self.counts = counts
        self.missing = missing
        self.replicates = replicates
        self.outliers = outliers
        self.rank_screen = rank_screen
        self.revise = revise
        self.resamples = resamples
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def make_plan(self) -> Plan:
        """The settings, checked, as the stages of a fit."""
        return Plan.of("GIES", not self.refine and self.center == "pooled", self.get_params())
