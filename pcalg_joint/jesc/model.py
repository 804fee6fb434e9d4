"""The JESC posterior for one data set and one order, laid out for the sampler."""

import math

import numpy as np
from scipy.special import betaincinv, chdtrc

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.jesc.state import LARGEST_LOG_ODDS, Target
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.scores.joint import GroupScore
from pcalg_joint.scores.table import no_matrices

_VARIABLES_THAT_RANK_GROUPS = 8


class Model(GroupScore):
    """The fractional likelihood as a score with no costs, and the priors to go with it.

    Attributes
    ----------
    order : ndarray of shape (p,)
        The variables, causes first. A node's *position* in it is also its number of candidates.
    group_ranks : ndarray of shape (K,)
        An order of the groups that depends on their data alone, so that relabelling them changes no draw.
    set_of_group : ndarray of shape (K,)
        Which of a node's parent sets each group uses.
    """

    def __init__(self, groups: Groups, order: Indices, constants: Hyperparameters) -> None:
        self.order, self.constants, self.sizes = order, constants, groups.sizes
        n_groups, is_separate = len(self.sizes), constants.support == "separate"
        self.n_sets = n_groups if is_separate else 1
        check_memory(8.0 * self.n_sets**2, f"Sampling {n_groups:,} groups", "Merge some of them.")
        self._caps = constants.caps(self.sizes, len(order))
        self._describe(
            groups, constants.weights(self.sizes), np.zeros(self._caps.max() + 1), groups.correlations
        )
        # A fitted estimator keeps its model, so the model keeps only what exact covariances need.
        columns = groups.columns if groups.correlations is None else np.empty((len(order), 0))
        self.table = self.table._replace(columns=columns, sketches=no_matrices(np.int16))

        sample = self.covariance_matrices(0, n_groups, order[:_VARIABLES_THAT_RANK_GROUPS])
        dependence = np.square(sample).sum(axis=(1, 2)).round(6)
        self._ranked = np.lexsort((np.array([str(label) for label in groups.labels]), dependence, self.sizes))
        self.group_ranks = np.argsort(self._ranked)
        self.set_of_group = self.group_ranks if is_separate else np.zeros(n_groups, np.int64)
        self._set_terms = self._ranked[:, None] + np.arange(2) if is_separate else np.array([[0, n_groups]])
        self._calibrated = self._calibrated_steps() if constants.prior == "learned" else None

    def target(self, position: int, rewards: Floats) -> Target:
        """The posterior of the node at a position, given the reward for each number of sets with an edge."""
        cap = min(self.max_parents, position)
        steps = np.full((self.n_sets, cap + 1), np.inf)
        steps[:, :cap] = self._steps(position, cap)
        steps[np.arange(cap + 1) >= self._caps[self._ranked[: self.n_sets], None]] = np.inf
        table = self.table._replace(node_terms=self.table.node_terms.copy())
        count_odds = np.exp(np.diff(rewards).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))
        return Target(table, int(self.order[position]), self._set_terms, steps, rewards, count_odds)

    @staticmethod
    def generator(seed: int, purpose: str, position: int) -> np.random.Generator:
        """A node's own random numbers, so that it does not matter which thread takes it, or when."""
        return np.random.default_rng([seed, position, *purpose.encode()])

    def coupling_rewards(self) -> Floats:
        """The paper's Markov random field: c2 N (N - 1) for a parent in N sets."""
        count = np.arange(self.n_sets + 1.0)
        return self.constants.c2(len(self.order), self.n_sets) * count * (count - 1)

    def _steps(self, n_candidates: int, cap: int) -> Floats:
        if self._calibrated is not None:
            return self._calibrated[:, :cap]
        constants, n_variables = self.constants, len(self.order)
        if constants.support != "separate":
            return np.diff(constants.common_costs(self.sizes, n_candidates, n_variables, cap))
        coefficients = constants.coefficient_costs(self.sizes)[self._ranked, None]
        return coefficients + np.diff(constants.size_costs(n_candidates, n_variables, cap))

    def _calibrated_steps(self) -> Floats:
        """Each parent's cost under the learned prior, apart from the rewards.

        In a small group a false parent gains more than half a chi-square, and a learned sparsity would feed
        on that. So each parent also pays the excess, at the quantile that overcomes odds of 1 / p^2.
        """
        sizes = self.sizes[:, None]
        coefficients = self.constants.coefficient_costs(self.sizes)[:, None]
        threshold = coefficients + 2 * math.log(len(self.order))
        freedom = np.maximum(sizes - 2 - np.arange(self.max_parents), 1)
        exact = -self.constants.weights(sizes) * np.log(
            betaincinv(freedom / 2, 0.5, chdtrc(1, 2 * threshold))
        )
        steps = coefficients + exact - self.constants.alpha * threshold
        return (
            steps[self._ranked] if self.constants.support == "separate" else steps.sum(axis=0, keepdims=True)
        )
