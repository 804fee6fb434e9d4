"""The JESC posterior for one data set and one order, laid out for the sampler."""

from functools import cached_property

import numpy as np

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.graphs.knowledge import Bits
from pcalg_joint.jesc.slabs import parent_costs, tail_rows
from pcalg_joint.jesc.state import Target
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.scores.joint import GroupScore
from pcalg_joint.scores.small_groups import sit_out
from pcalg_joint.scores.table import no_matrices

_VARIABLES_THAT_RANK_GROUPS = 8


class Model(GroupScore):
    """The fractional likelihood as a score with no costs, and the priors to go with it.

    Attributes
    ----------
    order : ndarray of shape (p,)
        The variables, causes first. A node's *position* in it is also its number of predecessors.
    counted : ndarray of bool, of shape (K,)
        The groups that have a say in their parents. A tiny one has none in a support that all share.
    sampled : GroupScore
        The terms of those groups.
    group_ranks : ndarray of shape (K,)
        An order of the groups that depends on their data alone, so that relabelling them changes no draw.
    set_of_group : ndarray of shape (K,)
        Which of a node's parent sets each group uses.
    row_caps : ndarray of shape (sets,)
        The most parents in each set, where it is for want of rows; otherwise p.
    """

    def __init__(
        self, groups: Groups, order: Indices, constants: Hyperparameters, row_worth: float | Floats = 1.0
    ) -> None:
        self.order, self.constants, self.sizes = order, constants, groups.worth
        n_groups, is_separate = len(self.sizes), constants.support == "separate"
        self.n_sets = n_groups if is_separate else 1
        check_memory(8.0 * self.n_sets**2, f"Sampling {n_groups:,} groups", "Merge some of them.")
        self.counted = is_separate | ~sit_out(constants.max_parents, self.sizes, len(order))
        caps = constants.caps(self.sizes[self.counted], len(order))
        weights = constants.weights(self.sizes) - constants.learns_slab * tail_rows(self.sizes) / 2
        self._describe(groups, row_worth * weights, np.zeros(caps.max() + 1), groups.correlations)
        # A fitted estimator keeps its model, so the model keeps only what exact covariances need.
        columns = groups.columns if groups.correlations is None else np.empty((len(order), 0))
        self.table = self.table._replace(columns=columns, sketches=no_matrices(np.int16))
        self.sampled = self.of_groups(self.counted)

        sample = self.covariance_matrices(0, n_groups, order[:_VARIABLES_THAT_RANK_GROUPS])
        dependence = np.square(sample).sum(axis=(1, 2)).round(6)
        ranked = np.lexsort((np.array([str(label) for label in groups.labels]), dependence, self.sizes))
        self.group_ranks = np.argsort(ranked)
        self.set_of_group = self.group_ranks if is_separate else np.zeros(n_groups, np.int64)
        self._set_terms = ranked[:, None] + np.arange(2) if is_separate else np.array([[0, len(caps)]])
        self._caps = caps[self._set_terms[:, 0]]
        wanted = min(len(order) - 1, np.inf if constants.max_parents is None else constants.max_parents)
        self.row_caps = np.where(self._caps < wanted, self._caps, len(order))

    def target(self, position: int, barred: Bits | None = None) -> Target:
        """The fixed part of the posterior of the node at a position, without the ``barred`` pairs."""
        node, candidates = int(self.order[position]), self.order[:position]
        if barred is not None:
            candidates = candidates[np.unpackbits(barred[node], bitorder="little")[candidates] == 0]
        cap = min(self.max_parents, position)
        steps = np.full((self.n_sets, cap + 1), np.inf)
        steps[:, :cap] = self._steps(position, cap)
        steps[np.arange(cap + 1) >= self._caps[:, None]] = np.inf
        table = self.sampled.table._replace(node_terms=self.sampled.table.node_terms.copy())
        return Target(table, node, candidates, self._set_terms, steps)

    def regression_matrices(self, first: int, last: int, variables: Indices) -> Floats:
        """The covariances from which a range of groups get their weights.

        A group that is not counted may have more parents than rows. It gets one imagined row in which the
        variables are unrelated, which is a ridge.
        """
        matrices = self.covariance_matrices(first, last, variables)
        imagined = (~self.counted / (self.sizes + 1))[first:last, None, None]
        return matrices * (1 - imagined * (1 - np.eye(len(variables))))

    @staticmethod
    def generator(seed: int, purpose: str, position: int) -> np.random.Generator:
        """A node's own random numbers, so that it does not matter which thread takes it, or when."""
        return np.random.default_rng([seed, position, *purpose.encode()])

    def coupling_rewards(self) -> Floats:
        """The paper's Markov random field: c2 N (N - 1) for a parent in N sets."""
        count = np.arange(self.n_sets + 1.0)
        return self.constants.c2(len(self.order), self.n_sets) * count * (count - 1)

    def _steps(self, n_candidates: int, cap: int) -> Floats:
        """The cost of each set's first, second, ... parent."""
        constants, n_variables = self.constants, len(self.order)
        if constants.prior == "learned":
            return self._fixed_steps[:, :cap]
        if constants.support == "separate":
            return self._fixed_steps[:, :cap] + np.diff(constants.size_costs(n_candidates, n_variables, cap))
        return np.diff(constants.common_costs(self.sizes[self.counted], n_candidates, n_variables, cap))

    @cached_property
    def _fixed_steps(self) -> Floats:
        """The part of those costs that comes from the prior on weights."""
        sizes = self.sizes[self.counted]
        if self.constants.learns_slab:
            by_group = parent_costs(sizes, len(self.order), self.max_parents)
        else:
            by_group = self.constants.coefficient_costs(sizes)[:, None]
        return np.array([by_group[first:last].sum(axis=0) for first, last in self._set_terms])
