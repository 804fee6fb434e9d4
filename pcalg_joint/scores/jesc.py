"""The terms of the JESC posterior (Lee and Cao, arXiv:2008.06190), and its common-support form as a score."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from pcalg_joint.data.checks import check_groups
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.scores.joint import GroupScore
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.small_groups import group_caps
from pcalg_joint.settings import check_choice, check_number, check_share

PUBLISHED_PRIORS = ("poisson", "complexity")
COMMON_SUPPORTS = ("common", "identical")
_USUAL_PARENTS = 4


@dataclass(frozen=True)
class Hyperparameters:
    """The constants of the posterior, as `JESC` describes them, and the costs that follow from them."""

    prior: str
    support: str
    coupling: float | str
    alpha: float
    gamma: float | str
    nu0: float
    c1: float
    max_parents: int | None

    def __post_init__(self) -> None:
        check_choice("prior", self.prior, ("learned", *PUBLISHED_PRIORS))
        check_choice("support", self.support, ("separate", *COMMON_SUPPORTS))
        check_number("coupling", self.coupling, "a number from 0 up", lambda value: value >= 0, or_auto=True)
        check_share("alpha", self.alpha)
        check_number("gamma", self.gamma, "a number above 0", lambda value: value > 0, or_auto=True)
        check_number("nu0", self.nu0, "a number from 0 up", lambda value: value >= 0)
        check_number("c1", self.c1, "a number from 0 up", lambda value: value >= 0)

    @property
    def learns_slab(self) -> bool:
        """Whether the prior on the weights of edges is learned too."""
        return self.prior == "learned" and self.gamma == "auto"

    def powers(self, sizes: Indices) -> Floats:
        """The power to which each group's likelihood is raised."""
        # A mean and a coefficient use up two rows. Counting them would overrate chance fits in a small group.
        counted = sizes - 2 if self.prior == "learned" else sizes
        return self.alpha * counted / sizes

    def weights(self, sizes: Indices) -> Floats:
        """What multiplies the logarithm of each group's residual variance."""
        return (self.powers(sizes) * sizes + self.nu0) / 2

    def gammas(self, sizes: Indices) -> Floats:
        """The precision of each group's prior on coefficients, as a share of its data's."""
        if self.gamma == "auto":
            return 1 / sizes if self.prior == "learned" else np.ones(len(sizes))
        return np.full(len(sizes), float(self.gamma))

    def coefficient_costs(self, sizes: Indices) -> Floats:
        """What integrating out one coefficient costs in each group."""
        return np.log1p(self.powers(sizes) / self.gammas(sizes)) / 2

    def c2(self, n_variables: int, n_groups: int) -> float:
        """The coupling, where it is not learned."""
        if n_groups == 1:
            return 0.0
        return 1 / (n_variables * (n_groups - 1)) if self.coupling == "auto" else float(self.coupling)

    def caps(self, sizes: Indices, n_variables: int) -> Indices:
        """The most parents that a node may have in each group."""
        caps = group_caps(self.max_parents, sizes, n_variables)
        if self.max_parents is None and self.prior != "learned" and n_variables > 1:
            published = sizes / (math.log10(n_variables) * np.log10(sizes))
            caps = np.minimum(caps, np.maximum(published.astype(np.int64), 1))
        return caps if self.support == "separate" else np.full(len(caps), caps.min())

    def size_costs(self, n_candidates: int, n_variables: int, cap: int) -> Floats:
        """Minus the logarithm of a published prior on one parent set, for each size from 0 to ``cap``."""
        size = np.arange(cap + 1)
        log_choices = gammaln(n_candidates + 1) - gammaln(size + 1) - gammaln(n_candidates - size + 1)
        if self.prior == "poisson":
            return log_choices + gammaln(size + 1)
        return log_choices + self.c1 * math.log(n_variables) * size

    def common_costs(self, sizes: Indices, n_candidates: int, n_variables: int, cap: int) -> Floats:
        """The whole cost of each size of a parent set that all groups share."""
        size, n_groups = np.arange(cap + 1), len(sizes)
        reward = self.c2(n_variables, n_groups) * (n_groups - 1) * size
        prior = self.size_costs(n_candidates, n_variables, cap) - reward
        times_paid = n_groups if self.support == "identical" else 1
        return self.coefficient_costs(sizes).sum() * size + times_paid * prior


class JESCScore(GroupScore):
    """The log posterior of a DAG that all groups share, under the JESC prior and with no order given.

    Every node counts all the other variables as its candidates, so equivalent DAGs score the same and
    either engine can search with it.

    Parameters
    ----------
    X : DataFrame, array, AnnData, or a mapping from group label to one of those
    y : array-like, optional
        A group label for each row. Without it there is one group.
    prior : {"complexity", "poisson"}
        The prior on the number of parents: the one in the paper's theory, or in its authors' program.
    support : {"common", "identical"}
        Whether that prior is paid once (Theorem 3.4), or by each group (Theorem 3.3).
    gamma : float or "auto"
        "auto" is the authors' 1, lowered where that would charge an edge less than `JointBIC` does.
    coupling, alpha, nu0, c1, max_parents, missing
        As in `JESC`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> score = JESCScore(*load_wine(return_X_y=True, as_frame=True))
    >>> score.local_score("flavanoids", ["total_phenols"]) > score.local_score("flavanoids")
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        prior: str = "complexity",
        support: str = "common",
        coupling: float | str = "auto",
        alpha: float = 0.999,
        gamma: float | str = "auto",
        nu0: float = 0.1,
        c1: float = 2.0,
        max_parents: int | None = None,
        missing: str = "error",
    ) -> None:
        check_choice("prior", prior, PUBLISHED_PRIORS)
        check_choice("support", support, COMMON_SUPPORTS)
        constants = Hyperparameters(prior, support, coupling, alpha, gamma, nu0, c1, max_parents)
        groups = check_groups(X, y, missing)
        sizes, n_variables = groups.worth, len(groups.names)
        cap = constants.caps(sizes, n_variables)[0]
        cost = constants.common_costs(sizes, n_variables - 1, n_variables, cap)
        if gamma == "auto":
            # At gamma = 1 each group charges 0.35 for a coefficient that gains 0.5 by chance.
            few = min(cap, _USUAL_PARENTS)
            shortfalls = np.diff(edge_costs("auto", sizes, n_variables, few) - cost[: few + 1])
            cost += np.arange(cap + 1) * shortfalls.max(initial=0)
        self._describe(groups, constants.weights(sizes), cost, groups.correlations)
