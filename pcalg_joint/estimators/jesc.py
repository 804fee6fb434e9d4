"""JESC: a posterior probability for every edge in every group."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array

from pcalg_joint.data.limits import check_memory
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.graphs.networks import SquareTables
from pcalg_joint.jesc import parameters
from pcalg_joint.jesc.learning import mean_coupling
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.sampling import RunLength
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.settings import check_probability, check_share, check_whole


class JESC(NetworkEstimator):
    """Bayesian inference for the DAGs of related groups, given one causal order (Lee and Cao).

    By default the data decide how sparse the graphs are, how much they share and how strong edges are.
    ``JESC(prior="poisson")`` has the settings of the authors' program.

    Parameters
    ----------
    order : sequence of names, optional
        Every variable once, causes first. By default JointGES chooses one from the same data, and the
        probabilities allow for the doubt about it.
    prior : {"learned", "poisson", "complexity"}
        The prior on parent sets: learned from the data, the authors' program's, or their theory's.
    coupling : float or "auto", default "auto"
        The paper's c2: each other group that holds an edge adds 2 c2 to its log odds. "auto" is learned
        under the learned prior, and otherwise 1 / (p (K - 1)), which is almost none.
    support : {"separate", "common", "identical"}
        Each group has its own edges, or all have the same, with the size prior paid once (Theorem 3.4)
        or by each group (Theorem 3.3).
    alpha : float, default 0.999
        The power of the likelihood, between 0 and 1.
    gamma : float or "auto", default "auto"
        The prior precision of the weights, as a share of the data's. Under the learned prior, "auto"
        learns how strong edges are and takes 1 / n_k for intervals. Otherwise it is 1.
    nu0 : float, default 0.1
        The prior on a noise variance d is proportional to d^(-nu0 / 2 - 1).
    c1 : float, default 2
        The complexity prior charges c1 log p for each parent.
    max_parents : int, optional
        By default a safe bound from each group's own rows. A shared support takes the smallest, but a tiny
        group beside large ones stays out of it.
    n_chains : int, default 4
    n_sweeps : int or "auto", default "auto"
        The length of each chain, rounded up to a multiple of 128. "auto" doubles it, node by node, until
        R-hat is at most 1.01 and the effective sample size at least 400.
    max_sweeps : int, default 16384
        Where "auto" gives up, with a warning. It does so sooner for chains that are far from converging.
    factors, counts, missing, replicates, outliers, rank_screen
        As for `JointGES`. Under the two published priors, "auto" is off.
    resamples : int or "auto", default "auto"
        How many halves of the rows are fitted, to see what would hold in another cohort. They cap each
        probability. 0 gives the posterior given one order, as "auto" does under the published priors.
    n_jobs : int, optional
        Threads; by default one for each core. It never changes the answer.
    time_limit : float, optional
        Seconds after which TimeLimitError is raised.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    random_state : int, default 0

    Attributes
    ----------
    probabilities_ : mapping of DataFrame
        Each group's probability of each edge, with the variable that is earlier in ``order_`` as its row.
    graphs_ : dict of Graph
        Each group's edges with a probability above one half. Where the order was estimated it directs
        nothing, so an edge is a line unless the data support its arrow.
    graph_, dag_ : Graph
        Their union, and the same with every edge directed by ``order_``.
    edges_ : DataFrame
        The edges of ``graphs_``: source, target, group, weight, directed and both probabilities.
    weights_, variances_ : mapping of DataFrame, and DataFrame
        Posterior medians given those edges, in the data's units.
    order_ : list
    order_is_estimated_ : bool
    coupling_ : float
        The c2 that was used, or that is nearest to the learned prior.
    converged_ : bool
    diagnostics_ : DataFrame
        node, sweeps, r_hat, ess and converged, from the worst edge into each node.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = JESC(order=X.columns).fit(X, y)
    >>> print(model.probabilities_[0].loc["total_phenols", "flavanoids"].round(1))
    1.0
    """

    def __init__(
        self,
        order: Sequence[Hashable] | None = None,
        *,
        prior: str = "learned",
        coupling: float | str = "auto",
        support: str = "separate",
        alpha: float = 0.999,
        gamma: float | str = "auto",
        nu0: float = 0.1,
        c1: float = 2.0,
        max_parents: int | None = None,
        n_chains: int = 4,
        n_sweeps: int | str = "auto",
        max_sweeps: int = 16384,
        factors: int | str = "auto",
        counts: bool | str = "auto",
        missing: str = "estimate",
        replicates: bool | str = "auto",
        outliers: bool | str = "auto",
        rank_screen: bool | str = "auto",
        resamples: int | str = "auto",
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.order = order
        self.prior = prior
        self.coupling = coupling
        self.support = support
        self.alpha = alpha
        self.gamma = gamma
        self.nu0 = nu0
        self.c1 = c1
        self.max_parents = max_parents
        self.n_chains = n_chains
        self.n_sweeps = n_sweeps
        self.max_sweeps = max_sweeps
        self.factors = factors
        self.counts = counts
        self.missing = missing
        self.replicates = replicates
        self.outliers = outliers
        self.rank_screen = rank_screen
        self.resamples = resamples
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def make_plan(self) -> Plan:
        """The settings, checked, as the stages of a fit."""
        constants = Hyperparameters(*(getattr(self, field.name) for field in fields(Hyperparameters)))
        length = RunLength(self.n_chains, self.n_sweeps, self.max_sweeps)
        settings = self.get_params() | {"constants": constants, "length": length}
        return Plan.of("JESC", self.prior != "learned", settings)

    @property
    def posterior_(self) -> Posterior:
        """The draws of every node's parents."""
        return cast(Posterior, self._result().posterior)

    @property
    def order_(self) -> list[Hashable]:
        """The causal order that was sampled in."""
        return [self.nodes_[variable] for variable in self.posterior_.model.order]

    @property
    def order_is_estimated_(self) -> bool:
        """Whether that order came from the data."""
        return self.plan_.order is None

    @property
    def coupling_(self) -> float:
        """The c2 that was used, or that is nearest to the learned prior."""
        return mean_coupling(self.posterior_.prior.rewards)

    @cached_property
    def diagnostics_(self) -> pd.DataFrame:
        """node, sweeps, r_hat, ess and converged, from the worst edge into each node."""
        return self.posterior_.diagnostic_table()

    @property
    def converged_(self) -> bool:
        """Whether every node's chains converged."""
        return bool(self.diagnostics_["converged"].all())

    @cached_property
    def probabilities_(self) -> Mapping[Hashable, pd.DataFrame]:
        """Each group's probability of each edge, [source, target]."""
        edges = self.posterior_.edges()
        return SquareTables(self.nodes_, self.labels_, *edges)

    def differences(self, groups: Sequence[Hashable] | None = None, minimum: float = 0.05) -> pd.DataFrame:
        """The probability that an edge is in one group and not in another, where it is above ``minimum``.

        Parameters
        ----------
        groups : sequence of labels, optional
            The groups to compare; by default all.
        minimum : float, default 0.05

        Returns
        -------
        DataFrame
            source, target, present_in, absent_in, probability and directed, the likeliest first.
        """
        check_probability("minimum", minimum)
        posterior = self.posterior_
        chosen = np.unique(
            NameIndex(self.labels_, "group").several(self.labels_ if groups is None else groups)
        )
        if groups is not None and len(chosen) < 2:
            raise InputError(f"groups must name at least two groups to compare; got {groups!r}.")
        return self._with_directions(posterior.difference_table(chosen, minimum), "present_in")

    def weight_intervals(self, level: float = 0.95, minimum: float = 0.05) -> pd.DataFrame:
        """Credible intervals for the weights of the edges with a probability above ``minimum``.

        They average over graphs, and a graph without the edge gives it the weight 0.

        Returns
        -------
        DataFrame
            source, target, group, probability, median, low, high and directed.
        """
        check_share("level", level)
        check_probability("minimum", minimum)
        return self._with_directions(parameters.weight_intervals(self.posterior_, level, minimum))

    def variance_intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Credible intervals for the noise variances: node, group, median, low and high."""
        check_share("level", level)
        return parameters.variance_intervals(self.posterior_, level)

    def draw_weights(self, n_draws: int = 100) -> pd.DataFrame:
        """Weighted graphs from the posterior: draw, source, target, group and weight, for each edge drawn."""
        return parameters.weight_draws(self.posterior_, self._checked_draws(n_draws))

    def draw_variances(self, n_draws: int = 100) -> pd.DataFrame:
        """The variances that go with ``draw_weights(n_draws)``: draw, node, group and variance."""
        return parameters.variance_draws(self.posterior_, self._checked_draws(n_draws))

    def precision(self, group: Hashable) -> pd.DataFrame:
        """One group's precision matrix, from ``weights_`` and ``variances_``. A constant's row is zero."""
        networks = self._result().fitted
        index, size = NameIndex(networks.labels, "group")[group], len(networks.nodes)
        check_memory(8 * size**2, f"A matrix of {size:,} variables", "Use edges_ and variances_.")
        factor = eye_array(size) - csr_array((networks.weights[index], networks.arcs.T), shape=(size, size))
        variances = networks.variances[index]
        matrix = factor @ diags_array(1 / np.where(variances > 0, variances, np.inf)) @ factor.T
        return pd.DataFrame(matrix.toarray(), self.variances_.index, self.variances_.index, copy=False)

    def _with_directions(self, table: pd.DataFrame, group_column: str = "group") -> pd.DataFrame:
        """An order from the user directs every edge. Otherwise only the group's graph does."""
        if not self.order_is_estimated_:
            return table.assign(directed=True)
        known = {(*edge, label) for label, graph in self.graphs_.items() for edge in graph.directed_edges}
        edges = zip(table["source"], table["target"], table[group_column], strict=True)
        return table.assign(directed=np.array([edge in known for edge in edges], dtype=bool))

    def _checked_draws(self, n_draws: int) -> int:
        check_whole("n_draws", n_draws, 1)
        networks = self._result().fitted
        rows = n_draws * (networks.weights.size + networks.variances.size)
        check_memory(100 * rows, f"A table of {n_draws:,.0f} draws", "Ask for fewer.")
        return int(n_draws)
